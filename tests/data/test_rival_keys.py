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
    (file := tmp_path / "walks.csv").write_text(f"instr_id,path,{title}\n1_0,a b,c\n")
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


@pytest.mark.parametrize("titles", [",,", ",Unnamed: 3,Unnamed: 4", ",Column1,Column2"])
@pytest.mark.parametrize(("cells", "is_named"), [("a,b,c", True), ("a b c,,", False)])
def test_cells_under_no_title_are_named(titles, cells, is_named, tmp_path, caplog):
    (file := tmp_path / "walks.csv").write_text(f",instr_id,trajectory{titles}\n0,1_0,{cells}\n")
    read_predictions(file)
    warning = (
        "line 2: 'b' is under no title, and all such cells are ignored. If it belongs to 'traj"
    )
    assert [warning in each for each in caplog.messages] == [True] * is_named


@pytest.mark.parametrize(
    ("above", "is_named"), [('2,s,a b,"Go, now"', True), ("My routes,,,", False), ("A, B", False)]
)
def test_a_record_above_the_header_is_named(above, is_named, tmp_path, caplog):
    (file := tmp_path / "own.csv").write_text(f"{above}\npath_id,scan,path,instruction\n1,s,a b,Go")
    assert [each.instr_id for each in read_episodes(file)] == ["1_0"]
    assert ("line 1: looks like a record" in caplog.text) == is_named


@pytest.mark.parametrize(
    ("more", "named"),
    [
        ('"instruction": "Go back"', "repeats 'instruction'"),
        ('"instructions": ["Go back"]', "ignored: 'instruction'"),
        ('"instruction_b": "Go back"', "ignored: 'instruction_b'"),
        ('"goal_viewpoints 2": "c"', "ignored: 'goal_viewpoints 2'"),
        ('"path 2": "c"', "ignored: 'path 2'"),
        ('"paraphrase": "Go ahead"', "ignored: 'paraphrase'"),
        ('"target": ["c"]', "ignored: 'target'"),
        ('"Start Viewpoint": "c"', "ignored: 'Start Viewpoint'"),
        ('"goal": "B", "start": "a", "start_time": 3', None),
        ('"instructions": ["Go on"]', None),
        ('"instruction_language": "en"', None),
    ],
)
def test_a_second_instruction_or_goal_is_named(more, named, tmp_path, caplog):
    record = '"path_id": 1, "scan": "s", "path": ["a", "b"], "heading": 0, "instruction": "Go on"'
    (file := tmp_path / "own.json").write_text(f"[{{{record}, {more}}}]")
    assert len(read_episodes(file)) == 1
    assert [named in each for each in caplog.messages] == [True] * bool(named)


@pytest.mark.parametrize(
    ("title", "cause"),
    [
        ("trajectory 2", "'trajectory 2' is ignored"),
        ("Step 2", "'Step 2' is ignored"),
        ("then", "no walk leaves its start"),
    ],
)
def test_a_walk_that_goes_on_in_another_column_is_named(title, cause, tmp_path, caplog):
    (file := tmp_path / "walks.csv").write_text(f"instr_id,trajectory,{title}\n1_0,a,b\n2_0,c,d\n")
    read_predictions(file)
    assert cause in caplog.text


def test_a_heading_beside_the_list_of_episodes_is_named(tmp_path, caplog):
    record = '{"path_id": 1, "scan": "s", "path": ["a", "b"], "instruction": "Go"}'
    (file := tmp_path / "own.json").write_text(f'{{"heading": 1, "episodes": [{record}]}}')
    read_episodes(file)
    assert "'heading' is ignored. Put it in each record" in caplog.text


@pytest.mark.parametrize(
    ("cells", "cause"),
    [('0,"[Go on., Stop.]"', "read as one"), ("269863,Go", "over two full turns"), ("-450,Go", "")],
)
def test_a_cell_that_may_be_misread_is_named(cells, cause, tmp_path, caplog):
    header = "path_id,scan,path,heading_degrees,instructions"
    (file := tmp_path / "own.csv").write_text(f"{header}\n1,s,a b,{cells}\n")
    assert len(read_episodes(file)) == 1
    assert [cause in each for each in caplog.messages] == [True] * bool(cause)


@pytest.mark.parametrize(
    ("header", "other", "is_named"),
    [
        ("path,model_output", "a c", True),
        ("trajectory,predicted_trajectory", "a c", True),
        ("trajectory,gt_path", "a c", False),
        ("trajectory,path", "a c", False),
        ("trajectory,copy", "a b", False),
        ("trajectory,start", "a", False),
    ],
)
def test_another_walk_from_the_same_start_is_named(header, other, is_named, tmp_path, caplog):
    (file := tmp_path / "walks.csv").write_text(f"instr_id,{header}\n1_0,a b,{other}\n")
    assert read_predictions(file) == {"1_0": ("a", "b")}
    assert ("keys are ignored" in caplog.text) == is_named
