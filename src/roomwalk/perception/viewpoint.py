"""What perception finds at one viewpoint, as plain data."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

DistanceSource = Literal["depth_image", "depth_model", "camera_height", "assumed_camera_height"]


@dataclass(frozen=True, slots=True)
class FoundObject:
    name: str
    heading: float
    elevation: float = 0.0
    distance: float | None = None
    centre_distance: float | None = None
    distance_from: DistanceSource | None = None
    mask_from: str | None = None


class ThreeViews(NamedTuple):
    """The captions of one sector."""

    down: str
    level: str
    up: str


@dataclass(frozen=True, slots=True)
class Findings:
    summary: str
    sectors: list[str]
    views: list[ThreeViews]
    objects: list[FoundObject]
    link_captions: dict[str, str]
