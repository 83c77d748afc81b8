import ast
import inspect
import subprocess
import sys

import pytest

from roomwalk import parts
from roomwalk.agents import mapgpt
from roomwalk.data.folder import DataFolder
from tests.builders import FakeModel


def test_every_part_that_it_uses_is_public():
    imported = {
        alias.name
        for node in ast.parse(inspect.getsource(mapgpt)).body
        if isinstance(node, ast.ImportFrom) and node.module.startswith("roomwalk.agents.parts")
        for alias in node.names
    }
    assert "History" in imported and imported <= set(parts.__all__)


def test_the_prompt_holds_the_map_and_the_last_plan(play, flat):
    walk = [f"Thought: On.\nNew plan: to {each}\nAction: {each}" for each in "bde"]
    model = FakeModel(*walk, "Action: finished")
    record = play(data=flat, agent="mapgpt", model=model)
    assert (record.path, record.usage.calls) == (list("abde"), 4)
    assert ["finished" in each.choices for each in model.requests] == [False, False, False, True]
    assert record.steps[1].reply_fields == {"New plan": "to d"}
    # At d, after a and b. From b it saw a, d and c, in that order from the left.
    assert model.requests[2].messages[1].text.partition("\n\n")[2] == (
        "Past actions:\n"
        "1. Went straight 2 m to place 1: a 0\n"
        "2. Went straight 2 m to place 2: b 0\n\n"
        "Trajectory: places 0, 1, 2\n"
        "Map:\nPlace 0 is joined to 1\nPlace 1 is joined to 0, 2, 3\nPlace 2 is joined to 1, 4\n"
        "Seen, but neither visited nor next to you:\nPlace 3: b 2\n\n"
        "Previous plan: to d\n\n"
        "You are at place 2. Options:\nA) 180° left to place 1: d 4\nB) 90° right to place 4: d 2"
    )


def test_the_parts_load_no_torch():
    code = "import sys, roomwalk.parts; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_scout_scores_every_way_and_the_stop(flat):
    seen = DataFolder(flat).building("flat").observe("b", 0)
    chances = parts.ScoutScores().start("Turn right and walk to the end of the hall.")(seen)
    assert sorted(chances) == ["a", "c", "d", "finished"]
    assert (max(chances, key=chances.get), sum(chances.values())) == ("c", pytest.approx(1, 0.01))
