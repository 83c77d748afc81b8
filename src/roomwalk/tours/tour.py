"""A building as its owner describes it: photos, and where each one leads."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from roomwalk.data.formats.perceived import NorthSource
from roomwalk.data.limits import MOST_VIEWPOINTS
from roomwalk.errors import InputError
from roomwalk.tours.camera import Floats, turned
from roomwalk.tours.photos import DepthImage
from roomwalk.world.geometry import Position
from roomwalk.world.observation import Panorama, Rotation

LONGEST_NAME = 200
MOST_FLOORS = 200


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
    """Its rotation takes the photo to the frame of the tour's yaws and pitches."""
    links: dict[str, LinkHotspot] = field(default_factory=dict)
    north: float | None = None
    """The heading of yaw 0, which is the photo's centre unless the tour turns the photo."""
    north_from: NorthSource = "arbitrary"
    position: Position | None = None
    depth: DepthImage | None = None
    camera_height: float | None = None
    problem: str | None = None
    """Why its photo cannot be used, where the tour alone shows that."""
    title: str = ""
    info: tuple[InfoHotspot, ...] = ()
    floor: int | None = None
    """Where the tour states it. 0 is the ground floor, and -1 the basement."""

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
    warnings: tuple[str, ...] = ()
    title: str = ""
    """What `name` was made from."""
    needs_links: bool = False
    """There are photos but no ways between them, so the link page comes next."""
    label: str = ""
    """What tells it from the other tours of its file."""

    @property
    def has_links(self) -> bool:
        return any(
            end in self.viewpoints for place in self.viewpoints.values() for end in place.links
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


def as_rotation(matrix: Floats) -> Rotation:
    # Rounded so that the last bits, which differ between machines, do not undo finished work.
    x, y, z = ((a, b, c) for a, b, c in (matrix.round(9) + 0.0).tolist())
    return x, y, z


def file_safe(name: str) -> str:
    """Combining marks stay: in many scripts they are the vowels."""
    name = tidy_name(name)
    marks = "".join({mark for mark in name if unicodedata.category(mark).startswith("M")})
    return re.sub(rf"[^\w{marks}-]+", "_", name)[:50].strip("_") or "building"


def free_name(wanted: str, taken: Container[str]) -> str:
    """A viewpoint's name, with a number after it if it is taken."""
    stem = tidy_name(wanted)[: LONGEST_NAME - 10].strip()
    name = stem = stem if is_name(stem) else "photo"
    count = 1
    while name in taken:
        count += 1
        name = f"{stem} {count}"
    return name


def is_name(name: str) -> bool:
    # Persian and the scripts of India are spelled with joiners.
    visible = re.sub("[\u200c\u200d]", "", name)
    return bool(visible) and len(name) <= LONGEST_NAME and visible.isprintable()


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))
