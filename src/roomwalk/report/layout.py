"""Where a building's viewpoints go on a flat map, and on which floor."""

from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roomwalk.places.floors import floors_to_draw
from roomwalk.world.building import Building
from roomwalk.world.geometry import displaced
from roomwalk.world.graph import Graph

_ROUNDS = 100
_LEAST_GAP = 0.7


class MapPoint(NamedTuple):
    x: float
    y: float
    floor: int
    """0 is the ground floor, and that of every place where floors are unknown."""
    north: float = 0.0
    """Where this viewpoint's heading 0 points on the map, as photos may disagree about it."""


def lay_out(building: Building) -> dict[str, MapPoint]:
    """Metres, or with no scale a sketch of each floor in which a link is about 1 long."""
    graph = building.graph
    floors = {name: floor or 0 for name, floor in floors_to_draw(building).items()}
    if graph.positions is None:
        return _sketch(graph, floors)
    return {name: MapPoint(*graph.positions[name][:2], floors[name]) for name in graph.links}


def _sketch(graph: Graph, floors: Mapping[str, int]) -> dict[str, MapPoint]:
    placed = {
        name: point._replace(floor=floors[name]) for name, point in _dead_reckoning(graph).items()
    }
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
        np.array([point.floor for point in placed.values()]),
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
            max((point.x + 2 for point in placed.values()), default=0.0), 0.0, 0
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
    points: NDArray[np.float64],
    edges: NDArray[np.int64],
    wanted: NDArray[np.float64],
    floors: NDArray[np.int64],
) -> NDArray[np.float64]:
    """Share out the error of closed loops, and part viewpoints that collide on one floor."""
    links_at = np.maximum(1, np.bincount(edges.ravel(), minlength=len(points)))[:, None]
    points = points + np.random.default_rng(0).normal(0, 1e-3, points.shape)
    for _ in range(_ROUNDS):
        error = points[edges[:, 1]] - points[edges[:, 0]] - wanted
        pull = np.zeros_like(points)
        np.add.at(pull, edges[:, 0], error)
        np.add.at(pull, edges[:, 1], -error)
        points += 0.3 * pull / links_at
        close = _close_pairs(points)
        close = close[floors[close[:, 0]] == floors[close[:, 1]]]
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
