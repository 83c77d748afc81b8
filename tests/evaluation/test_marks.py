"""A score that needs a caveat carries it: in the run folder, in tables and on the page."""

import json
import shutil

import pytest

import roomwalk
from tests.builders import MINILM, FakeModel, write_json


def assert_marked_everywhere(run, label):
    assert label in [mark["label"] for mark in stored(run, "config.json")["marks"]]
    assert label in [mark["label"] for mark in stored(run, "metrics.json")["marks"]]
    assert label in [mark.label for mark in roomwalk.score(run.folder).marks]
    assert label in run.to_dataframe()["marks"][0]
    assert label in roomwalk.compare(run).render("markdown")


def stored(run, name):
    return json.loads((run.folder / name).read_text())


def test_paths_that_the_weights_were_trained_on(r2r, tmp_path):
    run = roomwalk.run(data=r2r, split="train", limit=2, max_steps=1, out=tmp_path / "train")
    assert_marked_everywhere(run, "leak: trained on 2 of these 2")
    run = roomwalk.run(data="sample", limit=2, max_steps=1, out=tmp_path / "sample")
    assert "trained_paths" not in [mark.kind for mark in run.config.marks]


def test_an_exemplar_with_an_evaluated_instruction(cli, house, tmp_path, downloaded):
    downloaded(MINILM)
    cli("exemplars", "--data", "sample", "--count", 2, "--out", "e.json")
    content = json.loads((tmp_path / "e.json").read_text())
    content["exemplars"][0]["instruction"] = house.split("val_unseen")[0].instruction.upper()
    settings = {"exemplars": 1, "exemplar_file": write_json(tmp_path / "e.json", content)}
    model = FakeModel("Action: finished")
    run = roomwalk.run(agent="navgpt", model=model, settings=settings, limit=2, out="run")
    assert_marked_everywhere(run, "leak: exemplars repeat 1 of these 2")


def test_a_split_whose_buildings_are_not_all_there(flat, tmp_path):
    file = flat / "annotations/R2R_val_unseen.json"
    (record,) = json.loads(file.read_text())
    write_json(file, [record, record | {"scan": "absent", "path_id": 2}])
    run = roomwalk.run(data=flat, agent="reference", out=tmp_path / "run")
    assert_marked_everywhere(run, "partial split, 1 of 2")
    walks = shutil.copy(run.folder / "submission.json", tmp_path / "walks.json")
    assert [mark.kind for mark in roomwalk.score(walks, data=flat).marks] == ["partial_split"]


@pytest.mark.parametrize(("count", "labels"), [(24, []), (3, ["predictions for 3 of 24"])])
def test_a_prediction_file_that_lacks_episodes(cli, house, tmp_path, count, labels):
    walks = [
        {"instr_id": episode.instr_id, "trajectory": episode.path}
        for episode in house.split("val_unseen")[:count]
    ]
    file = write_json(tmp_path / "walks.json", walks)
    assert [mark.label for mark in roomwalk.score(file).marks] == labels
    for label in labels:
        assert label in cli("score", file).out
        assert label in roomwalk.compare(file, data="sample").render("markdown")
