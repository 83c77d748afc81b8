"""New episodes in the training buildings: random paths, with the speaker's instructions."""

import random
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from roomwalk.data.r4r import JOINING_METRES
from roomwalk.training.scout.examples import Example
from roomwalk.training.scout.speaker import Sentence
from roomwalk.world.building import Building
from roomwalk.world.episode import Episode

ROUTE_MOVES = (4, 5, 6)
"""As R2R's paths have."""
SHORT_MOVES = (1, 2, 2, 3, 3)
_PATH_TRIES = 40
_CLAUSE_STARTS = (".", ",", "and", "then")


def random_path(
    building: Building, moves: int, rng: random.Random, after: Episode | None = None
) -> Example:
    """A shortest way with no words yet, and as near to `moves` moves as a few tries find.

    It starts anywhere, or near the end of `after` by R4R's rule.
    """
    graph, viewpoints = building.graph, sorted(building.graph.links)
    start, heading = rng.choice(viewpoints), rng.uniform(0, 360)
    if after:
        gaps = zip(viewpoints, graph.distances_from(after.path[-1], viewpoints), strict=True)
        start = rng.choice([viewpoint for viewpoint, gap in gaps if gap <= JOINING_METRES])
        # R4R's second half starts facing anywhere, but a person goes on from how they arrived.
        if len(after.path) > 1 and rng.random() < 0.5:
            start, heading = after.path[-1], graph.heading_after(*after.path[-2:])
    ends = rng.sample(viewpoints, min(_PATH_TRIES, len(viewpoints)))
    way = min((graph.route(start, end) for end in ends), key=lambda way: abs(len(way) - moves))
    return Example.of(Episode("", building.name, "", heading, (start, *way)), building)


def worded(path: Example, sentence: Sentence) -> Example:
    return replace(path, episode=replace(path.episode, instruction=" ".join(sentence.words)))


def openings(example: Example, sentence: Sentence) -> Iterator[Example]:
    """The instruction cut at the end of each clause, with the moves before the next clause."""
    (words, steps), path = sentence, example.episode.path
    for end in range(2, len(steps) - 2):
        # By Fine-Grained R2R's val_seen, a clause's last word lags and the next ones run ahead.
        moves = round(fmean(steps[end - 1 : end + 3]))
        is_cut = words[end] in _CLAUSE_STARTS and words[end - 1] not in _CLAUSE_STARTS
        if is_cut and 0 < moves < len(path) - 1:
            text = " ".join(words[:end])
            opening = replace(example.episode, instruction=text, path=path[: moves + 1])
            yield Example.of(opening, example.building)
