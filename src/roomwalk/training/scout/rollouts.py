"""Measuring and calibrating a scout, on episodes that it did not learn from."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from scipy.optimize import minimize_scalar

from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.metrics import measure_episode
from roomwalk.scout.acts import Act
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.walker import Walker
from roomwalk.training.scout.teacher import right_act
from roomwalk.world.env import BuildingEnv, Walk
from roomwalk.world.episode import Episode

_BATCH_SIZE = 128


def walk_in_batches(
    model: ScoutModel,
    data: DataFolder,
    episodes: Sequence[Episode],
    watch: Callable[[Episode, Walker, dict[Act, float]], None] = lambda *_: None,
) -> Iterator[tuple[Episode, list[str]]]:
    """Each episode with the path that the `scout` agent walks in it."""
    by_length = sorted(episodes, key=lambda each: len(each.instruction))
    for start in range(0, len(by_length), _BATCH_SIZE):
        batch = [
            (each, Walker(model, each.instruction), Walk(env, each.benchmark.max_steps))
            for each in by_length[start : start + _BATCH_SIZE]
            for env in [BuildingEnv(data.building(each.scan), each.start, each.heading)]
        ]
        step = 0
        while walking := [each for each in batch if not each[2].is_over]:
            step += 1
            Walker.observe_together([(walker, walk.observation) for _, walker, walk in walking])
            for episode, walker, walk in walking:
                probabilities = walker.weigh(walk.observation)
                watch(episode, walker, probabilities)
                act = walker.choose(probabilities, must_stop=step == episode.benchmark.max_steps)
                walk.step(walker.route_to(act), act.stop)
        yield from ((episode, walk.path) for episode, _, walk in batch)


def assess(model: ScoutModel, data: DataFolder, episodes: Sequence[Episode]) -> tuple[float, float]:
    """SR and SPL."""
    walks = walk_in_batches(model, data, episodes)
    metrics = [measure_episode(data.graph(each.scan), each, path) for each, path in walks]
    return fmean(each.sr for each in metrics), fmean(each.spl for each in metrics)


def fit_temperature(model: ScoutModel, data: DataFolder, episodes: Sequence[Episode]) -> float:
    """The temperature under which the right acts, on the scout's own walks, are likeliest."""
    steps: list[tuple[dict[Act, float], Act]] = []

    def note(episode: Episode, walker: Walker, probabilities: dict[Act, float]) -> None:
        right = right_act(walker.tree.nodes, episode.path)
        if probabilities.get(right):
            steps.append((probabilities, right))

    for _ in walk_in_batches(model, data, episodes, note):
        pass

    def loss(factor: float) -> float:
        return sum(
            math.log(sum(each ** (1 / factor) for each in probabilities.values()))
            - math.log(probabilities[right]) / factor
            for probabilities, right in steps
        )

    best = minimize_scalar(loss, bounds=(0.5, 4), method="bounded", options={"xatol": 0.01})
    return round(model.temperature * float(best.x), 2)
