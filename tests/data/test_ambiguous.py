"""A file that could be read in two ways, or only in part, is refused by line."""

import csv
import io
import json

import pytest

from roomwalk.data.formats.episodes import read_episodes
from roomwalk.data.formats.predictions import read_predictions
from roomwalk.errors import InputError
from tests.builders import write_json

OWN = "path_id,scan,path,instruction"


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (file := tmp_path / "own.txt").write_text(text)
        return file

    return save


def with_instructions(cell, title="instructions"):
    text = io.StringIO()
    csv.writer(text).writerows([["path_id", "scan", "path", title], [1, "s", "['a' 'b']", cell]])
    return text.getvalue()


def test_the_reference_is_never_scored_for_an_agent_that_stayed(cli, flat, tmp_path):
    stayed = {"instr_id": "1_0", "path": [*"abcf"], "pred_path": ["a"]}
    result = cli("score", write_json(tmp_path / "walks.json", [stayed]), "--data", flat)
    assert (result.status, result.out) == (2, "")
    assert "record 1: has 'path' and also 'pred_path'" in result.error


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("instr_id,path,model output\n1_0,a b,c", "line 2: has 'path' and also 'model output'"),
        ("instr_id,path,instruction\n1_0,a b,Go on.", "line 2: has 'path' and also 'instruction'"),
        ("instr_id,path,trajectory\n1_0,a b,", "line 2, episode 1_0, trajectory: is missing"),
        ("instr_id,trajectory,predicted\n1_0,a b,a", "'trajectory' and 'predicted' are two walks"),
        ("instr_id,trajectory,Step 2\n1_0,a,b\n2_0,c,d", "'Step 2' would not be read"),
        (",instr_id,trajectory,,\n0,1_0,a,b,c", "line 2: 'b' and 1 more is in a column with no"),
        ('{"instr_id": 1, "path": "a", "reference": "a b", "metrics": null}', "Give the folder"),
    ],
)
def test_predictions_that_are_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_predictions(saved(text))


@pytest.mark.parametrize(
    "text",
    [
        "instr_id,path,scan,spl\n1_0,a b,s,0.5",
        "instr_id,path,trajectory\n1_0,a c,a b",
        "instr_id,trajectory,gt_path,start,note\n1_0,a b,a c,a,went well",
        ",instr_id,trajectory,Unnamed: 3\n0,1_0,a b,",
    ],
)
def test_predictions_with_other_columns(saved, text):
    assert read_predictions(saved(text)) == {"1_0": ("a", "b")}


def record(more):
    return f'[{{"path_id": 1, "scan": "s", "path": ["a", "b"], "instruction": "Go", {more}}}]'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{OWN},Yaw\n1,s,a b,Go,90", "line 2: has no heading, and the unknown keys 'Yaw'"),
        (f"{OWN},heading,Target\n1,s,a,Go,0,b", "has no goal, and the unknown keys 'Target'"),
        ("id,scan,path,instructions,heading,to\n1,s,a,Go,0,b", "has no goal, and the unknown"),
        (f"{OWN},heading,heading_degrees\n1,s,a b,Go,1.57,270", "line 2: heading and heading_deg"),
        (f"2,s,a b,Go\n{OWN}\n1,s,a b,Go", "line 1: is as wide as a record"),
        (f"{OWN},,\n1,s,a,Go,b,", "line 2: 'b' is in a column with no title"),
        (record('"instruction": "Stop"'), "has the key 'instruction' twice"),
        (record('"instructions": ["Stop"]'), "instruction is not one of its instructions"),
        (f'{{"heading": 1, "episodes": {record(json.dumps("id") + ": 1")}}}', "'heading' outside"),
        (with_instructions("['Go.', 'Stay.']", "instruction"), "line 2: instruction holds a list"),
        *(
            (with_instructions(cell), "line 2: instructions may hold several")
            for cell in ("Go. | Stay.", "Go.\nStay.", "go;stay", "['Go' 'Stay']", 'c("Go.", "On")')
        ),
    ],
)
def test_episodes_that_are_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_episodes(saved(text))


@pytest.mark.parametrize(
    ("text", "heading"),
    [
        (f"{OWN},distance\n1,s,a b,Go,2.5", 0),
        (f"{OWN},heading_degrees,note\n1,s,a b,Go,,mine", 0),
        (f"{OWN},heading,heading_degrees\n1,s,a b,Go,-1.57,270", 270),
        (f"{OWN},Heading (degrees),note\n1,s,a b,Go,3,mine", 3),
        (f"My routes,,,\n{OWN}\n1,s,a b,Go", 0),
        (with_instructions("Go"), 0),
    ],
)
def test_episodes_with_other_columns(saved, text, heading, caplog):
    (episode,) = read_episodes(saved(text))
    assert (episode.path, episode.instruction, episode.heading) == (("a", "b"), "Go", heading)
    assert not caplog.text


@pytest.mark.parametrize("write", [repr, json.dumps])
def test_a_list_as_pandas_or_json_writes_it(saved, write):
    texts = ["Go left; stop.", "It's ' ' there.", 'Say "a" "b".']
    episodes = read_episodes(saved(with_instructions(write(texts))))
    assert [episode.instruction for episode in episodes] == texts
