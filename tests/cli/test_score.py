import json

import pytest

from tests.builders import write_json

COLUMNS = ("tl", "ne", "sr", "osr", "spl", "ndtw")


def columns(scores):
    return [round(scores[name], 2) for name in COLUMNS]


def test_navgpts_predictions_score_as_its_own_log_does(cli, r2r, samples):
    result = cli("score", samples / "navgpt_predictions.json", "--data", r2r, "--json")
    scores = json.loads(result.out)
    assert columns(scores) == [15.67, 4.32, 50, 60, 36.09, 49.59]
    assert [round(scores[name], 2) for name in ("episodes", "sdtw", "cls")] == [10, 32.29, 45.28]
    assert [mark["label"] for mark in scores["marks"]] == ["predictions for 10 of 2,349"]


def test_the_official_shortest_agent(cli, r2r, samples):
    result = cli("score", samples / "official_shortest_agent.json", "--data", r2r, "--json")
    assert columns(json.loads(result.out)) == [9.48, 0, 100, 100, 100, 99.86]


@pytest.mark.parametrize(
    ("agent", "split", "expected"),
    [
        ("reference", "val_unseen", [9.50, 0, 100, 100, 99.84, 100]),
        ("reference", "val_seen", [10.19, 0, 100, 100, 100, 100]),
        ("stay", "val_unseen", [0, 9.48, 0, 0, 0, 22.54]),
    ],
)
def test_a_run_and_its_submission_give_the_known_figures(
    cli, r2r, tmp_path, agent, split, expected
):
    where = ("--data", r2r, "--split", split)
    assert cli("run", *where, "--agent", agent, "--out", "run").status == 0
    assert columns(json.loads((tmp_path / "run/metrics.json").read_text())) == expected
    assert (
        columns(json.loads(cli("score", "run/submission.json", *where, "--json").out)) == expected
    )


@pytest.mark.parametrize(
    "trajectory",
    [
        [["a", 0, 0], ["a", 0.5, 0], ["b", 0, 0], ["c", 1.5, 0], ["f", 1.5, 0]],
        [["a"], [], ["b", "c"], ["f"]],
        ["a", "b", "c", "f"],
    ],
)
def test_each_shape_of_trajectory_is_the_same_walk(cli, flat, tmp_path, trajectory):
    file = write_json(tmp_path / "p.json", [{"instr_id": "1_0", "trajectory": trajectory}])
    assert columns(json.loads(cli("score", file, "--data", flat, "--json").out)) == [
        7,
        0,
        100,
        100,
        100,
        100,
    ]


@pytest.mark.parametrize(
    ("trajectory", "cause"),
    [
        (["b", "c"], "starts at b"),
        ([], "is empty"),
        (["a", "c"], "jumps from a to c"),
        (["a", "z"], "no viewpoint 'z'"),
    ],
)
def test_an_impossible_path_is_refused_by_name(cli, flat, tmp_path, trajectory, cause):
    file = write_json(tmp_path / "p.json", [{"instr_id": "1_0", "trajectory": trajectory}])
    result = cli("score", file, "--data", flat)
    assert (result.status, result.out) == (2, "")
    assert "p.json, episode 1_0" in result.error
    assert cause in result.error
