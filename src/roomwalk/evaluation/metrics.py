"""R2R's metrics, as pure functions of a graph, a reference path and a walk."""

import math
from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from roomwalk.world.episode import R2R, Benchmark, Episode
from roomwalk.world.graph import Graph

LENGTHS = ("tl", "steps", "ne")
RATES = ("sr", "osr", "spl", "ndtw", "sdtw", "cls", "sr_finished")

_Rate = Annotated[float, Field(ge=0, le=100.001)]  # With room for rounding.


class Metrics(BaseModel):
    """Lengths are metres, or hops in a building with no scale. Rates are percent."""

    tl: float
    steps: int
    """Edges walked, which the retrieval paper's text calls TL."""
    ne: float
    sr: _Rate
    osr: _Rate
    spl: _Rate
    ndtw: _Rate
    sdtw: _Rate
    cls: _Rate
    sr_finished: _Rate | None = None
    """Success that also needs the agent to say `finished`. A prediction file does not tell."""


def success_radius(graph: Graph, benchmark: Benchmark = R2R) -> float:
    """Success is strictly nearer than this. With no scale, under one hop is the goal itself."""
    return benchmark.success_metres if graph.has_scale else 1.0


def measure_episode(
    graph: Graph, episode: Episode, path: Sequence[str], finished: bool | None = None
) -> Metrics:
    """By the rule of the episode's benchmark. The episode must have a goal."""
    graph = episode.benchmark.scoring_graph(graph)
    return measure(graph, episode.path, path, finished, episode.goal_viewpoints, episode.benchmark)


def measure(
    graph: Graph,
    reference: Sequence[str],
    path: Sequence[str],
    finished: bool | None = None,
    goal_viewpoints: Collection[str] | None = None,
    benchmark: Benchmark = R2R,
) -> Metrics:
    radius = success_radius(graph, benchmark)
    walked, intended = graph.length(path), graph.length(reference)
    # One-way links can lead where there is no way back; a mean needs a finite error.
    apart = [
        [
            walked + intended if distance == math.inf else distance
            for distance in graph.distances_from(at, reference)
        ]
        for at in path
    ]
    to_goal = [distances[-1] for distances in apart]
    if goal_viewpoints is None:
        arrived = [distance < radius for distance in to_goal]
    else:
        arrived = [at in goal_viewpoints for at in path]
    success = float(arrived[-1])
    # SPL (Anderson et al., 2018) by the shortest way, as the official scorer has it.
    longer = max(walked, to_goal[0])
    efficiency = to_goal[0] / longer if longer else 1.0
    # nDTW (Ilharco et al., 2019) and CLS (Jain et al., 2019).
    ndtw = math.exp(-_warping_cost(apart) / (radius * len(reference)))
    nearest = map(min, zip(*apart, strict=True))
    coverage = sum(math.exp(-distance / radius) for distance in nearest) / len(reference)
    expected = coverage * intended
    length_score = expected / (expected + abs(expected - walked)) if expected else float(not walked)
    return Metrics(
        tl=walked,
        steps=len(path) - 1,
        ne=to_goal[-1],
        sr=100 * success,
        osr=100.0 * any(arrived),
        spl=100 * success * efficiency,
        ndtw=100 * ndtw,
        sdtw=100 * success * ndtw,
        cls=100 * coverage * length_score,
        sr_finished=None if finished is None else 100 * success * finished,
    )


def _warping_cost(apart: list[list[float]]) -> float:
    above = [0.0] + [math.inf] * len(apart[0])
    for distances in apart:
        row = [math.inf]
        for column, distance in enumerate(distances):
            row.append(distance + min(above[column], above[column + 1], row[-1]))
        above = row
    return above[-1]
