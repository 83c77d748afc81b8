"""Two tries are one run exactly when the stored episodes would come out the same."""

import json
import runpy
import sys
import types
from pathlib import Path

import pytest

import roomwalk
from roomwalk.agents.baselines import RandomWalk
from roomwalk.evaluation import identity
from roomwalk.llm.chat import PromptTooLong, Reply, Usage
from tests.builders import FakeModel

MINE = """
import roomwalk
from moves import MOVES

class Mine(roomwalk.Agent):
    made = 0

    def decide(self, observation):
        self.made += 1
        if self.made > MOVES + {more}:
            return roomwalk.Decision.finish()
        return roomwalk.Decision.move(observation.candidates[0].id)
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def edit_our_code(monkeypatch):
    return lambda: monkeypatch.setattr(identity, "_code", lambda: "edited")


def model(script=lambda request: f"Action: {request.choices[0]}" if request.choices else "Yes?"):
    fake = FakeModel(script=script)
    fake.revision = "1"
    return fake


def write_mine(folder, moves, more=0):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "moves.py").write_text(f"MOVES = {moves}" + " " * moves)
    Path(folder, "mine.py").write_text(MINE.format(more=more))
    return f"{folder}/mine.py:Mine"


@pytest.mark.parametrize("name", ["agents/baselines.py", "places/vocabulary.toml"])
def test_the_code_fingerprint_follows_every_source_file(tmp_path, monkeypatch, name):
    (file := tmp_path / name).parent.mkdir()
    monkeypatch.setattr(identity, "_PACKAGE", tmp_path)
    found = set()
    for text in ("moves = 1", "moves = 2"):
        file.write_text(text)
        found.add(identity._code.__wrapped__())
    assert len(found) == 2


def test_an_edited_built_in_agent_never_gets_the_old_scores(monkeypatch, edit_our_code):
    named, unnamed = roomwalk.run(agent="random", out="run"), roomwalk.run(agent="random")
    edit_our_code()
    monkeypatch.setattr(RandomWalk, "decide", lambda *_: roomwalk.Decision.finish())
    with pytest.raises(roomwalk.InputError, match=r"code changed, and episode .* another path"):
        roomwalk.run(agent="random", out="run")
    assert roomwalk.run(agent="random").metrics.tl == 0 < unnamed.metrics.tl == named.metrics.tl


@pytest.mark.parametrize("agent", ["navgpt", "tina", "planner"])
def test_an_edit_that_changes_no_result_resumes_and_costs_nothing(agent, edit_our_code):
    first = roomwalk.run(agent=agent, model=model(), limit=2, max_steps=3)
    edit_our_code()
    again = roomwalk.run(agent=agent, model=(second := model()), limit=2, max_steps=3)
    assert (again.folder, second.requests, again.config.resumed_despite) == (first.folder, [], [])


def test_corrected_cut_and_truncated_replies_replay(edit_our_code):
    def script(request):
        if len(request.messages) == 2 and request.messages[1].text.count("Action:") > 1:
            raise PromptTooLong("too long")
        if len(request.messages) == 2:
            return Reply(f"I choose {request.choices[-1]}", cut_short=True)
        return f"Action: {request.choices[0]}"

    options = {"agent": "navgpt", "limit": 1, "max_steps": 4, "out": "run"}
    (episode,) = roomwalk.run(**options, model=model(script)).episodes()
    assert episode.steps[-1].warnings and episode.steps[-1].other_calls
    edit_our_code()
    assert roomwalk.run(**options, model=model()).config.fingerprints["code"] == "edited"


def test_a_walk_that_is_judged_otherwise_today_is_rescored(edit_our_code):
    right = roomwalk.run(agent="reference", limit=1, out="run").metrics
    line = json.loads(Path("run/episodes.jsonl").read_text())
    line["metrics"]["sr"] = 0
    Path("run/episodes.jsonl").write_text(json.dumps(line) + "\n")
    edit_our_code()
    assert roomwalk.run(agent="reference", limit=1, out="run").metrics.sr == right.sr == 100


def test_an_edited_prompt_is_another_run(tmp_path):
    (tmp_path / "prompts").mkdir()
    options = {"agent": "navgpt", "limit": 1, "out": "run", "settings": {"prompts": "prompts"}}
    for text in ("Be slow.", "Be slow.{# No other prompt. #}"):
        (tmp_path / "prompts/navgpt_system.jinja").write_text(text)
        roomwalk.run(**options, model=model())
    (tmp_path / "prompts/navgpt_system.jinja").write_text("Be quick.")
    with pytest.raises(roomwalk.InputError, match="the prompts changed"):
        roomwalk.run(**options, model=model())


def test_an_agents_own_templates_count(tmp_path):
    class Own(roomwalk.Agent):
        uses_llm, template_folder = True, tmp_path

        def decide(self, observation):
            self.llm.choose(self.llm.templates.render("own"), ["finished"])
            return roomwalk.Decision.finish()

    (tmp_path / "own.jinja").write_text("Stop.")
    roomwalk.run(agent=Own, model=model(), limit=1, out="run")
    (tmp_path / "own.jinja").write_text("Halt.")
    with pytest.raises(roomwalk.InputError, match="would now get other prompts"):
        roomwalk.run(agent=Own, model=model(), limit=1, out="run")


def test_agent_files_of_one_name_are_told_apart_with_what_they_import():
    agents = [write_mine("v1", 1), write_mine("v2", 2), write_mine("v3", 1, more=2)]
    assert [roomwalk.run(agent=each, limit=1).metrics.steps for each in agents] == [1, 2, 3]


def test_a_module_of_one_name_in_two_working_folders(monkeypatch, tmp_path):
    for moves in (1, 2):
        write_mine(tmp_path / f"v{moves}", 0, more=moves)
        monkeypatch.chdir(tmp_path / f"v{moves}")
        assert roomwalk.run(agent="mine:Mine", limit=1).metrics.steps == moves


@pytest.mark.parametrize(("moves", "more", "part"), [(1, 1, "agent"), (2, 0, "imports")])
def test_an_agent_edited_in_this_process_is_run_afresh(moves, more, part):
    roomwalk.run(agent=write_mine("v1", 1), limit=1, out="run")
    edited = write_mine("v1", moves, more)
    with pytest.raises(roomwalk.InputError, match=f"{part} fingerprint was"):
        roomwalk.run(agent=edited, limit=1, out="run")
    assert roomwalk.run(agent=edited, limit=1).metrics.steps == 2


@pytest.mark.parametrize("name", ["weights", "timeout", "temperature", "prompts", "seed", "cache"])
def test_a_users_setting_counts_whatever_its_name(name):
    class Own(roomwalk.Agent):
        uses_llm = True
        settings_type = type("S", (roomwalk.Settings,), {"__annotations__": {name: float}, name: 0})

        def decide(self, observation):
            return roomwalk.Decision.finish()

    options = {"agent": Own, "model": model(), "limit": 1, "out": "run"}
    assert roomwalk.run(**options, settings={name: 0.5}).config.settings[name] == 0.5
    with pytest.raises(roomwalk.InputError, match=f"{name} was 0.5 and is now 0.7"):
        roomwalk.run(**options, settings={name: 0.7})


def test_a_refused_setting_is_recorded_as_refused_and_the_run_still_resumes():
    refusing = model(lambda _: Reply("Action: finished", overridden={"temperature": None}))
    options = {"agent": "navgpt", "limit": 1, "out": "run", "settings": {"temperature": 0.5}}
    for _ in range(2):
        config = roomwalk.run(**options, model=refusing).config
        assert (config.settings["temperature"], config.overridden) == (None, {"temperature": 0.5})
    assert len(refusing.requests) == 1


def test_a_text_only_run_is_not_relabelled_when_pictures_appear(monkeypatch):
    class Blind:
        def answer(self, image, questions):
            return ["no" for _ in questions]

    options = {"agent": "tina", "model": model(), "limit": 1, "max_steps": 1, "out": "run"}
    roomwalk.run(**options)
    monkeypatch.setattr("roomwalk.data.folder.DataFolder.has_pictures", lambda *_: True)
    monkeypatch.setattr("roomwalk.agents.parts.questioning.load_answerer", lambda *_: Blind())
    with pytest.raises(roomwalk.InputError, match="text_only was True and is now False"):
        roomwalk.run(**options)
    assert roomwalk.Run("run").config.text_only


def test_other_episodes_or_another_agent_are_never_mixed():
    roomwalk.run(agent="random", limit=2, out="run")
    for change in ({"agent": "stay", "limit": 2}, {"agent": "random", "limit": 3}):
        with pytest.raises(roomwalk.InputError, match=r"another --out\.$"):
            roomwalk.run(**change, out="run", resume_anyway=True)


@pytest.mark.parametrize("content", [b"1;100;10;0;0\n", b"1,-100,10,0,0\n", b"\xff\xfe1\x00"])
def test_an_unreadable_record_of_payments_cannot_defeat_a_budget(content):
    prices = {"price_in": 1000, "price_out": 0}  # 10 cents a call.
    options = {"agent": "navgpt", "max_steps": 1, "out": "run", "settings": prices}
    paying = model(lambda _: Reply("Action: finished", usage=Usage(1, 100, 10)))
    with pytest.raises(roomwalk.RoomwalkError, match="is spent"):
        roomwalk.run(**options, model=paying, budget=0.25)
    Path("run/paid.csv").write_bytes(content)
    with pytest.raises(roomwalk.InputError, match=r"paid\.csv, line 1"):
        roomwalk.run(**options, model=paying, budget=0.25)
    Path("run/paid.csv").unlink()
    with pytest.raises(roomwalk.RoomwalkError, match="is spent"):
        roomwalk.run(**options, model=paying, budget=0.25)
    assert len(paying.requests) == 3


def test_a_module_imported_late_or_by_the_caller_counts(monkeypatch):
    late = MINE.replace("from moves import MOVES", "").replace(
        "        self.made += 1", "        from moves import MOVES\n        self.made += 1"
    )
    for moves in (1, 2):
        write_mine("v1", moves)
        Path("v1/mine.py").write_text(late.format(more=0))
        assert roomwalk.run(agent="v1/mine.py:Mine", limit=1).metrics.steps == moves
    module = types.ModuleType("mine")
    vars(module).update(runpy.run_path("v1/mine.py", run_name="mine"))
    monkeypatch.setitem(sys.modules, "mine", module)
    first = roomwalk.run(agent=module.Mine, limit=1).folder
    Path("v1/moves.py").write_text("MOVES = 3")
    assert roomwalk.run(agent=module.Mine, limit=1).folder != first


CELL = """
import roomwalk
LIMIT = 2
def pick(ways): return min(way.id for way in ways)
class N(roomwalk.Agent):
    more, made = 0, 0
    def decide(self, observation):
        self.made += 1
        if self.made > LIMIT + self.more: return roomwalk.Decision.finish()
        return roomwalk.Decision.move(pick([way for way in observation.candidates]))
"""


def test_a_class_with_no_file_never_resumes(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", notebook := types.ModuleType("__main__"))
    exec(CELL, vars(notebook))
    assert roomwalk.run(agent=notebook.N, limit=1).metrics.steps == 2
    roomwalk.run(agent=notebook.N, limit=1, out="run")
    notebook.LIMIT = 3
    assert roomwalk.run(agent=notebook.N, limit=1).metrics.steps == 3
    with pytest.raises(roomwalk.InputError, match="in no file"):
        roomwalk.run(agent=notebook.N, limit=1, out="run")


def test_classes_that_one_function_makes_never_share_a_default_folder():
    def walking(moves):
        class Made(RandomWalk):
            settings_type = type("S", (roomwalk.Settings,), {"moves": property(lambda _: moves)})

        return Made

    assert [roomwalk.run(agent=walking(n), limit=1).metrics.steps for n in (1, 2)] == [1, 2]


def test_repeats_of_an_edited_agent_are_not_pooled():
    roomwalk.run(agent=write_mine("v1", 1), limit=1, repeats=2, out="pool")
    roomwalk.run(agent=write_mine("v1", 2), limit=1, repeats=2, seed=2, out="pool")
    with pytest.raises(roomwalk.InputError, match="is not a repeat of"):
        roomwalk.compare("pool")


def test_an_unfinished_run_is_marked_in_tables_and_files():
    lines = roomwalk.run(agent="random", limit=4, out="run").folder / "episodes.jsonl"
    lines.write_text("".join(lines.read_text().splitlines(keepends=True)[:3]))
    roomwalk.export("run", format="csv", out="steps.csv")
    for text in (roomwalk.compare("run").render("text"), Path("steps.csv").read_text()):
        assert "unfinished, 3 of 4 ended" in text
