import pytest

import roomwalk
from roomwalk.data.folder import DataFolder
from roomwalk.world.building import Building
from roomwalk.world.env import BuildingEnv
from tests.builders import POSITIONS


class Rightmost(roomwalk.Agent):
    def decide(self, observation):
        if observation.viewpoint == "e" or not observation.candidates:
            return roomwalk.Decision.finish()
        ahead = [way for way in observation.candidates if abs(way.heading) < 100]
        return roomwalk.Decision.move(ahead[-1].id)


class ShutDoor(BuildingEnv):
    def move(self, viewpoint):
        if viewpoint != "c":
            super().move(viewpoint)


@pytest.fixture
def building(flat):
    return DataFolder(flat).building("flat")


def test_a_blocked_way_is_tried_three_times_and_then_left(building, tmp_path):
    navigator = roomwalk.load_agent(Rightmost)
    run = roomwalk.navigate(navigator, ShutDoor(building, "a", 0), "Go.", out=tmp_path / "run")
    (record,) = run.episodes()
    assert [(step.choice, step.arrived_at) for step in record.steps] == [
        ("b", None),
        *[("c", "b")] * 3,
        ("d", None),
        ("e", None),
        ("finished", None),
    ]
    assert (record.path, record.answer) == (list("abde"), "Arrived at e.")
    (run.folder / "report.html").unlink()
    assert roomwalk.write_report(run.folder).exists()


def test_a_stop_counts_only_once_its_route_is_walked(building, tmp_path):
    class Eager(roomwalk.Agent):
        def decide(self, observation):
            return roomwalk.Decision(("c",), stop=True)

    env = ShutDoor(building, "b", 0)
    run = roomwalk.navigate(roomwalk.load_agent(Eager), env, "Go.", max_steps=2, out=tmp_path / "r")
    assert [(each.end, each.path) for each in run.episodes()] == [("max_steps", ["b"])]


def test_an_interrupted_walk_keeps_its_steps_and_report(building, tmp_path):
    class Stopped(BuildingEnv):
        def move(self, viewpoint):
            if viewpoint == "c":
                raise KeyboardInterrupt
            super().move(viewpoint)

    arguments = roomwalk.load_agent(Rightmost), Stopped(building, "a", 0), "Go."
    with pytest.raises(KeyboardInterrupt):
        roomwalk.navigate(*arguments, out=tmp_path / "run")
    (record,) = roomwalk.Run(tmp_path / "run").episodes()
    assert (record.end, record.path, len(record.steps)) == ("error", ["a", "b"], 2)
    assert (tmp_path / "run/report.html").exists()
    with pytest.raises(roomwalk.InputError, match="holds a run"):
        roomwalk.navigate(*arguments, out=tmp_path / "run")


def test_the_caller_who_owns_the_loop_is_told_when_the_steps_run_out(building):
    agent = roomwalk.load_agent(Rightmost).start("Go.", max_steps=1)
    decisions = [agent.decide(building.observe(each, 0)) for each in "ab"]
    assert [(each.route, each.stop, each.end) for each in decisions] == [
        (("b",), False, "finished"),
        ((), True, "max_steps"),
    ]


def test_observations_from_any_heading_give_the_building_back(building):
    seen = [building.observe(name, 50 * turn) for turn, name in enumerate(POSITIONS)]
    rebuilt = Building.from_observations("flat", seen)
    for name, position in POSITIONS.items():
        assert rebuilt.graph.positions[name] == pytest.approx(position, abs=1e-9)
        assert rebuilt.observe(name, 0).sectors == building.observe(name, 0).sectors
