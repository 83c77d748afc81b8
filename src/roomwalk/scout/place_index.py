"""The places of a building or of a walk so far, indexed by the words that are seen at them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from roomwalk.arrays import Floats
from roomwalk.scout.lexicon import (
    Lexicon,
    described_by,
    labelled_summary,
    split_words,
    stem,
)
from roomwalk.scout.rooms import ROOMS
from roomwalk.world.graph import Routes
from roomwalk.world.observation import Observation
from roomwalk.world.place_map import edge_length

MATCHES = 10
"""A word, a synonym, and the word with the one before it, each in the views, the summary and the
objects; then the word as a name for the type of room."""
TRAITS = 24 + len(ROOMS)
_STOREY_METRES = 3.0


class PlaceIndex:
    def __init__(self, lexicon: Lexicon, observations: Sequence[Observation]) -> None:
        self._lexicon = lexicon
        ways_to = defaultdict(list)
        for way in (way for seen in observations for way in seen.candidates):
            ways_to[way.id].append(way)
        observations = [described_by(ways_to[seen.viewpoint], seen) for seen in observations]
        self.viewpoints = [seen.viewpoint for seen in observations]
        self._rows = {viewpoint: row for row, viewpoint in enumerate(self.viewpoints)}
        self.edges = {
            seen.viewpoint: {way.id: edge_length(way) for way in seen.candidates}
            for seen in observations
        }
        self.links = np.array(
            [
                (self._rows[start], self._rows[end])
                for start, ends in self.edges.items()
                for end in ends
                if end in self._rows
            ],
            np.int64,
        ).reshape(-1, 2)
        self.rooms = np.array([lexicon.read_place(seen).rooms for seen in observations])
        self._heights = _heights(observations)
        self._terms: dict[str, dict[int, list[float]]] = defaultdict(dict)
        for row, seen in enumerate(observations):
            for term, strengths in _terms_seen(seen).items():
                self._terms[term][row] = strengths
        self._seen = lru_cache(4096)(self._strengths)
        self._word = lru_cache(1024)(self._word_matches)

    def matches(self, words: Sequence[str]) -> Floats:
        """(places, words, MATCHES)"""
        pairs = [f"{stem(a)} {stem(b)}" for a, b in pairwise(["", *words])]
        return np.concatenate(
            [np.stack([self._word(w) for w in words], 1), np.stack([*map(self._seen, pairs)], 1)], 2
        )

    def traits(self, start: str, routes: Routes, has_scale: bool = True) -> Floats:
        """(places, TRAITS): how far and how high each is, and its type of room."""
        lengths, hops = routes.lengths, {start: 0}
        for here in sorted(lengths, key=lengths.__getitem__):
            for there, length in self.edges.get(here, {}).items():
                if lengths[here] + length == lengths.get(there):
                    hops.setdefault(there, hops.get(here, 1) + 1)
        metres = np.array([lengths.get(place, 50) for place in self.viewpoints])
        steps = np.array([hops.get(place, 20) for place in self.viewpoints])
        heights = self._heights * has_scale / _STOREY_METRES
        rise, level = heights - heights[self._rows.get(start, 0)], heights - heights.min()
        columns = [
            np.minimum(metres, 50) / 15,
            np.minimum(steps, 20) / 6,
            *(np.minimum(steps, 8) == np.arange(9)[:, None]),
            rise.clip(-2, 2),
            rise > 0.6,
            rise < -0.6,
            abs(rise) < 0.2,
            *(np.minimum(level.round(), 3) == np.arange(4)[:, None]),
            level > level.max() - 0.3,
            np.full(len(level), min(level.max(), 3)),
            np.full(len(level), heights.any()),
            np.array([min(len(self.edges[place]), 8) / 4 for place in self.viewpoints]),
            np.array([len(self.edges[place]) == 1 for place in self.viewpoints]),
        ]
        return np.hstack([np.array(columns, np.float32).T, 2 * self.rooms])

    def _strengths(self, term: str) -> Floats:
        strengths = np.zeros((len(self.viewpoints), 3), np.float32)
        if found := self._terms.get(term):
            strengths[list(found)] = list(found.values())
        return strengths

    def _word_matches(self, word: str) -> Floats:
        exact = self._seen(stem(word))
        alike = [
            likeness * self._seen(other)
            for other, likeness in self._lexicon.synonyms(word).items()
            if other in self._terms
        ]
        (token, *_) = self._lexicon.read_instruction(word)
        room = self.rooms @ self._lexicon.room_words[:, token, None]
        return np.hstack([exact, np.max([exact, *alike], 0), room])


@lru_cache(50_000)
def _terms(text: str) -> frozenset[str]:
    stems = [stem(word) for word in split_words(text)]
    return frozenset([*stems, *(f"{a} {b}" for a, b in pairwise(stems))])


def _terms_seen(seen: Observation) -> dict[str, list[float]]:
    """How strongly each is in the views, the summary and the objects, from 0 to 1."""
    views = Counter[str]()
    for sector in seen.sectors:
        views.update(_terms(sector.caption).union(*map(_terms, sector.view_captions)))
    terms = defaultdict[str, list[float]](lambda: [0.0, 0.0, 0.0])
    for term, count in views.items():
        terms[term][0] = math.sqrt(count / len(seen.sectors))
    for term in _terms(labelled_summary(seen)):
        terms[term][1] = 1.0
    for thing in (thing for sector in seen.sectors for thing in sector.objects):
        nearness = 0.6 if thing.distance is None else 1 - min(thing.distance, 3) / 4
        for term in _terms(thing.name):
            terms[term][2] = max(terms[term][2], nearness)
    return terms


def _heights(observations: Iterable[Observation]) -> Floats:
    """By dead reckoning. With no scale they are all 0."""
    ways: Mapping[str, Observation] = {seen.viewpoint: seen for seen in observations}
    heights: dict[str, float] = {}
    for first in ways:
        heights.setdefault(first, 0.0)
        reached = [first]
        for here in reached:
            for way in ways[here].candidates:
                if way.id in ways and way.id not in heights:
                    rise = (way.distance or 0) * math.sin(math.radians(way.elevation))
                    heights[way.id] = heights[here] + rise
                    reached.append(way.id)
    return np.array([heights[viewpoint] for viewpoint in ways], np.float32)
