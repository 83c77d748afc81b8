"""What the LLM agents tell the model when the world does not do as they decided."""

from dataclasses import replace

import pytest

import roomwalk
from roomwalk.data.folder import DataFolder
from roomwalk.llm.chat import ModelFault
from roomwalk.world.observation import Frame, Sector
from tests.builders import FakeModel, following

AGENTS = ["navgpt", "tina", "planner", "mapgpt"]


@pytest.fixture
def building(flat):
    return DataFolder(flat).building("flat")


def heading_for(viewpoint):
    return FakeModel(script=lambda asked: f"Action: {viewpoint}" if asked.choices else "Dull.")


def start(name, model, **options):
    return roomwalk.load_agent(name, model=following(model)).start("Turn right.", **options)


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize(
    ("arrival", "told"),
    [
        ("b", "way 90° right, but it was blocked"),
        ("d", "way 90° right, but went dead ahead instead"),
        ("f", "way 90° right, but ended up somewhere else instead"),
    ],
)
def test_the_history_tells_what_really_happened(building, name, arrival, told):
    replies = iter(["Action: c", "Action: e" if arrival == "d" else "Action: c"])
    model = FakeModel(script=lambda asked: next(replies) if asked.choices else "Dull.")
    agent = start(name, model)
    agent.decide(building.observe("b", 0))
    agent.decide(building.observe(arrival, 0))
    *_, prompt = (
        text for text, asked in zip(model.prompts(), model.requests, strict=True) if asked.choices
    )
    assert told in prompt
    assert "Turned 90° right" not in prompt


@pytest.mark.parametrize("name", AGENTS)
def test_a_direction_that_no_view_covers_is_said_to_be_unseen(building, name):
    seen, model = building.observe("b", 0), heading_for("c")
    one_camera = (seen.sectors[0], *[Sector("", seen=False)] * 7)
    start(name, model).decide(replace(seen, summary="", sectors=one_camera))
    assert any("unseen" in each or "not seen from here" in each for each in model.prompts())


@pytest.mark.parametrize("name", AGENTS)
def test_with_no_way_out_it_can_stop(building, name):
    shut_in = replace(building.observe("b", 0), candidates=())
    assert start(name, heading_for("finished")).decide(shut_in).stop


@pytest.mark.parametrize("name", AGENTS)
def test_a_step_that_failed_can_be_sent_again(building, name):
    actions = iter(["b", None, "c"])

    def script(asked):
        if asked.choices and (action := next(actions)) is None:
            raise ModelFault("down")
        return f"Action: {action}" if asked.choices else "Dull."

    model = FakeModel(script=script)
    agent = start(name, model)
    agent.decide(building.observe("a", 0))
    with pytest.raises(ModelFault):
        agent.decide(building.observe("b", 0))
    agent.decide(building.observe("b", 0))
    _, failed, again = (asked.messages for asked in model.requests if asked.choices)
    assert again == failed


def test_with_a_map_the_planner_goes_round_a_shut_door_without_asking_again(building):
    model = heading_for("f")
    agent = start("planner", model, known_map=[building.observe(each, 0) for each in "abcdef"])
    assert agent.decide(building.observe("a", 0)).route == tuple("bcf")
    held_up = building.observe("b", 0)
    ways = tuple(way for way in held_up.candidates if way.id != "c")
    decision = agent.decide(replace(held_up, candidates=ways))
    assert (decision.route, decision.stop, len(model.requests)) == (tuple("decf"), True, 1)


def test_tina_loads_its_answerer_when_the_first_picture_comes(building, monkeypatch):
    class Answerer:
        def __init__(self, *_):
            loaded.append(self)

        def answer(self, image, questions):
            return ["yes"]

    loaded = []
    monkeypatch.setattr("roomwalk.agents.parts.questioning.load_answerer", Answerer)
    monkeypatch.setattr("roomwalk.agents.parts.questioning.candidate_view", lambda *_: b"")
    monkeypatch.setattr("roomwalk.agents.parts.live.describe", lambda seen: seen)
    model = FakeModel(script=lambda asked: "Action: d" if asked.choices else "Is it a door?")
    agent, seen = start("tina", model), building.observe("b", 0)
    agent.decide(seen)
    assert not loaded
    ahead = replace(seen, frames=(Frame(b""),))
    for _ in range(2):
        answers = agent.decide(ahead).notes.answers
    assert (len(loaded), answers) == (1, {"a": ["unknown"], "d": ["yes"], "c": ["unknown"]})


def test_a_dict_in_place_of_an_observation_is_named():
    navigator, seen = roomwalk.load_agent("stay"), {"viewpoint": "a", "candidates": []}
    with pytest.raises(roomwalk.InputError, match=r"decide\(\) was given a dict"):
        navigator.start("Go.").decide(seen)
    with pytest.raises(roomwalk.InputError, match="known_map has a dict"):
        navigator.start("Go.", known_map=[seen])


@pytest.mark.parametrize(
    ("places", "headings", "cause"),
    [
        ("abcdefa", [0] * 6 + [90], "different observations of 'a'"),
        ("abcde", [0] * 5, "ways to 'f', but no observation there"),
    ],
)
def test_a_map_that_repeats_or_lacks_a_place_is_refused(places, headings, cause, building):
    with pytest.raises(roomwalk.InputError, match=cause):
        start("planner", heading_for("e"), known_map=map(building.observe, places, headings))


def test_a_place_that_a_map_lists_twice_alike_counts_once(building):
    agent = start(
        "planner", heading_for("e"), known_map=[building.observe(v, 0) for v in "abcdefa"]
    )
    assert sorted(agent.known_map.graph.links) == list("abcdef")


def test_a_walk_stops_before_its_limit_of_metres(building):
    agent = roomwalk.load_agent("navgpt", model=FakeModel(*(f"Action: {to}" for to in "bcf")))
    walker, here, path = agent.start("Go on.", max_metres=6.9), "a", []
    while not (decision := walker.decide(building.observe(here, 0))).stop:
        path.append(here := decision.route[-1])
    # 2 m to b and 2 m to c. The 3 m to f would make 7 m.
    assert (path, decision.route, decision.end) == (["b", "c"], (), "max_steps")
    assert "limit of 6.9 m" in decision.notes.answer


def test_metres_are_counted_from_positions_where_the_robot_drove_farther(building):
    walker = start("navgpt", FakeModel("Action: b", "Action: c"), max_metres=5)
    walker.decide(replace(building.observe("a", 0), position=(0, -2, 0)))
    assert walker.decide(replace(building.observe("b", 0), position=(0, 2, 0))).end == "max_steps"
