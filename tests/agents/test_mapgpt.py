import ast
import inspect
import subprocess
import sys

import pytest

import roomwalk
from roomwalk import parts
from roomwalk.agents import base, mapgpt
from roomwalk.data.folder import DataFolder
from tests.builders import FakeModel

PUBLIC = {
    "roomwalk": [*roomwalk.__all__, "parts"],
    "roomwalk.parts": parts.__all__,
    "roomwalk.agents.base": [
        name for name, each in vars(base).items() if inspect.getmodule(each) is base
    ],
}


def private_names(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and (node.level or node.module.startswith("roomwalk")):
            yield from (a.name for a in node.names if a.name not in PUBLIC.get(node.module, ()))
        elif isinstance(node, ast.Import):
            yield from (a.name for a in node.names if a.name.startswith("roomwalk"))
        elif isinstance(node, ast.Attribute):
            is_unlisted = ast.unparse(node.value) == "parts" and node.attr not in parts.__all__
            if is_unlisted or (node.attr.startswith("_") and node.attr != "__init__"):
                yield node.attr


def test_it_is_built_from_public_names_alone():
    assert list(private_names(inspect.getsource(mapgpt))) == []
    prying = "from roomwalk.agents.parts.wording import gist\nparts.cache(self.llm._model)"
    assert sorted(private_names(prying)) == ["_model", "cache", "gist"]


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


def test_a_users_replacement_beats_an_agents_own_template(tmp_path):
    for folder in ("own", "users"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "mine.jinja").write_text(folder + " {{ n }}")
    assert parts.Templates(own=tmp_path / "own").render("mine", n=1) == "own 1"
    assert parts.Templates(tmp_path / "users", tmp_path / "own").render("mine", n=1) == "users 1"
    with pytest.raises(roomwalk.InputError, match="template_folder"):
        parts.Templates().render("mine")


def test_a_replacement_that_would_not_take_effect_is_named(tmp_path, caplog):
    (tmp_path / "navgpt_step.jinja").write_text('{{ instruction }} {"action": "A"}')
    parts.Templates(tmp_path)
    assert not caplog.messages
    (tmp_path / "navgpt_step.jinja").write_text("{instruction}")
    (tmp_path / "navgpt_system.jinja.txt").write_text("Walk.")
    parts.Templates(tmp_path)
    assert "jinja.txt: is not read. To use it, name it navgpt_system.jinja." in caplog.text
    assert "For a variable, write {{ instruction }}." in caplog.text
