"""Walking many episodes at once: as a teacher directs, or as the agent would, to measure it."""

import math
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

import torch
from scipy.optimize import minimize_scalar

from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.metrics import measure
from roomwalk.scout.acts import Act
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.policy import choose, probabilities
from roomwalk.scout.search import Search
from roomwalk.scout.tree import Tree
from roomwalk.training.scout.examples import Example
from roomwalk.training.scout.teacher import right_act
from roomwalk.world.episode import Episode

_BATCH_SIZE = 128
_MAX_STEPS = 15


def roll_out(
    model: ScoutModel,
    examples: Sequence[Example],
    max_steps: int,
    decide: Callable[[int, Tree, str, bool], Act],
) -> tuple[Search, list[list[str]]]:
    """The search, for its scores, and each path that was walked.

    `decide` gets an example's index, its tree, where it stands, and whether this step is the last.
    """
    search = Search(model, [each.episode.instruction for each in examples])
    trees = [Tree() for _ in examples]
    paths = [[each.episode.start] for each in examples]
    arrivals = {
        index: each.building.observe(each.episode.start, each.episode.heading)
        for index, each in enumerate(examples)
    }
    for step in range(max_steps):
        walking = list(arrivals)
        search.score(walking, [trees[index].grow(arrivals.pop(index)) for index in walking])
        for index in walking:
            tree, path, building = trees[index], paths[index], examples[index].building
            act = decide(index, tree, path[-1], step == max_steps - 1)
            path += tree.map.routes_from(path[-1]).to(act.viewpoint)
            if not act.stop:
                heading = building.graph.heading_after(*path[-2:])
                arrivals[index] = building.observe(path[-1], heading)
        if not arrivals:
            break
    return search, paths


def walk_in_batches(
    model: ScoutModel,
    data: DataFolder,
    episodes: Sequence[Episode],
    watch: Callable[[Episode, Tree, dict[Act, float]], None] = lambda *_: None,
) -> Iterator[tuple[Episode, list[str]]]:
    """Each episode with the path that the `scout` agent walks in it."""

    def decide(index: int, tree: Tree, here: str, is_last: bool) -> Act:
        chances = probabilities(model, tree.open_edges(here))
        watch(batch[index], tree, chances)
        return choose(tree, here, chances, is_last)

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
    steps: list[tuple[dict[Act, float], Act]] = []

    def note(episode: Episode, tree: Tree, chances: dict[Act, float]) -> None:
        right = right_act(tree.nodes, episode.path)
        if chances.get(right):
            steps.append((chances, right))

    for _ in walk_in_batches(model, data, episodes, note):
        pass

    def surprise(factor: float) -> float:
        return sum(
            math.log(sum(each ** (1 / factor) for each in chances.values()))
            - math.log(chances[right]) / factor
            for chances, right in steps
        )

    best = minimize_scalar(surprise, bounds=(0.5, 4), method="bounded", options={"xatol": 0.01})
    return round(model.temperature * float(best.x), 2)
