import random
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.scout.model import SHIPPED_SCOUT, ScoutModel
from roomwalk.training.recipes import ScoutRecipe
from roomwalk.training.scout.commands import Commands
from roomwalk.training.scout.examples import (
    Example,
    examples_of,
    in_tour,
    mirrored,
    mirrored_words,
    thinned,
)
from roomwalk.training.scout.labels import Labels, read_labels
from roomwalk.training.scout.mixture import Mixture
from roomwalk.training.scout.rollouts import assess
from roomwalk.training.scout.speaker_trainer import SpeakerTrainer
from roomwalk.training.scout.stages import _given_start, first_stage, whole_lexicon
from roomwalk.training.scout.teacher import Teacher
from roomwalk.training.scout.trainer import Trainer
from roomwalk.world.episode import Episode
from tests.builders import MINILM, graph_of, write_json


def test_mirroring_swaps_sides_in_the_building_and_the_words(house):
    building = house.building("sample_house")
    real, mirror = (
        building.observe("hall_middle", 30),
        mirrored(building).observe("hall_middle", -30),
    )
    for each in real.candidates:
        twin = mirror.candidate(each.id)
        assert twin.heading == pytest.approx(-each.heading)
        assert mirror.sectors[twin.sector] == real.sectors[each.sector]
    assert (
        mirrored_words("Left, then right by the bright loft.")
        == "right, then left by the bright loft."
    )


def test_a_thinned_building_links_the_areas_that_touch():
    tour, stands_for = thinned(graph_of(), 3.5)
    # c is 4 m from a, and so is d. f is 3 m from c, and b and e tie, and go by name.
    assert stands_for == dict(zip("abcdef", "aacdcc", strict=True))
    assert {start: set(ends) for start, ends in tour.links.items()} == {
        "a": {"c", "d"},
        "c": {"a", "d"},
        "d": {"a", "c"},
    }
    assert not tour.has_scale
    # From a, the crossing from b to c has its middle at (1, 2).
    assert tour.links["a"]["c"].heading == pytest.approx(26.57, abs=0.01)
    assert in_tour(Episode("", "", "", 0, tuple("abdef")), stands_for).path == tuple("adc")
    assert in_tour(Episode("", "", "", 0, tuple("abdbc")), stands_for).path == tuple("ac")


def test_the_teacher_leads_a_route_that_turns_back_through_two_legs(flat):
    episode = Episode("", "flat", "there and back", 0, tuple("abcfcbd"))
    example = Example.of(episode, DataFolder(flat).building("flat"))
    assert [path for path, _ in example.legs] == [tuple("abcf"), tuple("fcbd")]
    (tree,) = Teacher(ScoutModel.load(SHIPPED_SCOUT), [example], 0, random.Random(0)).trees
    assert [node.observation.viewpoint for node in tree.nodes["d"].branch()] == list("abcffcbd")


def test_every_mixed_example_can_be_walked_in_its_building(house):
    episodes, lexicon = house.split("train"), ScoutModel.load(SHIPPED_SCOUT).lexicon
    speaker = SpeakerTrainer(house, episodes, lexicon, epochs=8, seed=0).fit([])
    mixture = Mixture(house, episodes, Labels([], {}), speaker, spoken=[0.6] * 4 + [0])
    examples = [each for seed in range(5) for each in mixture.draw(seed, random.Random(seed))]
    assert len(examples) == 5 * mixture.size
    for each in examples:
        links, paths = each.building.graph.links, [path for path, _ in each.legs]
        assert (paths[0][0], paths[-1][-1]) == (each.episode.start, each.episode.path[-1])
        assert all(before[-1] == after[0] for before, after in pairwise(paths))
        assert all(end in links[start] for path in paths for start, end in pairwise(path))
    assert {len(each.legs) for each in examples} == {1, 2}
    # New paths of four moves or more: fresh in each epoch but the last, which has none of its own.
    new = [
        {
            (example.episode.path, example.episode.instruction)
            for example in examples[start : start + mixture.size]
            if not example.episode.instr_id and not example.episode.goal_viewpoints
            if len(example.episode.path) > 4 and len(example.legs) == 1
        }
        for start in range(0, len(examples), mixture.size)
    ]
    assert min(map(len, new[:4])) > 10
    assert (new[0] & new[1], new[4]) == (set(), set())


def test_spoken_routes_that_mislead_the_follower_give_way_to_peoples(house):
    episodes, scout = house.split("train"), ScoutModel.load(SHIPPED_SCOUT)
    speaker = SpeakerTrainer(house, episodes, scout.lexicon, epochs=2, seed=0).fit([])

    def spoken_routes(follower):
        mixture = Mixture(house, episodes, Labels([], {}), speaker, follower=follower)
        routes = mixture._whole(150, 1, random.Random(0))
        assert len(routes) == 150
        return [e for e in routes if not e.episode.instr_id and len(e.episode.path) > 4]

    written, kept = spoken_routes(None), spoken_routes(scout)
    assert 0 < len(kept) < len(written)
    assert assess(scout, kept)[0] == 100
    assert len(kept) == round(assess(scout, written)[0] * len(written) / 100)


def test_made_commands_lead_to_what_they_name(house):
    rooms = {"pantry": "closet", "guest_room": "bedroom", "study_desk": "office"}
    commands, rng = Commands(house.building("sample_house"), rooms), random.Random(0)
    goals = [commands.goal("hall_middle", rng) for _ in range(300)]
    assert {each.viewpoints for each in goals if "bedroom" in each.command} == {("guest_room",)}
    assert not any("downstairs" in each.command and "bedroom" in each.command for each in goals)
    missing = " ".join(commands.missing_goal(rng).command for _ in range(200))
    assert ("garage" in missing, "bedroom" in missing, "piano" in missing) == (True, False, False)


def test_labels_are_read_for_the_buildings_that_it_learns_from_alone(flat):
    write_json(flat / "house_pano_info.json", {"flat": {"a": 10, "b": 28, "c": 30}, "x": {"a": 0}})
    rooms = read_labels(DataFolder(flat), None, {"flat"}).rooms
    assert rooms == {"flat": {"a": "kitchen", "b": "spa", "c": "", "d": "", "e": "", "f": ""}}


def test_training_learns_and_an_interrupted_one_ends_the_same(house, downloaded, monkeypatch):
    downloaded(MINILM)
    episodes = house.split("train")[:16]
    recipe = ScoutRecipe(
        members=2, width=32, epochs=12, batch_size=8, dropout=0.1, matrix_learning_rate=0.02
    )
    lexicon = whole_lexicon(house, episodes, Labels([], {}))
    unbroken = first_stage(house, episodes, lexicon, recipe)
    untrained_sr = assess(unbroken.model, examples_of(house, episodes))[0]
    unbroken.fit([])
    unbroken.checkpoint.path.unlink()
    assert assess(unbroken.model, examples_of(house, episodes))[0] >= untrained_sr + 40

    broken, train_epoch = first_stage(house, episodes, lexicon, recipe), Trainer._train_epoch
    monkeypatch.setattr(
        broken, "_train_epoch", lambda n, bar: train_epoch(broken, n, bar) if n < 9 else 1 / 0
    )
    with pytest.raises(ZeroDivisionError):
        broken.fit([])
    resumed = first_stage(house, episodes, lexicon, recipe)
    resumed.fit([])
    np.testing.assert_equal(resumed.model.network.weights, unbroken.model.network.weights)


def test_the_command_writes_weights_that_the_agent_loads_and_a_curve(cli, tmp_path, downloaded):
    downloaded(MINILM)
    write_json(tmp_path / "house_pano_info.json", {"sample_house": {"kitchen_sink": 10}})
    small = ["epochs=2", "mixed_epochs=1", "members=1", "width=16", "labels=."]
    assert cli("train", "scout", *(part for each in small for part in ("--set", each))).status == 0
    assert (tmp_path / "scout.curve.png").read_bytes().startswith(b"\x89PNG")
    model = ScoutModel.load(tmp_path / "scout.safetensors")
    assert model.lexicon.knows_rooms
    assert model.place_scorer
    for flags in ([], ["--map", "known"]):
        assert cli("run", "--limit", 2, "--set", "weights=scout.safetensors", *flags).status == 0

    again = ("train", "scout", "--out", "more.safetensors", "--set", "start_from=scout.safetensors")
    assert "drop the setting width" in cli(*again, "--set", "width=32").error
    assert "has been through every stage" in cli(*again).error
    first = Path(__file__).parents[1] / "stored/v1/scout.safetensors"
    assert cli(*again[:-1], f"start_from={first}", "--set", "mixed_epochs=1").status == 0
    members = [
        ScoutModel.load(each).network.config.members
        for each in (first, tmp_path / "more.safetensors")
    ]
    assert members[1] == members[0]


def test_a_building_that_the_first_stage_learned_cannot_be_held_out(house):
    first = Path(__file__).parents[1] / "stored/v1/scout.safetensors"
    with pytest.raises(InputError, match="was trained in sample_house"):
        _given_start(ScoutRecipe(start_from=first), house.split("train"))


def test_without_torch_training_names_its_extra(cli, monkeypatch):
    monkeypatch.setattr("roomwalk.extras.find_spec", lambda name: None)
    assert 'pip install ".[train]"' in cli("train", "scout").error
