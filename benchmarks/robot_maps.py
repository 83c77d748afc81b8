"""Trips between named places on robots' maps, and how the cost of reading a map grows.

python -m benchmarks.robot_maps trips MAP.yaml...   # map_server files whose origin has no yaw
python -m benchmarks.robot_maps size
"""

import math
import resource
import sys
import tempfile
import time
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from roomwalk.data.formats.files import yaml_text
from roomwalk.data.formats.scenes import BLANK_SCENE
from roomwalk.tours.robot_map import read_robot_map
from roomwalk.tours.robot_map_grid import FREE, read_grid
from roomwalk.tours.robot_map_poses import poses_along, start_at
from roomwalk.world.building import Building
from tests.tours.robot_maps import Floor, offices, save_map

PLACES, RADIUS = 12, 0.2


def with_places(folder: Path, file: Path, places: list[list[float]]) -> Path:
    named = {f"place {number}": place for number, place in enumerate(places)}
    content = {"map": str(file.resolve()), "robot_radius": RADIUS, "places": named}
    (folder / "site.yaml").write_text(yaml_text(content))
    return folder / "site.yaml"


def trips(folder: Path, file: Path, seed: int = 0) -> None:
    """The places are drawn at random. Each trip is the shortest way along the building's links."""
    grid, cells = read_grid(file, RADIUS)
    floor = Floor(cells == FREE, grid.resolution, grid.origin[:2], RADIUS)
    places = floor.open_places(PLACES, seed)
    stored = read_robot_map(with_places(folder, file, places)).store(folder, "site")
    blank = dict.fromkeys(stored.viewpoints, BLANK_SCENE)
    building = stored.completed(folder, Building("site", stored.graph(), blank))
    shortest, rows = floor.shortest_ways(places), []
    for first, second in combinations(range(PLACES), 2):
        pose = (*places[first], 0.0)
        start, heading = start_at(building, pose)
        path = [start, *building.graph.route(start, f"place {second}")]
        poses = poses_along(building, path, heading, pose)
        length = sum(math.dist(a[:2], b[:2]) for a, b in pairwise(poses))
        error = math.dist(poses[-1][:2], places[second])
        rows.append((error, floor.clearance(poses), length / shortest[first, second]))
    errors, clearances, ratios = np.transpose(rows)
    print(
        f"{file.name}: {len(stored.viewpoints)} viewpoints, {len(rows)} trips. Farthest end "
        f"{errors.max():.2f} m, least clearance {clearances.min():.3f} m, length over the "
        f"shortest {ratios.mean():.2f} on average and {ratios.max():.2f} at most."
    )


def size(folder: Path) -> None:
    seconds = {}
    for metres in (8, 32, 100):  # The first only warms up.
        file = save_map(folder, offices(metres))
        corners = np.random.default_rng(0).permutation((metres // 4) ** 2)[:PLACES]
        places = [[4.0 * n + 0.5 for n in divmod(int(room), metres // 4)] for room in corners]
        began = time.process_time()
        count = len(read_robot_map(with_places(folder, file, places)).viewpoints)
        seconds[metres] = time.process_time() - began
        print(f"{metres} m square: {count} viewpoints, {seconds[metres]:.1f} s of CPU")
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000
    print(f"100 m over 32 m: {seconds[100] / seconds[32]:.1f}. Peak memory: {megabytes:.0f} MB.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if sys.argv[1:] == ["size"]:
            size(Path(scratch))
        elif sys.argv[1:2] == ["trips"]:
            for name in sys.argv[2:]:
                trips(Path(scratch), Path(name))
        else:
            sys.exit(__doc__)
