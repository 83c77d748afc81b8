"""Commands from start to end, with the shipped reader and ranker or with a scripted model."""

import numpy as np
import pytest

import roomwalk
from roomwalk.encoders.minilm import MULTILINGUAL
from roomwalk.places.networks import FORMAT_VERSION, KIND, SHIPPED_PLACES, load_places
from roomwalk.places.phrase import listed_fingerprint
from roomwalk.places.reader import read_command
from roomwalk.places.sight import Sight
from roomwalk.training.places.sight import BlankSight
from roomwalk.weights import read_weights, write_weights
from roomwalk.world.episode import Episode
from tests.builders import FakeModel, write_json
from tests.places.buildings import corridor, tour

SCHOOL = tour(
    {"p0": "p1 p2 p3 p4 p5", "p5": "p6", "p6": "p7 p8 p9"},
    p0={"title": "Entrance hall", "floor": 0},
    p1={"title": "Biblioteka", "floor": 0},
    p2={"title": "Gym", "floor": 0},
    p3={"title": "Classroom 24", "floor": 0},
    p4={"title": "Toilets", "floor": 0, "also": ("the smallest room",)},
    p5={"title": "Stairs"},
    p6={"title": "Landing", "floor": 1},
    p7={"title": "Classroom 25", "floor": 1},
    p8={"title": "Toilets", "floor": 1},
    p9={"title": "Księgowość", "floor": 1, "note": "Open until four."},
)


@pytest.fixture(scope="module", autouse=True)
def _encoder(downloaded):
    downloaded(MULTILINGUAL)


@pytest.fixture(scope="module")
def scout():
    return roomwalk.load_agent("scout")


def walk(navigator, command, start="p0", building=SCHOOL, earlier=(), is_known=True):
    """The places walked through, and the last decision."""
    episode = Episode("go_0", building.name, command, 0.0, (start,))
    agent, _ = navigator.start_episode(
        episode, 15, 0, building if is_known else None, reads_command=True, earlier_walks=earlier
    )
    path = [start]
    for _ in range(15):
        decision = agent.decide(building.observe(path[-1], 0))
        path += decision.route
        if decision.stop:
            return path, decision
    pytest.fail("It never stopped.")


def test_the_weights_were_made_with_this_vocabulary():
    assert (
        read_weights(SHIPPED_PLACES, KIND, FORMAT_VERSION)[1]["vocabulary"] == listed_fingerprint()
    )


@pytest.mark.parametrize(
    ("command", "end"),
    [
        ("where's the library?", "p1"),
        ("I have to return a book", "p1"),
        ("gdzie jest księgowość", "p9"),
        ("room 25 please", "p7"),
        ("any classroom except 24", "p7"),
        ("I need the loo", "p4"),
        ("I've got some fees to pay", "p9"),
        ("my next lesson is in 25", "p7"),
        ("the upstairs toilets", "p8"),
        ("the upstairs toilets near the gym", "p8"),
        ("go upstairs", "p6"),
        ("take me to the smallest room", "p4"),
        ("not the library, the gym", "p2"),
    ],
)
def test_it_arrives(scout, command, end):
    path, decision = walk(scout, command)
    assert (path[-1], decision.end) == (end, "finished")
    assert decision.notes.answer.startswith(f"Arrived at {SCHOOL.scenes[end].title}, ")


@pytest.mark.parametrize(
    ("command", "ends"),
    [
        ("no gym please", {"not_understood"}),
        ("no gym", {"not_understood"}),
        ("what a lovely library", {"not_understood"}),
        ("Stop.", {"finished"}),
        ("the swimming pool", {"not_found"}),
        ("classroom 26", {"not_found", "unsure"}),
        ("go to the basement", {"not_found"}),
        ("go up to the attic", {"not_found", "unsure"}),
        ("the gym on the first floor", {"not_found"}),
        ("the gym and then the swimming pool", {"not_found"}),
        ("go back", {"not_found"}),
        ("Turn around.", {"not_understood"}),
        ("turn 90 degrees to the left", {"not_understood"}),
        ("move forward two metres", {"not_understood"}),
    ],
)
def test_it_stays_and_says_why(scout, command, ends):
    path, decision = walk(scout, command)
    assert path == ["p0"] and decision.end in ends
    assert decision.notes.answer and command not in decision.notes.answer


@pytest.mark.parametrize(
    "command",
    [
        "first the library, then the gym",
        "the gym, but first the library",
        "Go to the library. Then go to the gym.",
        "swing past the library on my way to the gym",
        "the library before we walk to the gym",
        "on the way to the gym, show me the library",
    ],
)
def test_stops_are_visited_in_order(scout, command):
    assert walk(scout, command)[0] == ["p0", "p1", "p0", "p2"]


@pytest.mark.parametrize(
    ("command", "end"),
    [
        ("go back", "p2"),
        ("the previous room", "p0"),
        ("back to where we just were", "p0"),
        ("back to the start", "p1"),
        ("another classroom", "p7"),
        ("the other one", "p7"),
    ],
)
def test_earlier_walks_are_used(scout, command, end):
    earlier = (("p1", "p0", "p2"), ("p2", "p0", "p3"))
    assert walk(scout, command, "p3", earlier=earlier)[0][-1] == end


@pytest.mark.parametrize(
    ("command", "near", "far"),
    [
        ("the kitchen", "Pantry by the kitchen", "Kitchen by the pantry"),
        ("the band saw", "Table saw", "Band saw"),
        ("the master bathroom", "Baño", "Baño principal"),
        ("a bathroom, but not the master one", "Master WC", "Common WC"),
        ("the oak table, not the round one", "Round table", "Oak table"),
    ],
)
def test_it_passes_a_place_whose_title_is_only_alike(scout, command, near, far):
    building = tour({"n1": "n2 n4", "n2": "n3"}, n2={"title": near}, n3={"title": far})
    assert walk(scout, command, "n1", building)[0] == ["n1", "n2", "n3"]


def test_the_other_one_is_of_the_same_kind_whatever_its_number(scout):
    building = tour({"n1": "n2 n3"}, n2={"title": "pod4"}, n3={"title": "pod7"})
    assert walk(scout, "the other one", "n2", building)[0][-1] == "n3"


def test_many_viewpoints_of_one_room_raise_no_doubt(scout):
    titles = {f"n{n}": {"title": "Gym"} for n in range(2, 9)}
    building = tour({f"n{n}": f"n{n + 1}" for n in range(8)}, **titles)
    path, decision = walk(scout, "the gym", "n0", building)
    assert path[-1] == "n2" and decision.notes.confidence > 0.8


class Seen(BlankSight):
    """Every listed name scores `listed`, and any other phrase scores `phrase`."""

    def __init__(self, listed, phrase):
        super().__init__(len(listed))
        self._stored = dict.fromkeys(self._stored, np.array(listed, np.float32))
        self._phrase, self.asked = np.array(phrase, np.float32), []

    def of_phrase(self, phrase, names):
        self.asked.append(phrase)
        return {"room": self._phrase, "thing": self._phrase}


@pytest.mark.parametrize(
    ("command", "listed", "phrase", "asked"),
    [
        ("the purple sofa", [-8, 6, 2, -8], [-8, 3, 9, -8], ["purple sofa"]),
        ("a sofa with a torn cover", [-8, 6, 2, -8], [-8, -4, 7, -8], None),
        ("a classroom", [-8, -6, 2, -8], [0, 0, 0, 0], []),
        ("I need to scrub my muddy hands", [-8, -6, 4, -8], [0, 0, 0, 0], []),
    ],
)
def test_where_titles_say_nothing_the_pictures_decide(
    scout, monkeypatch, command, listed, phrase, asked
):
    sight = Seen(listed, phrase)
    monkeypatch.setattr(Sight, "of", lambda building: sight)
    titles = {f"n{n}": {"title": f"Room {n}"} for n in range(4)}
    building = tour({"n0": "n1", "n1": "n2", "n2": "n3"}, **titles)
    assert walk(scout, command, "n0", building)[0][-1] == "n2"
    assert asked is None or sight.asked == asked  # The slow encoder is for descriptions alone.


def test_where_the_floors_are_unknown_it_says_so(scout):
    flat = tour({"hall": "kitchen bathroom"})
    path, decision = walk(scout, "the upstairs bathroom", "hall", flat)
    assert (path, decision.end, decision.notes.choices) == (["hall"], "unsure", ["bathroom"])
    assert "which floor" in decision.notes.answer


@pytest.mark.parametrize("is_known", [True, False])
@pytest.mark.parametrize(("command", "end"), [("two meters", "1"), ("six meters", "3")])
def test_a_measured_move(scout, command, end, is_known):
    path, decision = walk(
        scout, f"Move forward {command} and stop.", "0", corridor(6), (), is_known
    )
    assert (path[-1], decision.end) == (end, "finished")


def test_with_no_map_it_searches_for_each_stop_and_owns_up_if_one_is_missing(scout):
    path, decision = walk(scout, "the gym, then the library", is_known=False)
    assert (path[-1], decision.end) == ("p1", "finished") and "p2" in path
    path, decision = walk(scout, "find the garage", is_known=False)
    assert (set(path), decision.end) == (set(SCHOOL.scenes), "not_found")
    assert walk(scout, "Stop.", is_known=False)[0] == ["p0"]


def test_a_way_that_is_shut_is_walked_round(scout):
    ring = tour({"hall": "kitchen den", "den": "kitchen"})
    agent = scout.start("Go to the kitchen.", known_map=[ring.observe(p, 0) for p in ring.scenes])
    routes = [agent.decide(ring.observe("hall", 0)).route for _ in range(4)]
    assert routes == [("kitchen",)] * 3 + [("den", "kitchen")]


def test_under_run_the_instruction_is_not_read(play, tmp_path):
    episode = {"instr_id": "a", "scan": "sample_house", "path": ["pantry"], "heading": 0}
    write_json(tmp_path / "one.json", [episode | {"instruction": "no kitchen please"}])
    steps = play(data="sample", episodes=tmp_path / "one.json").steps
    assert {step.decided_by for step in steps} == {"scout"}


def with_replies(agent, *replies):
    waiting = list(replies)
    model = FakeModel(script=lambda _: waiting.pop(0))
    return roomwalk.load_agent(agent, model=model), model


@pytest.mark.parametrize("agent", ["guided", "planner"])
def test_the_model_sees_every_place_and_decides(agent):
    navigator, model = with_replies(agent, "Thought: Two.\nPlan: 9 or 5, 10\nSay: Ok\nAction: go")
    path, decision = walk(navigator, "toilets, then accounts", "p2", earlier=(("p1", "p0", "p2"),))
    assert path == ["p2", "p0", "p4", "p0", "p5", "p6", "p9"]
    assert (decision.notes.answer, decision.notes.decided_by) == ("Arrived at Księgowość.", "llm")
    (prompt,) = model.prompts()
    assert all(f'"{scene.title}"' in prompt for scene in SCHOOL.scenes.values())
    for words in ("Open until four.", "from place 2 to place 3", "stands at place 3", "floor 1"):
        assert words in prompt


def test_a_plan_that_names_no_place_gets_a_correction():
    navigator, model = with_replies(
        "planner", "Plan: 11\nAction: go", "Plan: 4 or 8\nSay: Which?\nAction: unsure"
    )
    path, decision = walk(navigator, "my classroom")
    assert (path, decision.end, decision.notes.choices) == (["p0"], "unsure", ["p3", "p7"])
    assert "cannot be used" in model.prompts()[1]


def test_in_a_large_building_the_model_sees_what_the_ranker_retrieves():
    titles = {f"p{n}": {"title": f"Office {n}"} for n in range(300)} | {"p299": {"title": "Gym"}}
    tower = tour({f"p{n}": f"p{n + 1}" for n in range(299)}, **titles)
    navigator, model = with_replies("guided", "Plan: 60\nAction: go")
    assert walk(navigator, "where can I work out", building=tower)[0][-1] == "p299"
    assert "\n61. " not in model.prompts()[0]


@pytest.mark.parametrize("title", ["Welcome", "The den", "Left wing", "charging dock", "Zq 7"])
def test_any_title_can_be_asked_for(scout, title):
    building = tour({"n1": "n2 n3"}, n3={"title": title})
    for command in (title, f"Go to {title}."):
        assert walk(scout, command, "n1", building)[0] == ["n1", "n3"]


def test_in_a_tour_a_route_goes_straight_to_an_end_that_it_names(scout):
    path, decision = walk(scout, "Turn left, walk past the toilets and stop in the gym.", "p1")
    assert (path, decision.end) == (["p1", "p0", "p2"], "finished")


def test_other_command_weights_do_not_get_the_stored_answer(tmp_path):
    arrays, about = read_weights(SHIPPED_PLACES, KIND, FORMAT_VERSION)
    file, options = tmp_path / "own.safetensors", {"data": "sample", "out": tmp_path / "run"}
    write_weights(file, KIND, FORMAT_VERSION, arrays, about)
    roomwalk.go("Stay here.", settings={"command_weights": file}, **options)
    write_weights(file, KIND, FORMAT_VERSION, arrays, about | {"recipe": {}})
    with pytest.raises(roomwalk.InputError, match="commands"):
        roomwalk.go("Stay here.", settings={"command_weights": file}, **options)


@pytest.mark.parametrize("verb", ["Go to", "Walk to", "Find", "Head to"])
@pytest.mark.parametrize("name", ["bathroom", "wood shop", "washing machine", "hallway"])
def test_a_full_stop_does_not_make_a_command_a_route(verb, name):
    command = read_command(load_places(), f"{verb} the {name}.")
    assert (command.kind, [stop.wanted for stop in command.stops]) == ("stops", [name])


@pytest.mark.parametrize("title", ["Den", "Snug", "Kitchen", "Bedroom 2"])
def test_a_place_is_found_by_its_own_name_whatever_else_speaks_against_it(
    scout, monkeypatch, title
):
    monkeypatch.setattr("roomwalk.places.ranker.probabilities", lambda *_: np.full(3, 0.1, "f"))
    building = tour({"p0": "p1 p2"}, p1={"title": f"Way to the {title}"}, p2={"title": title})
    path, decision = walk(scout, f"Go to the {title.lower()}.", building=building)
    assert (path, decision.end) == (["p0", "p2"], "finished")
