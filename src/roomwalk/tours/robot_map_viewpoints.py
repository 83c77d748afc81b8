"""Placing viewpoints and links on an occupancy grid.

1. A viewpoint goes in each doorway.
2. More are spread about 2 m apart, as R2R's are, in the open and along the middle of passages.
3. Viewpoints in a clear line are linked. Where that leaves a long detour, the bends of the short
   way become viewpoints too.
4. Named places come last, so that adding one changes no other viewpoint's id. Then bends are added
   until the way between any two of them is nearly the shortest.
"""

import math
from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from roomwalk.tours.robot_map_space import FreeSpace, Points, Roadmap, Ways, length_of
from roomwalk.world.graph import Routes

# In metres.
SPACING = 2.0
_LONGEST_LINK = 3.6
_OPEN_CLEARANCE = 0.8
_WIDEST_DOORWAY = 1.7
_DOORWAY_SPACING = 1.3
_SHORTEST_WALL = 0.8

# How many times longer than the direct way a way along links may be.
_THROUGH_A_VIEWPOINT = 1.02
_BETWEEN_NEIGHBOURS = 1.5
_BETWEEN_PLACES = 1.09


class Viewpoints:
    def __init__(self, space: FreeSpace) -> None:
        self.space, self.roadmap = space, Roadmap(space)
        self.points: dict[str, Points] = {}
        self.links: dict[str, dict[str, float]] = {}
        """Lengths in cells."""

    def spread(self) -> None:
        covered = ~self.space.fits
        doorways = _thinned(self.space, _doorways(self.space), _DOORWAY_SPACING, covered)
        others = _thinned(self.space, _open_spots(self.space, self.roadmap), SPACING, covered)
        self._link([self._add(point) for point in [*doorways, *others] or self.roadmap.nodes[:1]])

    def ways_from(self, names: list[str]) -> tuple[Ways, dict[int, str]]:
        """The way to each node from the nearest of these viewpoints, and each start's name."""
        entries = self.roadmap.entries(np.array([self.points[name] for name in names])).tolist()
        name_at: dict[int, str] = {}
        for node, name in zip(entries, names, strict=True):
            if node >= 0:
                name_at.setdefault(node, name)
        return self.roadmap.search(np.array(list(name_at))), name_at

    def shorten_detours(self) -> None:
        """Looks at each pair of viewpoints that share a border, with no third between them."""
        roadmap = self.roadmap
        ways, name_at = self.ways_from(list(self.points))
        sides = ways.start[roadmap.edges]
        crossing = np.flatnonzero(sides[:, 0] != sides[:, 1])
        lengths = ways.lengths[roadmap.edges[crossing]].sum(1) + roadmap.lengths[crossing]
        by_length = crossing[np.argsort(lengths, kind="stable")]
        firsts = np.unique(np.sort(sides[by_length], 1), axis=0, return_index=True)[1]
        for edge in by_length[np.sort(firsts)]:
            start, end = (name_at[node] for node in sides[edge].tolist())
            if end not in self.links[start]:
                near, far = roadmap.edges[edge].tolist()
                way = np.concatenate([ways.to(near), ways.to(far)[::-1]])
                if not self._is_within(start, end, _BETWEEN_NEIGHBOURS * length_of(way)):
                    self._add_way(start, way, end, _BETWEEN_NEIGHBOURS)

    def add_places(self, places: Mapping[str, Points]) -> None:
        self.points |= places
        self.links |= {name: {} for name in places}
        self._link(places)
        entries = self.roadmap.entries(np.array(list(places.values()))).tolist()
        entry_of = {name: node for name, node in zip(places, entries, strict=True) if node >= 0}
        names = list(entry_of)
        for index, start in enumerate(names):
            ways = self.roadmap.search(np.array([entry_of[start]]))
            self._join_to_unnamed(start, ways, places)
            along_links = Routes(self.links, start)
            for end in sorted(names[index + 1 :], key=lambda name: ways.lengths[entry_of[name]]):
                length = ways.lengths[entry_of[end]]
                # Straightening a way, and joining its ends, takes up to half a metre from it.
                allowed = _BETWEEN_PLACES * (length - self.space.per_metre / 2)
                if length < math.inf and along_links.length(end) > allowed:
                    self._add_way(start, ways.to(entry_of[end]), end, _BETWEEN_PLACES)
                    along_links = Routes(self.links, start)

    def _join_to_unnamed(self, place: str, ways: Ways, places: Mapping[str, Points]) -> None:
        """A place in a nook may have no viewpoint in a clear line."""
        others = [name for name in self.points if name not in places]
        if self.links[place].keys().isdisjoint(others) and (
            nearest := self.roadmap.nearest(ways, np.array([self.points[name] for name in others]))
        ):
            self._add_way(place, nearest[1], others[nearest[0]], _BETWEEN_NEIGHBOURS)

    def _add_way(self, start: str, way: Points, end: str, stretch: float) -> None:
        """Adds the way's bends, until the links are at most `stretch` times as long as it is."""
        way = self.space.straightened(np.vstack([self.points[start], way, self.points[end]]))
        allowed, names = stretch * length_of(way), [start]
        for bend in way[1:-1]:
            if self._is_within(start, end, allowed):
                return
            names.append(self._add(bend))
            self._link(names[-1:])
        legs = list(pairwise([*names, end]))
        while legs and not self._is_within(start, end, allowed):
            here, there = legs.pop(0)
            length = math.dist(self.points[here], self.points[there])
            if here == there or self._is_within(here, there, stretch * length):
                continue
            if length <= _LONGEST_LINK * self.space.per_metre:
                self.links[here][there] = self.links[there][here] = length
            else:
                middle = self._add((self.points[here] + self.points[there]) / 2)
                self._link([middle])
                legs += [(here, middle), (middle, there)]

    def _is_within(self, start: str, end: str, length: float) -> bool:
        return end in Routes(self.links, start).within(length + 1e-6)

    def _add(self, point: Points) -> str:
        """Its id says where it is, such as `x3.2_y-1.5`."""
        x, y = (round(metres, 1) + 0.0 for metres in self.space.to_map(point))
        name, count = f"x{x}_y{y}", 1
        while name in self.points and (self.points[name] != point).any():
            name = f"x{x}_y{y}_{(count := count + 1)}"
        self.points[name] = point
        self.links.setdefault(name, {})
        return name

    def _link(self, new: Iterable[str]) -> None:
        """Short links come first. One that would only pass by another viewpoint is left out."""
        names, points = list(self.points), np.array(list(self.points.values()))
        indexes = np.flatnonzero(np.isin(names, list(new)))
        near = KDTree(points).query_ball_point(
            points[indexes], _LONGEST_LINK * self.space.per_metre
        )
        pairs = {(min(a, b), max(a, b)) for a, row in zip(indexes, near, strict=True) for b in row}
        ends = np.array(sorted(pairs))
        ends = ends[self.space.is_clear(points[ends[:, 0]], points[ends[:, 1]])]
        lengths = np.hypot(*(points[ends[:, 0]] - points[ends[:, 1]]).T).tolist()
        for length, (a, b) in sorted(zip(lengths, ends.tolist(), strict=True)):
            from_a, from_b = self.links[names[a]], self.links[names[b]]
            detours = (from_a[third] + from_b[third] for third in from_a if third in from_b)
            if a != b and min(detours, default=math.inf) > _THROUGH_A_VIEWPOINT * length:
                from_a[names[b]] = from_b[names[a]] = length


def _doorways(space: FreeSpace) -> Points:
    """Gaps between two walls where the space widens on both sides. The narrowest come first."""
    cells, sides = space.skeleton
    clearance, across = space.clearance[tuple(cells.T)], sides[:, 1] - sides[:, 0]
    width = np.hypot(*across.T)
    obstacles = ndimage.label(~space.free, np.ones((3, 3)))[0]
    extents = [max(s.stop - s.start for s in box) for box in ndimage.find_objects(obstacles)]
    is_wall = np.array([0, *extents]) >= _SHORTEST_WALL * space.per_metre
    is_gap = is_wall[obstacles[sides[..., 0], sides[..., 1]]].all(1)
    is_gap &= (width <= _WIDEST_DOORWAY * space.per_metre) & (width >= 1.85 * clearance)
    points, clearance, width = cells[is_gap].astype(float), clearance[is_gap], width[is_gap]
    ahead = across[is_gap, ::-1] * [1, -1] / width[:, None] * space.per_metre
    is_doorway = np.ones(len(points), bool)
    for side in (1, -1):
        widens = np.zeros(len(points), bool)
        for metres in (0.4, 0.7, 1.0):
            beyond = points + side * metres * ahead
            is_wider = space.clearance_at(beyond) >= clearance + 0.12 * space.per_metre
            widens[is_wider] |= space.is_clear(points[is_wider], beyond[is_wider])
        is_doorway &= widens
    order = np.lexsort((clearance[is_doorway], width[is_doorway]))
    return np.asarray(points[is_doorway][order], float)


def _open_spots(space: FreeSpace, roadmap: Roadmap) -> Points:
    """In the open first, row by row. Then the middles of passages, the widest first."""
    is_open = space.clearance_at(roadmap.nodes) >= _OPEN_CLEARANCE * space.per_metre
    midway = space.skeleton.cells
    widest_first = np.argsort(-space.clearance[tuple(midway.T)], kind="stable")
    return np.concatenate([roadmap.nodes[is_open], midway[widest_first]])


def _thinned(
    space: FreeSpace, spots: Points, metres: float, covered: NDArray[np.bool_]
) -> list[Points]:
    """Takes each spot that is not `covered`, and covers what is within `metres` of it.

    The far side of a wall is not covered, however near it is.
    """
    reach, taken = round(metres * space.per_metre), []
    for row, column in spots.astype(int).tolist():
        if covered[row, column]:
            continue
        taken.append(np.array([row, column], float))
        top, left = max(row - reach, 0), max(column - reach, 0)
        window = np.s_[top : row + reach + 1, left : column + reach + 1]
        height, width = space.fits[window].shape
        rows, columns = np.arange(height) + top - row, np.arange(width) + left - column
        is_near = rows[:, None] ** 2 + columns**2 < reach**2
        parts = ndimage.label(space.fits[window] & is_near)[0]
        covered[window] |= parts == parts[row - top, column - left]
    return taken
