"""Reading a robot's map, and the viewpoints, links and poses on it."""

import math
import subprocess
import sys
from itertools import combinations, pairwise

import numpy as np
import pytest
from PIL import Image

from roomwalk.data.formats.files import yaml_text
from roomwalk.data.formats.scenes import BLANK_SCENE
from roomwalk.errors import InputError
from roomwalk.tours.robot_map import is_robot_map, read_robot_map
from roomwalk.tours.robot_map_grid import FREE, OCCUPIED, UNKNOWN, read_grid
from roomwalk.tours.robot_map_poses import poses_along, start_at
from roomwalk.world.building import Building
from roomwalk.world.robot import heading_of, yaw_of
from tests.tours.robot_maps import Floor, offices, save_map

LETTERS = {FREE: "f", OCCUPIED: "o", UNKNOWN: "u"}


def two_rooms(door=18):
    """Two rooms of 4 m by 4 m. The door is centred on (4.05, 3)."""
    pixels = np.full((80, 162), FREE, np.uint8)
    pixels[:, 80:82] = OCCUPIED
    pixels[20 - door // 2 : 20 + door // 2, 80:82] = FREE
    return pixels


def site(folder, pixels, map_fields=None, **fields):
    save_map(folder, pixels, **map_fields or {})
    (file := folder / "site.yaml").write_text(yaml_text({"map": "map.yaml"} | fields))
    return file


def building_of(file):
    stored = read_robot_map(file).store(file.parent, "site")
    scenes = dict.fromkeys(stored.viewpoints, BLANK_SCENE)
    return stored.completed(file.parent, Building("site", stored.graph(), scenes))


def trip(building, pose, goal):
    start, heading = start_at(building, pose)
    return poses_along(building, [start, *building.graph.route(start, goal)], heading, pose)


@pytest.mark.parametrize(("yaw", "heading"), [(0, 90), (math.pi / 2, 0), (-math.pi / 4, 135)])
def test_yaw_and_heading(yaw, heading):
    assert (heading_of(yaw), yaw_of(heading)) == pytest.approx((heading, yaw))


@pytest.mark.parametrize(
    ("fields", "cells"),
    [
        # The occupancies of the greys are 1, 0.76, 0.61, 0.196, 0.098 and 0.
        ({}, "oouuff"),
        ({"free_thresh": 0.25, "mode": "trinary"}, "oouuff"),
        ({"free_thresh": 0.05, "occupied_thresh": 0.5}, "ooouuf"),
        ({"free_thresh": 0.25, "mode": "Scale"}, "ooufff"),
        ({"negate": 1}, "fuuooo"),
        ({"negate": True, "free_thresh": 0.25}, "ffuooo"),
        ({"mode": "raw"}, "foouuu"),
    ],
)
@pytest.mark.parametrize("suffix", [".pgm", ".png"])
def test_greys_by_mode_and_threshold(tmp_path, fields, cells, suffix):
    greys = np.array([[0, 60, 100, 205, 230, 255]], np.uint8)
    (row,) = read_grid(save_map(tmp_path, greys, suffix=suffix, **fields), 0.2)[1]
    assert "".join(LETTERS[cell] for cell in row) == cells


def test_colours_transparency_and_deep_or_plain_pgm(tmp_path):
    pixels = np.array([[[255, 255, 255, 255], [255, 255, 255, 0], [255, 0, 0, 255]]], np.uint8)
    assert read_grid(save_map(tmp_path, pixels, suffix=".png"), 0.2)[1].tolist() == [[254, 205, 0]]
    file = save_map(tmp_path, np.array([[65535, 32768, 0]], np.uint16))
    assert read_grid(file, 0.2)[1].tolist() == [[254, 205, 0]]
    (tmp_path / "map.pgm").write_text("P2\n# CREATOR: map_saver\n3 1\n15\n15 8 0\n")
    assert read_grid(file, 0.2)[1].tolist() == [[254, 205, 0]]


def test_the_origin_and_its_yaw_place_the_door(tmp_path):
    origin = {"origin": [10, 20, math.pi / 2], "image": "/home/robot/maps/map.pgm"}
    stored = read_robot_map(site(tmp_path, two_rooms(), origin)).viewpoints
    # A quarter turn takes the door at (4.05, 3) to (-3, 4.05).
    assert min(math.dist(v.position[:2], (7, 24.05)) for v in stored.values()) < 0.06
    assert all(6 < v.position[0] < 10 and 20 < v.position[1] < 28.1 for v in stored.values())


def test_viewpoints_are_about_two_metres_apart_in_the_open(tmp_path):
    graph = building_of(site(tmp_path, np.full((240, 240), FREE, np.uint8))).graph
    nearest = [min(link.distance for link in links.values()) for links in graph.links.values()]
    assert len(nearest) >= 25 and min(nearest) >= 1.95 and max(nearest) < 2.5


def test_naming_a_place_keeps_every_other_id(tmp_path):
    plain = read_robot_map(site(tmp_path, offices(8))).viewpoints
    named = read_robot_map(site(tmp_path, offices(8), places={"tea_room": [0.5, 0.5]})).viewpoints
    assert (next(iter(named)), named["tea_room"].title) == ("tea_room", "tea room")
    assert {name: named[name].position for name in plain} == {
        name: viewpoint.position for name, viewpoint in plain.items()
    }


@pytest.mark.parametrize(
    ("seed", "resolution", "radius"), [(0, 0.05, 0.2), (1, 0.1, 0.3), (2, 0.03, 0.1), (3, 0.2, 1)]
)
def test_trips_arrive_keep_clear_and_are_short(tmp_path, seed, resolution, radius):
    pixels, rng = offices(8, seed), np.random.default_rng(seed)
    pixels[tuple(rng.integers(0, 160, (2, 12)))] = UNKNOWN
    floor = Floor(pixels == FREE, resolution, (-3, 5), radius)
    *places, anywhere = floor.open_places(5, seed)
    named = {f"p{number}": place for number, place in enumerate(places)}
    grid = {"resolution": resolution, "origin": [-3, 5, 0]}
    building = building_of(site(tmp_path, pixels, grid, places=named, robot_radius=radius))
    shortest = floor.shortest_ways(places)
    for first, second in combinations(range(4), 2):
        poses = trip(building, (*places[first], 1.0), f"p{second}")
        length = sum(math.dist(a[:2], b[:2]) for a, b in pairwise(poses))
        assert poses[0] == (*places[first], 1.0)
        assert math.dist(poses[-1][:2], places[second]) < 0.01
        assert floor.clearance(poses) >= radius
        assert length <= 1.15 * shortest[first, second]
    assert floor.clearance(trip(building, (*anywhere, 0), "p0")) >= radius
    at = building.graph.positions
    links = [(at[a], at[b]) for a, row in building.graph.links.items() for b in row if a < b]
    assert min(map(floor.clearance, links)) >= radius


def test_a_start_is_found_on_the_robots_side_of_a_wall(tmp_path):
    building = building_of(site(tmp_path, two_rooms(), places={"desk": [4.4, 0.5]}))
    # The robot is docked against the wall, half a metre from the desk.
    poses = trip(building, (3.9, 0.5, 0), "desk")
    assert poses[1].x < 3.8 and max(pose.y for pose in poses) > 2.7
    assert poses[-1] == pytest.approx((4.4, 0.5, -math.pi / 2), abs=0.6)


def test_a_near_goal_is_driven_to_and_a_stay_does_not_move(tmp_path):
    building = building_of(site(tmp_path, two_rooms(), places={"desk": [2, 2]}))
    assert trip(building, (1.4, 2, 3), "desk") == [(1.4, 2, 3), (2, 2, 0)]
    start, heading = start_at(building, (1.4, 2, 3))
    assert poses_along(building, [start], heading, (1.4, 2, 3)) == [(1.4, 2, 3)]


@pytest.mark.parametrize(
    ("pose", "cause"),
    [
        ((4.05, 1, 0), "in an obstacle"),
        ((-1, 1, 0), "off the map"),
        ((1e300, 1, 0), "off the map"),
        ((1, math.nan, 0), "three numbers"),
        ((1, 1), "three numbers"),
        ((6, 2, 0), "can reach no viewpoint"),
    ],
)
def test_a_pose_that_is_refused(tmp_path, pose, cause):
    building = building_of(site(tmp_path, two_rooms(door=6), places={"desk": [2, 2]}))
    with pytest.raises(InputError, match=cause):
        start_at(building, pose)


def test_a_place_on_a_wall_is_moved_to_where_the_robot_fits(tmp_path, caplog):
    stored = read_robot_map(site(tmp_path, two_rooms(), places={"shelf": [3.95, 1]})).viewpoints
    assert stored["shelf"].position[:2] == pytest.approx((3.775, 1), abs=0.03)
    assert "does not fit at 'shelf', so it stops 0.18 m away" in caplog.text


@pytest.mark.parametrize(
    ("pixels", "map_fields", "fields", "cause"),
    [
        (two_rooms(6), {}, {"places": {"a": [1, 1], "b": [7, 1]}}, "cannot get from 'a' to 'b'"),
        (two_rooms(), {}, {"places": {"a": [700, 100]}}, "fits nowhere within 0.5 m of 'a'"),
        (two_rooms(), {}, {"places": {"a": [1, 1, 0]}}, "places, a: .* at most 2"),
        (two_rooms(), {}, {"places": {"a": [1, 1], "A": [2, 2]}}, "has 'a' twice"),
        (two_rooms(), {}, {"radius": 0.3}, "unknown key 'radius'"),
        (two_rooms(), {}, {"version": 2}, "upgrade"),
        (two_rooms(), {"negate": 1}, {}, "has no free space"),
        (two_rooms(), {"image": "gone.pgm"}, {}, "names 'gone.pgm', which is missing"),
        (two_rooms(), {"image": "site.yaml"}, {}, "not a whole PGM or PNG"),
        (two_rooms(), {"origin": [0, 0, "-nan"]}, {}, "origin, 2: is NaN"),
        (two_rooms(), {"free_thresh": 0.9}, {}, "free_thresh is above"),
        (np.full((400, 400), FREE, np.uint8), {"resolution": 1}, {}, "limit of 5,000 viewpoints"),
    ],
)
def test_a_map_that_is_refused(tmp_path, pixels, map_fields, fields, cause):
    with pytest.raises(InputError, match=cause):
        read_robot_map(site(tmp_path, pixels, map_fields, **fields))


def test_a_map_with_room_for_one_viewpoint(tmp_path):
    building = building_of(site(tmp_path, np.full((9, 9), FREE, np.uint8)))
    assert building.graph.positions == {"x0.2_y0.2": (0.225, 0.225, 0)}


def test_which_files_are_maps(tmp_path):
    (tour := tmp_path / "tour.yaml").write_text("name: flat\nviewpoints: {a: {photo: a.jpg}}")
    files = (site(tmp_path, two_rooms()), tmp_path / "map.yaml", tour, tmp_path)
    assert list(map(is_robot_map, files)) == [True, True, False, False]


def test_frames_go_to_the_nearest_viewpoint_on_their_side_of_a_wall(tmp_path, caplog):
    for name in "abcd":
        Image.new("RGB", (8, 8)).save(tmp_path / f"{name}.png")
    rows = "a.png;4,6;0,7;0;60\nb.png;4,4;0,5;0,1;60\nc.png;3,7;0,5;3,14;90\nd.png;50;1;0;60\n"
    (tmp_path / "frames.csv").write_text(f"My drive\nImage;X;Y;Yaw;FOV\n{rows}", "utf-16")
    file = site(tmp_path, two_rooms(), places={"desk": [4.4, 0.5]}, frames="frames.csv")
    read = read_robot_map(file)
    frames = dict(read.frames)
    assert frames.pop("desk") == [(tmp_path / "b.png", pytest.approx(84.27, abs=0.01), 60)]
    ((other, (frame,)),) = frames.items()
    assert (frame.image.name, read.viewpoints[other].position[0] < 4) == ("c.png", True)
    assert "the first on line 6, are left out" in caplog.text


def test_no_vision_library_is_imported():
    heavy = "{'torch', 'cv2', 'lxml', 'tree_sitter'}"
    code = f"import sys, roomwalk.tours.robot_map; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
