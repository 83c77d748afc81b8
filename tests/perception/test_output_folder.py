"""Several tours perceived into one folder."""

import json
import shutil
from pathlib import Path

import pytest

from roomwalk.perception.output_folder import OutputFolder
from roomwalk.tours import read_tour
from roomwalk.tours.tour import file_safe
from tests.tours.synthetic import save_panorama, save_tour


def save_room(folder, colour, room="hall", **header):
    save_panorama(folder / "a.png", {colour: (0, 0)})
    return save_tour(folder / "tour.yaml", {room: {"photo": "a.png"}}, **header)


def buildings(tmp_path):
    return sorted(each.stem for each in (tmp_path / "out" / "buildings").iterdir())


def as_released(tmp_path):
    (tmp_path / "out" / "perceive.json").write_text('{"version": 1}')


@pytest.mark.parametrize("released", [False, True])
def test_two_tours_with_one_name_are_both_kept_and_both_resume(
    released, perceive, server, tmp_path
):
    east = save_room(tmp_path / "east", "red", name="Flat 1 (east)")
    west = save_room(tmp_path / "west", "blue", name="Flat 1, east")
    perceive(east)
    first = (tmp_path / "out/buildings/Flat_1_east.json").read_text()
    if released:
        as_released(tmp_path)
    assert "so this one is Flat_1_east-2" in perceive(west).err
    server.requests.clear()
    assert [perceive(each).out.split(":")[0] for each in (west, east)] == buildings(tmp_path)[::-1]
    assert server.requests == []
    assert (tmp_path / "out/buildings/Flat_1_east.json").read_text() == first
    assert len(list((tmp_path / "out/pictures").glob("*/*.jpg"))) == 2


def test_an_edited_moved_or_copied_tour_keeps_its_name_and_another_does_not(perceive, tmp_path):
    def name_for(tour):
        return OutputFolder(tmp_path / "out").admit(read_tour(tour)).name

    home = tmp_path / "home"
    perceive(save_room(home, "red"))
    assert name_for(shutil.copytree(home, tmp_path / "copy")) == "tour"
    assert name_for(save_room(tmp_path / "copy", "red", room="den")) == "tour-2"
    assert name_for(save_room(tmp_path / "copy", "blue")) == "tour-2"
    assert name_for(save_room(tmp_path / "copy", "blue", name="TOUR")) == "TOUR-2"
    assert name_for(save_room(home, "blue")) == "tour"
    assert name_for(save_room(home, "red", room="den")) == "tour"
    assert name_for(save_room(home, "blue", room="den")) == "tour-2"
    save_room(home, "red")
    assert name_for(home.rename(tmp_path / "moved")) == "tour"


def test_a_building_whose_name_lost_its_marks_is_not_made_twice(perceive, tmp_path):
    perceive(save_room(tmp_path, "red", name="ब_ठक_कमर"))
    as_released(tmp_path)
    for _ in range(2):
        perceive(save_room(tmp_path, "red", name="बैठक कमरा"))
    assert buildings(tmp_path) == ["ब_ठक_कमर"]


def test_a_folder_that_the_release_wrote_takes_another_tour_and_loses_nothing(perceive, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "stored/v1/building", tmp_path / "out")
    perceive(save_room(tmp_path / "mine", "red", name="flat"))
    assert buildings(tmp_path) == ["flat", "flat-2"]
    stored = json.loads((tmp_path / "out/buildings/flat.json").read_text())["viewpoints"]
    assert [(tmp_path / "out" / each["picture"]).is_file() for each in stored.values()] == [
        True
    ] * 2


def test_names_keep_their_combining_marks():
    assert file_safe("बैठक कमरा") == "बैठक_कमरा"
    assert file_safe("Fo\u0302mo\u0302 / ..") == "Fômô"
