"""Pictures that a robot sends: decoded, and cut into views. Headings are from where it faces."""

import io
import warnings
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from roomwalk.errors import FieldError, first_line
from roomwalk.tours.camera import Camera
from roomwalk.tours.photos import Pixels
from roomwalk.world.geometry import wrap
from roomwalk.world.observation import Frame

MOST_PIXELS = 8192 * 4096 * 2
# No flat picture is this wide, so one that is has the same degrees to every pixel.
EQUIRECTANGULAR_FROM = 180.0
_WIDEST = 2048


def decode(frame: Frame, among: Sequence[Frame]) -> Pixels:
    """A refusal names the picture's field in the observation's JSON."""
    field = frame.field or (
        "panorama" if frame.fov == 360 else f"views[{among.index(frame)}].image"
    )
    try:
        pixels = _decoded(frame.image)
    except UnidentifiedImageError:
        raise FieldError(field, "is not a JPEG or PNG. Send one of those.") from None
    except Image.DecompressionBombError:
        raise FieldError(
            field, f"has over {MOST_PIXELS // 10**6} megapixels. Send a smaller picture."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise FieldError(field, f"cannot be read ({first_line(error)}). Send it whole.") from None
    height, width = pixels.shape[:2]
    if frame.fov >= EQUIRECTANGULAR_FROM and frame.fov * height / width > 190:
        raise FieldError(
            field,
            f"is too tall for a panorama of {frame.fov:g}°. Send an equirectangular "
            "picture, or give an ordinary one as a view with its own fov.",
        )
    return pixels


def squeezed(pixels: Pixels, side: int) -> Pixels:
    """SigLIP was trained on whole pictures squeezed into a square."""
    return np.asarray(Image.fromarray(pixels).resize((side, side)))


def view_towards(frame: Frame, pixels: Pixels, wanted: Camera) -> Pixels:
    """The wanted view, turned and narrowed as it must be to lie between the frame's sides."""
    height, width = pixels.shape[:2]
    is_flat = frame.fov < EQUIRECTANGULAR_FROM
    fov = min(wanted.field_of_view, frame.fov)
    room = 180 if frame.fov == 360 else (frame.fov - fov) / 2
    heading = float(np.clip(wrap(wanted.heading - frame.heading), -room, room))
    camera = Camera(heading, 0 if is_flat else wanted.elevation, wanted.width, wanted.height, fov)
    own = Camera(0, 0, width, height, frame.fov)
    # A view cut from a much finer picture would be aliased.
    scale = camera.focal_length / (own.focal_length if is_flat else width / np.radians(frame.fov))
    if scale < 0.8:
        width, height = max(1, round(width * scale * 1.25)), max(1, round(height * scale * 1.25))
        pixels = np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))
    rays = camera.rays(np.arange(camera.width) + 0.5, np.arange(camera.height)[:, None] + 0.5)
    if is_flat:
        x, y = Camera(0, 0, width, height, frame.fov).pixels(rays)
    else:
        right, forward, up = np.moveaxis(rays, -1, 0)
        per_radian = width / np.radians(frame.fov)
        x = np.clip(width / 2 + np.arctan2(right, forward) * per_radian, 0.5, width - 0.5)
        y = height / 2 - np.arctan2(up, np.hypot(right, forward)) * per_radian
    columns, rows = (np.nan_to_num(axis - 0.5, nan=-2).astype(np.float32) for axis in (x, y))
    return np.asarray(cv2.remap(pixels, columns, rows, cv2.INTER_LINEAR), np.uint8)


@lru_cache(maxsize=8)  # TINA looks at one panorama once for each candidate.
def _decoded(content: bytes) -> Pixels:
    with warnings.catch_warnings(action="ignore"):
        image = Image.open(io.BytesIO(content), formats=["JPEG", "PNG"])
    if image.width * image.height > MOST_PIXELS:
        raise Image.DecompressionBombError
    image.thumbnail((_WIDEST, _WIDEST))
    return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
