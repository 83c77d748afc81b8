import json

import pytest

from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.perception.looking import candidate_view
from tests.tours.synthetic import colours_at_centre, save_scan


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def add_text(root, viewpoints):
    write(root / "observations_list_summarized/scan.json", dict.fromkeys(viewpoints, ["wall"] * 8))
    write(root / "observations_summarized/scan_summarized.json", dict.fromkeys(viewpoints, "room"))


def ring_of_three():
    """a -> b -> c -> a, one way, with no scale."""
    viewpoints = {
        here: {
            "picture": f"pictures/{here}.jpg",
            "rotation": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
            "north_from": "links",
            "position": None,
            "links": {there: {"heading": 90, "elevation": 0, "distance": None, "caption": "door"}},
        }
        for here, there in ("ab", "bc", "ca")
    }
    return {"version": 1, "has_depth": False, "made_with": {}, "viewpoints": viewpoints}


def test_a_building_with_no_scale_is_measured_in_hops(tmp_path):
    write(tmp_path / "buildings/scan.json", ring_of_three())
    add_text(tmp_path, "abc")
    data = DataFolder(tmp_path)
    graph, seen = data.graph("scan"), data.building("scan").observe("a", 45)
    assert (graph.positions, graph.distance("a", "b"), graph.distance("b", "a")) == (None, 1, 2)
    (way,) = seen.candidates
    assert (way.id, way.heading, way.distance, way.caption) == ("b", 45, None, "door")
    assert seen.pictures.files == (tmp_path / "pictures/a.jpg",)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"picture": "../elsewhere.jpg"}, "inside the data folder"),
        ({"picture": "/elsewhere.jpg"}, "inside the data folder"),
        ({"position": [0, 0, 0]}, "mixes known and unknown"),
        ({"links": {"z": {"heading": 0, "elevation": 0, "distance": None, "caption": ""}}}, "'z'"),
    ],
)
def test_a_building_file_that_makes_no_sense_is_refused(change, cause, tmp_path):
    building = ring_of_three()
    building["viewpoints"]["a"] |= change
    write(tmp_path / "buildings/scan.json", building)
    with pytest.raises(InputError, match=f"scan.json.*{cause}"):
        DataFolder(tmp_path).graph("scan")


def test_a_newer_building_file_is_refused(tmp_path):
    write(tmp_path / "buildings/scan.json", {"version": 3})
    with pytest.raises(InputError, match="upgrade"):
        DataFolder(tmp_path).graph("scan")


@pytest.mark.parametrize("elsewhere", [False, True])
def test_r2r_data_has_pictures_when_the_skyboxes_are_there(elsewhere, tmp_path, monkeypatch):
    monkeypatch.delenv("ROOMWALK_MATTERPORT", raising=False)
    root = tmp_path / "r2r"
    save_scan(root, {"red": (90, 0), "blue": (270, 0)})
    add_text(root, "ab")
    if elsewhere:
        (root / "v1").rename(tmp_path / "v1")
        assert not DataFolder(root).has_pictures("scan")
        monkeypatch.setenv("ROOMWALK_MATTERPORT", str(tmp_path))
    data = DataFolder(root)
    assert (data.has_pictures("scan"), data.has_centre_distances("scan")) == (True, False)
    for here, colour in (("a", "red"), ("b", "blue")):
        seen = data.building("scan").observe(here, 20)
        assert colours_at_centre(candidate_view(seen, seen.candidates[0])) == [colour]


def test_text_only_data_has_nothing_to_look_at(house):
    seen = house.building("sample_house").observe("hall_entrance", 0)
    with pytest.raises(InputError, match="has no pictures"):
        candidate_view(seen, seen.candidates[0])
