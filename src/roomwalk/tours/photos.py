"""Image files as people save them, read into plain arrays and tags."""

import io
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from roomwalk.errors import InputError, first_line
from roomwalk.numbers import to_number
from roomwalk.world.observation import Coverage, Panorama

Pixels = NDArray[np.uint8]

PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".png", ".webp", ".tif", ".tiff", ".bmp"),
    *(".avif", ".heic", ".heif"),
)
MOST_PIXELS = 16384 * 8192
MOST_BYTES = 500_000_000
# Pillow also opens formats that are no photos, one of them by running Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIF")
_ON_SIDE = (5, 6, 7, 8)


class BadPhoto(InputError):
    """One picture cannot be used. The others may be fine."""


@dataclass(frozen=True, slots=True)
class DepthImage:
    path: Path
    units_per_metre: float
    along_axis: bool = False
    """A skybox whose faces hold z-depth rather than the distance from the camera."""


@dataclass(frozen=True, slots=True)
class Tiling:
    """In pixels. The tiles come row by row, and those at the right and bottom may be cut short."""

    width: int
    height: int
    tile_width: int
    tile_height: int
    overlap: int = field(default=0, repr=False)
    """A border on every side of each tile's file, which repeats its neighbours."""

    @classmethod
    def square(cls, side: int, tile: int, overlap: int = 0) -> "Tiling":
        return cls(side, side, tile, tile, overlap)

    @property
    def cells(self) -> list[tuple[int, int]]:
        """The row and column of each tile."""
        rows, columns = -(-self.height // self.tile_height), -(-self.width // self.tile_width)
        return [(row, column) for row in range(rows) for column in range(columns)]


@dataclass(frozen=True, slots=True)
class Packing:
    """How a tour's files differ from one equirectangular photo or a skybox.

    Its repr goes into the names of stored pictures, so it must stay as it is.
    """

    cylindrical: bool = False
    tiling: Tiling | None = None
    """Of the photo, or of each face in turn."""
    sheet: str | None = None
    """For faces in one file, their letters row by row, with a dot for an empty square."""
    poles_turned: bool = False
    """The up and down faces are turned by 180 degrees."""
    dual_fisheye: bool = field(default=False, repr=False)
    """The front and back lenses' circles, side by side."""


@dataclass(frozen=True, slots=True)
class PackedPanorama(Panorama):
    packing: Packing = Packing()


@cache
def _load_decoders() -> None:
    Image.init()
    # Without the vision extra, a report can still show a building's stored JPEGs.
    with suppress(ImportError):
        from pi_heif import register_heif_opener

        register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """The image with only its header read. A failure inside the block becomes `BadPhoto`."""
    too_large = BadPhoto(
        f"{path}: is too large (the limits are {MOST_PIXELS // 10**6} megapixels and "
        f"{MOST_BYTES // 10**6} MB). Save it at 8192 x 4096 or less."
    )
    try:
        if not path.is_file():
            raise BadPhoto(f"{path}: is missing. Put the photo there, or correct its name.")
        if path.stat().st_size > MOST_BYTES:
            raise too_large
        _load_decoders()
        with warnings.catch_warnings(action="ignore"):
            image = Image.open(path, formats=[name for name in _FORMATS if name in Image.OPEN])
        with image:
            if image.width * image.height > MOST_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except UnidentifiedImageError:
        with path.open("rb") as file:
            is_pointer = file.read(19) == b"version https://git"
        if is_pointer:
            raise BadPhoto(f"{path}: is a Git LFS pointer. Run git lfs pull.") from None
        raise BadPhoto(
            f"{path}: is not a JPEG, PNG, WebP, TIFF or HEIC. Export it as one."
        ) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise BadPhoto(f"{path}: cannot be read ({first_line(error)}). Copy it again.") from None


def read_photo(path: Path, widest: int, least: int | None = None) -> Pixels:
    """Upright RGB, with neither side over `widest`. It may stop at `least` if that is quicker."""
    with opened(path) as stored:
        # A JPEG can be decoded at a fraction of its size, which is several times faster.
        shrink = max(1, max(stored.size) // (least or widest))
        stored.draft(None, (max(1, stored.width // shrink), max(1, stored.height // shrink)))
        ImageOps.exif_transpose(stored, in_place=True)
        image = _as_rgb(stored)
        image.thumbnail((widest, widest), Image.Resampling.HAMMING)
        return np.array(image)


def read_depth(path: Path, units_per_metre: float) -> NDArray[np.float32]:
    """Metres, with NaN where there is no reading."""
    with opened(path) as image:
        if not image.mode.startswith(("I", "F")):
            raise BadPhoto(
                f"{path}: is an ordinary picture, not a depth image. "
                "Give a 16-bit PNG or a floating-point TIFF with one channel."
            )
        metres = np.asarray(ImageOps.exif_transpose(image), np.float32) / units_per_metre
    return np.where(np.isfinite(metres) & (metres > 0), metres, np.nan).astype(np.float32)


def to_jpeg(pixels: Pixels, quality: int = 92) -> bytes:
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality)
    return file.getvalue()


def from_jpeg(content: bytes) -> Image.Image:
    return Image.open(io.BytesIO(content)).convert("RGB")


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):
        # Pillow would clip 16-bit grey to white rather than scale it.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        # What is stored under transparent pixels is not meant to be seen.
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


# A value may be an attribute or an element, and editors rename the prefix GPano.
_GPANO_VALUE = re.compile(
    rb""":(\w{1,40})(?:\s*=\s*["']|(?: xmlns[^<>]{1,200})?>)\s*([-+\w.,/]{1,80})\s*["'<]"""
)
# A phone held upright sees about this many degrees from top to bottom.
_SWEEP_HEIGHT = 60.0
_SWEEP_SHAPE, _SWEEP_PIXELS = 2.5, 2000


@dataclass(frozen=True, slots=True)
class PhotoTags:
    """What a photo's header says, most of it in Photo Sphere XMP (GPano)."""

    size: tuple[int, int] | None = None
    heading: float | None = None
    pitch: float = 0.0
    roll: float = 0.0
    coverage: Coverage | None = None
    cylindrical: bool = False
    assumed: bool = False
    """Nothing gives the coverage, and the photo has the shape of a phone's sweep."""
    off_centre: float = 0.0
    """The yaw of a crop's centre in the whole sphere."""
    stale: bool = False
    """The crop in the tags has another shape than the photo."""


def read_tags(path: Path, cylinder_degrees: float | None = None) -> PhotoTags:
    """Empty for a photo that is broken: that is reported when it is used."""
    try:
        with opened(path) as image:
            packet, (width, height) = image.info.get("xmp") or b"", image.size
            # A PNG would be decoded whole in search of its tags.
            if (
                "exif" in image.info
                and image.getexif().get(ExifTags.Base.Orientation, 1) in _ON_SIDE
            ):
                width, height = height, width
    except BadPhoto:
        return PhotoTags()
    texts = dict(_GPANO_VALUE.findall(packet.encode() if isinstance(packet, str) else packet))
    values: dict[str, float] = {}
    for key, text in texts.items():
        with suppress(ValueError, ZeroDivisionError):
            number, _, divisor = text.decode().partition("/")
            values[key.decode()] = to_number(number) / to_number(divisor or 1)
    cylindrical = texts.get(b"ProjectionType", b"").lower() == b"cylindrical"
    coverage = _tagged_cylinder(values) if cylindrical else _tagged_crop(values)
    off_centre, stale = _placing(values, width / height) if coverage else (0.0, False)
    if cylinder_degrees:
        cylindrical, coverage = True, cylinder_coverage(cylinder_degrees, width, height)
    # Six squares in a row are a skybox.
    is_sweep = width >= max(_SWEEP_SHAPE * height, _SWEEP_PIXELS) and width != 6 * height
    if assumed := coverage is None and (cylindrical or is_sweep):
        across = math.degrees(width / height * 2 * math.tan(math.radians(_SWEEP_HEIGHT / 2)))
        coverage = cylinder_coverage(min(360.0, across), width, height)
    return PhotoTags(
        (width, height),
        values.get("PoseHeadingDegrees"),
        values.get("PosePitchDegrees", 0.0),
        values.get("PoseRollDegrees", 0.0),
        coverage,
        cylindrical or assumed,
        assumed,
        off_centre,
        stale and not cylinder_degrees,
    )


def cylinder_coverage(
    degrees: float, width: float, height: float, horizon: float | None = None
) -> Coverage:
    """Of a cylinder `degrees` across. `horizon` is in pixels from the top; by default, halfway."""
    radius, horizon = width / math.radians(degrees), horizon or height / 2
    top, bottom = (math.degrees(math.atan2(up, radius)) for up in (horizon, horizon - height))
    return Coverage(degrees, top - bottom, (top + bottom) / 2)


def crop_coverage(width: float, height: float, top: float) -> Coverage | None:
    """From shares of the whole sphere, since a resized file may keep its old sizes in pixels."""
    if not (0.01 < width <= 1 and 0.01 < height <= 1 and 0 <= top < 1) or width == height == 1:
        return None
    return Coverage(360 * width, 180 * height, 90 - 180 * (top + height / 2))


def _placing(values: dict[str, float], shape: float) -> tuple[float, bool]:
    width, full_width = values["CroppedAreaImageWidthPixels"], values["FullPanoWidthPixels"]
    left = values.get("CroppedAreaLeftPixels", (full_width - width) / 2)
    is_stale = not math.isclose(width / values["CroppedAreaImageHeightPixels"], shape, rel_tol=0.05)
    return ((left + width / 2) / full_width % 1 - 0.5) * 360, is_stale


def _tagged_crop(values: dict[str, float]) -> Coverage | None:
    try:
        return crop_coverage(
            values["CroppedAreaImageWidthPixels"] / values["FullPanoWidthPixels"],
            values["CroppedAreaImageHeightPixels"] / values["FullPanoHeightPixels"],
            values["CroppedAreaTopPixels"] / values["FullPanoHeightPixels"],
        )
    except (KeyError, ZeroDivisionError):
        return None


def _tagged_cylinder(values: dict[str, float]) -> Coverage | None:
    keys = "CroppedAreaImageWidthPixels", "CroppedAreaImageHeightPixels", "FullPanoWidthPixels"
    width, height, full_width = (values.get(key, 0) for key in keys)
    if not (full_width > 0 and min(width, height) / full_width > 0.01):
        return None
    # Google counts the top from the horizon; Facebook's recipe, from the top of a whole sphere.
    top = values.get("CroppedAreaTopPixels", 0)
    horizon = -top if top < 0 else values.get("FullPanoHeightPixels", 0) / 2 - top
    degrees = min(360.0, 360 * width / full_width)
    return cylinder_coverage(degrees, width, height, horizon if 0 < horizon < height else None)
