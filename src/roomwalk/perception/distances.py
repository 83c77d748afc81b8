"""How far away an object is, in metres. None is the answer whenever nothing tells."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from roomwalk.perception.camera import angles_of
from roomwalk.perception.masks import Mask
from roomwalk.perception.sightings import Box, Sighting

# COCO's classes that stand on the floor. A plant or a screen may be on a shelf.
_ON_THE_FLOOR = frozenset(
    {"bed", "bench", "chair", "couch", "sofa", "desk", "dining table", "refrigerator", "toilet"}
    | {"bicycle", "bus", "car", "fire hydrant", "motorcycle", "person", "truck"}
)
# Nearer the horizon, a degree of tilt would change the answer by a fifth or more.
_LEAST_DIP_DEGREES = 5.0


def mean_range(ranges: NDArray[np.floating], mask: Mask) -> float | None:
    """TINA's equation 5, over the pixels that have a reading."""
    readings = ranges[mask]
    readings = readings[np.isfinite(readings) & (readings > 0)]
    return float(readings.mean()) if readings.size else None


def centre_range(ranges: NDArray[np.floating], box: Box) -> float | None:
    reading = float(ranges[(box.top + box.bottom) // 2, (box.left + box.right) // 2])
    return reading if math.isfinite(reading) and reading > 0 else None


def floor_distance(sighting: Sighting, camera_height: float, others: Iterable[Box]) -> float | None:
    """Along the floor, to where the bottom of the box meets it. `others` are in the same view."""
    if sighting.detection.name not in _ON_THE_FLOOR or not sighting.shows_foot:
        return None
    box = sighting.detection.box
    x, y = (box.left + box.right) / 2, box.bottom
    # A chair behind a table ends where the table top begins, well above the floor.
    if any(other.left < x < other.right and other.top < y < other.bottom for other in others):
        return None
    _, elevation = angles_of(sighting.camera.rays(x, y))
    if -elevation < _LEAST_DIP_DEGREES:
        return None
    return camera_height / math.tan(math.radians(-elevation))
