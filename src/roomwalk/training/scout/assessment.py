"""Measuring and calibrating a scout in batches, on episodes that it did not learn from."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

import torch
from scipy.optimize import minimize_scalar

from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.metrics import measure
from roomwalk.scout.acts import Act
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.policy import probabilities
from roomwalk.training.scout.rollouts import Turn, as_the_agent, roll_out
from roomwalk.training.scout.teacher import right_act
from roomwalk.training.scout.variations import Example
from roomwalk.world.episode import Episode

_BATCH_SIZE = 128
_MAX_STEPS = 15


def walk_in_batches(
    model: ScoutModel,
    data: DataFolder,
    episodes: Sequence[Episode],
    watch: Callable[[Turn], None] = lambda _: None,
) -> Iterator[tuple[Episode, list[str]]]:
    """Each episode with the path that the `scout` agent walks in it."""
    choose = as_the_agent(model)

    def decide(turn: Turn) -> Act:
        watch(turn)
        return choose(turn)

    by_length = sorted(episodes, key=lambda each: len(each.instruction))
    for start in range(0, len(by_length), _BATCH_SIZE):
        batch = by_length[start : start + _BATCH_SIZE]
        examples = [Example(each, data.building(each.scan)) for each in batch]
        with torch.no_grad():
            _, paths = roll_out(model, examples, _MAX_STEPS, decide)
        yield from zip(batch, paths, strict=True)


def assess(model: ScoutModel, data: DataFolder, episodes: Sequence[Episode]) -> tuple[float, float]:
    """SR and SPL."""
    walks = walk_in_batches(model, data, episodes)
    metrics = [measure(data.graph(each.scan), each.path, path) for each, path in walks]
    return fmean(each.sr for each in metrics), fmean(each.spl for each in metrics)


def fit_temperature(model: ScoutModel, data: DataFolder, episodes: Sequence[Episode]) -> float:
    """The temperature under which the right acts, on the scout's own walks, are likeliest."""
    turns: list[tuple[dict[Act, float], Act]] = []

    def note(turn: Turn) -> None:
        chances = probabilities(model, turn.options)
        right = right_act(turn.tree.places, turn.episode.path)
        if chances.get(right):
            turns.append((chances, right))

    for _ in walk_in_batches(model, data, episodes, note):
        pass

    def surprise(factor: float) -> float:
        return sum(
            math.log(sum(each ** (1 / factor) for each in chances.values()))
            - math.log(chances[right]) / factor
            for chances, right in turns
        )

    best = minimize_scalar(surprise, bounds=(0.5, 4), method="bounded", options={"xatol": 0.01})
    return round(model.temperature * float(best.x), 2)
