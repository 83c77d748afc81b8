"""A robot's pose and occupancy grid, in ROS's conventions.

A building made from a robot's map has the map's x and y. Only the angles differ: a yaw is in
radians anticlockwise from +x, and a heading is in degrees clockwise from +y.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Pose(NamedTuple):
    x: float
    y: float
    """Metres, in the map's frame."""
    yaw: float
    """Radians, anticlockwise from +x."""


def heading_of(yaw: float) -> float:
    return (90 - math.degrees(yaw)) % 360


def yaw_of(heading: float) -> float:
    """From -pi to pi."""
    return math.remainder(math.radians(90 - heading), math.tau)


@dataclass(frozen=True, slots=True)
class Grid:
    """Where an occupancy grid lies in the map's frame."""

    picture: Path
    """A grey PNG with a pixel for each cell: 254 is free, 0 is occupied and 205 is unknown."""
    width: int
    height: int
    """In cells."""
    resolution: float
    """Metres across one cell."""
    origin: Pose
    """The picture's bottom left corner. Its yaw is the direction of the bottom edge."""
    robot_radius: float
    """Metres. Every link of the building is this far from any cell that is not free."""

    def to_pixel(self, x: float, y: float) -> tuple[float, float]:
        """Cells from the picture's left edge, and from its top edge."""
        dx, dy = (x - self.origin.x) / self.resolution, (y - self.origin.y) / self.resolution
        cos, sin = math.cos(self.origin.yaw), math.sin(self.origin.yaw)
        return dx * cos + dy * sin, self.height - (dy * cos - dx * sin)

    def to_map(self, column: float, row: float) -> tuple[float, float]:
        """The inverse of `to_pixel`."""
        right, up = column * self.resolution, (self.height - row) * self.resolution
        cos, sin = math.cos(self.origin.yaw), math.sin(self.origin.yaw)
        return self.origin.x + right * cos - up * sin, self.origin.y + right * sin + up * cos
