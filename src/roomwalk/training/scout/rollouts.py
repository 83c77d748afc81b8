"""Walking a scout through many examples at once, to measure it."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from roomwalk.evaluation.metrics import Metrics, measure_episode
from roomwalk.scout.acts import Act
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.walker import Walker
from roomwalk.training.scout.examples import Example
from roomwalk.world.env import BuildingEnv, Walk

_BATCH_SIZE = 128


class Outcome(NamedTuple):
    example: Example
    path: list[str]
    metrics: Metrics
    confidence: float
    """In its stop, before calibration."""


def walk_in_batches(
    model: ScoutModel,
    examples: Sequence[Example],
    watch: Callable[[Example, Walker, dict[Act, float]], None] = lambda *_: None,
) -> Iterator[Outcome]:
    """As the `scout` agent walks with no map."""
    for batch in _batches(examples):
        walking = [
            (example, Walker(model, episode.instruction), Walk(env, episode.benchmark.max_steps))
            for example in batch
            for episode in [example.episode]
            for env in [BuildingEnv(example.building, episode.start, episode.heading)]
        ]
        step = 0
        while walking := [entry for entry in walking if not entry[2].is_over]:
            step += 1
            Walker.observe_together([(walker, walk.observation) for _, walker, walk in walking])
            for example, walker, walk in walking:
                probabilities = walker.weigh(walk.observation)
                watch(example, walker, probabilities)
                act = walker.choose(probabilities, step == example.episode.benchmark.max_steps)
                walk.step(walker.route_to(act), act.stop)
                if walk.is_over:
                    yield _outcome(example, walk.path, walker.confidence(act, probabilities))


def plan_in_batches(model: ScoutModel, examples: Sequence[Example]) -> Iterator[Outcome]:
    """As the `scout` agent walks on a known map."""
    for batch in _batches(examples):
        arrivals = [
            (Walker(model, example.episode.instruction, example.building), example.observe(None))
            for example in batch
        ]
        Walker.observe_together(arrivals)
        for example, (walker, seen) in zip(batch, arrivals, strict=True):
            for route in walker.best_routes(seen, 1):
                yield _outcome(example, (seen.viewpoint, *route.viewpoints), route.probability)


def assess(model: ScoutModel, examples: Sequence[Example]) -> tuple[float, float]:
    """SR and SPL."""
    metrics = [outcome.metrics for outcome in walk_in_batches(model, examples)]
    return fmean(measured.sr for measured in metrics), fmean(measured.spl for measured in metrics)


def _batches(examples: Sequence[Example]) -> list[list[Example]]:
    ordered = sorted(examples, key=lambda example: len(example.episode.instruction))
    return [ordered[start : start + _BATCH_SIZE] for start in range(0, len(ordered), _BATCH_SIZE)]


def _outcome(example: Example, path: Sequence[str], confidence: float) -> Outcome:
    metrics = measure_episode(example.building.graph, example.episode, path)
    return Outcome(example, list(path), metrics, confidence)
