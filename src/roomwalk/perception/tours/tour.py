"""A building as its owner describes it: photos, and where each one leads."""

import re
from collections.abc import Container
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from roomwalk.data.formats.fields import by_folded_name, folded
from roomwalk.data.formats.perceived import NorthSource
from roomwalk.data.limits import MOST_VIEWPOINTS
from roomwalk.errors import InputError, suggest
from roomwalk.perception.camera import Floats, turned
from roomwalk.world.geometry import Position
from roomwalk.world.observation import Panorama, Rotation

LONGEST_NAME = 200


@dataclass(frozen=True, slots=True)
class Way:
    """Where a link is drawn on its photo, in degrees right of the centre and above the horizon."""

    yaw: float | None = None
    pitch: float = 0.0
    arrival_yaw: float | None = None
    """Where a walker faces in the next photo, if the tour says."""


@dataclass(frozen=True, slots=True)
class DepthImage:
    path: Path
    units_per_metre: float
    along_axis: bool = False
    """A skybox whose faces hold z-depth rather than the distance from the camera."""


@dataclass(frozen=True, slots=True)
class Spot:
    panorama: Panorama
    """Its rotation only levels the photo."""
    ways: dict[str, Way] = field(default_factory=dict)
    north: float | None = None
    """The heading of the photo's centre."""
    north_from: NorthSource = "arbitrary"
    position: Position | None = None
    depth: DepthImage | None = None
    camera_height: float | None = None
    problem: str | None = None
    """Why its photo cannot be used, where the tour alone shows that."""

    @property
    def rotation(self) -> Rotation:
        return as_rotation(turned(self.north or 0.0) @ np.array(self.panorama.rotation))


@dataclass(frozen=True)
class Tour:
    file: Path
    name: str
    spots: dict[str, Spot]
    """The start comes first."""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, spot in self.spots.items():
            if not name or len(name) > LONGEST_NAME or not name.isprintable():
                raise InputError(
                    f"{self.file}: {name[:60]!r} cannot name a viewpoint. "
                    f"Use 1 to {LONGEST_NAME} printable characters."
                )
            for end in spot.ways:
                if end not in self.spots:
                    raise InputError(
                        f"{self.file}, {name}: links to {end[:60]!r}, which is not in the tour. "
                        f"{suggest(end[:LONGEST_NAME], self.spots)}"
                    )

    def without(self, names: Container[str]) -> "Tour":
        spots = {
            name: replace(
                spot, ways={end: way for end, way in spot.ways.items() if end not in names}
            )
            for name, spot in self.spots.items()
            if name not in names
        }
        return replace(self, spots=spots)


def check_size(file: Path, viewpoints: int) -> None:
    if viewpoints > MOST_VIEWPOINTS:
        raise InputError(
            f"{file}: has {viewpoints} viewpoints, and the limit is {MOST_VIEWPOINTS}. "
            "Split it into several buildings."
        )


def starting_at(start: str | None, spots: dict[str, Spot], file: Path) -> dict[str, Spot]:
    """The start first, and with names in another letter case spelled as the spots are."""
    names = by_folded_name(spots)
    spots = {
        name: replace(
            spot, ways={names.get(folded(end), end): way for end, way in spot.ways.items()}
        )
        for name, spot in spots.items()
    }
    if start is None:
        return spots
    start = names.get(folded(start), start)
    if start not in spots:
        raise InputError(f"{file}: starts at {start!r}, which it lacks. {suggest(start, spots)}")
    return {start: spots[start]} | spots


def as_rotation(matrix: Floats) -> Rotation:
    # Rounded so that the last bits, which differ between machines, do not undo finished work.
    x, y, z = ((a, b, c) for a, b, c in (matrix.round(9) + 0.0).tolist())
    return x, y, z


def file_safe(name: str) -> str:
    return re.sub(r"[^\w-]+", "_", name)[:50].strip("_") or "building"
