"""A robot's map from end to end: perceive it, give a command and a pose, and get poses."""

import json
import math
import re
import runpy
from pathlib import Path

import pytest

import roomwalk
from roomwalk.data.folder import DataFolder
from roomwalk.tours.robot_map_picture import GridPicture
from tests.tours.test_robot_map import site, two_rooms

PLACES = {"kitchen": [7.0, 1.0], "charging dock": [1.0, 3.0]}


@pytest.fixture
def office(tmp_path):
    file = site(tmp_path, two_rooms(), name="office", places=PLACES)
    return roomwalk.perceive(file, tmp_path / "office").folder


def test_a_command_and_a_pose_give_poses(office, tmp_path):
    run = roomwalk.go("Go to the kitchen.", data=office, pose=(1, 1, 1.57), out=tmp_path / "run")
    poses = next(run.episodes()).poses
    assert (poses[0], poses[-1][:2]) == ((1, 1, 1.57), (7, 1))
    assert min(math.dist(pose[:2], (4.05, 3)) for pose in poses) < 0.5  # The door.
    (plan,) = json.loads((run.folder / "buildings.json").read_text())["plans"].values()
    assert plan["grid"]["matrix"] == pytest.approx([0.05, 0, 0, -0.05, 0, 4])


def test_the_command_line_takes_a_pose_and_prints_poses(cli, office):
    result = cli("go", "Go to the charging dock.", "--data", office, "--pose", 7, 3, -1.5)
    poses = [line.split() for line in result.out.splitlines() if re.fullmatch(r"[-\d. ]+", line)]
    assert (poses[0], poses[-1][:2]) == (["7.000", "3.000", "-1.500"], ["1.000", "3.000"])


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--data", "sample"), "was not made from a robot's map"),
        (("--from", "kitchen"), "Drop --from"),
    ],
)
def test_a_pose_that_cannot_be_used_is_refused(cli, office, flags, cause):
    assert cause in cli("go", "Go on.", "--data", office, "--pose", 1, 1, 0, *flags).error


def test_a_turned_grids_picture_lies_where_its_cells_do(tmp_path):
    file = site(tmp_path, two_rooms(), {"origin": [10, 20, math.pi / 2]})
    data = DataFolder(roomwalk.perceive(file, tmp_path / "out").folder)
    # The picture's top left corner is 4 m to the left of its bottom edge, which runs along +y.
    matrix = GridPicture.of(data.building("site").grid).matrix
    assert matrix == pytest.approx((0, 0.05, 0.05, 0, 6, 20))


def test_the_simulated_robot_arrives_and_touches_nothing(tmp_path, monkeypatch, capsys):
    example = Path(__file__).parents[2] / "examples/robot_map.py"
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(example))
    printed = capsys.readouterr().out
    assert re.findall(r"The robot is at \((.*)\)", printed) == ["9.0, 5.0", "1.5, 5.0"]
    assert float(re.search(r"no nearer than (\S+) m", printed)[1]) > 0.05
