import json

from hypothesis import given
from hypothesis import strategies as st

from roomwalk.evaluation.failures import failures_of
from tests.report.walks import run_walks

WALKS = [
    ("bcf", "abcf", ""),
    ("bdecf", "abcf", ""),
    ("b?", "abcf", ""),
    ("b!", "abcf", "invalid_reply"),
    ("bcfc", "abcf", "passed_goal looped"),
    ("bd-", "abcf", "right_way_pruned strayed"),
    ("bdec-", "abcf", "stopped_early strayed"),  # It got past the pruning by another way.
    ("bdbd", "abcf", "looped strayed"),
    ("bc", "abcf", "stopped_early"),  # Exactly 3 m short.
    (".", "abcf", "stopped_early"),
    ("bdecba", "abcf", "looped out_of_steps strayed"),
    ("a", "bcf", "wrong_first_move"),
    ("dec", "bcf", "wrong_first_move stopped_early"),
    ("abce", "bcf", "looped wrong_first_move strayed"),
    ("bde", "abcf", "strayed"),
]


def test_a_failure_has_every_kind_that_applies_and_they_are_stored(flat, tmp_path):
    scripts, references, kinds = zip(*WALKS, strict=True)
    run = run_walks(flat, tmp_path / "run", scripts, references, max_steps=6)
    expected = {f"{number}_0": names.split() for number, names in enumerate(kinds)}
    assert {record.instr_id: record.failures for record in run.episodes()} == expected
    lines = map(json.loads, (run.folder / "episodes.jsonl").read_text().splitlines())
    assert {line["instr_id"]: line["failures"] for line in lines} == expected


@given(st.text("abcde", max_size=6), st.sampled_from(["finished", "max_steps", "unsure"]))
def test_no_walk_that_misses_the_goal_is_without_a_kind(moves, end):
    assert failures_of(["a", *moves], list("abcf"), end, False, ())


def test_a_run_becomes_a_dataframe(flat, tmp_path):
    frame = run_walks(flat, tmp_path / "run", ["bcf", "bd", "?"]).to_dataframe()
    assert frame["sr"].mean() == 50  # The error is not scored.
    assert frame["ne"].tolist()[:2] == [0, 7]
    assert frame.loc[1, "failure"] == "strayed"
    assert (frame["strayed"].tolist(), frame["looped"].sum()) == ([False, True, False], 0)
    assert frame["end"].tolist() == ["finished", "finished", "error"]
