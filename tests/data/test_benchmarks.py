import gzip
import json
import math
import shutil
from itertools import pairwise

import pytest
from scipy.special import stdtrit

import roomwalk
from roomwalk.evaluation.statistics import t_quantile
from roomwalk.world.episode import Benchmark
from tests.builders import FakeModel, write_json

# 31 viewpoints: round the ring seven times and then to f. 28 edges of 2 m, one more, and 3 m.
WINDING = [*"bdec" * 7, *"bcf"]


def rxr(instruction_id, language, instruction, path):
    timed = [{"word": word} for word in instruction.split()]
    return {
        "instruction_id": instruction_id,
        "language": language,
        "scan": "flat",
        "path": path,
    } | {
        "instruction": instruction,
        "timed_instruction": timed,
        "heading": -7.0,
    }


@pytest.mark.parametrize(
    ("name", "count", "first_id", "max_steps", "caveat"),
    [
        ("R2R_val_seen_enc.json", 1021, "5593_0", 15, None),
        ("R2R_val_unseen_instr_100.json", 100, "2211_0", 15, None),
        ("FGR2R_val_seen_sample.json", 31, "5593_0", 15, None),
        ("R4R_val_seen_sample.json", 90, "0_0", 30, "CLS"),
    ],
)
def test_reference_paths_of_real_files_succeed(
    replay, r2r, samples, name, count, first_id, max_steps, caveat
):
    found = replay("--data", r2r, "--episodes", samples / name)
    metrics = found["metrics"]
    assert metrics["episodes"] == count
    assert (metrics["sr"], metrics["ndtw"], metrics["ends"]["max_steps"]) == (100, 100, 0)
    assert (found["episodes"][0]["instr_id"], found["config"]["max_steps"]) == (first_id, max_steps)
    assert caveat in metrics["caveat"] if caveat else metrics["caveat"] is None


def test_reveries_test_split_gets_its_own_submission(replay, r2r, samples):
    file = samples / "REVERIE_test_sample.json"
    records = json.loads(file.read_text())
    found = replay("--data", r2r, "--episodes", file, agent="random")
    ids = [f"{each['id']}_{k}" for each in records for k in range(len(each["instructions"]))]
    assert [(each["instr_id"], each["predObjId"]) for each in found["submission"]] == [
        (each, -1) for each in ids
    ]
    assert found["metrics"]["sr"] is None


def test_navgpts_neighbour_table_passes_the_check(cli, r2r, samples, tmp_path):
    scan = "zsNo4HB9uLZ"
    for file in [*r2r.glob(f"*/{scan}*"), samples / f"{scan}_navigable.json"]:
        folder = tmp_path / ("navigable" if file.parent == samples else file.parent.name)
        folder.mkdir()
        shutil.copy(file, folder)
    result = cli("data", "check", tmp_path)
    assert result.status == 0
    assert "With text: 1. With objects: 1." in result.out
    assert "other neighbours" not in result.out


def test_the_test_split_gives_a_valid_submission_and_no_scores(cli, replay, r2r):
    where = ("--data", r2r, "--split", "test")
    found = replay(*where, "--sample", 100, agent="random")
    records = {
        str(r["path_id"]): r for r in json.loads((r2r / "annotations/R2R_test.json").read_text())
    }
    graphs = {
        scan: json.loads((r2r / f"connectivity/{scan}_connectivity.json").read_text())
        for scan in {each["scan"] for each in records.values()}
    }
    assert len({each["instr_id"] for each in found["submission"]}) == 100
    for entry in found["submission"]:
        record = records[entry["instr_id"].partition("_")[0]]
        graph = graphs[record["scan"]]
        names = [each["image_id"] for each in graph]
        walk = [names.index(name) for name, _, _ in entry["trajectory"]]
        assert names[walk[0]] == record["path"][0]
        assert all(graph[a]["unobstructed"][b] and graph[b]["included"] for a, b in pairwise(walk))
    assert {found["metrics"][name] for name in ("tl", "ne", "sr", "spl", "ndtw")} == {None}
    assert "have no goal" in found["err"]
    assert "are valid, and cover 100 of the 4173" in cli("score", found["folder"], *where).error


def test_rxr_keeps_its_languages_its_ids_and_its_long_paths(cli, replay, flat, tmp_path):
    records = [
        rxr(0, "hi-IN", "सीधे जाइए", WINDING) | {"path_id": 11},
        rxr(26, "te-IN", "నేరుగా\u200c వెళ్ళండి", [*"abc"]) | {"path_id": 12},
        rxr(27, "en-US", "Wait here.", ["a"]),
    ]
    file = flat / "annotations/rxr_val_unseen_guide.jsonl.gz"
    file.write_bytes(gzip.compress("\n".join(map(json.dumps, records)).encode()))
    where = ("--data", flat, "--split", "rxr_val_unseen_guide")
    found = replay(*where)
    assert [each["instruction"] for each in found["episodes"]] == [
        r["instruction"] for r in records
    ]
    assert found["episodes"][0]["heading"] == pytest.approx(math.degrees(-7) % 360)
    assert [found["metrics"][key] for key in ("episodes", "sr", "tl")] == [2, 100, (61 + 4) / 2]
    own_format = found["folder"] / "submission.jsonl"
    assert list(map(json.loads, own_format.read_text().splitlines())) == [
        {key: each[key] for key in ("instruction_id", "path")} for each in records
    ]
    hamt = write_json(tmp_path / "hamt.json", [{"instr_id": "12_26", "trajectory": [["a"], ["b"]]}])
    for predictions, walked in ((own_format, 32.5), (hamt, 2)):
        result = cli("score", predictions, *where, "--json")
        assert json.loads(result.out)["tl"] == walked
        assert "RxR's own scorer" in json.loads(result.out)["caveat"]
    assert "of 1 episodes take more than 15 steps" in replay(*where, "--max-steps", 15)["err"]


def test_rxr_followers_are_no_episodes(cli, flat, tmp_path):
    follower = {"demonstration_id": 1, "instruction_id": 1, "path": ["a"]}
    file = write_json(tmp_path / "rxr_follower.jsonl", follower)
    assert "guide file" in cli("run", "--agent", "stay", "--data", flat, "--episodes", file).error


def test_mapgpts_subset_is_not_passed_off_as_val_unseen(replay, flat, tmp_path):
    record = {
        "scan": "flat",
        "path_id": 6,
        "path": [*"abc"],
        "instr_id": "6_2",
        "instruction": "Go",
    }
    file = write_json(tmp_path / "MapGPT_72_scenes_processed.json", [record])
    found = replay("--data", flat, "--episodes", file)
    assert found["submission"][0]["instr_id"] == "6_2"
    assert "includes train paths" in found["metrics"]["caveat"]


def test_no_agent_sees_the_fine_grained_alignment(play, flat, tmp_path):
    record = {"scan": "flat", "path_id": 1, "path": [*"abc"], "instructions": ["Walk on."]}
    record |= {"new_instructions": "[[['lemma']]]", "chunk_view": [[[1, 3]]]}
    model = FakeModel("Action: finished")
    play(data=flat, episodes=write_json(tmp_path / "f.json", [record]), agent="navgpt", model=model)
    assert "Walk on." in model.prompts()[0]
    assert not any("lemma" in prompt or "[1, 3]" in prompt for prompt in model.prompts())


@pytest.mark.parametrize("paths", [101, 783, 5018])
def test_intervals_of_large_splits_use_students_quantile(paths):
    assert t_quantile(paths) == pytest.approx(stdtrit(paths - 1, 0.975), abs=1e-7)


def test_a_benchmark_of_json_lines_with_its_own_keys_and_radius(flat, tmp_path, monkeypatch):
    class Errands(Benchmark):
        name, success_metres = "Errands", 1.5

        def recognises(self, record, file):
            return "errand" in record

        def as_r2r(self, record):
            keys = {"id": "errand", "scan": "house", "instruction": "say", "path": "route"}
            return {ours: record[theirs] for ours, theirs in keys.items()}

    monkeypatch.setattr("roomwalk.data.formats.episodes.BENCHMARKS", {"Errands": Errands()})
    line = {"errand": "e1", "house": "flat", "say": "One step on.", "route": ["a", "b"]}
    (file := tmp_path / "errands.jsonl").write_text(json.dumps(line) + "\n")
    scores = roomwalk.run(data=flat, episodes=file, agent="stay", out=tmp_path / "run").metrics
    assert (scores.ne, scores.sr, scores.benchmark) == (2, 0, "Errands")
