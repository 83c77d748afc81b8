"""The viewpoints of a building and the ways between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from roomwalk.world.geometry import Position

if TYPE_CHECKING:
    from scipy.sparse import csr_array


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
        self._index = {viewpoint: index for index, viewpoint in enumerate(links)}
        self._distances_from: dict[str, NDArray[np.float64]] = {}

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
        return float(self._row(start)[self._index[end]])

    def distances(self, starts: Sequence[str], ends: Sequence[str]) -> NDArray[np.float64]:
        columns = [self._index[end] for end in ends]
        return np.array([self._row(start)[columns] for start in starts])

    def _row(self, start: str) -> NDArray[np.float64]:
        # One row at a time: all pairs would take memory quadratic in the building's size.
        if start not in self._distances_from:
            from scipy.sparse.csgraph import dijkstra

            self._distances_from[start] = dijkstra(self._matrix, indices=[self._index[start]])[0]
        return self._distances_from[start]

    @cached_property
    def _matrix(self) -> "csr_array[np.float64]":
        from scipy.sparse import csr_array

        rows = self.links.values()
        lengths = np.array([link.length for row in rows for link in row.values()], np.float64)
        columns = np.array([self._index[end] for row in rows for end in row], np.int32)
        row_starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        return csr_array((lengths, columns, row_starts), shape=(len(rows), len(rows)))
