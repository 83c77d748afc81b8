"""Programs written against a release still run, and the runs that it began still resume."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import pytest

import roomwalk
from tests.builders import MINILM
from tests.scripted_server import ScriptedServer, reference_walker, text_of
from tests.serve.serving import serving

V1, V2 = (Path(__file__).parent / "stored" / version for version in ("v1", "v2"))


@pytest.fixture
def program(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def output_of(name, *arguments, release=V1):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(release / "programs" / name), run_name="__main__")
        return capsys.readouterr().out

    return output_of


@pytest.fixture
def half(tmp_path, monkeypatch):
    """Lays out a run that was killed in its third line. whole.txt has all four of its paths."""
    monkeypatch.chdir(tmp_path)

    def lay_out(agent, release=V1):
        (stored,) = (release / "halves").glob(f"{agent}_*")
        return shutil.copytree(stored, Path("runs") / stored.name)

    return lay_out


def paths(run):
    return sorted(" ".join(each.path) for each in run.episodes())


def whole(folder):
    return sorted((folder / "whole.txt").read_text().splitlines())


@pytest.mark.parametrize(
    ("release", "name", "printed"),
    [
        (V1, "own_agent.py", "word matcher minus random"),
        (V1, "own_backend.py", "report.html"),
        (V1, "gym_loop.py", "of 20 episodes ended in the goal zone"),
        (V2, "own_agent.py", "word matcher minus random"),
    ],
)
def test_a_program(program, release, name, printed):
    assert printed in program(name, release=release)


def test_a_program_with_its_own_loop(program):
    printed = program("own_loop.py", release=V2)
    (episode,) = roomwalk.Run(Path(printed.partition("Report: ")[2].strip()).parent).episodes()
    assert f"Own loop: {episode.path[-1]}\n" in printed
    assert episode.path[:2] == ["hall", "landing"]


def test_a_program_built_from_parts(program, downloaded):
    downloaded(MINILM)
    with ScriptedServer(lambda _: "Thought: On.\nLandmark: a door\nAction: finished") as server:
        printed = program("own_parts.py", "openai/scripted", server.url, release=V2)
    assert "Landmark: a door" in printed


def test_a_client_of_the_server(program, house):
    with serving(agent="random") as url:
        program("http_client.py", str(house.root), "--url", url, "--limit", "3", release=V2)
    scores = roomwalk.score("walks.json", data="sample")
    assert (scores.episodes, scores.steps > 0) == (3, True)


def test_a_program_with_its_own_prompt(program, house):
    with ScriptedServer(reference_walker(house.split("val_unseen"))) as server:
        printed = program("own_prompt.py", "openai/scripted", server.url)
    assert "courier prompt minus built-in prompt" in printed
    with_ours = sum("careful courier" in text_of(request) for request in server.requests)
    assert 2 * with_ours == len(server.requests) > 0


@pytest.mark.parametrize("release", [V1, V2], ids=["v1", "v2"])
@pytest.mark.parametrize("agent", ["random", "scout"])
def test_half_a_run_is_found_and_finished_as_it_would_have_been(half, agent, release):
    folder = half(agent, release)
    weights = {"max_steps": 4, "settings": {"weights": release / "scout.safetensors"}}
    options = weights if agent == "scout" else {}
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
