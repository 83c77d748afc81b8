"""Where two keys may hold the same thing, the one that is ignored is named."""

import pytest

from roomwalk.api.options import read_config
from roomwalk.data.formats.episodes import read_episodes
from roomwalk.data.formats.predictions import read_predictions
from roomwalk.errors import InputError


@pytest.mark.parametrize(
    ("title", "is_named"),
    [("prediction", True), ("Pred Path", True), ("agent_trajectory", True), ("scan", False)],
)
def test_a_walk_beside_the_reference_path_is_named(title, is_named, tmp_path, caplog):
    (file := tmp_path / "walks.csv").write_text(f"instr_id,path,{title}\n1_0,a b,a c\n")
    assert read_predictions(file) == {"1_0": ("a", "b")}
    assert (f"ignored: {title!r}" in caplog.text) == is_named


@pytest.mark.parametrize(("radians", "disagree"), [(4.7, False), (-1.57, False), (1.57, True)])
def test_two_headings_that_disagree_are_named(radians, disagree, tmp_path, caplog):
    header = "path_id,scan,path,instruction,heading,heading_degrees"
    (file := tmp_path / "own.csv").write_text(f"{header}\n1,s,a b,Go,{radians},270\n")
    assert read_episodes(file)[0].heading == 270
    assert ("line 2: heading and heading_degrees disagree" in caplog.text) == disagree


@pytest.mark.parametrize(
    ("text", "cause"),
    [("id: 1_0\nids: [2_0]", "both 'id' and 'ids'"), ("repeats: yes", "repeats: .* a number")],
)
def test_a_config_with_two_meanings_is_refused(text, cause, tmp_path):
    (file := tmp_path / "run.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_config(file)
