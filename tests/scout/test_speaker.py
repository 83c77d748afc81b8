import random
from dataclasses import replace
from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest
import torch

from roomwalk.data.folder import DataFolder
from roomwalk.scout.model import SHIPPED_SCOUT, ScoutModel
from roomwalk.training.checkpoints import Checkpoint
from roomwalk.training.scout.examples import Example, examples_of
from roomwalk.training.scout.speaker import Sentence, Speaker
from roomwalk.training.scout.speaker_trainer import SpeakerTrainer
from roomwalk.training.scout.spoken import openings, random_path
from roomwalk.world.episode import Episode


@pytest.fixture(scope="module")
def lexicon():
    return ScoutModel.load(SHIPPED_SCOUT).lexicon


def test_the_likelihood_and_the_alignment_add_up_every_way_to_share_out_the_words(flat, lexicon):
    torch.manual_seed(0)
    speaker = Speaker(lexicon, ["turn left and stop"] * 10).eval()
    short, long = (
        Episode("", "flat", "turn left stop", 0, tuple("abd")),
        Episode("", "flat", "turn and turn left and stop", 0, tuple("abcf")),
    )
    example, padding = examples_of(DataFolder(flat), [short, long])
    jumps, real_jumps = [], speaker._jumps
    speaker._jumps = lambda *given: jumps.append(real_jumps(*given)) or jumps[-1]
    _, emissions, _ = speaker._read([example])
    # Three words at any of three steps, in order; the sentence's end is always at the stop.
    odds = {
        steps: np.exp(
            sum(
                (jumps[0][0, before, word, step] + emissions[0, word, step]).item()
                for word, (before, step) in enumerate(pairwise((0, *steps, 2)))
            )
        )
        for steps in combinations_with_replacement(range(3), 3)
    }
    total = sum(odds.values())
    assert speaker.loss([example]).item() == pytest.approx(-np.log(total) / 4, abs=1e-4)
    means = sum(np.array(steps) * share for steps, share in odds.items()) / total
    assert next(speaker.align([example, padding])) == pytest.approx(means, abs=1e-4)


def one_move(building, rng):
    path = random_path(building, 1, rng).episode
    side, turn = rng.choice([("left", -90), ("right", 90)])
    heading = building.graph.links[path.start][path.path[1]].heading - turn
    return replace(path, instruction=f"turn {side} and stop", heading=heading)


def test_it_learns_to_say_which_way_a_new_path_turns(house, lexicon, monkeypatch):
    building, rng = house.building("sample_house"), random.Random(0)
    episodes = [one_move(building, rng) for _ in range(220)]
    unbroken = SpeakerTrainer(house, episodes[:180], lexicon, epochs=10, seed=0)
    said = unbroken.fit([]).describe(examples_of(house, episodes[180:]), rng)
    wanted = [episode.instruction.split() for episode in episodes[180:]]
    assert sum(bool(s) and s.words == words for s, words in zip(said, wanted, strict=True)) >= 37

    unbroken.checkpoint.path.unlink()
    save = Checkpoint.save
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Checkpoint, "save", lambda c, at: save(c, at) if at["epochs"] < 8 else 1 / 0)
        SpeakerTrainer(house, episodes[:180], lexicon, epochs=10, seed=0).fit([])
    resumed = SpeakerTrainer(house, episodes[:180], lexicon, epochs=10, seed=0).fit([])
    torch.testing.assert_close(resumed.state_dict(), unbroken.speaker.state_dict(), rtol=0, atol=0)


def test_an_opening_leads_to_where_the_next_clause_starts(flat):
    words = ["go", "on", ",", "then", "turn", "left", "and", "walk", "on", ".", "stop", "here"]
    steps = [0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 3, 3]
    episode = Episode("", "flat", " ".join(words), 0, tuple("abde"))
    example = Example.of(episode, DataFolder(flat).building("flat"))
    cuts = [cut.episode for cut in openings(example, Sentence(words, steps))]
    assert [(cut.instruction, "".join(cut.path)) for cut in cuts] == [
        ("go on", "ab"),
        ("go on , then turn left", "abd"),
    ]


def test_random_paths_are_shortest_ways_and_a_second_starts_near_the_first_ones_end(house):
    building, rng = house.building("sample_house"), random.Random(0)
    graph = building.graph
    for _ in range(50):
        first = random_path(building, 3, rng).episode
        second = random_path(building, 2, rng, after=first).episode
        assert (len(first.path), len(second.path)) == (4, 3)
        assert graph.length(first.path) == pytest.approx(
            graph.distance(first.start, first.path[-1])
        )
        assert graph.distance(first.path[-1], second.start) <= 3
