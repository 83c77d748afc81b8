"""Each benchmark is scored by its own rule."""

import json
import random
import shutil

import pytest

from roomwalk.data.benchmarks import BENCHMARKS
from roomwalk.data.folder import DataFolder
from roomwalk.data.r4r import joined_paths
from roomwalk.evaluation.metrics import measure_episode
from roomwalk.world.episode import Benchmark
from tests.builders import graph_of, write_json

REVERIE = {"scan": "flat", "id": "1_5", "path_id": 1, "objId": 5, "path": [*"abcf"], "heading": 0}
REVERIE["instructions"] = ["Water the plant."] * 4
# The plant is in sight from d and f. At c, 3 m from f, it is listed and hidden.
BOXES = {f"flat_{at}": {"5": {"visible_pos": [3] * (at != "c")}} for at in "cdf"}


@pytest.fixture
def score(cli, flat, tmp_path):
    def scored(episodes, walks):
        predictions = [{"instr_id": name, "trajectory": [*walk]} for name, walk in walks.items()]
        file = write_json(tmp_path / "predictions.json", predictions)
        return cli("score", file, "--data", flat, "--episodes", episodes, "--json")

    return scored


@pytest.mark.parametrize("home", ["mine/BBoxes.json", "flat/BBoxes.json", "mine/BBox"])
def test_reverie_succeeds_where_the_object_is_in_sight(score, tmp_path, home):
    if home.endswith(".json"):
        write_json(tmp_path / home, BOXES)
    else:
        for place, objects in BOXES.items():
            write_json(tmp_path / home / f"{place}.json", {place[-1]: objects})
    episodes = write_json(tmp_path / "mine/REVERIE.json", [REVERIE])
    result = score(episodes, {"1_5_0": "abd", "1_5_1": "abc", "1_5_2": "abde", "1_5_3": "abdecf"})
    scores = json.loads(result.out)
    # The way to the path's end is 7 m. The two successes walk 4 m and 11 m.
    assert [scores[key] for key in ("sr", "osr", "spl")] == pytest.approx(
        [50, 75, 25 + 25 * 7 / 11]
    )
    assert (scores["benchmark"], scores.get("caveat")) == ("REVERIE", None)


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [
        (None, "record 1: is REVERIE's, whose goals are in BBoxes.json"),
        ({}, "its object 5 is nowhere in sight"),
        ({"flat_d": BOXES["flat_d"]}, "the path ends at f, which is not one of its goals"),
    ],
)
def test_reverie_is_refused_without_its_own_boxes(score, tmp_path, boxes, cause):
    if boxes is not None:
        write_json(tmp_path / "BBoxes.json", boxes)
    result = score(write_json(tmp_path / "REVERIE.json", [REVERIE]), {"1_5_0": "abd"})
    assert (result.status, result.out) == (2, "")
    assert cause in result.error


def test_a_run_keeps_its_rule_and_does_not_resume_under_another(cli, replay, flat, tmp_path):
    where = ("--data", flat, "--episodes", write_json(tmp_path / "REVERIE.json", [REVERIE]))
    write_json(tmp_path / "BBoxes.json", {"flat_f": BOXES["flat_f"]})
    before = replay(*where)["folder"]
    write_json(tmp_path / "BBoxes.json", BOXES)
    assert cli("run", "--agent", "reference", *where, "--out", before).status == 2
    found = replay(*where)
    assert found["episodes"][0]["goal_viewpoints"] == ["d", "f"]
    shutil.rmtree(flat)
    assert cli("report", found["folder"]).status == 0


def test_reveries_real_episodes_against_its_boxes(r2r, r2r_more):
    data, rng = DataFolder(r2r), random.Random(0)
    boxes = json.loads((r2r_more / "BBoxes.json").read_text())
    episodes = data.episodes(r2r_more / "REVERIE_val_unseen.json", needs_text=False)
    assert len(episodes) == 3521
    outcomes = set()
    for episode in rng.sample(episodes, 200):
        graph = data.graph(episode.scan)
        walk = [*episode.path, rng.choice(sorted(graph.links[episode.path[-1]]))]
        seen = boxes[f"{episode.scan}_{walk[-1]}"].get(episode.instr_id.split("_")[1], {})
        metrics = measure_episode(graph, episode, walk)
        assert (metrics.sr, metrics.osr) == (100 * bool(seen.get("visible_pos")), 100)
        outcomes.add((metrics.sr, metrics.ne < 3))
    assert outcomes >= {(0, False), (0, True), (100, True)}


def test_rxr_agrees_with_the_follower_in_its_readme(cli, r2r, tmp_path):
    names = DataFolder(r2r).graph("2n8kARJN3HM").links
    walk = [
        next(name for name in names if name.startswith(start))
        for start in ("d38a4c", "1d6a10", "d8eb4e", "879986", "524891", "e0b291")
    ]
    guide = {"instruction_id": 26, "language": "en-IN", "instruction": "Go.", "scan": "2n8kARJN3HM"}
    episodes = write_json(tmp_path / "guide.jsonl", guide | {"path": walk[:2] + walk[3:]})
    follower = write_json(tmp_path / "follower.jsonl", {"instruction_id": 26, "path": walk})
    scores = json.loads(cli("score", follower, "--data", r2r, "--episodes", episodes, "--json").out)
    # R2R's edge lengths give 94.822 and 90.027.
    assert [scores["spl"], scores["ndtw"]] == pytest.approx([94.7936, 90.2057], abs=0.005)


def test_paths_join_across_at_most_three_metres():
    paths = [[*"abc"], [*"fce"], [*"db"]]
    assert {(*pair,): "".join(path) for *pair, path in joined_paths(graph_of(), paths)} == {
        (0, 1): "abcfce",
        (1, 2): "fcedb",
        (2, 0): "dbabc",
        (2, 2): "dbdb",
    }


def test_r4r_is_built_as_the_published_sample_has_it(cli, r2r, r2r_more, tmp_path):
    result = cli("data", "r4r", "--data", r2r, "--split", "val_unseen", "--out", tmp_path)
    assert "5,026 paths" in result.out
    built = json.loads((tmp_path / "R4R_val_unseen.json").read_text())
    for published in json.loads((r2r_more / "R4R_processed_200.json").read_text()):
        ours = built[published["path_id"]]
        text = ours["instructions"][int(published["instr_id"].split("_")[1])]
        assert "".join(text.split()) == "".join(published["instruction"].split())
        for key in ours.keys() - {"instructions"}:
            assert ours[key] == pytest.approx(published[key])


def test_r4r_leads_with_its_own_metrics_and_overwrites_nothing(cli, replay, flat):
    record = {"scan": "flat", "path_id": 4, "path": [*"ab"], "heading": 0, "instructions": ["On. "]}
    write_json(flat / "annotations/R2R_val_unseen.json", [record])
    build = ("data", "r4r", "--data", flat, "--out", flat / "annotations")
    assert cli(*build).status == cli(*build).status == 0
    where = ("--data", flat, "--split", "R4R_val_unseen")
    found = replay(*where)
    assert (found["episodes"][0]["path"], found["config"]["max_steps"]) == ([*"abab"], 30)
    rows = cli("score", found["folder"], *where).out.splitlines()[2:6]
    assert [row.split()[0] for row in rows] == ["nDTW", "SDTW", "CLS", "SR"]
    write_json(flat / "annotations/R4R_val_unseen.json", [record])
    assert "exists, and differs" in cli(*build).error


def test_a_goal_may_be_the_start_or_several_places(replay, flat, tmp_path):
    file = tmp_path / "goals.csv"
    file.write_text(
        "instr_id,scan,path,goal viewpoints,instruction\n"
        "1,flat,b,B,Stay here.\n2,flat,a,f e,Find a bed.\n3,flat,a,,Look around.\n"
    )
    stayed = replay("--data", flat, "--episodes", file, agent="stay")["episodes"]
    assert [each["reference"] for each in stayed] == [["b"], [*"abce"], ["a"]]
    assert {stayed[0]["metrics"][key] for key in ("sr", "spl", "ndtw", "cls")} == {100}
    assert (stayed[1]["metrics"]["sr"], stayed[2]["metrics"]) == (0, None)


def test_a_known_map_run_cannot_be_scored_as_a_submission(cli, replay, flat):
    found = replay("--data", flat)
    write_json(found["folder"] / "config.json", found["config"] | {"map": "known"})
    for source in (found["folder"], found["folder"] / "episodes.jsonl"):
        assert "--map known" in cli("score", source, "--data", flat).error


def test_a_new_benchmark_is_one_class(replay, flat, tmp_path, monkeypatch):
    class Dialogues(Benchmark):
        name, max_steps, leading_metrics = "Dialogues", 50, ("ne",)

        def recognises(self, record, file):
            return "turns" in record

        def as_r2r(self, record):
            text = " ".join(record["turns"])
            return record | {
                "instruction": text,
                "path": record["planned"],
                "goalviewpoints": "c f",
            }

    listed = {"Dialogues": Dialogues(), **BENCHMARKS}
    monkeypatch.setattr("roomwalk.data.formats.episodes.BENCHMARKS", listed)
    record = {
        "id": 1,
        "scan": "flat",
        "heading": 0,
        "turns": ["Where?", "On."],
        "planned": [*"abc"],
    }
    found = replay("--data", flat, "--episodes", write_json(tmp_path / "d.json", [record]))
    assert (found["episodes"][0]["instruction"], found["config"]["max_steps"]) == ("Where? On.", 50)
    assert (found["metrics"]["sr"], found["metrics"]["leading_metrics"]) == (100, ["ne"])
