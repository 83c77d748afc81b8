"""Programs written against version 0.1.0 still run, and the runs that it began still resume."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import pytest

import roomwalk
from tests.scripted_server import ScriptedServer, reference_walker, text_of

V1 = Path(__file__).parent / "stored/v1"


@pytest.fixture
def program(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def output_of(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(V1 / "programs" / name), run_name="__main__")
        return capsys.readouterr().out

    return output_of


@pytest.fixture
def half(tmp_path, monkeypatch):
    """Lays out a run that was killed in its third line. whole.txt has all four of its paths."""
    monkeypatch.chdir(tmp_path)

    def lay_out(agent):
        (stored,) = (V1 / "halves").glob(f"{agent}_*")
        return shutil.copytree(stored, Path("runs") / stored.name)

    return lay_out


def paths(run):
    return sorted(" ".join(each.path) for each in run.episodes())


def whole(folder):
    return sorted((folder / "whole.txt").read_text().splitlines())


@pytest.mark.parametrize(
    ("name", "printed"),
    [
        ("own_agent.py", "word matcher minus random"),
        ("own_backend.py", "report.html"),
        ("gym_loop.py", "of 20 episodes ended in the goal zone"),
    ],
)
def test_a_program(program, name, printed):
    assert printed in program(name)


def test_a_program_with_its_own_prompt(program, house):
    with ScriptedServer(reference_walker(house.split("val_unseen"))) as server:
        printed = program("own_prompt.py", "openai/scripted", server.url)
    assert "courier prompt minus built-in prompt" in printed
    with_ours = sum("careful courier" in text_of(request) for request in server.requests)
    assert 2 * with_ours == len(server.requests) > 0


@pytest.mark.parametrize(
    ("agent", "options"),
    [
        ("random", {}),
        ("scout", {"max_steps": 4, "settings": {"weights": V1 / "scout.safetensors"}}),
    ],
)
def test_half_a_run_is_found_and_finished_as_it_would_have_been(half, agent, options):
    folder = half(agent)
    kept = [(each.instr_id, each.seconds) for each in roomwalk.Run(folder).episodes()]
    run = roomwalk.run(data="sample", agent=agent, limit=4, **options)
    assert (run.folder, paths(run), run.config.resumed_despite) == (folder, whole(folder), [])
    assert [(each.instr_id, each.seconds) for each in run.episodes()][:2] == kept


def test_half_a_run_of_a_users_agent_pays_only_for_the_rest(half, program):
    folder = half("asking")
    # Eight calls were paid for before the kill, and the two episodes that were lost take four.
    assert program("asking_agent.py").split() == [str(folder), "4", "12"]
    run = roomwalk.Run(folder)
    assert (paths(run), run.config.settings["temperature"]) == (whole(folder), 0.3)


def test_half_a_run_whose_prompts_would_differ_is_refused_and_can_go_on_knowingly(half):
    folder = half("navgpt")
    lines = folder / "episodes.jsonl"
    lines.write_text(lines.read_text().replace("Instruction:", "Your task:"))
    first = runpy.run_path(str(V1 / "programs/asking_agent.py"), run_name="asking_agent")["First"]
    options = {"data": "sample", "agent": "navgpt", "model": first(), "limit": 4, "max_steps": 1}
    before = lines.read_bytes()
    with pytest.raises(roomwalk.InputError, match=r"would now get other prompts.*--resume-anyway"):
        roomwalk.run(**options)
    assert lines.read_bytes() == before
    run = roomwalk.run(**options, resume_anyway=True)
    assert (run.folder, run.metrics.episodes) == (folder, 4)
    assert "changed" in json.loads((folder / "config.json").read_text())["resumed_despite"][0]
