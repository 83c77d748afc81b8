"""The band of a panorama that a page or a figure shows."""

import base64
import math
from typing import TYPE_CHECKING

import numpy as np

from roomwalk.errors import InputError, how_to_add
from roomwalk.world.observation import Coverage, Panorama, Rotation

if TYPE_CHECKING:
    from roomwalk.tours.photos import Pixels

BAND_DEGREES = 80
_WIDTH, _HEIGHT, _QUALITY = 1440, 320, 70


def photo_strip(panorama: Panorama) -> str:
    """A JPEG in base64: 360 by 80 degrees about the horizon, heading 0 at its left edge."""
    from roomwalk.tours.photos import to_jpeg

    sphere = _sphere(panorama)
    is_level = math.isclose(panorama.rotation[2][2], 1, abs_tol=1e-5)
    band = (_level_band if is_level else _tilted_band)(sphere, panorama.rotation)
    return base64.b64encode(to_jpeg(band, _QUALITY)).decode()


def _sphere(panorama: Panorama) -> "Pixels":
    from roomwalk.tours.photos import read_photo

    file = panorama.files[0]
    if file and panorama.layout == "equirectangular" and panorama.coverage in (None, Coverage()):
        return read_photo(file, 2 * _WIDTH, least=_WIDTH)
    try:
        from roomwalk.tours.sphere import read_sphere
    except ImportError:
        raise InputError(f"A skybox needs the vision extra. {how_to_add('vision')}") from None
    return read_sphere(panorama, 2 * _WIDTH)


def _level_band(sphere: "Pixels", rotation: Rotation) -> "Pixels":
    """A photo that is only turned needs a crop and a shift, which is ten times quicker."""
    from PIL import Image

    height, width = sphere.shape[:2]
    margin = height * (180 - BAND_DEGREES) / 360
    band = Image.fromarray(sphere).resize(
        (_WIDTH, _HEIGHT), Image.Resampling.BILINEAR, (0, margin, width, height - margin)
    )
    centre = math.atan2(rotation[0][1], rotation[1][1])
    return np.roll(np.asarray(band), round(_WIDTH * (centre / math.tau - 0.5)), axis=1)


def _tilted_band(sphere: "Pixels", rotation: Rotation) -> "Pixels":
    height, width = sphere.shape[:2]
    per_pixel = math.tau / _WIDTH
    heading = (np.arange(_WIDTH, dtype=np.float32) + 0.5) * per_pixel
    pitch = (_HEIGHT / 2 - np.arange(_HEIGHT, dtype=np.float32) - 0.5) * per_pixel
    east, north, above = np.sin(heading), np.cos(heading), np.tan(pitch)[:, None]
    right, forward, up = (
        x * east + y * north + z * above for x, y, z in zip(*rotation, strict=True)
    )
    columns = (0.5 + np.arctan2(right, forward) / math.tau) * width
    rows = (0.5 - np.arctan2(up, np.hypot(right, forward)) / math.pi) * height
    return np.asarray(sphere[rows.astype(int).clip(0, height - 1), columns.astype(int) % width])
