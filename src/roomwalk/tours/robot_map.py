"""A robot's map as a building: an occupancy grid, with named places and camera frames if given."""

import io
import logging
import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from PIL import Image
from pydantic import BaseModel, Field, TypeAdapter, field_validator

from roomwalk.data.formats.fields import OnlyKnownKeys, folded, key_of
from roomwalk.data.formats.files import checked, quoted, read_text, read_yaml
from roomwalk.data.formats.perceived import (
    GRIDS,
    StoredBuilding,
    StoredGrid,
    StoredLink,
    StoredViewpoint,
)
from roomwalk.data.formats.records import read_records
from roomwalk.data.limits import MOST_VIEWPOINTS
from roomwalk.errors import InputError
from roomwalk.numbers import Number
from roomwalk.storage import fingerprint, replacing, require_version
from roomwalk.tours.robot_map_grid import FREE, Cells, Coordinate, find_file, read_grid
from roomwalk.tours.robot_map_space import FARTHEST_SHIFT, FreeSpace, Points
from roomwalk.tours.robot_map_viewpoints import Viewpoints
from roomwalk.tours.tour import file_safe, is_name, tidy_name
from roomwalk.world.geometry import Position, bearing, sector_of
from roomwalk.world.graph import Routes
from roomwalk.world.robot import Grid, heading_of

log = logging.getLogger(__name__)

VERSION = 1
MOST_CELLS = 25 * 10**6
"""In the rectangle round the free space."""
MOST_PLACES = 500

_MOST_AREA_A_VIEWPOINT = 6.0
"""Square metres, so that a map that is far too large is refused before the work."""
_SMALLEST_AREA = 4
"""Viewpoints. A smaller area that is cut off from the rest is noise, or the inside of a shelf."""
_EXPECTED = "map, and optionally name, robot_radius, places (each a name with [x, y]) and frames"
_FRAME_COLUMNS = ("image", "x", "y", "yaw", "fov")
_EXPECTED_FRAMES = "the columns image, x, y, yaw (radians) and fov (degrees)"


class _RobotFile(OnlyKnownKeys):
    version: str = str(VERSION)
    name: str | None = None
    map: str
    robot_radius: Annotated[Number, Field(gt=0, le=3)] = 0.2
    places: dict[str, Annotated[list[Coordinate], Field(min_length=2, max_length=2)]] = Field(
        default_factory=dict, max_length=MOST_PLACES
    )
    frames: str | None = None

    @field_validator("places")
    @classmethod
    def _have_own_names(cls, places: dict[str, list[float]]) -> dict[str, list[float]]:
        for name, count in Counter(map(folded, places)).items():
            if count > 1:
                raise ValueError(f"has {name!r} twice")
        for name in places:
            if not is_name(tidy_name(name)):
                raise ValueError(f"{name[:60]!r} cannot name a place")
        return {tidy_name(name): position for name, position in places.items()}


class _FrameRow(BaseModel):
    image: str
    x: Coordinate
    y: Coordinate
    yaw: Annotated[Number, Field(ge=-6.3, le=6.3)]
    fov: Annotated[Number, Field(ge=10, le=360)]


class PosedFrame(NamedTuple):
    image: Path
    heading: float
    """Of its centre, in degrees clockwise from the map's +y."""
    fov: float
    """Degrees across."""


@dataclass(frozen=True)
class RobotMap:
    file: Path
    title: str
    grid: Grid
    cells: Cells
    viewpoints: Mapping[str, StoredViewpoint]
    """Named places come first. Without any, the one nearest the map's (0, 0) does."""
    frames: Mapping[str, list[PosedFrame]]
    """By the nearest viewpoint, which keeps one for each of its eight directions at most."""

    @property
    def name(self) -> str:
        return file_safe(self.title)

    @property
    def fingerprint(self) -> str:
        return fingerprint(str(self.cells.shape), self.cells.tobytes())

    def store(self, root: Path, scan: str) -> StoredBuilding:
        """Writes the grid's picture into a data folder, and returns the building to go with it."""
        picture, png = f"{GRIDS}/{scan}.png", io.BytesIO()
        Image.fromarray(self.cells).save(png, "PNG")
        with replacing(root / picture) as scratch:
            scratch.write_bytes(png.getvalue())
        fields = {name: getattr(self.grid, name) for name in StoredGrid.model_fields}
        return StoredBuilding(
            has_depth=False,
            made_with={},
            viewpoints=dict(self.viewpoints),
            grid=StoredGrid(**fields | {"picture": picture}),
        )


def is_robot_map(source: Path) -> bool:
    """Whether it is a map_server file, or a file that names one."""
    if source.suffix.lower() == ".pgm":
        raise InputError(f"{source}: has no scale by itself. Give the YAML file that names it.")
    if source.suffix.lower() not in (".yaml", ".yml") or not source.is_file():
        return False
    if re.search(r"(?im)^viewpoints\b", read_text(source)):  # A tour, which may be slow to parse.
        return False
    return not _keys(read_yaml(source, as_text=True)).isdisjoint(
        ("map", "places", "robotradius", "image", "resolution")
    )


def read_robot_map(source: Path) -> RobotMap:
    settings = _read_settings(source)
    map_file = find_file(source, settings.map)
    grid, cells = read_grid(map_file, settings.robot_radius)
    space = _free_space(map_file, grid, cells)
    _check_count(map_file, space.fits.sum() * grid.resolution**2 / _MOST_AREA_A_VIEWPOINT)
    places = _located_places(source, space, settings.places)
    viewpoints = Viewpoints(space)
    viewpoints.spread()
    _check_count(map_file, len(viewpoints.points))
    viewpoints.shorten_detours()
    if places:
        viewpoints.add_places(places)
    _check_count(map_file, len(viewpoints.points))
    kept = _joined_to_places(source, viewpoints, list(places)) or _in_large_areas(viewpoints)
    positions = {name: (*space.to_map(viewpoints.points[name]), 0.0) for name in kept}
    stored = {
        name: StoredViewpoint(
            north_from="positions",
            position=position,
            links={end: _link(position, positions[end]) for end in viewpoints.links[name]},
            title=name.replace("_", " ") if name in places else "",
        )
        for name, position in positions.items()
    }
    frames = settings.frames and _read_frames(find_file(source, settings.frames), viewpoints, kept)
    return RobotMap(source, settings.name or source.stem, grid, cells, stored, frames or {})


def _keys(content: object) -> set[str]:
    return {key_of(str(key)) for key in content} if isinstance(content, dict) else set()


def _read_settings(source: Path) -> _RobotFile:
    content = read_yaml(source, as_text=True)
    if isinstance(content, dict) and _keys(content) & {"image", "resolution"}:
        # map_server ignores keys that it does not know, so ours may stand in its file.
        ours = set(map(key_of, _RobotFile.model_fields)) - {"version"}
        content = {key: content[key] for key in content if key_of(str(key)) in ours}
        content["map"] = source.name
    settings = checked(source, content, TypeAdapter(_RobotFile), _EXPECTED)
    require_version(source, settings.version, VERSION)
    return settings


def _free_space(file: Path, grid: Grid, cells: Cells) -> FreeSpace:
    is_free = cells == FREE
    rows, columns = np.flatnonzero(is_free.any(1)), np.flatnonzero(is_free.any(0))
    if len(rows):
        window = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        if cells[window].size > MOST_CELLS:
            raise InputError(
                f"{file}: its free space spans more than the limit of {MOST_CELLS:,} cells. "
                "Split the map, or save it at a coarser resolution."
            )
        if (space := FreeSpace(grid, cells, window)).fits.any():
            return space
    raise InputError(
        f"{file}: has no free space for a robot of radius {grid.robot_radius:g} m. "
        "Check robot_radius, and the map's resolution, negate and mode."
    )


def _located_places(
    file: Path, space: FreeSpace, places: Mapping[str, list[float]]
) -> dict[str, Points]:
    """Each at the nearest spot where the robot fits, within the area that most of them are in."""
    spots = {name: space.spots_near(space.to_point(*place)) for name, place in places.items()}
    areas = Counter(area for near in spots.values() for area in near)
    located = {}
    for name, (x, y) in places.items():
        if not spots[name]:
            raise InputError(
                f"{file}: the robot fits nowhere within {FARTHEST_SHIFT:g} m of {name!r}, at "
                f"({x:g}, {y:g}). Give a point in free space, in metres in the map's frame."
            )
        located[name] = spots[name][max(spots[name], key=areas.__getitem__)]
        if (shift := math.dist((x, y), space.to_map(located[name]))) > space.grid.resolution:
            log.warning(
                f"{file}: the robot does not fit at {name!r}, so it stops {shift:.2f} m away."
            )
    return located


def _check_count(file: Path, viewpoints: float) -> None:
    if viewpoints > MOST_VIEWPOINTS:
        raise InputError(
            f"{file}: needs more than the limit of {MOST_VIEWPOINTS:,} viewpoints. Split the map, "
            "or mark the space that the robot will not use as unknown."
        )


def _joined_to_places(file: Path, viewpoints: Viewpoints, places: list[str]) -> list[str]:
    if not places:
        return []
    reached = Routes(viewpoints.links, places[0]).lengths
    if cut_off := [name for name in places if name not in reached]:
        raise InputError(
            f"{file}: a robot of radius {viewpoints.space.grid.robot_radius:g} m cannot get from "
            f"{places[0]!r} to {quoted(cut_off)} through free space. Check those places, "
            "robot_radius, and whether a door was shut when the map was made."
        )
    return list(dict.fromkeys([*places, *(name for name in viewpoints.points if name in reached)]))


def _in_large_areas(viewpoints: Viewpoints) -> list[str]:
    areas: list[list[str]] = []
    seen: set[str] = set()
    for name in viewpoints.points:
        if name not in seen:
            areas.append(list(Routes(viewpoints.links, name).lengths))
            seen.update(areas[-1])
    largest = max(areas, key=len)
    start = min(
        largest, key=lambda name: math.hypot(*viewpoints.space.to_map(viewpoints.points[name]))
    )
    kept = {
        name for area in areas if len(area) >= _SMALLEST_AREA or area is largest for name in area
    }
    return list(dict.fromkeys([start, *(name for name in viewpoints.points if name in kept)]))


def _link(start: Position, end: Position) -> StoredLink:
    heading, _, distance = bearing(start, end)
    return StoredLink(
        heading=round(heading, 3), elevation=0, distance=round(distance, 4), caption=""
    )


def _read_frames(
    file: Path, viewpoints: Viewpoints, names: list[str]
) -> dict[str, list[PosedFrame]]:
    """Nearest is by the way that the robot would drive, so that no frame goes through a wall."""
    space, roadmap, shape = viewpoints.space, viewpoints.roadmap, TypeAdapter(_FrameRow)
    ways, name_at = viewpoints.ways_from(names)
    nearest: dict[tuple[str, int], tuple[float, PosedFrame]] = {}
    outside = []
    for row in read_records(file, [[column] for column in _FRAME_COLUMNS], _EXPECTED_FRAMES):
        taken = checked(f"{file}, {row.place}", row.values, shape, _EXPECTED_FRAMES)
        frame = PosedFrame(find_file(file, taken.image.strip()), heading_of(taken.yaw), taken.fov)
        spots = list(space.spots_near(space.to_point(taken.x, taken.y)).values())
        entries = roadmap.entries(np.array(spots)).tolist() if spots else []
        if not (nodes := [node for node in entries if node >= 0 and ways.start[node] >= 0]):
            outside.append(row.place)
            continue
        key = name_at[int(ways.start[nodes[0]])], sector_of(frame.heading)
        if (distance := ways.lengths[nodes[0]]) < nearest.get(key, (math.inf,))[0]:
            nearest[key] = distance, frame
    if not nearest:
        raise InputError(
            f"{file}: no frame was taken where the robot can go. "
            "Give x and y in metres in the map's frame, not in odom."
        )
    if outside:
        log.warning(
            f"{file}: {len(outside)} frames, the first on {outside[0]}, are left out, because "
            "they were not taken where the robot can go."
        )
    frames: dict[str, list[PosedFrame]] = {}
    for name, sector in sorted(nearest):
        frames.setdefault(name, []).append(nearest[name, sector][1])
    return frames
