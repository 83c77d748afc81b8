import re

import pytest

import roomwalk
from roomwalk.agents.parts.planner_prompt import split_plan
from tests.builders import FakeModel, following

OPENING = "Plan: 1) walk on 2) turn right 3) stop at the end\nProgress: 1\nThought: on.\nAction: A"


def test_it_plans_once_tracks_progress_and_calls_once_a_step(play, flat):
    model = FakeModel(
        OPENING, "Plan: 1) x 2) y\nProgress: 2\nAction: c", "Action: f", "Action: finished"
    )
    record = play(data=flat, agent="planner", model=model)
    assert (record.path, record.usage.calls) == (list("abcf"), 4)
    assert ["Plan" in request.fields for request in model.requests] == [True, False, False, False]
    assert record.steps[1].memory == "Sub-goal 2 of 3: turn right"
    prompts = model.prompts()
    assert re.findall(r"(?m)^\d\. (.*), toward .* \((.*)\)", prompts[2]) == [
        ("ahead, 2.0 m", "sub-goal 1"),
        ("90° right, 2.0 m", "sub-goal 2"),
    ]
    assert "Walked 4.0 m. You may move at most 13 more times." in prompts[2]
    assert "finished) stop here, if this is done: stop at the end" in prompts[2]
    assert prompts[3].startswith(prompts[2].partition("\nHere:")[0])


def test_going_back_to_a_skipped_way_is_one_step_and_every_metre_counts(play, flat):
    model = FakeModel(OPENING, "Action: d", "Action: C", "Action: finished")
    record = play(data=flat, agent="planner", model=model)
    assert "B) behind, 2.0 m, back to place 1: b 0, b 1" in model.prompts()[2]
    assert (
        "C) back to place 1, then 90° right as you faced there, 4.0 m in all: b 2"
        in model.prompts()[2]
    )
    assert "3. back to place 1, then 90° right, 2.0 m" in model.prompts()[3]
    assert "Walked 8.0 m." in model.prompts()[3]
    assert (record.path, len(record.steps), record.metrics.tl) == (list("abdbc"), 4, 8)


def test_stairs_are_told_from_elevation(tmp_path):
    model = FakeModel("Action: finished")
    options = {
        "agent": "planner",
        "model": following(model),
        "map": "unknown",
        "out": tmp_path / "run",
    }
    roomwalk.go("Go up.", start="stairs_middle", **options)
    assert "stairs up" in model.prompts()[0]
    assert "stairs down" in model.prompts()[0]


def test_a_long_plan_is_never_cut(play, flat):
    goals = [f"pass door {n}" for n in range(14)] + ["stop by the" + " very" * 40 + " last door"]
    plan = " ".join(f"{n}) {goal}" for n, goal in enumerate(goals, 1))
    model = FakeModel(f"Plan: {plan}\nAction: A", "Action: finished")
    play(data=flat, agent="planner", model=model)
    assert f"Plan: {plan}\n" in model.prompts()[1]
    assert model.prompts()[1].endswith(f"if this is done: {goals[-1]}")


def test_with_a_map_one_call_chooses_a_whole_route(play, flat):
    model = FakeModel("Action: f")
    record = play(data=flat, agent="planner", model=model, map="known")
    assert (record.path, record.end, record.usage.calls) == (list("abcf"), "finished", 1)
    route = r"\) ahead, 2.0 m to b 0; 90° right, 2.0 m to c \d; ahead, 3.0 m to f \d"
    assert re.search(route, model.prompts()[0])


def test_with_a_map_it_may_decline_or_go_step_by_step(play, flat):
    declined, stepped = (
        play(data=flat, agent="planner", model=FakeModel(*replies), map="known")
        for replies in (["Action: G"], ["Action: F", "Action: A", "Action: finished"])
    )
    assert (declined.end, declined.path) == ("not_found", ["a"])
    assert (stepped.end, stepped.path) == ("finished", ["a", "b"])


def test_for_a_goal_the_places_that_fit_are_offered(tmp_path):
    model = FakeModel("Action: A")
    options = {
        "agent": "planner",
        "model": following(model),
        "map": "known",
        "settings": {"routes": 1},
    }
    (record,) = roomwalk.go("Find the fridge.", **options, out=tmp_path / "run").episodes()
    assert record.path[-1].startswith("kitchen")


def test_looking_needs_pictures(flat):
    with pytest.raises(roomwalk.InputError, match="needs pictures"):
        roomwalk.run(data=flat, agent="planner", model=FakeModel(), settings={"look": True})


def test_without_a_usable_plan_the_instruction_is_split():
    assert split_plan("just go", "Leave the room, then turn left. Wait there.") == [
        "Leave the room",
        "turn left",
        "Wait there",
    ]
