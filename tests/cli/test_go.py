import shutil
from pathlib import Path

import pytest

import roomwalk

AGENT = """
import roomwalk
from roomwalk.agents.base import Notes

class Scripted(roomwalk.Agent):
    class settings_type(roomwalk.Settings):
        end: str = "finished"

    def __init__(self, briefing, settings):
        super().__init__(briefing, settings)
        self.reads_command, self.has_moved = briefing.reads_command, False

    def decide(self, observation):
        if self.settings.end != "finished":
            return roomwalk.Decision(stop=True, end=self.settings.end)
        if not self.reads_command or self.has_moved:
            return roomwalk.Decision.finish()
        self.has_moved = True
        notes = Notes(answer="First stop.", room="study")
        return roomwalk.Decision((observation.candidates[0].id,), notes=notes)
"""


@pytest.fixture
def go(cli, tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    home = shutil.copytree(Path(__file__).parents[1] / "stored/v2/building", tmp_path / "home")
    (home / "places.yaml").write_text("hall: {title: Front Hall}\nden: {title: Library}")
    flags = ("--data", home, "--agent", "agent.py:Scripted", "--out", "run")
    return lambda *more: cli("go", "Go.", *flags, *more)


def test_go_prints_titles_and_each_stops_answer(go):
    assert go("--from", "library").out.splitlines()[:3] == [
        "Library > Front Hall",
        "First stop.",
        "Arrived at Front Hall.",
    ]


@pytest.mark.parametrize("end", ["not_found", "unsure", "not_understood"])
def test_a_walk_that_declines_has_not_arrived(go, end):
    result = go("--from", "hall", "--set", f"end={end}")
    assert result.status == 0
    assert "Stayed at Front Hall." in result.out and "Arrived" not in result.out
    assert roomwalk.Run("run").metrics.ends[end] == 1


def test_a_benchmarks_instruction_is_not_read_as_a_command(go):
    assert roomwalk.run(agent="agent.py:Scripted", limit=2).metrics.steps == 0
