"""Image files as people save them: found, and read into plain arrays and tags."""

import io
import math
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from roomwalk.data.formats.fields import folded
from roomwalk.errors import InputError, first_line
from roomwalk.world.observation import Coverage

Pixels = NDArray[np.uint8]

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".avif")
MOST_PIXELS = 16384 * 8192
MOST_BYTES = 500_000_000
# Pillow also opens formats that are no photos, one of them by running Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF")


class BadPhoto(InputError):
    """One picture cannot be used. The others may be fine."""


@dataclass(frozen=True, slots=True)
class DepthImage:
    path: Path
    units_per_metre: float
    along_axis: bool = False
    """A skybox whose faces hold z-depth rather than the distance from the camera."""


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
        Image.init()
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
        raise BadPhoto(f"{path}: is not a JPEG, PNG, WebP or TIFF. Export it as one.") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise BadPhoto(f"{path}: cannot be read ({first_line(error)}). Copy it again.") from None


def read_photo(path: Path, widest: int) -> Pixels:
    """Upright RGB, reduced so that neither side is over `widest`."""
    with opened(path) as stored:
        # A JPEG can be decoded at a fraction of its size, which is several times faster.
        shrink = max(1, max(stored.size) // widest)
        stored.draft(None, (max(1, stored.width // shrink), max(1, stored.height // shrink)))
        image = _as_rgb(ImageOps.exif_transpose(stored))
        image.thumbnail((widest, widest), Image.Resampling.LANCZOS)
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
    return image.convert("RGB")


# A value may be an attribute or an element.
_VALUE = re.compile(rb"""GPano:(\w{1,40})(?:\s*=\s*["']|>)\s*([-+\d.eE]{1,32})\s*["'<]""")


@dataclass(frozen=True, slots=True)
class GPano:
    heading: float | None = None
    pitch: float = 0.0
    roll: float = 0.0
    coverage: Coverage | None = None


def read_gpano(path: Path) -> GPano:
    """Empty for a photo that has none, or that is broken: that is reported when it is used."""
    try:
        with opened(path) as image:
            packet = image.info.get("xmp") or b""
    except BadPhoto:
        return GPano()
    values: dict[str, float] = {}
    for key, text in _VALUE.findall(packet.encode() if isinstance(packet, str) else packet):
        with suppress(ValueError):
            if math.isfinite(value := float(text)):
                values[key.decode()] = value
    return GPano(
        values.get("PoseHeadingDegrees"),
        values.get("PosePitchDegrees", 0.0),
        values.get("PoseRollDegrees", 0.0),
        _coverage(values),
    )


def _coverage(values: dict[str, float]) -> Coverage | None:
    try:
        # Ratios, since a resized file may keep the old sizes.
        width = values["CroppedAreaImageWidthPixels"] / values["FullPanoWidthPixels"]
        height = values["CroppedAreaImageHeightPixels"] / values["FullPanoHeightPixels"]
        top = values["CroppedAreaTopPixels"] / values["FullPanoHeightPixels"]
    except (KeyError, ZeroDivisionError):
        return None
    if not (0.01 < width <= 1 and 0.01 < height <= 1 and 0 <= top < 1) or width == height == 1:
        return None
    return Coverage(360 * width, 180 * height, 90 - 180 * (top + height / 2))


_MOST_FOLDERS_KEPT = 3


class PhotoFinder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, str]] = {}
        self._moved_to: set[Path] = set()

    def find(self, reference: str) -> Path:
        """Where the photo is, or else where the tour says that it is."""
        written = Path(os.path.expanduser(reference.replace("\\", "/")))  # noqa: PTH111
        if found := self._follow(self._folder, written.parts):
            return found
        names = [part for part in written.parts if part not in ("..", written.anchor)]
        for count in range(min(len(names), _MOST_FOLDERS_KEPT + 1), 0, -1):
            # A bare file name in the parent folder is too likely to be another tour's photo.
            for home in (self._folder, self._folder.parent)[:count]:
                if found := self._follow(home, names[-count:]):
                    self._moved_to.add(found.parent)
                    return found
        return Path(os.path.normpath(self._folder / written))

    def notes(self) -> list[str]:
        return [
            f"Photos that are not where the tour says were found in {folder}."
            for folder in sorted(self._moved_to)
        ]

    def _follow(self, path: Path, parts: Sequence[str]) -> Path | None:
        with suppress(OSError, ValueError):
            for part in parts:
                path /= (
                    part if (path / part).exists() else self._names(path).get(folded(part), part)
                )
            if path.is_file():
                return path.resolve()
        return None

    def _names(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            self._listings[folder] = {folded(each.name): each.name for each in folder.iterdir()}
        return self._listings[folder]
