"""Photo Sphere XMP: what a 360° camera records about how it was held."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from roomwalk.perception.photos import BadPhoto, opened
from roomwalk.world.observation import Coverage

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
