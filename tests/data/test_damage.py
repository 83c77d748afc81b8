"""Whatever is done to a file, it is read or it is refused in one line."""

import gzip
import json
import os
import random
import shutil
import zipfile
from types import SimpleNamespace

import pytest

import roomwalk
from roomwalk.api.data import check_data
from roomwalk.data.fetch import fetch_data
from roomwalk.data.folder import DataFolder
from roomwalk.data.layout import DATA_FOLDERS
from roomwalk.errors import InputError
from roomwalk.evaluation.config_files import read_config
from roomwalk.evaluation.sweep_file import Sweep
from roomwalk.retrieval.exemplars import ExemplarMemory
from tests.builders import write_json
from tests.data import test_saved_forms as forms
from tests.data.damage import damaged, garbled
from tests.data.mirror import files_of, tarred, zipped

ROUNDS = int(os.environ.get("ROOMWALK_TEST_ROUNDS", "1"))
"""Raise it to search for longer."""


def survives(file, use, count=100, versions=None, is_rebuilt=False):
    """The clean file must be read, and some of the damaged ones refused."""
    use()
    clean, refusals = file.read_bytes(), 0
    for content in versions or damaged(clean, count * ROUNDS):
        file.write_bytes(content)
        try:
            use()
        except InputError as error:
            assert "\n" not in str(error), content
            refusals += 1
        except Exception as error:
            error.add_note(f"{file.name} held {content[:3000]!r}")
            raise
    file.write_bytes(clean)
    assert refusals or is_rebuilt


def garblings(content, count):
    rng = random.Random(0)
    return (garbled(content, rng) for _ in range(count * ROUNDS))


@pytest.fixture(autouse=True)
def _own_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "name", ["clean.json", "lines.jsonl", "clean.csv", "semicolons.csv", "pandas.csv", "wide.csv"]
)
def test_episodes(flat, tmp_path, name):
    file, data = forms.save(tmp_path, name, forms.EPISODE_FORMS[name]), DataFolder(flat)
    survives(file, lambda: data.fingerprint(data.episodes(file)), 200)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: content.decode().encode("utf-16")])
def test_packed_and_wide_text(flat, tmp_path, pack):
    content = pack(forms.CLEAN_TABLE.encode())
    file, data = forms.save(tmp_path, "episodes.csv", content), DataFolder(flat)
    survives(file, lambda: data.episodes(file), versions=garblings(content, 100))


@pytest.mark.parametrize("name", ["clean.json", "lines.jsonl", "clean.csv", "pandas.csv"])
def test_predictions(flat, tmp_path, name):
    file = forms.save(tmp_path, name, forms.PREDICTION_FORMS[name])
    episodes = write_json(tmp_path / "episodes.json", forms.RECORDS)
    survives(file, lambda: roomwalk.score(file, data=flat, episodes=episodes))


def test_configs(flat, tmp_path):
    text = forms.CONFIG + 'data: "flat"\nepisodes: "flat/annotations/R2R_val_unseen.json"\nout: "o"'
    file = forms.save(tmp_path, "run.yaml", text)

    def run():
        for folder in tmp_path.glob("*/config.json"):
            shutil.rmtree(folder.parent)
        arguments = read_config(file)
        # Damage must not choose an agent that loads a model, or a folder outside this test's.
        out = arguments.get("out", "o").replace("..", "").lstrip("/")[:100] or "o"
        roomwalk.run(**arguments | {"agent": "random", "out": out})

    survives(file, run, 60)


def test_sweep_files(tmp_path):
    text = "title: T\nbase: {agent: random}\n"
    text += "rows:\n- {name: a, moves: 1, paper: {val_unseen: {sr: 2}}}\n"
    file = forms.save(tmp_path, "sweep.yaml", text + "grid:\n  seed: [1, 2]\n")
    survives(file, lambda: Sweep.read(file, {"settings": {}, "agent": "random"}, []))


def walk_and_check(folder):
    report = check_data(folder).contents
    if report.problems:
        raise InputError(report.problems[0])
    data = DataFolder(folder)
    for scan in data.scans():
        building = data.building(scan)
        for viewpoint in building.graph.links:
            building.observe(viewpoint, 10)
            building.graph.distances_from(viewpoint, list(building.graph.links))


@pytest.mark.parametrize("folder", [each for each in DATA_FOLDERS if each != "annotations"])
def test_a_buildings_files(flat, folder):
    write_json(flat / "objects_list/flat.json", {"a": [{"bed_1": {"distance": 1.5}}] * 8})
    write_json(flat / "observations_list/flat.json", {"a": ["down: x\nmiddle: y\ntop: z"] * 8})
    write_json(flat / "navigable/flat_navigable.json", {"a": {"b": {"heading": 0.0}}})
    survives(next((flat / folder).iterdir()), lambda: walk_and_check(flat), 60)


def test_a_perceived_building(flat):
    viewpoints = {
        here: {
            "picture": "photo.jpg",
            "rotation": [[1, 0, 0], [0, 1, 0], [0, 0, 1]],
            "north_from": "links",
            "position": [x, 0, 0],
            "links": {there: {"heading": 90, "elevation": 0, "distance": 2, "caption": "door"}},
        }
        for x, here, there in ((0, "a", "b"), (2, "b", "a"))
    }
    stored = {"version": 1, "has_depth": False, "made_with": {}, "viewpoints": viewpoints}
    shutil.rmtree(flat / "annotations")
    (flat / "photo.jpg").touch()
    survives(write_json(flat / "buildings/flat.json", stored), lambda: walk_and_check(flat))


@pytest.mark.parametrize(
    "name", ["config.json", "episodes.jsonl", "metrics.json", "buildings.json", "submission.json"]
)
def test_a_run_folder(flat, tmp_path, name):
    arguments = {"data": flat, "episodes": write_json(tmp_path / "e.json", forms.RECORDS)}
    clean = roomwalk.run(agent="reference", out="clean", **arguments).folder
    shutil.copytree(clean, "run")

    def read_and_resume():
        try:
            roomwalk.score("run", **arguments)
            roomwalk.compare("run", clean)
            roomwalk.write_report("run")
            roomwalk.run(agent="reference", out="run", **arguments)
        finally:
            shutil.copytree(clean, "run", dirs_exist_ok=True)

    survives(tmp_path / "run" / name, read_and_resume, 16, is_rebuilt=name == "buildings.json")


def test_an_exemplar_file(tmp_path):
    step = {"thought": "Go on.", "action": "b", "observation": "A hall.", "direction": "ahead"}
    exemplar = {"instruction": "Go.", "scan": "flat", "path": ["a"], "embedding": [0.6, 0.8]}
    stored = {"format_version": 1, "embedder": "e", "exemplars": [exemplar | {"steps": [step]}]}
    file = write_json(tmp_path / "exemplars.json", stored)
    survives(file, lambda: [each.summary() for each in ExemplarMemory.read(file).exemplars])


def with_damaged_header(content, count):
    """A safetensors file is a length, a JSON header with our own JSON inside, and the numbers."""
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    for about in damaged(header["__metadata__"]["roomwalk"].encode(), count * ROUNDS):
        changed = header | {"__metadata__": {"roomwalk": about.decode(errors="replace")}}
        text = json.dumps(changed).encode()
        yield len(text).to_bytes(8, "little") + text + content[end:]
    yield from (each + content[end:] for each in garblings(content[:end], count // 2))


def test_weights(flat, tmp_path, monkeypatch):
    import numpy as np

    from roomwalk.retrieval import candidates
    from roomwalk.scout.lexicon import MARKERS, Lexicon
    from roomwalk.scout.model import ScoutModel
    from roomwalk.scout.network import NetworkConfig
    from roomwalk.weights import count_learned, provenance
    from roomwalk.weights.layout import initial_weights

    episodes = DataFolder(flat).split("val_unseen")
    about = provenance(episodes) | {"notice": ""}
    embedder = SimpleNamespace(name="e")
    monkeypatch.setattr(candidates, "load_embedder", lambda _: embedder)
    words = [*MARKERS, "go"]
    vectors = np.eye(len(words), dtype=np.float32)
    arrays = {"instruction_vectors": vectors, "vectors": vectors, "rarity": vectors[0]}
    for model in (
        candidates.CandidateRetriever(initial_weights(candidates.head_layout(4, 2), 0), embedder),
        ScoutModel.untrained(Lexicon(words, arrays), NetworkConfig(members=1, width=8)),
    ):
        model.save(file := tmp_path / "weights.safetensors", about)
        survives(
            file,
            lambda model=model, file=file: (type(model).load(file), count_learned(file, episodes)),
            versions=with_damaged_header(file.read_bytes(), 60),
        )


@pytest.mark.parametrize(
    "pack",
    [zipped, lambda files: zipped(files, compression=zipfile.ZIP_STORED), tarred],
    ids=["zip", "stored zip", "tar.gz"],
)
def test_archives(flat, tmp_path, pack):
    files = files_of(flat)
    (file := tmp_path / "archive").write_bytes(pack(files))

    def install():
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        installed = files_of(fetch_data(accepts=bool, archives=[file], out="out"))
        del installed["TERMS.txt"], installed["fetched.json"]
        assert set(installed.values()) <= set(files.values())

    survives(file, install, versions=garblings(file.read_bytes(), 60))
