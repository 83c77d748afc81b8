"""Where a round robot fits on an occupancy grid, and the shortest ways that it can drive there.

A point is (row, column) in cells, with whole numbers at the cells' centres. Lengths are in cells.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from roomwalk.tours.robot_map_grid import FREE, Cells
from roomwalk.world.robot import Grid

Points = NDArray[np.float64]
Indexes = NDArray[np.intp]

FARTHEST_SHIFT = 0.5
"""Metres by which a place or a pose is moved, if the robot does not fit where it is."""

# Clearance is measured to a blocked cell's centre. Its corner is 0.71 nearer, and interpolating
# between cells can overstate a distance by a little more.
_MARGIN_CELLS = 0.8
_NODE_METRES = 0.2
_WIDEST_PASSAGE_METRES = 2.0
_BEND_SEARCH_METRES = 0.8
_METRES_A_BEND = 0.12
_LINES_AT_ONCE = 500_000


class Skeleton(NamedTuple):
    """The cells that lie midway between two obstacles on opposite sides."""

    cells: Indexes
    sides: Indexes
    """For each cell, the nearest blocked cell on either side: (cells, 2, 2)."""


class FreeSpace:
    def __init__(self, grid: Grid, cells: Cells, window: tuple[slice, slice]) -> None:
        """Only the cells in `window` are used. All round it counts as blocked."""
        self.grid = grid
        self.per_metre = 1 / grid.resolution
        self.free = np.pad(cells[window] == FREE, 1)
        self._corner = np.array([window[0].start, window[1].start]) - 1
        distances, nearest = ndimage.distance_transform_edt(self.free, return_indices=True)
        self.clearance = distances.astype(np.float32)
        """From each cell to the nearest one that is not free."""
        self.needed = grid.robot_radius * self.per_metre + _MARGIN_CELLS
        self.fits = self.clearance >= self.needed
        self.skeleton = self._skeleton(nearest)

    def to_point(self, x: float, y: float) -> Points:
        column, row = self.grid.to_pixel(x, y)
        point: Points = np.array([row, column]) - 0.5 - self._corner
        return point

    def to_map(self, point: Points) -> tuple[float, float]:
        row, column = (point + self._corner + 0.5).tolist()
        x, y = self.grid.to_map(column, row)
        return round(x, 4) + 0.0, round(y, 4) + 0.0

    def clearance_at(self, points: Points) -> NDArray[np.float32]:
        return ndimage.map_coordinates(self.clearance, points.T, np.float32, order=1)

    def is_clear(self, starts: Points, ends: Points) -> NDArray[np.bool_]:
        """Whether the robot fits all along each straight line."""
        starts, ends = np.broadcast_arrays(np.atleast_2d(starts), np.atleast_2d(ends))
        lengths = np.hypot(*(ends - starts).T)
        directions = (ends - starts) / np.maximum(lengths, 1e-9)[:, None]
        clear, done = np.ones(len(lengths), bool), np.zeros(len(lengths))
        active = np.arange(len(lengths))
        while len(active):
            # Half a cell at a time. With few lines left, a call costs more than its samples.
            steps = np.arange(1 if len(active) > 300 else 12) / 2
            along = np.minimum(done[active, None] + steps, lengths[active, None])
            points = starts[active, None] + directions[active, None] * along[..., None]
            spare = self.clearance_at(points.reshape(-1, 2)).reshape(along.shape) - self.needed
            clear[active] = spare.min(1) >= 0
            # Nothing is in the way for as far as there is room to spare.
            done[active] = along[:, -1] + np.maximum(spare[:, -1], 0.5)
            active = active[clear[active] & (along[:, -1] < lengths[active])]
        return clear

    def straightened(self, way: Points) -> Points:
        """The same way with only its ends and the bends that it needs."""
        bends = [way[here := 0]]
        while here < len(way) - 1:
            in_sight = np.flatnonzero(self.is_clear(way[here], way[here + 1 :]))
            bends.append(way[here := here + 1 + int(in_sight.max(initial=0))])
        index = 1
        while index < len(bends) - 1:
            # Two bends round one corner become one, where that costs little.
            if index < len(bends) - 2 and self._replace_bends(bends, index, 2, _METRES_A_BEND):
                continue
            self._replace_bends(bends, index, 1, 0)
            index += 1
        return np.array(bends)

    def _replace_bends(self, bends: list[Points], first: int, count: int, metres: float) -> bool:
        """By the best single bend near them, if the way is then under `metres` longer."""
        stretch = np.array(bends[first - 1 : first + count + 1])
        spots = np.round(stretch[1:-1].mean(0)) + self._offsets
        lengths = np.hypot(*(spots - stretch[0]).T) + np.hypot(*(spots - stretch[-1]).T)
        spots = spots[order := np.argsort(lengths, kind="stable")]
        spots = spots[lengths[order] < length_of(stretch) + metres * self.per_metre]
        for end in (stretch[0], stretch[-1]):
            spots = spots[self.is_clear(spots, end)]
        if len(spots):
            bends[first : first + count] = [spots[0]]
        return bool(len(spots))

    @cached_property
    def _offsets(self) -> Points:
        """To every 5 cm of a square round a cell, or to every cell if they are larger."""
        step = max(1, round(0.05 * self.per_metre))
        count = math.ceil(_BEND_SEARCH_METRES * self.per_metre / step)
        return np.argwhere(np.ones((2 * count + 1,) * 2)) * float(step) - count * step

    def spots_near(self, point: Points) -> dict[int, Points]:
        """Where the robot fits within FARTHEST_SHIFT: the nearest point of each connected area."""
        reach = FARTHEST_SHIFT * self.per_metre
        low = np.clip(np.floor(point - reach), 0, self.fits.shape).astype(int)
        high = np.clip(np.ceil(point + reach) + 1, 0, self.fits.shape).astype(int)
        cells = np.argwhere(self.fits[low[0] : high[0], low[1] : high[1]]) + low
        distances = np.hypot(*(cells - point).T)
        order = np.argsort(distances, kind="stable")
        cells = cells[order[distances[order] < reach]]
        areas = self.areas[tuple(cells.T)]
        firsts = sorted(np.unique(areas, return_index=True)[1])
        spots = {int(areas[index]): cells[index].astype(float) for index in firsts}
        if spots and self.is_clear(point, cells[0].astype(float))[0]:
            spots[int(areas[0])] = point
        return spots

    @cached_property
    def areas(self) -> NDArray[np.int32]:
        """A number for each connected area in which the robot fits, and 0 elsewhere."""
        return np.asarray(ndimage.label(self.fits)[0], np.int32)

    def _skeleton(self, nearest: NDArray[np.int32]) -> Skeleton:
        """Across it, the nearest obstacle of two neighbouring cells jumps to the other side."""
        is_narrow = self.clearance <= _WIDEST_PASSAGE_METRES / 2 * self.per_metre
        narrow = np.argwhere(self.fits & is_narrow)
        clearance, own = self.clearance[tuple(narrow.T)], nearest[:, *narrow.T].T
        is_midway, other = np.zeros(len(narrow), bool), own.copy()
        for step in ((0, 1), (1, 0), (0, -1), (-1, 0)):
            beside = tuple((narrow + step).T)
            across = nearest[:, *beside].T
            # 1.6 is an angle of 106 degrees, which leaves out the diagonals of a room's corners.
            jumps = np.hypot(*(across - own).T) >= 1.6 * clearance
            jumps &= clearance >= self.clearance[beside]
            other[jumps] = across[jumps]
            is_midway |= jumps
        return Skeleton(narrow[is_midway], np.stack([own, other], 1)[is_midway].astype(np.intp))


class Roadmap:
    """A point about every 20 cm, joined to those round it. It is searched in place of the cells."""

    def __init__(self, space: FreeSpace) -> None:
        self._space = space
        # No wider than the robot, so that no block has room for it on both sides of a wall.
        size = max(1, min(round(_NODE_METRES * space.per_metre), int(2 * space.needed)))
        midway = space.skeleton.cells
        tight = midway[space.clearance[tuple(midway.T)] < space.needed + size / 2]
        is_node = np.zeros_like(space.fits)
        for cells in (_clearest_of_blocks(space.clearance, size), tight):
            is_node[tuple(cells.T)] = True
        self.nodes: Points = np.argwhere(is_node & space.fits).astype(float)
        self._tree = KDTree(self.nodes)
        pairs = self._tree.query_pairs(2.3 * size, output_type="ndarray").astype(np.int32)
        batches = np.array_split(pairs, len(pairs) // _LINES_AT_ONCE + 1)
        self.edges = np.concatenate([batch[self._are_clear(batch)] for batch in batches])
        self.lengths = np.hypot(*(self.nodes[self.edges[:, 0]] - self.nodes[self.edges[:, 1]]).T)
        one_way = csr_array((self.lengths, tuple(self.edges.T)), shape=(len(self.nodes),) * 2)
        self._matrix = (one_way + one_way.T).tocsr()

    def _are_clear(self, pairs: NDArray[np.int32]) -> NDArray[np.bool_]:
        starts, ends = self.nodes[pairs[:, 0]], self.nodes[pairs[:, 1]]
        spare = self._space.clearance[tuple(starts.astype(int).T)] - self._space.needed
        clear: NDArray[np.bool_] = spare > np.hypot(*(ends - starts).T)
        clear[~clear] = self._space.is_clear(starts[~clear], ends[~clear])
        return clear

    def entries(self, points: Points) -> Indexes:
        """For each point, the nearest node in a clear line from it, or -1 if there is none."""
        count = min(16, len(self.nodes))
        near = np.reshape(self._tree.query(points, count)[1], (len(points), count))
        clear = self._space.is_clear(np.repeat(points, count, 0), self.nodes[near.ravel()])
        clear = clear.reshape(near.shape)
        return np.where(clear.any(1), near[np.arange(len(near)), clear.argmax(1)], -1)

    def search(self, starts: Indexes) -> "Ways":
        found = dijkstra(self._matrix, indices=starts, min_only=True, return_predecessors=True)
        return Ways(self.nodes, *found)

    def nearest(self, ways: "Ways", points: Points) -> tuple[int, Points] | None:
        """The index of the point that `ways` reaches first, and the nodes on the way to it."""
        entries = self.entries(points)
        lengths = ways.lengths[entries] + np.hypot(*(points - self.nodes[entries]).T)
        lengths[entries < 0] = np.inf
        index = int(lengths.argmin())
        return (index, ways.to(entries[index])) if lengths[index] < np.inf else None


class Ways(NamedTuple):
    """The shortest way to each node of a roadmap, from the nearest of some starts."""

    nodes: Points
    lengths: NDArray[np.float64]
    came_from: NDArray[np.int32]
    start: NDArray[np.int32]
    """Negative where there is no way."""

    def to(self, node: int) -> Points:
        way = [node]
        while self.came_from[way[-1]] >= 0:
            way.append(int(self.came_from[way[-1]]))
        return self.nodes[way[::-1]]


def length_of(way: Points) -> float:
    return float(np.hypot(*np.diff(way, axis=0).T).sum())


def _clearest_of_blocks(clearance: NDArray[np.float32], size: int) -> Indexes:
    """In each square block of cells, the one farthest from any obstacle."""
    padded = np.pad(clearance, [(0, -length % size) for length in clearance.shape])
    rows, columns = (length // size for length in padded.shape)
    blocks = padded.reshape(rows, size, columns, size).swapaxes(1, 2).reshape(rows * columns, -1)
    corners = np.stack(np.divmod(np.arange(rows * columns), columns), 1) * size
    cells: Indexes = corners + np.stack(np.divmod(blocks.argmax(1), size), 1)
    return cells
