"""From boxes in overlapping views to a list of objects, each once, with bearing and distance."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from roomwalk.perception.camera import Camera, angles_of
from roomwalk.perception.distances import centre_range, floor_distance, mean_range
from roomwalk.perception.masks import Mask, MaskSource, masks_for
from roomwalk.perception.photos import Pixels
from roomwalk.perception.sightings import Detection, Sighting, group_by_object
from roomwalk.perception.viewpoint import DistanceSource, FoundObject


@dataclass(frozen=True)
class Ruler:
    """What there is to measure with at one viewpoint."""

    source: DistanceSource
    camera_height: float
    ranges: Callable[[Camera], NDArray[np.floating]] | None = None
    """Metres from the camera for each pixel of a view, where there is depth."""


def locate_objects(
    views: Mapping[Camera, Pixels],
    detections: Mapping[Camera, Sequence[Detection]],
    ruler: Ruler,
    segment: Callable[[Pixels], Sequence[Mask]] | None = None,
) -> list[FoundObject]:
    """Masks and depth are worked out only for the views that show some object best."""

    @cache
    def masks_in(camera: Camera) -> dict[Detection, tuple[Mask, MaskSource]]:
        offered = segment(views[camera]) if segment else ()
        masks = masks_for(views[camera], [each.box for each in detections[camera]], offered)
        return dict(zip(detections[camera], masks, strict=True))

    ranges_in = cache(ruler.ranges) if ruler.ranges else None
    sightings = [Sighting(camera, each) for camera in detections for each in detections[camera]]
    objects = []
    for group in group_by_object(sightings):
        best = max(group, key=lambda each: (each.is_whole, each.detection.box.area))
        mask, mask_source = masks_in(best.camera)[best.detection]
        if ranges_in:
            distance = mean_range(ranges_in(best.camera), mask)
            centre_distance = centre_range(ranges_in(best.camera), best.detection.box)
        else:
            distance, centre_distance = _along_floor(group, detections, ruler.camera_height), None
        heading, elevation = _direction(best, mask, group)
        objects.append(
            FoundObject(
                name=best.detection.name,
                heading=heading,
                elevation=elevation,
                distance=distance,
                centre_distance=centre_distance,
                distance_from=ruler.source,
                mask_from=mask_source,
            )
        )
    return objects


def _along_floor(
    group: Sequence[Sighting], detections: Mapping[Camera, Sequence[Detection]], height: float
) -> float | None:
    """The least of the views' answers, since a partly hidden foot looks farther than it is."""
    answers = (
        floor_distance(each, height, [other.box for other in detections[each.camera]])
        for each in group
    )
    return min(filter(None, answers), default=None)


def _direction(best: Sighting, mask: Mask, group: Sequence[Sighting]) -> tuple[float, float]:
    if best.is_whole:
        rows, columns = np.nonzero(mask)
        return angles_of(best.camera.rays(columns.mean() + 0.5, rows.mean() + 0.5))
    pieces = [each.rays().mean(axis=0) * each.detection.box.area for each in group]
    return angles_of(np.sum(pieces, axis=0))
