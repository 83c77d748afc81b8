"""From a robot's pose to the viewpoint where its walk starts, and from a walk back to poses."""

import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from roomwalk.errors import InputError
from roomwalk.world.building import Building
from roomwalk.world.robot import Pose, heading_of, yaw_of

if TYPE_CHECKING:  # NumPy and SciPy are slow to import, and most buildings have no grid.
    from roomwalk.tours.robot_map_grid import Cells
    from roomwalk.tours.robot_map_space import FreeSpace

_SEARCH_METRES = 8.0
_AT_A_PLACE_METRES = 0.25

_Point = tuple[float, float]


class _Approach(NamedTuple):
    viewpoint: str
    bends: list[_Point]
    """Between the pose and the viewpoint."""
    space: "FreeSpace"


def start_at(building: Building, pose: Sequence[float]) -> tuple[str, float]:
    """The viewpoint nearest a pose by the way that the robot would drive, and its heading."""
    pose = _checked(pose)
    return _approach(building, pose).viewpoint, heading_of(pose.yaw)


def poses_along(
    building: Building, path: Sequence[str], heading: float, start: Sequence[float] | None = None
) -> list[Pose]:
    """The poses of a walk, from its start. Empty unless the building has a grid.

    `start` is the pose that `start_at` was given, if there was one. Each later pose faces the way
    that the robot came, and the straight line to it is clear by the robot's radius.
    """
    if not (building.grid and (positions := building.graph.positions)):
        return []
    points = [positions[viewpoint][:2] for viewpoint in path]
    poses = [Pose(*points[0], yaw_of(heading)) if start is None else _checked(start)]
    if len(path) == 1:
        return poses
    if start is not None:
        _, bends, space = _approach(building, poses[0])
        last = space.to_point(*(bends[-1] if bends else poses[0][:2]))
        # The first viewpoint only stands for the pose, and may lie behind the robot.
        can_skip = space.is_clear(last, space.to_point(*points[1]))[0]
        points = [*bends, *(points[1:] if can_skip else points)]
    for x, y in points:
        dx, dy = x - poses[-1].x, y - poses[-1].y
        if math.hypot(dx, dy) > 1e-3:
            poses.append(Pose(x, y, round(math.atan2(dy, dx), 4)))
    return poses


def _checked(pose: Sequence[float]) -> Pose:
    try:
        if isinstance(pose, str) or not all(map(math.isfinite, pose)):
            raise TypeError
        return Pose(*map(float, pose))
    except TypeError:
        raise InputError(
            f"The pose is {pose!r:.80}. Give three numbers: x and y in metres, and yaw in radians."
        ) from None


def _approach(building: Building, pose: Pose) -> _Approach:
    import numpy as np

    from roomwalk.tours.robot_map_space import Roadmap

    space, positions = _space_round(building, pose), building.graph.positions or {}
    distances = {name: math.dist(pose[:2], position[:2]) for name, position in positions.items()}
    near = [name for name in positions if distances[name] < _SEARCH_METRES]
    # A walk that starts at its goal does not move, so a named place is a start only if it is here.
    here = [n for n in near if building.scenes[n].title and distances[n] < _AT_A_PLACE_METRES]
    unnamed = [name for name in near if not building.scenes[name].title]
    point = space.to_point(*pose[:2])
    for spot in space.spots_near(point).values():
        roadmap = Roadmap(space)
        if (entry := roadmap.entries(spot[None]))[0] < 0:
            continue
        ways = roadmap.search(entry)
        for names in filter(None, (here, unnamed, near)):
            ends = np.array([space.to_point(*positions[name][:2]) for name in names])
            if nearest := roadmap.nearest(ways, ends):
                index, way = nearest
                way = space.straightened(np.vstack([spot, way, ends[index]]))
                bends = way[1:-1] if spot is point else way[:-1]
                return _Approach(names[index], [space.to_map(bend) for bend in bends], space)
    raise InputError(
        f"From ({pose.x:g}, {pose.y:g}), a robot of radius {space.grid.robot_radius:g} m can reach "
        f"no viewpoint of {building.name}. Check the pose, or drive into open space first."
    )


def _space_round(building: Building, pose: Pose) -> "FreeSpace":
    from roomwalk.tours.robot_map_grid import FREE, OCCUPIED
    from roomwalk.tours.robot_map_space import FreeSpace

    if not (grid := building.grid):
        raise InputError(
            f"{building.name} was not made from a robot's map, so a pose means nothing in it. "
            "Name the viewpoint to start from."
        )
    cells = _read_cells(
        grid.picture, grid.picture.stat().st_mtime_ns if grid.picture.exists() else 0
    )
    if cells.shape != (grid.height, grid.width):
        raise InputError(
            f"{grid.picture}: is not this building's grid. Run roomwalk perceive again."
        )
    column, row = grid.to_pixel(pose.x, pose.y)
    is_on_map = 0 <= row < grid.height and 0 <= column < grid.width
    if (cell := cells[int(row), int(column)] if is_on_map else None) != FREE:
        where = (
            "off the map"
            if cell is None
            else "in an obstacle"
            if cell == OCCUPIED
            else "in unknown space"
        )
        raise InputError(
            f"The pose ({pose.x:g}, {pose.y:g}) is {where} in {building.name}. "
            "Give x and y in metres in the map's frame."
        )
    reach = (_SEARCH_METRES + grid.robot_radius) / grid.resolution
    rows, columns = (slice(max(int(at - reach), 0), int(at + reach)) for at in (row, column))
    return FreeSpace(grid, cells, (rows, columns))


@lru_cache(maxsize=2)
def _read_cells(picture: Path, modified: int) -> "Cells":
    from roomwalk.tours.robot_map_grid import read_picture

    return read_picture(picture)[0]
