"""Data in another layout, order or unit is read as meant, or named."""

import numpy as np
import pytest

from roomwalk import Observation, load_agent
from roomwalk.data.formats.matterport import find_skybox_folder, read_connectivity
from roomwalk.errors import InputError
from roomwalk.retrieval.exemplars import ExemplarMemory
from tests.builders import write_json


def test_pictures_that_cannot_be_used_are_named(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("ROOMWALK_MATTERPORT", str(tmp_path))
    (tmp_path / "s").mkdir()
    (tmp_path / "s" / "matterport_skybox_images.zip").touch()
    assert find_skybox_folder(tmp_path / "data", "s") is None
    assert "zip is not read" in caplog.text and "gives no pictures" in caplog.text


def test_poses_in_another_unit_or_order_are_named(tmp_path, caplog):
    def read(order):
        poses = {"a": np.eye(4), "b": np.eye(4) + 200 * np.eye(4, k=3)}
        records = [
            {"image_id": name, "pose": pose.ravel(order).tolist()}
            | {"included": True, "unobstructed": [True, True]}
            for name, pose in poses.items()
        ]
        write_json(tmp_path / "s.json", records)
        read_connectivity(tmp_path / "s.json")

    read("C")
    assert "shortest link is 200 m" in caplog.text
    with pytest.raises(InputError, match="b: its pose is written column by column"):
        read("F")


@pytest.mark.parametrize(
    ("views", "is_named"),
    [
        ([{"fov": 1.05}], True),
        ([{"heading": each} for each in (0, 1.57, 3.14)], True),
        ([{"heading": -1.5708}], True),
        ([{"heading": each} for each in (0, 2.5)], True),
        ([{"heading": 2.5}], False),
        ([{"heading": each} for each in (1.57, 90)], False),
        ([{"heading": each} for each in (0, 90, 180)], False),
    ],
)
def test_an_observation_in_radians_is_named(views, is_named, caplog):
    Observation.from_dict({"viewpoint": "a", "views": views, "candidates": []})
    assert ("radians" in caplog.text) == is_named


def test_a_repeated_exemplar_counts_once(tmp_path):
    one = {"instruction": "Go", "scan": "s", "path": [], "steps": [{"thought": "", "action": "a"}]}
    write_json(tmp_path / "e.json", {"embedder": "e", "exemplars": [one, one]})
    assert len(ExemplarMemory.read(tmp_path / "e.json").exemplars) == 1


def test_an_exemplars_keys_are_read_in_any_case(tmp_path):
    step = {"thought": "", "Action": "a", "OBSERVATION": "A hall."}
    one = {"Instruction": "Go", "scan": "s", "path": [], "steps": [step]}
    write_json(tmp_path / "e.json", {"embedder": "e", "exemplars": [one]})
    (exemplar,) = ExemplarMemory.read(tmp_path / "e.json").exemplars
    assert exemplar.summary() == "Action: a\nObservation: A hall."


@pytest.mark.parametrize(
    ("first", "later", "is_named"),
    [(1, 1.0, True), ("hall", "Hall ", True), ("hall", "hall", False), ("1", "10", False)],
)
def test_a_place_spelled_in_two_ways_is_named(first, later, is_named):
    agent = load_agent("random").start("Go on.")
    for here, there in ((first, "porch"), ("porch", later)):
        seen = {"viewpoint": here, "candidates": [{"id": there, "heading": 90}]}
        warnings = agent.decide(Observation.from_dict(seen)).notes.warnings
    assert ["count as two places" in each for each in warnings] == [True] * is_named
