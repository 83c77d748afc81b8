"""Walking many episodes at once, as the agent would or as a teacher directs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from roomwalk.scout.acts import Act
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.policy import choose, probabilities
from roomwalk.scout.search import Search
from roomwalk.scout.tree import OpenOption, Tree
from roomwalk.training.scout.variations import Example
from roomwalk.world.episode import Episode


@dataclass(frozen=True)
class Turn:
    """One walker, about to decide."""

    index: int
    episode: Episode
    tree: Tree
    here: str
    options: list[OpenOption]
    is_last: bool


def roll_out(
    model: ScoutModel, examples: Sequence[Example], max_steps: int, decide: Callable[[Turn], Act]
) -> tuple[Search, list[list[str]]]:
    """The search, for its scores, and each path that was walked."""
    search = Search(model, [each.episode.instruction for each in examples])
    paths = [[each.episode.start] for each in examples]
    arrivals = {
        index: each.building.observe(each.episode.start, each.episode.heading)
        for index, each in enumerate(examples)
    }
    for step in range(max_steps):
        search.arrive(arrivals)
        walking, arrivals = list(arrivals), {}
        for index in walking:
            tree, path, building = search.trees[index], paths[index], examples[index].building
            act = decide(
                Turn(
                    index,
                    examples[index].episode,
                    tree,
                    path[-1],
                    tree.open_options(path[-1]),
                    step == max_steps - 1,
                )
            )
            path += tree.map.routes_from(path[-1]).to(act.viewpoint)
            if not act.stop:
                arrivals[index] = building.observe(
                    path[-1], building.graph.heading_after(*path[-2:])
                )
        if not arrivals:
            break
    return search, paths


def as_the_agent(model: ScoutModel) -> Callable[[Turn], Act]:
    return lambda turn: choose(
        turn.tree, turn.here, probabilities(model, turn.options), turn.is_last
    )
