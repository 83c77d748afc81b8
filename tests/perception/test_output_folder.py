"""`perceive` loses nothing."""

import json
import shutil
from pathlib import Path

import pytest

from roomwalk.data.folder import DataFolder
from roomwalk.perception.output_folder import output_folder
from roomwalk.tours.tour import file_safe
from tests.perception.conftest import contents
from tests.tours.synthetic import save_panorama, save_tour

STORED = Path(__file__).parents[1] / "stored"


def save_room(folder, colour, room="hall", file="tour.yaml", **header):
    save_panorama(folder / "a.png", {colour: (0, 0)})
    return save_tour(folder / file, {room: {"photo": "a.png"}}, **header)


def buildings(tmp_path):
    return DataFolder(tmp_path / "out").scans()


def scenes(tmp_path, scan="flat"):
    return DataFolder(tmp_path / "out").building(scan).scenes


@pytest.mark.parametrize("other_name", ["home", "HOME"])
def test_another_home_with_the_same_name_is_refused_until_it_is_named(
    other_name, perceive, tmp_path
):
    perceive(save_room(tmp_path / "a", "red", name="home"))
    before = contents(tmp_path / "out")
    other = save_room(tmp_path / "a", "blue", name=other_name)
    assert "already holds a building called home" in perceive(other).error
    assert contents(tmp_path / "out") == before
    assert perceive(other, flags=["--name", "Next door"]).status == 0
    assert sorted(buildings(tmp_path)) == ["Next_door", "home"]
    assert "red" in scenes(tmp_path, "home")["hall"].summary


@pytest.mark.parametrize("header", [{}, {"name": "home"}])
def test_a_tour_that_is_saved_again_elsewhere_updates_its_building(header, perceive, tmp_path):
    perceive(save_room(tmp_path / "a", "red", **header))
    perceive(save_room(tmp_path / "b", "red", room="den", file="tour (1).yaml", **header))
    (scan,) = buildings(tmp_path)
    assert list(scenes(tmp_path, scan)) == ["den"]


def test_numbered_tours_of_other_photos_are_other_buildings(perceive, tmp_path):
    perceive(save_room(tmp_path, "red", file="flat.yaml"))
    perceive(save_room(tmp_path, "blue", file="flat (2).yaml"))
    assert sorted(buildings(tmp_path)) == ["flat", "flat_2"]


def test_a_tour_whose_photos_are_all_missing_is_told_so_and_changes_nothing(
    perceive, flat, tmp_path
):
    perceive(flat)
    before = contents(tmp_path / "out")
    for photo in tmp_path.glob("*.png"):
        photo.unlink()
    assert "is missing" in perceive(flat).error
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize("release", ["v1", "v2"])
def test_a_released_folder_takes_another_tour_and_keeps_its_own(release, perceive, tmp_path):
    shutil.copytree(STORED / release / "building", tmp_path / "out")
    before = contents(tmp_path / "out")
    assert "called flat" in perceive(save_room(tmp_path / "mine", "yellow", name="flat")).error
    assert perceive(save_room(tmp_path / "mine", "yellow", name="mine")).status == 0
    after = contents(tmp_path / "out")
    assert [path.name for path in before if after[path] != before[path]] == ["perceive.json"]
    assert "/home/user" not in (tmp_path / "out/perceive.json").read_text()
    assert "# mine/hall:" in (tmp_path / "out/places.yaml").read_text("utf-8")


@pytest.mark.parametrize("is_recorded", [True, False])
def test_an_edited_file_is_kept_and_named(is_recorded, perceive, flat, tmp_path):
    perceive(flat)
    assert "kept as" not in perceive(flat).err
    if not is_recorded:
        (tmp_path / "out/perceive.json").write_text('{"version": 1}')
    file = tmp_path / "out/buildings/flat.json"
    for number, title in enumerate(["Snug", "Lobby"], 1):
        edited = file.read_text().replace('"title": ""', f'"title": "{title}"', 1)
        file.write_text(edited)
        copy = tmp_path / f"out/earlier/{number}/buildings/flat.json"
        assert f"kept as {copy}" in perceive(flat).err
        assert copy.read_text() == edited
    assert len(contents(tmp_path / "out/earlier")) == 2


def test_a_changed_tour_leaves_no_copies(perceive, flat, tmp_path):
    perceive(flat)
    save_panorama(tmp_path / "hall.png", {"yellow": (0, 0)})
    perceive(flat)
    assert not (tmp_path / "out/earlier").exists()


def test_the_places_file_is_written_once_and_outlasts_every_run(perceive, tmp_path):
    save_panorama(tmp_path / "a.png")
    viewpoints = {
        "no": {"photo": "a.png", "title": "Hall: #1", "floor": -1, "links": {"01": 0}},
        "01": {"photo": "a.png", "links": {"no": 0}},
    }
    tour = save_tour(tmp_path / "flat.yaml", viewpoints)
    perceive(tour)
    as_perceived, file = dict(scenes(tmp_path)), tmp_path / "out/places.yaml"
    assert (as_perceived["no"].title, as_perceived["no"].floor) == ("Hall: #1", -1)
    lines = file.read_text("utf-8").splitlines()
    assert all(line.startswith("#") for line in lines if line)

    file.write_text("\n".join(line.removeprefix("# ") for line in lines), "utf-8")
    assert dict(scenes(tmp_path)) == as_perceived
    file.write_text(edited := file.read_text("utf-8").replace("-1\n", "2\n"), "utf-8")
    perceive(tour)
    assert (file.read_text("utf-8"), scenes(tmp_path)["no"].floor) == (edited, 2)
    file.unlink()
    perceive(tour)
    assert not file.exists()


def test_a_second_run_on_a_busy_folder_is_refused_and_pays_nothing(
    perceive, flat, server, tmp_path
):
    with output_folder(tmp_path / "out"):
        assert "another roomwalk perceive" in perceive(flat).error
    assert server.requests == []
    assert perceive(flat).status == 0


def test_a_photo_that_is_gone_leaves_the_folder_though_another_is_broken(perceive, tmp_path):
    colours = ("red", "green", "blue")
    viewpoints = {}
    for colour in colours:
        save_panorama(tmp_path / f"{colour}.png", {colour: (0, 0)})
        links = {end: 90 for end in colours[:2] if end != colour}
        viewpoints[colour] = {"photo": f"{colour}.png", "links": links}
    perceive(save_tour(tmp_path / "flat.yaml", viewpoints))
    del viewpoints["blue"]
    (tmp_path / "green.png").write_bytes(b"cut")
    assert perceive(save_tour(tmp_path / "flat.yaml", viewpoints)).status == 1
    stored = json.loads((tmp_path / "out/buildings/flat.json").read_text())["viewpoints"]
    assert list(contents(tmp_path / "out/pictures")) == [
        tmp_path / "out" / stored["red"]["picture"]
    ]


def test_a_refused_source_leaves_no_folder(perceive, tmp_path):
    assert "Check the path" in perceive(tmp_path / "nothing.yaml").error
    assert not (tmp_path / "out").exists()


def test_names_keep_their_combining_marks():
    assert file_safe("बैठक कमरा") == "बैठक_कमरा"
    assert file_safe("Fo\u0302mo\u0302 / ..") == "Fômô"
