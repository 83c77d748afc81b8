"""A building as its owner describes it: photos, and where each one leads."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

from roomwalk.data.formats.fields import by_folded_name, folded
from roomwalk.data.formats.perceived import NorthSource
from roomwalk.data.limits import MOST_VIEWPOINTS
from roomwalk.errors import InputError, suggest
from roomwalk.perception.camera import Floats, turned
from roomwalk.perception.photos import DepthImage
from roomwalk.world.geometry import Position
from roomwalk.world.observation import Panorama, Rotation

LONGEST_NAME = 200


@dataclass(frozen=True, slots=True)
class LinkHotspot:
    """Where a link is drawn on its photo, in degrees right of the centre and above the horizon."""

    yaw: float | None = None
    pitch: float = 0.0
    arrival_yaw: float | None = None
    """Where a walker faces in the next photo, if the tour says."""
    text: str = ""


@dataclass(frozen=True, slots=True)
class InfoHotspot:
    """What the tour says about something in a photo, at angles as for a link."""

    text: str
    yaw: float
    pitch: float = 0.0


@dataclass(frozen=True, slots=True)
class Viewpoint:
    panorama: Panorama
    """Its rotation only levels the photo."""
    links: dict[str, LinkHotspot] = field(default_factory=dict)
    north: float | None = None
    """The heading of the photo's centre."""
    north_from: NorthSource = "arbitrary"
    position: Position | None = None
    depth: DepthImage | None = None
    camera_height: float | None = None
    problem: str | None = None
    """Why its photo cannot be used, where the tour alone shows that."""
    title: str = ""
    info: tuple[InfoHotspot, ...] = ()

    def heading_of(self, yaw: float) -> float:
        return ((self.north or 0.0) + yaw) % 360

    @property
    def rotation(self) -> Rotation:
        return as_rotation(turned(self.north or 0.0) @ np.array(self.panorama.rotation))


@dataclass(frozen=True)
class Tour:
    file: Path
    name: str
    viewpoints: dict[str, Viewpoint]
    """The start comes first."""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, viewpoint in self.viewpoints.items():
            if not name or len(name) > LONGEST_NAME or not name.isprintable():
                raise InputError(
                    f"{self.file}: {name[:60]!r} cannot name a viewpoint. "
                    f"Use 1 to {LONGEST_NAME} printable characters."
                )
            for end in viewpoint.links:
                if end not in self.viewpoints:
                    raise InputError(
                        f"{self.file}, {name}: links to {end[:60]!r}, which is not in the tour. "
                        f"{suggest(end[:LONGEST_NAME], self.viewpoints)}"
                    )

    def without(self, names: Container[str]) -> "Tour":
        viewpoints = {
            name: replace(
                viewpoint,
                links={end: link for end, link in viewpoint.links.items() if end not in names},
            )
            for name, viewpoint in self.viewpoints.items()
            if name not in names
        }
        return replace(self, viewpoints=viewpoints)


def check_size(file: Path, viewpoints: int) -> None:
    if viewpoints > MOST_VIEWPOINTS:
        raise InputError(
            f"{file}: has {viewpoints} viewpoints, and the limit is {MOST_VIEWPOINTS}. "
            "Split it into several buildings."
        )


def starting_at(
    start: str | None, viewpoints: dict[str, Viewpoint], file: Path
) -> dict[str, Viewpoint]:
    """The start first, and with names in another letter case spelled as the viewpoints are."""
    names = by_folded_name(viewpoints)
    viewpoints = {
        name: replace(
            viewpoint,
            links={names.get(folded(end), end): link for end, link in viewpoint.links.items()},
        )
        for name, viewpoint in viewpoints.items()
    }
    if start is None:
        return viewpoints
    start = names.get(folded(start), start)
    if start not in viewpoints:
        raise InputError(
            f"{file}: starts at {start!r}, which it lacks. {suggest(start, viewpoints)}"
        )
    return {start: viewpoints[start]} | viewpoints


def as_rotation(matrix: Floats) -> Rotation:
    # Rounded so that the last bits, which differ between machines, do not undo finished work.
    x, y, z = ((a, b, c) for a, b, c in (matrix.round(9) + 0.0).tolist())
    return x, y, z


def file_safe(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[:50].strip("_") or "building"


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


Name = Annotated[str, AfterValidator(tidy_name)]


class Entry(BaseModel):
    """Keys match in any letter case, and an empty value is the same as none."""

    model_config = ConfigDict(
        allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        known = {key.replace("_", ""): key for key in cls.model_fields}
        return {
            known.get(str(key).strip().lower().replace("_", ""), key): value
            for key, value in given.items()
            if value not in (None, "", "~", "null")
        }
