"""The agents in a building that has pictures and no scale."""

import json

import pytest

import roomwalk
from roomwalk.llm.chat import Request
from tests.builders import FakeModel
from tests.tours.synthetic import colour_reader, save_panorama, save_tour


@pytest.fixture
def building(perceive, tmp_path):
    """From the hall, green marks the way to the kitchen and blue the way to the den."""
    save_panorama(tmp_path / "hall.png", {"green": (90, 0), "blue": (300, 0)})
    save_panorama(tmp_path / "room.png", {})
    viewpoints = {
        "hall": {"photo": "hall.png", "links": {"kitchen": 90, "the den": -60}},
        "kitchen": {"photo": "room.png", "links": {"hall": 0}},
        "the den": {"photo": "room.png", "links": {"hall": 0}},
    }
    assert perceive(save_tour(tmp_path / "flat.yaml", viewpoints)).status == 0
    return tmp_path / "out"


def seen_in(server):
    """Has the server say what colour it sees, whatever it is asked."""

    def script(body):
        body["messages"][-1]["content"][0]["text"] = "Describe this."
        return colour_reader(body)

    server.script = script


def test_tina_answers_from_each_candidates_own_picture(building, server):
    seen_in(server)

    def script(request: Request):
        return "Action: the den" if request.choices else "What colour is there?"

    settings = {"vqa_model": "openai/eye", "vqa_base_url": server.url}
    run = roomwalk.go(
        "Go.",
        data=building,
        heading=200,
        agent="tina",
        model=FakeModel(script=script),
        settings=settings,
        max_steps=1,
    )
    (record,) = run.episodes()
    answers = record.steps[0].answers
    assert ("green" in answers["kitchen"][0], "blue" in answers["the den"][0]) == (True, True)
    assert (record.path, run.config.text_only) == (["hall", "the den"], False)


def test_the_planner_can_look_and_states_no_distance(building, tmp_path):
    episode = {"scan": "flat", "path_id": 1, "path": ["hall", "kitchen"], "instructions": ["Go."]}
    (episodes := tmp_path / "episodes.json").write_text(json.dumps([episode]))
    model = FakeModel("Action: finished")
    options = {"data": building, "agent": "planner", "model": model, "settings": {"look": True}}
    roomwalk.run(episodes=episodes, **options, map="known")
    assert len(set(model.requests.pop().messages[-1].images)) == 2
    roomwalk.run(episodes=episodes, **options, map="unknown")
    message = model.requests[0].messages[-1]
    assert len(set(message.images)) == 2
    assert "A) 60° left: " in message.text
    assert "The pictures show, in order: A, B." in message.text


@pytest.mark.parametrize(("side", "room"), [("right", "kitchen"), ("left", "the den")])
def test_the_scout_walks_it(building, side, room):
    (record,) = roomwalk.go(f"Turn {side} and walk into the room.", data=building).episodes()
    assert (record.path[1], record.end) == (room, "finished")
