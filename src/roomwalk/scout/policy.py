"""From the scores of open options to probabilities, and from those to a choice."""

import math
from collections.abc import Mapping

from roomwalk.scout.acts import Act
from roomwalk.scout.model import Penalty, ScoutModel
from roomwalk.scout.tree import Edge, Tree

# These were chosen on buildings held out of train.
_SURE_ENOUGH = 0.5
"""Once a stop here is this likely to succeed, more looks only lengthen the walk."""
_ENDS_THERE = 0.3
"""The probability that a route ends at a place where it has not stood. Keep it well below
`_SURE_ENOUGH`, or a sure step to a close neighbour would count as having arrived."""
_WORTH_OF_A_METRE = 0.04
"""The probability of success that a metre's walk back must buy."""
NEAR_METRES = 3.0


def edge_probabilities(
    model: ScoutModel, edges: Mapping[Edge, float], penalty: Penalty
) -> list[float]:
    """`edges` have their metres of detour."""
    cost = penalty.detour * model.network.detour_cost
    scores = [
        edge.score - cost * detour - penalty.move * edge.node.depth - penalty.leg * edge.leg.number
        for edge, detour in edges.items()
    ]
    best = max(scores)
    weights = [math.exp((score - best) / model.temperature) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]


def act_probabilities(
    model: ScoutModel, edges: Mapping[Edge, float], penalty: Penalty
) -> dict[Act, float]:
    """Edges that end in the same act are added up."""
    probabilities: dict[Act, float] = {}
    for edge, probability in zip(edges, edge_probabilities(model, edges, penalty), strict=True):
        probabilities[edge.act] = probabilities.get(edge.act, 0.0) + probability
    return probabilities


def choose(
    tree: Tree, here: str, probabilities: dict[Act, float], must_stop: bool, penalty: Penalty
) -> Act:
    """The likeliest move or, once it is time to stop, the stop that is likeliest to succeed."""
    best = max(probabilities, key=probabilities.__getitem__)
    if not (best.stop or must_stop or success(tree, here, probabilities) > _SURE_ENOUGH):
        return best
    walks = tree.map.routes_from(here).lengths

    def worth(stop: Act) -> float:
        cost = _WORTH_OF_A_METRE * penalty.detour * walks[stop.viewpoint]
        return success(tree, stop.viewpoint, probabilities) - cost

    return max((act for act in probabilities if act.stop), key=worth)


def success(tree: Tree, viewpoint: str, probabilities: dict[Act, float]) -> float:
    """The probability that the goal is near enough to `viewpoint`."""
    # With no scale, only the goal itself counts.
    radius = NEAR_METRES if tree.map.has_scale else 1e-9
    near = tree.map.routes_from(viewpoint).within(radius)
    return sum(
        [
            p * (1 if stop else _ENDS_THERE)
            for (end, stop), p in probabilities.items()
            if end in near
        ]
    )
