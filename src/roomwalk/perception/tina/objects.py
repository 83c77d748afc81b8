"""From boxes in overlapping views to a list of objects, each once, with bearing and distance."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from roomwalk.data.formats.perceived import DistanceSource, FoundObject
from roomwalk.tours.camera import Camera, Floats, angles_of
from roomwalk.tours.photos import Pixels

_EDGE_SHARE = 0.015
_SAME_OBJECT_OVERLAP = 0.4
_SAMPLES_PER_SIDE = 16
Mask = NDArray[np.bool_]
MaskSource = Literal["segmenter", "grabcut", "box"]
_LEAST_IOU = 0.5
_GRABCUT_SIDE = 128
_GRABCUT_ROUNDS = 3
_LEAST_FILL = 0.05
# COCO's classes that stand on the floor. A plant or a screen may be on a shelf.
_ON_THE_FLOOR = frozenset(
    {"bed", "bench", "chair", "couch", "sofa", "desk", "dining table", "refrigerator", "toilet"}
    | {"bicycle", "bus", "car", "fire hydrant", "motorcycle", "person", "truck"}
)
# Nearer the horizon, a degree of tilt would change the answer by a fifth or more.
_LEAST_DIP_DEGREES = 5.0


class Box(NamedTuple):
    """Whole pixels. `right` and `bottom` are just outside."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def around(
        cls, left: float, top: float, right: float, bottom: float, height: int, width: int
    ) -> "Box":
        """At least one pixel, inside a picture of the given size."""
        x, y = min(max(math.floor(left), 0), width - 1), min(max(math.floor(top), 0), height - 1)
        x_end, y_end = max(math.ceil(right), x + 1), max(math.ceil(bottom), y + 1)
        return cls(x, y, min(x_end, width), min(y_end, height))

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    @property
    def area(self) -> int:
        return max(0, self.right - self.left) * max(0, self.bottom - self.top)

    def iou(self, other: "Box") -> float:
        shared = Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:])).area
        return shared / (self.area + other.area - shared)


@dataclass(frozen=True, slots=True)
class Detection:
    name: str
    score: float
    box: Box


@dataclass(frozen=True, slots=True)
class DetectionInView:
    camera: Camera
    detection: Detection

    @property
    def shows_foot(self) -> bool:
        return self.detection.box.bottom < self.camera.height * (1 - _EDGE_SHARE)

    @property
    def is_whole(self) -> bool:
        box, margin = self.detection.box, self.camera.width * _EDGE_SHARE
        return self.shows_foot and min(box.left, box.top, self.camera.width - box.right) > margin

    def rays(self) -> Floats:
        """An even sample of the directions inside the box."""
        box = self.detection.box
        steps = (np.arange(_SAMPLES_PER_SIDE) + 0.5) / _SAMPLES_PER_SIDE
        x, y = box.left + steps * (box.right - box.left), box.top + steps * (box.bottom - box.top)
        return self.camera.rays(x, y[:, None]).reshape(-1, 3)


def group_by_object(detected: Sequence[DetectionInView]) -> list[list[DetectionInView]]:
    """The best overlaps are joined first, and two boxes of one view are never joined."""
    overlaps = [
        (min(_share_inside(one, other), _share_inside(other, one)), first, second)
        for (first, one), (second, other) in combinations(enumerate(detected), 2)
        if one.detection.name == other.detection.name and one.camera != other.camera
    ]
    groups = [[index] for index in range(len(detected))]
    for overlap, first, second in sorted(overlaps, reverse=True):
        joined = groups[first] + groups[second]
        cameras = {detected[index].camera for index in joined}
        if overlap >= _SAME_OBJECT_OVERLAP and len(cameras) == len(joined):
            for index in joined:
                groups[index] = joined
    return [
        [detected[member] for member in group]
        for index, group in enumerate(groups)
        if index == min(group)
    ]


def _share_inside(one: DetectionInView, other: DetectionInView) -> float:
    """Of the part of one's box that the other's view shows, how much lies in the other's box.

    Plain IoU would miss a sofa of which each view shows a different half.
    """
    x, y = other.camera.pixels(one.rays())
    box = other.detection.box
    shown = (x >= 0) & (x <= other.camera.width) & (y >= 0) & (y <= other.camera.height)
    inside = (x >= box.left) & (x <= box.right) & (y >= box.top) & (y <= box.bottom)
    return float(inside.sum() / max(1, shown.sum()))


def masks_for(
    view: Pixels, boxes: Sequence[Box], offered: Sequence[Mask] = ()
) -> list[tuple[Mask, MaskSource]]:
    """For each box, box ∩ mask. GrabCut serves the boxes that no offered mask matches."""
    matches = _match_by_iou(boxes, [mask for mask in offered if mask.any()])
    masks: list[tuple[Mask, MaskSource]] = []
    for index, box in enumerate(boxes):
        in_box = np.zeros(view.shape[:2], bool)
        in_box[box.window] = True
        mask = in_box & (matches[index] if index in matches else _grabcut(view, box))
        if mask.sum() < _LEAST_FILL * box.area:
            masks.append((in_box, "box"))
        else:
            masks.append((mask, "segmenter" if index in matches else "grabcut"))
    return masks


def _match_by_iou(boxes: Sequence[Box], masks: Sequence[Mask]) -> dict[int, Mask]:
    # Against the mask's own box: the pixels of a chair fill too little of any box to match.
    outlines = [_box_of(mask) for mask in masks]
    ious = np.array([box.iou(outline) for box in boxes for outline in outlines])
    ious = np.where(ious >= _LEAST_IOU, ious, 0).reshape(len(boxes), len(masks))
    pairs = zip(*linear_sum_assignment(ious, maximize=True), strict=True)
    return {int(box): masks[int(mask)] for box, mask in pairs if ious[box, mask]}


def _box_of(mask: Mask) -> Box:
    rows, columns = np.nonzero(mask)
    return Box(int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1)


def _grabcut(view: Pixels, box: Box) -> Mask:
    """Rother et al., 2004, on a small copy of the box and its surroundings."""
    height, width = view.shape[:2]
    margin = max(8, (box.right - box.left) // 4, (box.bottom - box.top) // 4)
    around = Box.around(
        box.left - margin, box.top - margin, box.right + margin, box.bottom + margin, height, width
    )
    crop = view[around.window]
    labels = np.full((height, width), cv2.GC_BGD, np.uint8)
    labels[box.window] = cv2.GC_PR_FGD
    scale = min(1.0, _GRABCUT_SIDE / max(crop.shape))
    size = max(1, round(crop.shape[1] * scale)), max(1, round(crop.shape[0] * scale))
    small = cv2.resize(labels[around.window], size, interpolation=cv2.INTER_NEAREST_EXACT)
    mask = np.zeros((height, width), bool)
    # It fits five colours to each side, so it needs five pixels of each.
    if min((small == cv2.GC_BGD).sum(), (small == cv2.GC_PR_FGD).sum()) < 5:
        return mask
    cv2.setRNGSeed(0)
    small, _, _ = cv2.grabCut(
        cv2.resize(crop, size, interpolation=cv2.INTER_AREA),
        small,
        (0, 0, *size),
        np.zeros((1, 65)),
        np.zeros((1, 65)),
        _GRABCUT_ROUNDS,
        cv2.GC_INIT_WITH_MASK,
    )
    enlarged = cv2.resize(small, crop.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    mask[around.window] = enlarged == cv2.GC_PR_FGD
    return mask


def mean_range(ranges: NDArray[np.floating], mask: Mask) -> float | None:
    """TINA's equation 5, over the pixels that have a reading."""
    readings = ranges[mask]
    readings = readings[np.isfinite(readings) & (readings > 0)]
    return float(readings.mean()) if readings.size else None


def centre_range(ranges: NDArray[np.floating], box: Box) -> float | None:
    reading = float(ranges[(box.top + box.bottom) // 2, (box.left + box.right) // 2])
    return reading if math.isfinite(reading) and reading > 0 else None


def floor_distance(
    detected: DetectionInView, camera_height: float, others: Iterable[Box]
) -> float | None:
    """Along the floor, to where the bottom of the box meets it. `others` are in the same view."""
    if detected.detection.name not in _ON_THE_FLOOR or not detected.shows_foot:
        return None
    box = detected.detection.box
    x, y = (box.left + box.right) / 2, box.bottom
    # A chair behind a table ends where the table top begins, well above the floor.
    if any(other.left < x < other.right and other.top < y < other.bottom for other in others):
        return None
    _, elevation = angles_of(detected.camera.rays(x, y))
    if -elevation < _LEAST_DIP_DEGREES:
        return None
    return camera_height / math.tan(math.radians(-elevation))


@dataclass(frozen=True)
class DistanceInputs:
    """What there is to measure with at one viewpoint."""

    source: DistanceSource
    camera_height: float
    ranges: Callable[[Camera], NDArray[np.floating]] | None = None
    """Metres from the camera for each pixel of a view, where there is depth."""


def locate_objects(
    views: Mapping[Camera, Pixels],
    detections: Mapping[Camera, Sequence[Detection]],
    measures: DistanceInputs,
    segment: Callable[[Pixels], Sequence[Mask]] | None = None,
) -> list[FoundObject]:
    """Masks and depth are worked out only for the views that show some object best."""

    @cache
    def masks_in(camera: Camera) -> dict[Detection, tuple[Mask, MaskSource]]:
        offered = segment(views[camera]) if segment else ()
        masks = masks_for(views[camera], [found.box for found in detections[camera]], offered)
        return dict(zip(detections[camera], masks, strict=True))

    ranges_in = cache(measures.ranges) if measures.ranges else None
    detected = [
        DetectionInView(camera, found) for camera in detections for found in detections[camera]
    ]
    objects = []
    for group in group_by_object(detected):
        best = max(group, key=lambda seen: (seen.is_whole, seen.detection.box.area))
        mask, mask_source = masks_in(best.camera)[best.detection]
        if ranges_in:
            distance = mean_range(ranges_in(best.camera), mask)
            centre_distance = centre_range(ranges_in(best.camera), best.detection.box)
        else:
            distance, centre_distance = (
                _along_floor(group, detections, measures.camera_height),
                None,
            )
        heading, elevation = _direction(best, mask, group)
        objects.append(
            FoundObject(
                name=best.detection.name,
                heading=heading,
                elevation=elevation,
                distance=distance,
                centre_distance=centre_distance,
                distance_from=measures.source,
                mask_from=mask_source,
            )
        )
    return objects


def _along_floor(
    group: Sequence[DetectionInView],
    detections: Mapping[Camera, Sequence[Detection]],
    height: float,
) -> float | None:
    """The least of the views' answers, since a partly hidden foot looks farther than it is."""
    answers = (
        floor_distance(seen, height, [other.box for other in detections[seen.camera]])
        for seen in group
    )
    return min(filter(None, answers), default=None)


def _direction(
    best: DetectionInView, mask: Mask, group: Sequence[DetectionInView]
) -> tuple[float, float]:
    if best.is_whole:
        rows, columns = np.nonzero(mask)
        return angles_of(best.camera.rays(columns.mean() + 0.5, rows.mean() + 0.5))
    pieces = [seen.rays().mean(axis=0) * seen.detection.box.area for seen in group]
    return angles_of(np.sum(pieces, axis=0))
