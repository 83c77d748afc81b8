"""A panorama as a small strip for the page. Needs the vision extra."""

import base64

import cv2
import numpy as np

from roomwalk.perception.photos import read_photo, to_jpeg
from roomwalk.perception.sphere import read_sphere
from roomwalk.world.observation import Coverage, Panorama

_WIDTH, _HEIGHT = 1440, 320
_QUALITY = 70


def strip(panorama: Panorama) -> str:
    """A JPEG in base64: 360 by 80 degrees about the horizon, heading 0 at its left edge."""
    is_whole = panorama.layout == "equirectangular" and panorama.coverage in (None, Coverage())
    file = panorama.files[0]
    # Decoding at a fraction of the size is several times faster than `read_sphere`.
    sphere = read_photo(file, _WIDTH) if is_whole and file else read_sphere(panorama)
    small = cv2.resize(sphere, (_WIDTH, _WIDTH // 2), interpolation=cv2.INTER_AREA)
    per_pixel = 2 * np.pi / _WIDTH
    heading, pitch = np.meshgrid(
        (np.arange(_WIDTH) + 0.5) * per_pixel, (_HEIGHT / 2 - np.arange(_HEIGHT) - 0.5) * per_pixel
    )
    rays = np.stack([np.sin(heading), np.cos(heading), np.tan(pitch)], -1)
    right, forward, up = np.moveaxis(rays @ np.array(panorama.rotation), -1, 0)
    columns = (np.pi + np.arctan2(right, forward)) / per_pixel - 0.5
    rows = (np.pi / 2 - np.arctan2(up, np.hypot(right, forward))) / per_pixel - 0.5
    band = cv2.remap(
        small,
        columns.astype(np.float32),
        rows.astype(np.float32),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_WRAP,
    )
    return base64.b64encode(to_jpeg(np.asarray(band, np.uint8), _QUALITY)).decode()
