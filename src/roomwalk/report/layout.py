"""Where a building's viewpoints go on a flat map, and on which floor."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roomwalk.world.geometry import displaced
from roomwalk.world.graph import Graph

_LOWEST_STOREY_METRES = 2.0
_LEVEL_METRES = 0.4
_FEWEST_ON_A_FLOOR = 3
_ROUNDS = 100
_LEAST_GAP = 0.7


class MapPoint(NamedTuple):
    x: float
    y: float
    floor: int
    north: float = 0.0
    """Where this viewpoint's heading 0 points on the map, as photos may disagree about it."""


def lay_out(graph: Graph) -> dict[str, MapPoint]:
    """Metres, or with no scale a sketch in which a link is about 1 long."""
    if graph.positions is None:
        return _sketch(graph)
    positions = [graph.positions[name] for name in graph.links]
    floors = floors_of([z for _, _, z in positions])
    return {
        name: MapPoint(x, y, floor)
        for name, (x, y, _), floor in zip(graph.links, positions, floors, strict=True)
    }


def floors_of(heights: Sequence[float]) -> list[int]:
    """A floor is a height that many viewpoints share. Those on stairs join the nearest."""
    ordered = np.sort(heights)
    shared_by = np.searchsorted(ordered, ordered + _LEVEL_METRES, "right") - np.searchsorted(
        ordered, ordered - _LEVEL_METRES
    )
    levels: list[float] = []
    for index in np.argsort(-shared_by, kind="stable"):
        is_apart = all(abs(ordered[index] - each) >= _LOWEST_STOREY_METRES for each in levels)
        if is_apart and (not levels or shared_by[index] >= _FEWEST_ON_A_FLOOR):
            levels.append(ordered[index])
    return [int(np.abs(np.sort(levels) - height).argmin()) for height in heights]


def _sketch(graph: Graph) -> dict[str, MapPoint]:
    placed = _dead_reckoning(graph)
    index = {name: number for number, name in enumerate(placed)}
    edges = [(start, end) for start in graph.links for end in graph.links[start]]
    if not edges:
        return placed
    wanted = [
        displaced((0, 0, 0), graph.links[start][end].heading + placed[start].north, 0, 1)[:2]
        for start, end in edges
    ]
    points = _relaxed(
        np.array([point[:2] for point in placed.values()], np.float64),
        np.array([(index[start], index[end]) for start, end in edges]),
        np.array(wanted),
    )
    return {
        name: point._replace(x=x, y=y)
        for (name, point), (x, y) in zip(placed.items(), points.tolist(), strict=True)
    }


def _dead_reckoning(graph: Graph) -> dict[str, MapPoint]:
    """Walk out from a viewpoint, a pace for each link. Unconnected parts stand side by side."""
    placed: dict[str, MapPoint] = {}
    for origin in graph.links:
        if origin in placed:
            continue
        placed[origin] = MapPoint(
            max((each.x + 2 for each in placed.values()), default=0.0), 0.0, 0
        )
        waiting = deque([origin])
        while waiting:
            here = placed[start := waiting.popleft()]
            for end, link in graph.links[start].items():
                if end not in placed:
                    heading = link.heading + here.north
                    x, y, _ = displaced((here.x, here.y, 0), heading, 0, 1)
                    placed[end] = MapPoint(
                        x, y, 0, (heading - graph.heading_after(start, end)) % 360
                    )
                    waiting.append(end)
    return placed


def _relaxed(
    points: NDArray[np.float64], edges: NDArray[np.int64], wanted: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Share out the error of closed loops, and part viewpoints that landed on each other."""
    links_at = np.maximum(1, np.bincount(edges.ravel(), minlength=len(points)))[:, None]
    points = points + np.random.default_rng(0).normal(0, 1e-3, points.shape)
    for _ in range(_ROUNDS):
        error = points[edges[:, 1]] - points[edges[:, 0]] - wanted
        pull = np.zeros_like(points)
        np.add.at(pull, edges[:, 0], error)
        np.add.at(pull, edges[:, 1], -error)
        points += 0.3 * pull / links_at
        close = _close_pairs(points)
        gap = points[close[:, 1]] - points[close[:, 0]]
        length = np.linalg.norm(gap, axis=1, keepdims=True) + 1e-9
        push = gap / length * (_LEAST_GAP - length) / 2
        np.add.at(points, close[:, 0], -push)
        np.add.at(points, close[:, 1], push)
    return points


def _close_pairs(points: NDArray[np.float64]) -> NDArray[np.int64]:
    """Those nearer than the least gap. SciPy's KDTree takes longer to import than `go` may."""
    # Sorted along a slanted line, since corridors put many points on one x or one y.
    along = points @ np.array([np.cos(1), np.sin(1)])
    order = np.argsort(along)
    along, places = along[order], np.arange(len(points))
    counts = np.searchsorted(along, along + _LEAST_GAP) - places - 1
    first = np.repeat(places, counts)
    second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(counts) - counts, counts)
    pairs = np.stack([order[first], order[second]], axis=1)
    gaps = points[pairs[:, 0]] - points[pairs[:, 1]]
    return np.asarray(pairs[np.hypot(*gaps.T) < _LEAST_GAP], np.int64)
