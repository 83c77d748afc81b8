"""The viewpoints of a building and the ways between them."""

import math
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush
from itertools import pairwise
from typing import Any

from roomwalk.world.geometry import Position, bearing

_MOST_DISTANCES_KEPT = 500_000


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


class Routes:
    """The shortest walks from one viewpoint, given the length of each edge. Not thread-safe.

    This is Dijkstra's search, paused once it has the answer, so that the cost follows how far
    apart the viewpoints are. SciPy's is slow to import, and searches the whole building.
    """

    def __init__(self, edges: Mapping[str, Mapping[str, float]], start: str) -> None:
        """A viewpoint that is no key of `edges` can be reached, and not passed through."""
        self._edges = edges
        self._lengths = {start: 0.0}
        self._came_from: dict[str, str] = {}
        self._frontier = [(0.0, start)]

    @property
    def lengths(self) -> dict[str, float]:
        """To every viewpoint that can be reached."""
        self._search(None, math.inf)
        return self._lengths

    def within(self, radius: float) -> dict[str, float]:
        """The viewpoints nearer than `radius`, with how far each is."""
        self._search(None, radius)
        return {end: length for end, length in self._lengths.items() if length < radius}

    def length(self, end: str) -> float:
        """Infinite if there is no way."""
        self._search(end, math.inf)
        return self._lengths.get(end, math.inf)

    def _search(self, end: str | None, limit: float) -> None:
        lengths: dict[Any, float] = self._lengths
        while self._frontier and self._frontier[0][0] < lengths.get(end, limit):
            length, here = heappop(self._frontier)
            for there, edge in self._edges[here].items():
                if length + edge < lengths.get(there, math.inf):
                    lengths[there], self._came_from[there] = length + edge, here
                    if there in self._edges:
                        heappush(self._frontier, (length + edge, there))

    def to(self, end: str) -> tuple[str, ...]:
        """The viewpoints on the way, without the start. Empty if there is no way."""
        self.length(end)
        route = []
        while end in self._came_from:
            route.append(end)
            end = self._came_from[end]
        return tuple(reversed(route))


class Graph:
    def __init__(
        self,
        links: Mapping[str, Mapping[str, Link]],
        positions: Mapping[str, Position] | None = None,
        centres: Mapping[str, Position] | None = None,
    ) -> None:
        self.links = links
        """For each viewpoint, its neighbours. A link may be one-way."""
        self.positions = positions
        """Measured positions in metres, or None in a building with no scale."""
        self._centres = centres
        self._searches: dict[str, Routes] = {}
        self._searching = threading.Lock()

    @property
    def has_scale(self) -> bool:
        return self.positions is not None

    @cached_property
    def between_centres(self) -> "Graph":
        """Measured between the points about which the camera turned, where those are known."""
        if not (at := self._centres):
            return self
        links = {
            start: {end: Link(*bearing(at[start], at[end])) for end in row}
            for start, row in self.links.items()
        }
        return Graph(links, at)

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

    def distances_from(self, start: str, ends: Iterable[str]) -> list[float]:
        with self._searching:
            return list(map(self._routes_from(start).length, ends))

    def route(self, start: str, end: str) -> tuple[str, ...]:
        """The shortest walk, without its start. Empty if there is none."""
        with self._searching:
            return self._routes_from(start).to(end)

    def _routes_from(self, start: str) -> Routes:
        if start not in self._searches:
            if len(self._searches) * len(self.links) > _MOST_DISTANCES_KEPT:
                del self._searches[next(iter(self._searches))]
            self._searches[start] = Routes(self._edges, start)
        return self._searches[start]

    @cached_property
    def _edges(self) -> dict[str, dict[str, float]]:
        return {
            start: {end: link.length for end, link in row.items()}
            for start, row in self.links.items()
        }

    def __reduce__(self) -> tuple[type["Graph"], tuple[object, ...]]:
        """A copy starts with no searches, and a lock of its own."""
        return Graph, (self.links, self.positions, self._centres)
