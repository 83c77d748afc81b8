"""The viewpoints of a building and the ways between them."""

import math
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush
from itertools import pairwise

from roomwalk.world.geometry import Position

_MOST_DISTANCES_KEPT = 500_000
_Search = tuple[dict[str, float], list[tuple[float, str]]]
"""The distances that are settled, and the heap of those to come."""


@dataclass(frozen=True, slots=True)
class Link:
    """A straight walk to a neighbour. Angles are absolute, in degrees."""

    heading: float
    elevation: float
    distance: float | None
    """Metres, or None in a building with no scale."""

    @property
    def length(self) -> float:
        """Metres, or one hop where there is no scale."""
        return 1.0 if self.distance is None else self.distance


class Graph:
    def __init__(
        self,
        links: Mapping[str, Mapping[str, Link]],
        positions: Mapping[str, Position] | None = None,
    ) -> None:
        self.links = links
        """For each viewpoint, its neighbours. A link may be one-way."""
        self.positions = positions
        """Measured positions in metres, or None in a building with no scale."""
        self._searches: dict[str, _Search] = {}
        self._settled_count = 0
        self._searching = threading.Lock()

    @property
    def has_scale(self) -> bool:
        return self.positions is not None

    def heading_after(self, start: str, end: str) -> float:
        """Where a walker faces on arrival: away from where it came from.

        The way back is read where there is one, since photos may disagree about north.
        """
        if back := self.links[end].get(start):
            return (back.heading + 180) % 360
        return self.links[start][end].heading

    def length(self, path: Sequence[str]) -> float:
        return sum((self.links[start][end].length for start, end in pairwise(path)), 0.0)

    def distance(self, start: str, end: str) -> float:
        """The length of the shortest walk; infinite if there is none."""
        return self.distances_from(start, [end])[0]

    def distances_from(self, start: str, ends: Sequence[str]) -> list[float]:
        with self._searching:
            if self._settled_count > _MOST_DISTANCES_KEPT:
                self._searches.clear()
                self._settled_count = 0
            settled, frontier = self._searches.setdefault(start, ({}, [(0.0, start)]))
            before = len(settled)
            # Dijkstra's search, paused once it has the answer, so that the cost follows how far
            # apart the viewpoints are and not how large the building is.
            for end in ends:
                while end not in settled and frontier:
                    distance, here = heappop(frontier)
                    if here not in settled:
                        settled[here] = distance
                        for there, length in self._lengths[here]:
                            if there not in settled:
                                heappush(frontier, (distance + length, there))
            self._settled_count += len(settled) - before
            return [settled.get(end, math.inf) for end in ends]

    @cached_property
    def _lengths(self) -> dict[str, list[tuple[str, float]]]:
        return {
            start: [(end, link.length) for end, link in row.items()]
            for start, row in self.links.items()
        }

    def __reduce__(self) -> tuple[type["Graph"], tuple[object, ...]]:
        """A copy starts with no searches, and a lock of its own."""
        return Graph, (self.links, self.positions)
