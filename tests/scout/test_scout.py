import math
from dataclasses import replace
from itertools import pairwise, takewhile
from pathlib import Path

import numpy as np
import pytest

import roomwalk
from roomwalk.agents.guided import weigh_in
from roomwalk.agents.parts.commands import Commands
from roomwalk.data.folder import DataFolder
from roomwalk.scout.acts import Act
from roomwalk.scout.features import extract_features
from roomwalk.scout.model import FORMAT_VERSION, KIND, SHIPPED_SCOUT, ScoutModel
from roomwalk.scout.place_index import PlaceIndex
from roomwalk.scout.place_scorer import PlaceScorer
from roomwalk.scout.policy import Rule, act_probabilities
from roomwalk.scout.search import Search
from roomwalk.scout.tree import Tree
from roomwalk.scout.walker import Walker
from roomwalk.training.recipes import ScoutRecipe
from roomwalk.training.scout.examples import examples_of, thinned
from roomwalk.training.scout.rollouts import assess, walk_in_batches
from roomwalk.weights import read_weights
from roomwalk.world.building import Building
from roomwalk.world.env import BuildingEnv, Walk
from roomwalk.world.episode import Episode
from tests.builders import FakeModel
from tests.scripted_server import ScriptedServer, wanderer


@pytest.fixture(scope="module")
def scout():
    return ScoutModel.load(SHIPPED_SCOUT)


@pytest.fixture(scope="module")
def start():
    """Starts a scout as `run` does, on the instruction as it is, with no reading of commands."""
    navigator = roomwalk.load_agent("scout")

    def new_agent(instruction, known_map=None, max_steps=15):
        episode = Episode("1", "", instruction, 0, ())
        return navigator.start_episode(episode, max_steps, 0, known_map)[0]

    return new_agent


def tree_along(building, path, heading=0):
    tree = Tree()
    for seen in building.observe_along(path, heading):
        tree.map.add(seen)
        tree.grow(seen, tree.best_edge_to(seen.viewpoint))
    return tree


def test_the_tree_keeps_skipped_ways_and_earlier_stops_at_their_cost(flat):
    tree = tree_along(DataFolder(flat).building("flat"), "abd", heading=90)
    edges = tree.open_edges("d")
    options = {edge.act: detour for edge, detour in edges.items() if not edge.starts_leg}
    assert options == {
        ("a", True): 4,
        ("b", True): 2,
        ("d", True): 0,
        ("c", False): 2,
        ("e", False): 0,
    }
    assert tree.map.routes_from("d").to("c") == (
        "b",
        "c",
    )  # Not through e, whose edges it has not seen.
    # It started facing east, so north is to its left.
    assert tree.nodes["d"].position == pytest.approx((-4, 0, 0))


@pytest.mark.parametrize(("offers_again", "onward"), [(False, ""), (True, "c")])
def test_in_a_tour_a_place_that_was_on_offer_can_be_reached_the_long_way(
    flat, offers_again, onward
):
    building = DataFolder(flat).building("flat")
    triangle = replace(building, graph=thinned(building.graph, 3.5)[0])
    tree = Tree(offers_again)
    tree.grow(triangle.observe("a", 0), None)
    node = tree.grow(triangle.observe("d", 0), tree.best_edge_to("d"))
    assert [(each.act.viewpoint, each.was_offered) for each in node.edges[1:]] == [
        (each, True) for each in onward
    ]


def test_each_step_along_a_branch_costs_its_options_the_penalty(flat):
    options = tree_along(DataFolder(flat).building("flat"), "abd").open_edges("d")
    for each in options:
        each.score = -1e4 if each.starts_leg else 0
    # Halving at each step gives a's stop 4 shares, b's two options 2 each, and d's two 1 each.
    assert act_probabilities(options, Rule(math.log(2)), detour_cost=0) == pytest.approx(
        {
            Act("a", stop=True): 0.4,
            Act("b", stop=True): 0.2,
            Act("c", stop=False): 0.2,
            Act("d", stop=True): 0.1,
            Act("e", stop=False): 0.1,
            Act("b", stop=False): 0,
            Act("d", stop=False): 0,
        }
    )


def test_a_word_is_matched_in_the_direction_where_it_is_seen(scout, flat):
    building = DataFolder(flat).building("flat")
    scene = building.scenes["b"]
    sectors = [type(each)("a sofa" if k == 2 else "a wall") for k, each in enumerate(scene.sectors)]
    building.scenes["b"] = type(scene)("a room", tuple(sectors))
    place = tree_along(building, "ab").nodes["b"]
    tokens = np.array([scout.lexicon.read_instruction("couch")])
    _stop, north, east = extract_features(scout.lexicon, [place], tokens).matches[:, :, 0].tolist()
    ahead, _, right, left, *_ = range(7)
    assert east[ahead] > 0.3 > north[ahead]
    assert north[right] > north[left]


def test_batched_rollouts_and_the_runner_walk_the_same_paths(scout, r2r, tmp_path):
    run = roomwalk.run(data=r2r, split="val_seen", limit=60, agent="scout", out=tmp_path / "run")
    records = list(run.episodes())
    data = DataFolder(r2r)
    batched = {
        outcome.example.episode.instr_id: outcome.path
        for outcome in walk_in_batches(scout, examples_of(data, data.split("val_seen")[:60]))
    }
    assert {each.instr_id: each.path for each in records} == batched
    assert any(len(step.route) > 1 for each in records for step in each.steps)


def test_a_places_scores_do_not_depend_on_the_others_in_its_batch(scout, flat):
    building, places = DataFolder(flat).building("flat"), "abcde"

    def scores(batch):
        nodes = [Tree().grow(building.observe(each, 0), None) for each in batch]
        search = Search(scout.lexicon, scout.network, ["Walk past the sofa and stop."] * len(batch))
        search.score(list(range(len(batch))), nodes)
        return [edge.score for node in nodes for edge in node.edges]

    alone = [score for each in places for score in scores(each)]
    assert scores(places) == pytest.approx(alone, abs=1e-4)


def test_the_shipped_scout_keeps_its_scores_on_a_fixed_sample(scout, r2r):
    data = DataFolder(r2r)
    sr, spl = assess(scout, examples_of(data, data.split("val_seen")[:300]))
    assert sr > 63.3 - 3
    assert spl > 53.1 - 3


def test_the_shipped_scout_comes_from_the_default_recipe():
    _, about = read_weights(SHIPPED_SCOUT, KIND, FORMAT_VERSION)
    assert (about["format_version"], about["started_from"]) == (FORMAT_VERSION, None)
    assert about["recipe"] == ScoutRecipe().model_dump(exclude={"labels", "start_from"})
    assert about["rule"].keys() == set(Rule._fields)
    assert (about["shape"]["members"], len(about["buildings"])) == (4, 61 - 4)


def test_it_walks_the_sample_house_and_says_why(cli):
    assert cli("run", "--out", "run").status == 0
    run = roomwalk.Run("run")
    assert (run.config.agent, run.config.trained_on_r2r) == ("scout", True)
    assert run.metrics.sr > 50
    episode = next(run.episodes())
    for step in episode.steps:
        assert math.fsum(step.probabilities.values()) == pytest.approx(1, abs=0.01)
        assert all(word in episode.instruction.lower() for word in step.attended_words["finished"])


@pytest.mark.parametrize(
    ("instruction", "warns"),
    [
        ("Walk into the kitchen.", False),
        ("Gehe geradeaus in die Küche.", True),
        ("रसोई में जाओ", True),
        ("?!", True),
    ],
)
def test_it_warns_of_a_language_that_it_cannot_read(start, house, instruction, warns):
    notes = start(instruction).decide(house.building("sample_house").observe("pantry", 0)).notes
    assert any("reads only English" in warning for warning in notes.warnings) == warns


def test_at_the_step_limit_it_stops_and_says_that_the_steps_ran_out(play):
    record = play(agent="scout", max_steps=2)
    assert (record.end, record.steps[-1].choice) == ("max_steps", "finished")
    assert record.steps[-1].confidence < 0.5


@pytest.mark.parametrize("agent", ["navgpt", "tina"])
def test_as_a_pruner_it_follows_a_walk_that_doubles_back(play, flat, agent):
    moves = iter(["b", "a", "b", "c", "finished"])
    model = FakeModel(script=lambda request: f"Action: {next(moves)}" if request.choices else "ok")
    record = play(
        data=flat, agent=agent, model=model, settings={"pruner": "scout", "top_directions": 3}
    )
    assert record.path == list("ababc")
    assert all(len(step.pruned_sectors) == 5 for step in record.steps)


def test_format_1_weights_keep_their_scores(tmp_path):
    weights = Path(__file__).parents[1] / "stored/v1/scout.safetensors"
    run = roomwalk.run(settings={"weights": weights}, limit=3, max_steps=6, out=tmp_path / "run")
    *_, last = run.episodes()
    # As the first release gave them.
    assert last.path == ["stairs_bottom", "study_door"]
    assert last.steps[0].probabilities == pytest.approx(
        {
            "finished": 0.2195,
            "hall_entrance": 0.2397,
            "stairs_middle": 0.2054,
            "study_door": 0.3354,
        },
        abs=2e-4,
    )


def three_rooms(field):
    """A hallway between a kitchen and a bedroom, named in that one field of an observation."""
    names = {"a": "hallway", "b": "kitchen", "c": "bedroom"}
    links = {"a": {"b": 90, "c": -90}, "b": {"a": -90}, "c": {"a": 90}}
    places = {}
    for here, ends in links.items():
        ways = [{"id": end, "heading": turn, "distance": 4} for end, turn in ends.items()]
        if field == "caption":
            seen = {"candidates": [way | {field: f"a {names[way['id']]}"} for way in ways]}
        else:
            seen = {"candidates": ways} | ({field: names[here]} if field else {})
        places[here] = roomwalk.Observation.from_dict({"viewpoint": here, **seen})
    return places


@pytest.mark.parametrize("map_is_known", [False, True])
@pytest.mark.parametrize("field", ["summary", "room", "title", "caption"])
def test_a_place_is_found_whichever_field_names_it(start, field, map_is_known):
    places = three_rooms(field)
    building = Building.from_observations("rooms", list(places.values()))
    for command in ("Go into the {}.", "Find the {}"):
        for room, goal in (("kitchen", "b"), ("bedroom", "c")):
            agent, here = start(command.format(room), building if map_is_known else None), "a"
            while not (decision := agent.decide(places[here])).stop:
                here = decision.route[-1]
            assert ((here, *decision.route)[-1], decision.end) == (goal, "finished")


@pytest.fixture
def follow(monkeypatch, flat):
    """Walks the flat with a network that is sure of these legs. `shut` links never open."""
    building = DataFolder(flat).building("flat")

    def walk(legs, known, shut=()):
        score = Search.score

        def sure(search, episodes, nodes):
            score(search, episodes, nodes)
            for node in nodes:
                number, here = node.leg.number, node.observation.viewpoint
                before = node.reached_by.score if node.reached_by else 0
                leg = legs[min(number, len(legs) - 1)]
                onward = leg.partition(here)[2][:1] if here in leg else None
                for edge in filter(None, [*node.edges, node.next_leg]):
                    ends_here = onward == "" and edge.act.stop == (number == len(legs) - 1)
                    is_right = ends_here if edge.act.viewpoint == here else edge.act[0] == onward
                    edge.score = before + (2 if is_right else -30)

        monkeypatch.setattr(Search, "score", sure)
        monkeypatch.setattr(PlaceScorer, "goal_probabilities", lambda *_: [0.0])
        monkeypatch.setattr(Commands, "decide", lambda *_: None)
        places = [building.observe(name, 0) for name in building.scenes] if known else None
        agent, path = roomwalk.load_agent("scout").start("go on", known_map=places), [legs[0][0]]
        for _ in range(30):
            decision = agent.decide(building.observe(path[-1], 0))
            ways = pairwise([path[-1], *decision.route])
            walked = [end for _, end in takewhile(lambda way: "".join(way) not in shut, ways)]
            path += walked
            if decision.stop and len(walked) == len(decision.route):
                return "".join(path), decision
        raise AssertionError(f"It never stopped: {path}")

    return walk


@pytest.mark.parametrize("known", [False, True])
@pytest.mark.parametrize("legs", [["a"], ["abcf"], ["abcf", "fcbd"], ["abd", "dba"]])
def test_it_walks_each_leg_of_a_route_that_turns_back(follow, legs, known):
    path, decision = follow(legs, known)
    assert path == legs[0] + "".join(leg[1:] for leg in legs[1:])
    assert (decision.end, decision.notes.confidence) == ("finished", pytest.approx(1, abs=0.01))


def test_on_a_known_map_it_goes_round_a_shut_door(follow):
    assert follow(["abcf"], known=True, shut={"bc"})[0] == "abdecf"


def test_on_a_known_map_it_says_when_there_is_no_way(follow):
    _, decision = follow(["abcf"], known=True, shut={"cf"})
    assert (decision.end, decision.notes.answer) == ("not_found", "I see no way to get there.")


def test_a_door_that_opens_is_offered_and_one_that_shuts_is_not(scout, flat):
    at_b, walker = DataFolder(flat).building("flat").observe("b", 0), Walker(scout, "Go to the end")

    def moves(names):
        ways = tuple(way for way in at_b.candidates if way.id in names)
        probabilities = walker.weigh(replace(at_b, candidates=ways))
        assert math.fsum(probabilities.values()) == pytest.approx(1)
        return {act.viewpoint for act in probabilities if not act.stop}

    assert [moves(each) for each in ("", "d", "cd", "c")] == [set(), {"d"}, {"c", "d"}, {"c"}]


def test_it_warns_of_the_words_that_it_does_not_read(start, house):
    seen = house.building("sample_house").observe("hall_middle", 0)
    assert start("go on " * 128).decide(seen).notes.warnings == []
    (warning,) = start("go on " * 130).decide(seen).notes.warnings
    assert "the last 4 words" in warning


def last_label(request):
    return f"Action: {request.choices[-2]}"


def test_guided_slides_from_never_to_always(play):
    never = play(agent="guided", model=FakeModel(script=last_label), settings={"ask_below": 0})
    always = play(
        agent="guided",
        model=FakeModel(script=last_label),
        settings={"ask_below": 1, "llm_weight": 0},
    )
    assert never.path == always.path == play(agent="scout").path
    assert (never.usage.calls, always.usage.calls) == (0, len(always.steps))
    assert {step.decided_by for step in never.steps} == {"scout"}
    assert all(len(step.labels) <= 5 for step in always.steps)


def test_a_trusted_model_overrules_the_scout(play):
    record = play(
        agent="guided",
        model=FakeModel("Action: finished"),
        settings={"ask_below": 1, "llm_weight": 50},
    )
    assert [(step.choice, step.decided_by) for step in record.steps] == [("finished", "llm")]


def test_a_model_that_babbles_leaves_the_choice_to_the_scout(play):
    record = play(agent="guided", model=FakeModel("Hmm."), settings={"ask_below": 1})
    assert (record.path, record.end) == (play(agent="scout").path, "finished")


def test_weighing_multiplies_the_odds():
    left, right = Act("left", False), Act("right", False)
    assert weigh_in({left: 0.75, right: 0.25}, {right: 1}, math.log(9))[right] == pytest.approx(
        0.75
    )


def test_the_fitted_weight_lands_in_a_config_that_runs(cli):
    with ScriptedServer(wanderer) as server:
        result = cli("train", "guided", *server.flags, "--sample", 20, "--set", "ask_below=1")
        assert cli("run", "--config", "guided.yaml", "--limit", 1, "--out", "run").status == 0
    weight = roomwalk.Run("run").config.settings["llm_weight"]
    assert f"llm_weight: {weight}" in result.out
    assert weight < 1  # This model picks at random.


@pytest.mark.parametrize(("split", "is_marked"), [("train", True), ("val_seen", False)])
def test_scores_on_episodes_that_it_learned_from_are_marked(cli, r2r, split, is_marked):
    result = cli("run", "--data", r2r, "--split", split, "--limit", 2)
    assert ("leak: trained on 2 of these 2" in result.out) == is_marked


@pytest.mark.parametrize(
    ("command", "here", "ends"),
    [
        ("find the globe", "pantry", "study_door study_desk"),
        ("go to the couch", "study_desk", "living_window living_fireplace living_archway"),
        ("bring me a book from the bookshelf", "kitchen_sink", "study_desk"),
        ("don't move", "pantry", "pantry"),
    ],
)
def test_on_a_known_map_it_finds_a_place_with_no_directions(start, house, command, here, ends):
    building = house.building("sample_house")
    decision = start(command, building).decide(building.observe(here, 0))
    assert (decision.end, (here, *decision.route)[-1] in ends.split()) == ("finished", True)


@pytest.mark.parametrize("is_known", [False, True])
def test_it_does_not_claim_to_have_found_what_the_house_lacks(start, house, is_known):
    building = house.building("sample_house")
    agent = start("go to the laundry room", building if is_known else None, max_steps=60)
    walk = Walk(BuildingEnv(building, "hall_entrance", 0), 60)
    while not walk.is_over:
        decision = agent.decide(walk.observation)
        walk.step(decision.route, decision.stop)
    assert (decision.end, "no such place" in decision.notes.answer) == ("not_found", True)


def test_it_names_the_type_of_room_that_it_stands_in(scout, house):
    rooms = {"kitchen_sink": "kitchen", "kids_bunk": "bedroom", "stairs_middle": "stairs"}
    building = house.building("sample_house")
    assert {each: scout.room_of(building.observe(each, 0)) for each in rooms} == rooms
    assert scout.room_of(replace(building.observe("pantry", 0), sectors=(), room="shop")) == "shop"


def test_the_index_matches_plurals_synonyms_and_words_that_it_never_learned(scout, flat):
    building = DataFolder(flat).building("flat")
    summaries = {"a": "two couches", "b": "a xylophone stand", "c": "a stand and a xylophone"}
    places = [replace(building.observe(v, 0), summary=text) for v, text in summaries.items()]
    matches = PlaceIndex(scout.lexicon, places).matches(["sofa", "xylophones", "stand"])
    word_in_summary, pair_in_summary = 1, 8
    assert matches[:, :, word_in_summary].tolist() == [[1, 0, 0], [0, 1, 1], [0, 1, 1]]
    assert matches[:, 2, pair_in_summary].tolist() == [0, 1, 0]
