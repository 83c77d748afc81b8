import pytest

from roomwalk.evaluation.results import failure_kind
from tests.report.walks import run_walks


@pytest.mark.parametrize(
    ("script", "reference", "kind"),
    [
        ("bcf", "abcf", None),
        ("bdecf", "abcf", None),
        ("b?", "abcf", None),
        ("b!", "abcf", "invalid_reply"),
        ("bcfc", "abcf", "passed_goal"),
        ("bd-", "abcf", "right_way_pruned"),
        ("bdec-", "abcf", "stopped_early"),  # It got past the pruning by another way.
        ("bdbd", "abcf", "looped"),
        ("bdb", "abcf", "stopped_early"),  # Going back once is no loop.
        ("bc", "abcf", "stopped_early"),  # Exactly 3 m short.
        (".", "abcf", "stopped_early"),
        ("bdecba", "abcf", "out_of_steps"),
        ("a", "bcf", "wrong_first_move"),
        ("dec", "bcf", "stopped_early"),  # It made up for its first move.
        ("bde", "abcf", "strayed"),
    ],
)
def test_each_failure_has_its_kind(script, reference, kind, flat, tmp_path):
    (record,) = run_walks(flat, tmp_path / "run", [script], [reference], max_steps=6).episodes()
    assert failure_kind(record) == kind


def test_a_run_becomes_a_dataframe(flat, tmp_path):
    frame = run_walks(flat, tmp_path / "run", ["bcf", "bd", "?"]).to_dataframe()
    assert frame["sr"].mean() == 50  # The error is not scored.
    assert frame["ne"].tolist()[:2] == [0, 7]
    assert frame.loc[1, "failure"] == "strayed"
    assert frame["end"].tolist() == ["finished", "finished", "error"]
