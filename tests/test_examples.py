"""Each example runs as a user would run it."""

import re
import runpy
import sys
from pathlib import Path

import pytest

import roomwalk
from roomwalk.data.formats.predictions import read_predictions
from roomwalk.evaluation.sweep_file import Sweep
from tests.builders import MINILM
from tests.scripted_server import ScriptedServer, reference_walker, text_of

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def output_of(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return output_of


def test_own_agent(example, cli):
    assert "word matcher minus random" in example("own_agent.py")
    agent = f"{EXAMPLES / 'own_agent.py'}:WordMatcher"
    assert cli("run", "--agent", agent, "--set", "moves=1", "--out", "short").status == 0
    assert roomwalk.Run("short").metrics.steps == 1


def test_own_prompt(example, house):
    with ScriptedServer(reference_walker(house.split("val_unseen"))) as server:
        printed = example("own_prompt.py", "openai/scripted", server.url)
    assert "courier prompt minus built-in prompt" in printed
    with_ours = sum("careful courier" in text_of(request) for request in server.requests)
    assert 2 * with_ours == len(server.requests) > 0


def test_own_parts(example, house, downloaded):
    downloaded(MINILM)

    def script(body):
        action = body["response_format"]["json_schema"]["schema"]["properties"]["action"]["enum"][0]
        return f"Thought: On.\nLandmark: a door\nAction: {action}"

    with ScriptedServer(script) as server:
        assert "Landmark: a door" in example("own_parts.py", "openai/scripted", server.url)
    second = next(text for text in map(text_of, server.requests) if "Last landmark: a door" in text)
    assert re.search(r"(?s)A similar route.*Ways:.*1\. \w+.*Left out as.*scout gives \d+%", second)


def test_own_parts_crossed(example, downloaded):
    downloaded(MINILM)

    def script(body):
        if "response_format" in body:
            schema = body["response_format"]["json_schema"]["schema"]
            return f"Action: {schema['properties']['action']['enum'][0]}"
        return "Is there a door?" if "one question per line" in text_of(body) else "1. yes"

    with ScriptedServer(script) as server:
        printed = example("own_parts_crossed.py", "openai/scripted", server.url)
    step = next(roomwalk.Run(printed.strip()).episodes()).steps[0]
    purposes = [call.purpose for call in step.other_calls]
    assert purposes == ["thought", "questions", "answers", "action", "action", "memory"]
    assert (len(step.exemplars), len(step.pruned_sectors)) == (3, 3)


def test_own_backend(example):
    page = Path(re.search("Report: (.*)", example("own_backend.py"))[1])
    ends = roomwalk.Run(page.parent).metrics.ends
    assert page.is_file() and ends["finished"] + ends["max_steps"] == 24


def test_robot_map(example):
    printed = example("robot_map.py")
    ends = re.findall(r"The robot is at \((.*), (.*)\)", printed)
    assert [tuple(map(float, end)) for end in ends] == [(9, 5), (1.5, 5)]
    assert float(re.search(r"no nearer than (\S+) m", printed)[1]) > 0


def test_gym_loop(example):
    assert re.fullmatch(r"\d+ of 20 episodes ended in the goal zone\n", example("gym_loop.py"))


def test_own_loop(example):
    printed = example("own_loop.py")
    run = roomwalk.Run(Path(re.search("Report: (.*)", printed)[1]).parent)
    (episode,) = run.episodes()
    assert f"Own loop: {episode.path[-1]}\n" in printed
    assert episode.path[:2] == ["hall", "landing"]
    assert episode.steps[0].arrived_at == "hall"  # Where the door stuck.


@pytest.mark.parametrize("agent", ["scout", "random"])
def test_http_client(example, house, agent):
    serving = pytest.importorskip("tests.serve.serving").serving
    assert not re.search(
        r"^\s*(from|import) roomwalk", (EXAMPLES / "http_client.py").read_text(), re.M
    )

    def paths(*flags):
        example("http_client.py", str(house.root), "--url", url, "--out", "walks.json", *flags)
        assert roomwalk.score("walks.json", data="sample").episodes == 24
        return read_predictions(Path("walks.json"))

    run = roomwalk.run(data="sample", agent=agent, out="run")
    with serving(agent=agent) as url:
        assert paths() == {each.instr_id: tuple(each.path) for each in run.episodes()}
        if agent == "random":
            assert {len(path) for path in paths("--blocked", "1", "--one-camera").values()} == {1}


def test_demo(example):
    assert "ended at bathroom_sink. The goal was bathroom_sink." in example("demo.py")


def test_no_example_goes_untested():
    assert [
        file.name for file in EXAMPLES.glob("*.py") if f"test_{file.stem}" not in globals()
    ] == []


def test_every_public_name_loads():
    assert [getattr(roomwalk, name).__name__ for name in roomwalk.__all__] == roomwalk.__all__


def blocks(page, language):
    text = (EXAMPLES.parent / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def fenced(page, language):
    return "\n".join(blocks(page, language))


def test_the_python_in_the_docs_runs(example, tmp_path):
    (tmp_path / "docs.py").write_text(fenced("own-agent.md", "python"))
    assert "8 common episodes" in example(str(tmp_path / "docs.py"))


def test_the_python_of_live_agents_runs(example, tmp_path):
    (tmp_path / "docs.py").write_text(fenced("live.md", "python"))
    assert re.fullmatch(r"\(('kitchen',)?\) (True|False)\n", example(str(tmp_path / "docs.py")))


def test_the_sweep_files_in_the_docs_are_valid(tmp_path):
    found = []
    for text in blocks("reports.md", "yaml"):
        (file := tmp_path / "docs.yaml").write_text(text)
        rows = Sweep.read(file, {"model": "vllm/unused", "settings": {}}, only=()).rows
        found.append((len(rows), rows[-1].name))
    assert found == [(4, "Frontal, top_directions=5"), (1, "Full method")]
