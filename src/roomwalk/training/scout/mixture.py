"""The examples of an epoch: the given routes alone, or every kind of command."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from roomwalk.data.folder import DataFolder
from roomwalk.data.r4r import joined_paths
from roomwalk.scout.lexicon import split_words
from roomwalk.scout.model import ScoutModel
from roomwalk.training.scout.commands import Commands, return_wording
from roomwalk.training.scout.examples import Example, Route, Variations, examples_of, straightened
from roomwalk.training.scout.labels import Labels
from roomwalk.training.scout.rollouts import walk_in_batches
from roomwalk.training.scout.speaker import Sentence, Speaker
from roomwalk.training.scout.spoken import ROUTE_MOVES, SHORT_MOVES, openings, random_path, worded
from roomwalk.world.episode import Episode

_SHARES = {
    "routes": 0.76,
    "joined": 0.13,
    "returns": 0.012,
    "short": 0.17,
    "goals": 0.12,
    "made": 0.05,
    "tours": 0.3,
}
"""Examples of each kind in an epoch, for each of the given episodes."""
_TOUR_SPACINGS = (0.1, 2.5, 3.0, 3.0, 3.5, 3.5, 3.5, 3.5, 3.5, 4.0)
_FOLLOWED_TOGETHER = 512
"""Few enough to lie in a few buildings, whose places the lexicon then keeps."""


class GivenRoutes:
    """The first stage: each episode once."""

    def __init__(self, data: DataFolder, episodes: Sequence[Episode]) -> None:
        self._variations = Variations(data)
        self._routes = examples_of(data, episodes)
        self.size = len(episodes)

    def draw(self, epoch: int, rng: random.Random) -> list[Example]:
        return [self._variations.draw(route, rng) for route in self._routes]


class Mixture(GivenRoutes):
    """The second stage. `spoken` is each epoch's share of routes that the speaker describes.

    Where `follower` does not reach the goal of such a route, a given one takes its place.
    """

    def __init__(
        self,
        data: DataFolder,
        episodes: Sequence[Episode],
        labels: Labels,
        speaker: Speaker,
        spoken: Sequence[float] = (),
        follower: ScoutModel | None = None,
    ) -> None:
        super().__init__(data, episodes)
        self._speaker, self._spoken, self._follower = speaker, spoken, follower
        self._counts = {kind: round(share * len(episodes)) for kind, share in _SHARES.items()}
        self.size = sum(self._counts.values())
        self._goals = examples_of(data, labels.goals)
        wordings: dict[str, dict[Route, list[Example]]] = defaultdict(lambda: defaultdict(list))
        for route in self._routes:
            wordings[route.episode.scan][route.episode.path].append(route)
        self._pairs = [
            (by_path[paths[first]], by_path[paths[second]])
            for scan, by_path in wordings.items()
            for paths in [list(by_path)]
            for first, second, _ in joined_paths(data.graph(scan), paths)
        ]
        self._commands = {
            scan: Commands(data.building(scan), labels.rooms.get(scan, {})) for scan in wordings
        }

    def draw(self, epoch: int, rng: random.Random) -> list[Example]:
        counts, spoken = self._counts, self._spoken[epoch]
        made = [self._made(rng) for _ in range(counts["made"])]
        short = [_reworded(example, rng) for example in self.short(counts["short"], spoken, rng)]
        examples = [
            *self._whole(counts["routes"], spoken, rng),
            *self.joined(counts["joined"], spoken, rng),
            *(
                _there_and_back(example, rng)
                for example in _sample(short + made, counts["returns"], rng)
            ),
            *short,
            *_sample(self._goals or made, counts["goals"], rng),
            *made,
        ]
        toured = self._whole(counts["tours"] * 5 // 6, spoken, rng)
        toured += _sample(short + made, counts["tours"] - len(toured), rng)
        return [self._variations.draw(example, rng) for example in examples] + [
            self._variations.draw(example, rng, rng.choice(_TOUR_SPACINGS)) for example in toured
        ]

    def _whole(self, count: int, spoken: float, rng: random.Random) -> list[Example]:
        new = [route for route, _ in self._speak(count * spoken, ROUTE_MOVES, rng)]
        return new + _sample(self._routes, count - len(new), rng)

    def short(self, count: int, spoken: float, rng: random.Random) -> list[Example]:
        """Whole instructions for short paths, and the openings of longer ones."""
        share = count * spoken
        short = [example for example, _ in self._speak(share / 3, SHORT_MOVES, rng)]
        for example, sentence in self._speak(share * 2 / 3, ROUTE_MOVES, rng):
            if cuts := list(openings(example, sentence)):
                short.append(rng.choice(cuts))
        return short + _sample(self._openings, count - len(short), rng)

    def joined(self, count: int, spoken: float, rng: random.Random) -> list[Example]:
        firsts = [first for first, _ in self._speak(count * spoken, ROUTE_MOVES, rng)]
        paths = [
            random_path(first.building, rng.choice(ROUTE_MOVES), rng, after=first.episode)
            for first in firsts
        ]
        joined = [
            _one_after_another(first, second[0], rng)
            for first, second in zip(firsts, self._describe(paths, rng), strict=True)
            if second
        ]
        while self._pairs and len(joined) < count:
            first, second = map(rng.choice, rng.choice(self._pairs))
            joined.append(_one_after_another(first, second, rng))
        return joined + _sample(self._routes, count - len(joined), rng)

    def _speak(
        self, count: float, moves: Sequence[int], rng: random.Random
    ) -> list[tuple[Example, Sentence]]:
        """At most `count`."""
        buildings = [route.building for route in rng.choices(self._routes, k=int(count))]
        buildings.sort(key=lambda building: building.name)  # The lexicon keeps recent places.
        paths = [random_path(building, rng.choice(moves), rng) for building in buildings]
        return list(filter(None, self._describe(paths, rng)))

    def _describe(
        self, paths: Sequence[Example], rng: random.Random
    ) -> list[tuple[Example, Sentence] | None]:
        """None for a sentence that is unfinished, or that misleads the follower."""
        described = [
            (worded(path, sentence), sentence) if sentence else None
            for path, sentence in zip(paths, self._speaker.describe(paths, rng), strict=True)
        ]
        if not self._follower:
            return described
        # It knows only whole routes, so it cannot judge shorter ones.
        routes = [
            e for e, _ in filter(None, described) if len(e.episode.path) > max(SHORT_MOVES) + 1
        ]
        missed = {
            walk.example.episode
            for start in range(0, len(routes), _FOLLOWED_TOGETHER)
            for walk in walk_in_batches(self._follower, routes[start : start + _FOLLOWED_TOGETHER])
            if not walk.metrics.sr
        }
        return [pair if pair and pair[0].episode not in missed else None for pair in described]

    @cached_property
    def _openings(self) -> list[Example]:
        """Of the given routes. The speaker tells how far each clause leads."""
        routes = sorted(self._routes, key=lambda route: len(route.episode.instruction))
        return [
            opening
            for route, steps in zip(routes, self._speaker.align(routes), strict=True)
            for opening in openings(route, Sentence(split_words(route.episode.instruction), steps))
        ] or routes

    def _made(self, rng: random.Random) -> Example:
        beside = rng.choice(self._routes)
        return Example.of(self._commands[beside.episode.scan].episode(rng), beside.building)


def _one_after_another(first: Example, second: Example, rng: random.Random) -> Example:
    """Two routes as one, as R4R joins them."""
    one, two, graph = first.episode, second.episode, first.building.graph
    text, onward = one.instruction, (*graph.route(one.path[-1], two.start), *two.path[1:])
    if rng.random() < 0.2:  # People who give a long route do not say "stop" halfway.
        text = re.sub(r"(?i)\b(stop|wait)\b", "go", text) + " then "
    both = replace(one, instruction=f"{text} {two.instruction}", path=one.path + onward)
    second_leg = straightened(graph, (one.path[-1], *onward))
    return _in_two_legs(replace(first, episode=both), text, one.path, second_leg)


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
