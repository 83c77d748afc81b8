"""Where a viewpoint's pictures are on disk, and how they lie in the building."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Vector = tuple[float, float, float]
Rotation = tuple[Vector, Vector, Vector]

UPRIGHT: Rotation = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


@dataclass(frozen=True, slots=True)
class Coverage:
    """The part of the sphere that an equirectangular photo shows, in degrees."""

    width: float = 360.0
    height: float = 180.0
    centre_pitch: float = 0.0


@dataclass(frozen=True, slots=True)
class Panorama:
    files: tuple[Path | None, ...]
    """One photo, one skybox strip, or six faces. None is a face that was not taken."""
    layout: Literal["equirectangular", "skybox"] = "equirectangular"
    """A skybox's faces come in Matterport's order: up, front, right, back, left, down."""
    rotation: Rotation = UPRIGHT
    """From the picture's axes (right, towards its centre, up) to the building's (x, y, z)."""
    coverage: Coverage | None = None
    """None where nothing says, in which case the photo must be a whole sphere."""
