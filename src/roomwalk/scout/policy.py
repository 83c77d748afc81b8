"""From the scores of open options to probabilities, and from those to a choice."""

import math
from collections.abc import Sequence

from roomwalk.scout.acts import Act
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.tree import OpenOption, Tree

P = dict(near=0.0, walk=0.0, extra=0.0, stop=1.0, pool=0)


def probabilities(model: ScoutModel, options: Sequence[OpenOption]) -> dict[Act, float]:
    """Options that lead to the same viewpoint from different places are added up."""
    cost = float(model.network.detour_cost.detach().mean()) + P["extra"]
    scores = [(each.option.score - cost * each.detour) / model.temperature for each in options]
    best = max(scores)
    weights = [math.exp(score - best) for score in scores]
    total = sum(weights)
    chances: dict[Act, float] = {}
    for each, weight in zip(options, weights, strict=True):
        act = Act(each.option.viewpoint, each.option.is_stop)
        chances[act] = chances.get(act, 0.0) + weight / total
    return chances


def choose(tree: Tree, here: str, chances: dict[Act, float], must_stop: bool) -> Act:
    stops = [act for act in chances if act.stop]
    best = max(
        stops if must_stop else chances, key=lambda a: chances[a] * (P["stop"] if a.stop else 1)
    )
    if not P["pool"] or (not best.stop and P["pool"] == 1):
        return best
    walks = tree.map.routes_from(here).lengths

    def worth(stop: Act) -> float:
        near = tree.map.routes_from(stop.viewpoint).lengths
        return (
            sum(
                p * (1 if a.stop else P["near"])
                for a, p in chances.items()
                if near.get(a.viewpoint, 9) < 3
            )
            - P["walk"] * walks[stop.viewpoint]
            + 0.01 * chances[stop]
        )

    stop = max(stops, key=worth)
    if P["pool"] == 2 and not must_stop and len(stops) < len(chances):
        move = max((a for a in chances if not a.stop), key=chances.get)
        return stop if worth(stop) * P["stop"] > chances[move] else move
    return stop
