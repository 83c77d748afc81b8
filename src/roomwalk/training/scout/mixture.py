"""The examples of an epoch: the given routes alone, or every kind of command."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from roomwalk.data.folder import DataFolder
from roomwalk.data.r4r import joined_paths
from roomwalk.scout.lexicon import split_words
from roomwalk.scout.model import ScoutModel
from roomwalk.training.scout.commands import Commands, return_wording
from roomwalk.training.scout.examples import Example, Route, Variations, straightened
from roomwalk.training.scout.labels import Labels
from roomwalk.training.scout.teacher import Teacher
from roomwalk.world.episode import Episode

_SHARES = {
    "routes": 0.62,
    "joined": 0.1,
    "returns": 0.015,
    "openings": 0.13,
    "goals": 0.12,
    "made": 0.08,
    "tours": 0.3,
}
"""Examples of each kind in an epoch, for each of the given episodes."""
_ATTENTION_LEAD = 0.4
"""Moves by which attention runs ahead of the walk, against Fine-Grained R2R's val_seen."""
_TOUR_SPACINGS = (0.1, 2.5, 3.0, 3.0, 3.5, 3.5, 3.5, 3.5, 3.5, 4.0)


class GivenRoutes:
    """The first stage: each episode once."""

    def __init__(self, data: DataFolder, episodes: Sequence[Episode]) -> None:
        self._data, self._variations = data, Variations(data)
        self._routes = self._examples(episodes)
        self.size = len(episodes)

    def draw(self, rng: random.Random) -> list[Example]:
        return [self._variations.draw(route, rng) for route in self._routes]

    def _examples(self, episodes: Sequence[Episode]) -> list[Example]:
        return [Example.of(episode, self._data.building(episode.scan)) for episode in episodes]


class Mixture(GivenRoutes):
    """The second stage. `model` has learned the routes, and places the cuts in them."""

    def __init__(
        self, data: DataFolder, episodes: Sequence[Episode], labels: Labels, model: ScoutModel
    ) -> None:
        super().__init__(data, episodes)
        self._counts = {kind: round(share * len(episodes)) for kind, share in _SHARES.items()}
        self.size = sum(self._counts.values())
        self._goals = self._examples(labels.goals)
        self._openings = self._examples(list(openings(model, self._routes))) or self._routes
        wordings: dict[str, dict[Route, list[Episode]]] = defaultdict(lambda: defaultdict(list))
        for episode in episodes:
            wordings[episode.scan][episode.path].append(episode)
        self._pairs = [
            (by_path[paths[first]], by_path[paths[second]], path)
            for scan, by_path in wordings.items()
            for paths in [list(by_path)]
            for first, second, path in joined_paths(data.graph(scan), paths)
        ]
        self._commands = {
            scan: Commands(data.building(scan), labels.rooms.get(scan, {})) for scan in wordings
        }

    def draw(self, rng: random.Random) -> list[Example]:
        counts = self._counts
        made = [self._made(rng) for _ in range(counts["made"])]
        short = [
            _reworded(opening, rng) for opening in _sample(self._openings, counts["openings"], rng)
        ]
        examples = [
            *_sample(self._routes, counts["routes"], rng),
            *(self._joined(rng) for _ in range(counts["joined"])),
            *(
                _there_and_back(example, rng)
                for example in _sample(short + made, counts["returns"], rng)
            ),
            *short,
            *_sample(self._goals or made, counts["goals"], rng),
            *made,
        ]
        toured = _sample(self._routes, counts["tours"] * 5 // 6, rng)
        toured += _sample(short + made, counts["tours"] - len(toured), rng)
        return [self._variations.draw(example, rng) for example in examples] + [
            self._variations.draw(example, rng, rng.choice(_TOUR_SPACINGS)) for example in toured
        ]

    def _made(self, rng: random.Random) -> Example:
        beside = rng.choice(self._routes)
        return Example.of(self._commands[beside.episode.scan].episode(rng), beside.building)

    def _joined(self, rng: random.Random) -> Example:
        """Two routes as one, by R4R's rule."""
        if not self._pairs:
            return rng.choice(self._routes)
        firsts, seconds, path = rng.choice(self._pairs)
        first, second = rng.choice(firsts), rng.choice(seconds)
        building, text = self._data.building(first.scan), first.instruction
        if rng.random() < 0.2:  # People who give a long route do not say "stop" halfway.
            text = re.sub(r"(?i)\b(stop|wait)\b", "go", text) + " then "
        onward = straightened(building.graph, path[len(first.path) - 1 :])
        joined = replace(first, instruction=f"{text} {second.instruction}", path=path)
        return _in_two_legs(Example.of(joined, building), text, first.path, onward)


def openings(model: ScoutModel, examples: Sequence[Example]) -> Iterator[Episode]:
    """Each instruction cut at the ends of its clauses, with the moves that attend to that part."""
    by_length = sorted(examples, key=lambda example: len(example.episode.instruction))
    for start in range(0, len(by_length), 128):
        batch = [example for example in by_length[start : start + 128] if len(example.legs) == 1]
        if not batch:
            continue
        teacher = Teacher(model, batch, 0, random.Random(0))
        for example, tree in zip(batch, teacher.trees, strict=True):
            episode, attention = example.episode, teacher.search.attention
            rows = [node.reached_by.row for node in tree.nodes.values() if node.reached_by]
            if not rows:
                continue
            moves_by = np.cumsum(sum(attention[at][row] for at, row in rows))
            words = split_words(episode.instruction)[: len(moves_by)]
            for end in range(2, len(words) - 2):
                is_cut = words[end] in ".," or words[end] in ("and", "then")
                moves = round(moves_by[end - 1] + _ATTENTION_LEAD)
                if is_cut and words[end - 1] not in (".", ",", "and") and 0 < moves < len(rows):
                    text = " ".join(words[:end])
                    yield replace(episode, instruction=text, path=episode.path[: moves + 1])


def _sample(examples: Sequence[Example], count: int, rng: random.Random) -> list[Example]:
    return rng.sample(examples, count) if count <= len(examples) else rng.choices(examples, k=count)


def _reworded(opening: Example, rng: random.Random) -> Example:
    text = opening.episode.instruction
    endings = [text, f"{text}.", re.sub("[.,]", "", text), f"{text} and stop."]
    (chosen,) = rng.choices(endings, [3, 4, 2, 1])
    return replace(opening, episode=replace(opening.episode, instruction=chosen))


def _there_and_back(example: Example, rng: random.Random) -> Example:
    there, graph = example.episode, example.building.graph
    back = (there.path[-1], *graph.route(there.path[-1], there.start))
    if len(back) == 1:
        return example
    text = f"{there.instruction} {return_wording(rng)}"
    both = replace(there, instruction=text, path=there.path + back[1:], goal_viewpoints=None)
    return _in_two_legs(replace(example, episode=both), there.instruction, there.path, back)


def _in_two_legs(example: Example, first_words: str, first: Route, second: Route) -> Example:
    share = len(split_words(first_words)) / max(1, len(split_words(example.episode.instruction)))
    return replace(example, legs=((first, share), (second, 1 - share)))
