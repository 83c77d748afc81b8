"""Measuring and calibrating a scout, on episodes that it did not learn from."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from scipy.optimize import minimize_scalar

from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.metrics import measure_episode
from roomwalk.scout.acts import Act, right_act
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.walker import Walker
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
    by_length = sorted(episodes, key=lambda episode: len(episode.instruction))
    for start in range(0, len(by_length), _BATCH_SIZE):
        batch = [
            (episode, Walker(model, episode.instruction), Walk(env, episode.benchmark.max_steps))
            for episode in by_length[start : start + _BATCH_SIZE]
            for env in [BuildingEnv(data.building(episode.scan), episode.start, episode.heading)]
        ]
        step = 0
        while walking := [entry for entry in batch if not entry[2].is_over]:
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
    metrics = [measure_episode(data.graph(episode.scan), episode, path) for episode, path in walks]
    return fmean(measured.sr for measured in metrics), fmean(measured.spl for measured in metrics)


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
            math.log(sum(probability ** (1 / factor) for probability in probabilities.values()))
            - math.log(probabilities[right]) / factor
            for probabilities, right in steps
        )

    best = minimize_scalar(loss, bounds=(0.5, 4), method="bounded", options={"xatol": 0.01})
    return round(model.temperature * float(best.x), 2)
