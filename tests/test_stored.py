"""What each release stored still opens. The files in stored/ are never rewritten.

v1 was written by commit 2e0c4c2, and v2 by 481952b.
"""

import json
import shutil
from pathlib import Path

import pytest

import roomwalk
from roomwalk.data.folder import DataFolder
from roomwalk.encoders.embedder import embed_cached
from roomwalk.llm.chat import Message, Request
from roomwalk.llm.reply_cache import CachedModel
from roomwalk.retrieval.candidates import CandidateRetriever
from roomwalk.retrieval.exemplars import ExemplarMemory


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / "stored/v1", tmp_path / "v1"))


def test_a_run_folder(stored):
    run = roomwalk.Run(stored / "run")
    (episode,) = run.episodes()
    assert (run.config.agent, run.metrics.sr, run.metrics.paid_usage.calls) == ("navgpt", 100, 5)
    assert episode.path[-1] == episode.steps[-2].choice == "dining_sideboard"
    assert roomwalk.write_report(run.folder).stat().st_size > 10_000


def test_a_perceived_building(stored):
    seen = DataFolder(stored / "building").building("flat").observe("hall", 0)
    assert [(each.id, each.heading, each.distance) for each in seen.candidates] == [
        ("den", 90, None)
    ]
    assert "green" in seen.sectors[2].caption
    assert seen.pictures.files[0].is_file()


def test_an_exemplar_file(stored):
    (exemplar,) = ExemplarMemory.read(stored / "exemplars.json").exemplars
    assert (len(exemplar.embedding), exemplar.steps[-1].action) == (384, "finished")


def test_weights(stored, play):
    assert CandidateRetriever.load(stored / "retriever.safetensors").weights[
        "hidden.bias"
    ].shape == (2,)
    assert play(agent="scout", settings={"weights": stored / "scout.safetensors"}).end == "finished"


def test_the_caches(stored, monkeypatch):
    class Unusable:
        name = revision = "stored"
        concurrency = 1

    monkeypatch.setenv("ROOMWALK_CACHE", str(stored / "cache"))
    monkeypatch.setattr(
        "roomwalk.llm.reply_cache.cache_folder", lambda name: stored / "cache" / name
    )
    assert (
        CachedModel(Unusable(), "stored").complete(Request((Message("user", "hi"),))).text == "ok"
    )
    assert embed_cached(Unusable(), ["hi"]).tolist() == [[0.5, 1.0]]


@pytest.fixture
def second(tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / "stored/v2", tmp_path / "v2"))


def test_run_folders_of_version_2(second):
    run = roomwalk.Run(second / "run")
    (episode,) = run.episodes()
    assert (run.config.agent, episode.end, run.metrics.paid_usage.calls) == (
        "navgpt",
        "max_steps",
        3,
    )
    (walk,) = roomwalk.Run(second / "go").episodes()
    assert (walk.path, walk.end) == (["hall", "den"], "finished")
    for name in ("run", "go"):
        assert roomwalk.write_report(second / name).stat().st_size > 10_000


def test_a_building_with_view_embeddings(second, downloaded):
    downloaded("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    run = roomwalk.go("Go to the den.", data=second / "building", start="hall", out=second / "new")
    assert next(run.episodes()).path == ["hall", "den"]


def test_weights_and_exemplars_of_the_second_release(second, play):
    (exemplar,) = ExemplarMemory.read(second / "exemplars.json").exemplars
    assert (len(exemplar.embedding), exemplar.steps[-1].action) == (384, "finished")
    assert CandidateRetriever.load(second / "retriever.safetensors").weights[
        "hidden.bias"
    ].shape == (2,)
    for known in ("unknown", "known"):
        episode = play(agent="scout", map=known, settings={"weights": second / "scout.safetensors"})
        assert episode.end in ("finished", "not_found", "max_steps") and episode.steps


def test_older_runs_get_the_marks_that_their_options_imply(second):
    assert [mark.label for mark in roomwalk.Run(second / "run").metrics.marks] == [
        "1 of 24",
        "text-only",
    ]
    assert "known_map" in [mark.kind for mark in roomwalk.Run(second / "go").config.marks]


def test_every_released_run_opens_whole(released, tmp_path):
    folders = sorted(config.parent for config in released.glob("*/*/config.json"))
    assert folders
    for number, original in enumerate(folders):
        folder = shutil.copytree(original, tmp_path / str(number))
        run = roomwalk.Run(folder)
        lines = list(map(json.loads, (folder / "episodes.jsonl").read_text().splitlines()))
        assert [(record.path, len(record.steps)) for record in run.episodes()] == [
            (line["path"], len(line["steps"])) for line in lines
        ]
        stored = json.loads((folder / "metrics.json").read_text())
        assert (run.metrics.sr, run.metrics.spl) == (stored["sr"], stored["spl"])
        assert roomwalk.compare(run).runs[0].scores.spl == pytest.approx(stored["spl"])
        assert roomwalk.write_report(run).stat().st_size > 10_000
        if (folder / "submission.json").exists():
            assert roomwalk.score(folder).spl == pytest.approx(stored["spl"])


def test_every_released_building_and_exemplar_file_opens_whole(released):
    buildings, exemplars = (
        [*released.glob("*/*/buildings/*.json")],
        [*released.glob("*/exemplars.json")],
    )
    assert buildings and exemplars
    for file in buildings:
        building = DataFolder(file.parents[1]).building(file.stem)
        stored = json.loads(file.read_text())["viewpoints"]
        assert {name: set(links) for name, links in building.graph.links.items()} == {
            name: set(viewpoint["links"]) for name, viewpoint in stored.items()
        }
        for name in stored:
            seen = building.observe(name, 0)
            assert seen.summary and seen.pictures.files[0].is_file()
    for file in exemplars:
        assert [exemplar.instruction for exemplar in ExemplarMemory.read(file).exemplars] == [
            exemplar["instruction"] for exemplar in json.loads(file.read_text())["exemplars"]
        ]
