"""Angles and directions.

In memory every angle is in degrees; files that use radians are converted as they are read.
A heading runs clockwise from +y, so a positive relative heading is to the right.
"""

import math

Position = tuple[float, float, float]

SECTOR_NAMES = (
    "front",
    "front-right",
    "right",
    "back-right",
    "back",
    "back-left",
    "left",
    "front-left",
)
SECTOR_COUNT = len(SECTOR_NAMES)
SECTOR_WIDTH = 360 / SECTOR_COUNT


def wrap(angle: float) -> float:
    """The same direction, from -180 up to 180."""
    return (angle + 180) % 360 - 180


def sector_of(heading: float) -> int:
    """The sector k, centred on k * 45 degrees, that holds a heading."""
    return math.floor(heading / SECTOR_WIDTH + 0.5) % SECTOR_COUNT


def bearing(start: Position, end: Position) -> tuple[float, float, float]:
    """Heading, elevation and straight-line distance from one position to another."""
    dx, dy, dz = (to - at for at, to in zip(start, end, strict=True))
    heading = math.degrees(math.atan2(dx, dy)) % 360
    elevation = math.degrees(math.atan2(dz, math.hypot(dx, dy)))
    return heading, elevation, math.hypot(dx, dy, dz)


def displaced(start: Position, heading: float, elevation: float, distance: float) -> Position:
    """The inverse of `bearing`: where a straight walk ends."""
    level = distance * math.cos(math.radians(elevation))
    return (
        start[0] + level * math.sin(math.radians(heading)),
        start[1] + level * math.cos(math.radians(heading)),
        start[2] + distance * math.sin(math.radians(elevation)),
    )
