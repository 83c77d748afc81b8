"""A pinhole camera at a viewpoint: which way each pixel looks, and the reverse.

Pixel coordinates run from 0 at the left or top edge, so the first pixel's centre is 0.5.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

from roomwalk.world.geometry import SECTOR_COUNT, SECTOR_WIDTH

Floats = NDArray[np.float64]

VIEW_ELEVATIONS = (-30.0, 0.0, 30.0)
FIELD_OF_VIEW = 60.0


def turned(heading: float, pitch: float = 0.0, roll: float = 0.0) -> Floats:
    """Columns are the right, forward and up of something turned so. Roll dips its right side."""
    (cos_h, sin_h), (cos_p, sin_p), (cos_r, sin_r) = (
        (math.cos(angle), math.sin(angle)) for angle in map(math.radians, (heading, pitch, roll))
    )
    about_up = np.array([[cos_h, sin_h, 0], [-sin_h, cos_h, 0], [0, 0, 1]])
    about_right = np.array([[1, 0, 0], [0, cos_p, -sin_p], [0, sin_p, cos_p]])
    about_forward = np.array([[cos_r, 0, sin_r], [0, 1, 0], [-sin_r, 0, cos_r]])
    return np.asarray(about_up @ about_right @ about_forward, np.float64)


def angles_of(direction: Floats) -> tuple[float, float]:
    """Heading and elevation."""
    x, y, z = direction
    return math.degrees(math.atan2(x, y)) % 360, math.degrees(math.atan2(z, math.hypot(x, y)))


def mean_angles(angles: Iterable[tuple[float, float]]) -> tuple[float, float]:
    """Averaged as directions, so that 350° and 10° give 0°."""
    return angles_of(np.mean([turned(*yaw_and_pitch)[:, 1] for yaw_and_pitch in angles], axis=0))


@dataclass(frozen=True)
class Camera:
    heading: float
    elevation: float
    width: int
    height: int
    field_of_view: float = FIELD_OF_VIEW
    """Degrees from the left edge to the right."""

    @property
    def focal_length(self) -> float:
        return self.width / 2 / math.tan(math.radians(self.field_of_view / 2))

    @cached_property
    def axes(self) -> Floats:
        return turned(self.heading, self.elevation)

    def rays(self, x: ArrayLike, y: ArrayLike) -> Floats:
        """Directions in the building's frame, each reaching one metre along the camera's axis."""
        right = (np.asarray(x) - self.width / 2) / self.focal_length
        up = (self.height / 2 - np.asarray(y)) / self.focal_length
        return np.asarray(np.stack(np.broadcast_arrays(right, 1.0, up), -1) @ self.axes.T)

    def pixels(self, rays: Floats) -> tuple[Floats, Floats]:
        """The x and y where rays land; NaN for those behind the camera."""
        right, forward, up = np.moveaxis(rays @ self.axes, -1, 0)
        scale = self.focal_length / np.where(forward > 0, forward, np.nan)
        return self.width / 2 + right * scale, self.height / 2 - up * scale

    def ranges(self, z_depth: NDArray[np.floating]) -> Floats:
        """Turn depth along the camera's axis into distance from the camera."""
        rays = self.rays(np.arange(self.width) + 0.5, np.arange(self.height)[:, None] + 0.5)
        return np.asarray(z_depth * np.linalg.norm(rays, axis=-1))


def cameras_around(size: int, field_of_view: float = FIELD_OF_VIEW) -> list[Camera]:
    """The 24 views: for each sector in turn, looking down, level and up."""
    return [
        Camera(sector * SECTOR_WIDTH, elevation, size, size, field_of_view)
        for sector in range(SECTOR_COUNT)
        for elevation in VIEW_ELEVATIONS
    ]
