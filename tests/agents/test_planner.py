import pytest

import roomwalk
from roomwalk.agents.planner import split_plan
from tests.builders import FakeModel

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
    assert "1. straight: room b (sub-goal 1)\n2. right: room c (sub-goal 2)" in prompts[2]
    assert "finished) stop here, if this is done: stop at the end" in prompts[2]
    assert prompts[3].startswith(prompts[2].partition("\nHere:")[0])


def test_going_back_to_a_skipped_way_is_one_step_and_every_metre_counts(play, flat):
    model = FakeModel(OPENING, "Action: d", "Action: C", "Action: finished")
    record = play(data=flat, agent="planner", model=model)
    assert "visited after move 1" in model.prompts()[2]
    assert "C) go back to a way skipped after move 1: b 2" in model.prompts()[2]
    assert (record.path, len(record.steps), record.metrics.tl) == (list("abdbc"), 4, 8)


def test_stairs_are_told_from_elevation(tmp_path):
    model = FakeModel("Action: finished")
    roomwalk.go("Go up.", start="stairs_middle", agent="planner", model=model, out=tmp_path / "run")
    assert "stairs up" in model.prompts()[0]
    assert "stairs down" in model.prompts()[0]


def test_looking_needs_pictures(flat):
    with pytest.raises(roomwalk.InputError, match="needs pictures"):
        roomwalk.run(data=flat, agent="planner", model=FakeModel(), settings={"look": True})


def test_without_a_usable_plan_the_instruction_is_split():
    assert split_plan("just go", "Leave the room, then turn left. Wait there.") == [
        "Leave the room",
        "turn left",
        "Wait there",
    ]
