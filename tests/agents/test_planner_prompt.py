"""What the planner is told of a place, on views that are made up for each case."""

import re

import pytest

import roomwalk
from roomwalk.world.episode import Episode
from roomwalk.world.observation import Candidate, Observation, Sector
from tests.builders import FakeModel


def views(caption):
    return Sector(caption, view_captions=(caption, caption, "a ceiling"))


WALL, BEDROOM = views("a white wall"), views("a bedroom with a bed")


def place(ways, sectors=(), name="here", rest=BEDROOM):
    """Each way is its id, heading, elevation and distance."""
    candidates = tuple(Candidate(*way, sector=round(way[1] / 45) % 8) for way in ways)
    return Observation(name, 0, "", (*sectors, *[rest] * 8)[:8], candidates)


def prompts(*places, instruction="Go on."):
    model = FakeModel("Action: A")
    agent, _ = roomwalk.load_agent("planner", model=model).start_episode(
        Episode("1", "made up", instruction, 0, ("here",)), 15, 0
    )
    for observation in places:
        agent.decide(observation)
    return [request.messages[-1].text for request in model.requests]


def offers(observation):
    return re.findall(r"(?m)^[A-Z]\) (.*)", prompts(observation)[0])


def test_two_ways_in_one_sector_are_each_told_by_what_lies_that_way():
    sectors = [WALL, views("a piano"), *[WALL] * 5, views("a fireplace")]
    assert offers(place([("l", -17, 0, 2), ("r", 18, 0, 2)], sectors)) == [
        "17° left, 2.0 m: fireplace",
        "18° right, 2.0 m: piano",
    ]


def test_a_way_is_said_to_keep_to_the_room_or_to_cross_a_doorway():
    door = views("a door to a kitchen")
    assert offers(place([("a", 0, 0, 2), ("b", 90, 0, 2)], [BEDROOM, BEDROOM, door])) == [
        "ahead, 2.0 m, same room: bedroom with bed",
        "90° right, 2.0 m, maybe through a doorway: kitchen with door",
    ]


def test_a_longer_way_on_the_same_line_passes_the_shorter():
    first, second, aside = offers(place([("a", 0, 0, 1), ("b", 5, 0, 3), ("c", 60, 0, 3)]))
    assert ["past A" in offer for offer in (first, second, aside)] == [False, True, False]


@pytest.mark.parametrize(
    ("ahead", "elevation", "told"),
    [
        (WALL, 5, "ahead, 2.0 m, same room"),  # 0.17 m.
        (WALL, -15, "ahead, 2.0 m, perhaps 0.5 m lower"),
        (views("a staircase"), -15, "ahead, 2.0 m, stairs down 0.5 m"),
        (WALL, 40, "ahead, 2.0 m, stairs up 1.3 m"),
    ],
)
def test_a_rise_is_stairs_only_if_it_is_large_or_stairs_are_seen(ahead, elevation, told):
    assert offers(place([("a", 0, elevation, 2)], [ahead]))[0].partition(":")[0] == told


def test_a_room_agrees_with_its_things():
    lounge = views("a living room with a sofa")
    (glimpsed,) = prompts(place([("a", 0, 0, 2)], [views("a bed")], rest=lounge))
    (torn,) = prompts(place([("a", 0, 0, 2)], [BEDROOM] * 3, rest=lounge))
    assert "Here: living room with sofa." in glimpsed
    assert "Here: bedroom or living room with sofa, bed." in torn


def test_landmarks_are_in_sight_or_out_of_sight_or_not_seen_yet():
    start = place([("next", 0, 0, 2), ("side", 90, 0, 2)], [WALL, WALL, views("a piano")])
    onward = place([("side", 120, 0, 3)], [views("a dining table")], name="next")
    first, second = prompts(start, onward, instruction="Pass the piano, a table and the fridge.")
    assert "In sight: piano 90° right (likely far).\nNot seen yet: table, fridge." in first
    assert "Out of sight: piano, last seen at the start.\nNot seen yet: fridge." in second
    assert ["facing any way" in prompt for prompt in (first, second)] == [True, False]
    assert ["was open earlier" in prompt for prompt in (first, second)] == [False, True]
