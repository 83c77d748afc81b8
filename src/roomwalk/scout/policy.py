"""From the scores of open options to probabilities, and from those to a choice."""

import math
from collections.abc import Mapping
from statistics import fmean

from roomwalk.scout.acts import Act
from roomwalk.scout.model import Doubt, ScoutModel
from roomwalk.scout.tree import Edge, Tree

# These were chosen on buildings held out of train.
_SURE_ENOUGH = 0.5
"""Once a stop here is this likely to succeed, more looks only lengthen the walk."""
_ENDS_THERE = 0.3
"""The chance that a route ends at a place where it has not stood. Keep it well below
`_SURE_ENOUGH`, or a sure step to a close neighbour would count as having arrived."""
_WORTH_OF_A_METRE = 0.04
"""The chance of success that a metre's walk back must buy."""
NEAR_METRES = 3.0


def edge_probabilities(model: ScoutModel, edges: Mapping[Edge, float], doubt: Doubt) -> list[float]:
    """`edges` have their metres of detour."""
    cost = doubt.detour * fmean(model.network.detour_cost.tolist())
    scores = [
        edge.score - cost * detour - doubt.move * edge.node.depth - doubt.leg * edge.leg.number
        for edge, detour in edges.items()
    ]
    best = max(scores)
    weights = [math.exp((score - best) / model.temperature) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]


def probabilities(model: ScoutModel, edges: Mapping[Edge, float], doubt: Doubt) -> dict[Act, float]:
    """Edges that end in the same act are added up."""
    chances: dict[Act, float] = {}
    for edge, chance in zip(edges, edge_probabilities(model, edges, doubt), strict=True):
        chances[edge.act] = chances.get(edge.act, 0.0) + chance
    return chances


def choose(tree: Tree, here: str, chances: dict[Act, float], must_stop: bool, doubt: Doubt) -> Act:
    """The likeliest move or, once it is time to stop, the stop that is likeliest to succeed."""
    best = max(chances, key=chances.__getitem__)
    if not (best.stop or must_stop or success(tree, here, chances) > _SURE_ENOUGH):
        return best
    walks = tree.map.routes_from(here).lengths

    def worth(stop: Act) -> float:
        cost = _WORTH_OF_A_METRE * doubt.detour * walks[stop.viewpoint]
        return success(tree, stop.viewpoint, chances) - cost

    return max((act for act in chances if act.stop), key=worth)


def success(tree: Tree, viewpoint: str, chances: dict[Act, float]) -> float:
    """The chance that the goal is near enough to `viewpoint`."""
    # With no scale, only the goal itself counts.
    radius = NEAR_METRES if tree.map.has_scale else 1e-9
    apart = tree.map.routes_from(viewpoint).lengths
    return sum(
        chance * (1 if act.stop else _ENDS_THERE)
        for act, chance in chances.items()
        if apart.get(act.viewpoint, radius) < radius
    )
