"""The map that an agent can draw for itself, from its own observations alone."""

import heapq
import math
from dataclasses import dataclass

from roomwalk.world.observation import Candidate, Observation

USUAL_EDGE_METRES = 2.2
"""R2R's mean. It stands in, for weighing options only, where a building has no scale."""


def edge_length(candidate: Candidate) -> float:
    return USUAL_EDGE_METRES if candidate.distance is None else candidate.distance


@dataclass(frozen=True)
class Routes:
    """The shortest known walks from one place."""

    lengths: dict[str, float]
    _came_from: dict[str, str]

    def to(self, viewpoint: str) -> tuple[str, ...]:
        """The viewpoints on the way, without the start."""
        route = []
        while viewpoint in self._came_from:
            route.append(viewpoint)
            viewpoint = self._came_from[viewpoint]
        return tuple(reversed(route))


class PlaceMap:
    def __init__(self) -> None:
        self._edges: dict[str, dict[str, float]] = {}
        self._routes: dict[str, Routes] = {}
        self.has_scale = True

    def add(self, observation: Observation) -> None:
        self._routes = {}
        self.has_scale &= all(each.distance is not None for each in observation.candidates)
        self._edges[observation.viewpoint] = {
            each.id: edge_length(each) for each in observation.candidates
        }

    def routes_from(self, start: str) -> Routes:
        """Walks pass only through places stood in, since only their edges have been seen."""
        if start not in self._routes:
            self._routes[start] = self._search_from(start)
        return self._routes[start]

    def _search_from(self, start: str) -> Routes:
        lengths = {start: 0.0}
        came_from: dict[str, str] = {}
        frontier = [(0.0, start)]
        while frontier:
            length, here = heapq.heappop(frontier)
            for there, edge in self._edges[here].items():
                if length + edge < lengths.get(there, math.inf):
                    lengths[there], came_from[there] = length + edge, here
                    if there in self._edges:
                        heapq.heappush(frontier, (length + edge, there))
        return Routes(lengths, came_from)
