"""An object as one view shows it, and which of those across views are the same object."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from roomwalk.perception.camera import Camera, Floats

_EDGE_SHARE = 0.015
_SAME_OBJECT_OVERLAP = 0.4
_SAMPLES_PER_SIDE = 16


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
class Sighting:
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


def group_by_object(sightings: Sequence[Sighting]) -> list[list[Sighting]]:
    """The best overlaps are joined first, and two boxes of one view are never joined."""
    overlaps = [
        (min(_share_inside(one, other), _share_inside(other, one)), first, second)
        for (first, one), (second, other) in combinations(enumerate(sightings), 2)
        if one.detection.name == other.detection.name and one.camera != other.camera
    ]
    groups = [[index] for index in range(len(sightings))]
    for overlap, first, second in sorted(overlaps, reverse=True):
        joined = groups[first] + groups[second]
        cameras = {sightings[index].camera for index in joined}
        if overlap >= _SAME_OBJECT_OVERLAP and len(cameras) == len(joined):
            for index in joined:
                groups[index] = joined
    return [
        [sightings[member] for member in group]
        for index, group in enumerate(groups)
        if index == min(group)
    ]


def _share_inside(one: Sighting, other: Sighting) -> float:
    """Of the part of one's box that the other's view shows, how much lies in the other's box.

    Plain IoU would miss a sofa of which each view shows a different half.
    """
    x, y = other.camera.pixels(one.rays())
    box = other.detection.box
    shown = (x >= 0) & (x <= other.camera.width) & (y >= 0) & (y <= other.camera.height)
    inside = (x >= box.left) & (x <= box.right) & (y >= box.top) & (y <= box.bottom)
    return float(inside.sum() / max(1, shown.sum()))
