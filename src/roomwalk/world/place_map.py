"""The map that an agent can draw for itself, from its own observations alone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Self

from roomwalk.world.building import Building
from roomwalk.world.geometry import SECTOR_COUNT, sector_of, wrap
from roomwalk.world.graph import Routes
from roomwalk.world.observation import Candidate, Observation

USUAL_EDGE_METRES = 2.2
"""R2R's mean. It stands in, for weighing options only, where a building has no scale."""


def edge_length(candidate: Candidate) -> float:
    return USUAL_EDGE_METRES if candidate.distance is None else candidate.distance


def ways_along(walk: Sequence[Observation]) -> list[Candidate]:
    return [here.candidate(there.viewpoint) for here, there in pairwise(walk)]


class PlaceMap:
    """The places seen so far. A later look replaces an earlier, so a door that shuts is gone."""

    def __init__(self) -> None:
        self.observations: dict[str, Observation] = {}
        """The latest from each place stood in, in the order of first visits."""
        self.numbers: dict[str, int] = {}
        """Every place stood in or seen as a neighbour, counted from 0 as first seen."""
        self.has_scale = True
        self._edges: dict[str, dict[str, float]] = {}
        self._routes: dict[str, Routes] = {}

    @classmethod
    def of(cls, building: Building) -> Self:
        """A known map: every place, as seen facing north."""
        known = cls()
        for viewpoint in building.graph.links:
            known.add(building.observe(viewpoint, 0))
        return known

    def add(self, observation: Observation) -> None:
        here = observation.viewpoint
        self._routes = {}
        self.has_scale &= all(way.distance is not None for way in observation.candidates)
        self._edges[here] = {way.id: edge_length(way) for way in observation.candidates}
        self.observations[here] = observation
        for viewpoint in (here, *self._edges[here]):
            self.numbers.setdefault(viewpoint, len(self.numbers))

    def neighbours(self, viewpoint: str) -> list[str]:
        """Of a place stood in, from left to right as last seen."""
        return list(self._edges[viewpoint])

    def walk(self, start: Observation, route: Sequence[str]) -> list[Observation]:
        """What would be seen along a route, `start` included, as far as the map knows it."""
        walk = [start]
        for viewpoint in route:
            here, there = walk[-1], self.observations.get(viewpoint)
            if there is None or all(way.id != viewpoint for way in here.candidates):
                break
            heading = here.heading + here.candidate(viewpoint).heading
            if here.viewpoint in self._edges[viewpoint]:  # Photos may disagree about north.
                heading = there.heading + there.candidate(here.viewpoint).heading + 180
            walk.append(_facing(there, heading % 360))
        return walk

    def routes_from(self, start: str) -> Routes:
        """Walks pass only through places stood in, since only their edges have been seen."""
        if start not in self._routes:
            self._routes[start] = Routes(self._edges, start)
        return self._routes[start]


def _facing(observation: Observation, heading: float) -> Observation:
    shift = sector_of(heading) - sector_of(observation.heading)
    ways = [
        replace(
            way,
            heading=wrap(way.heading + observation.heading - heading),
            sector=(way.sector - shift) % SECTOR_COUNT,
        )
        for way in observation.candidates
    ]
    return replace(
        observation,
        heading=heading,
        sectors=observation.sectors[shift:] + observation.sectors[:shift],
        candidates=tuple(sorted(ways, key=lambda way: way.heading)),
    )
