"""From the scores of open options to probabilities, and from those to a choice."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from roomwalk.scout.acts import Act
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


class Rule(NamedTuple):
    """When to go back and when to stop. Training fits it on buildings that it held out.

    The networks know the buildings that they learned in, and so in a new one they trust the
    branch that they are on too much. The two penalties undo that.
    """

    move: float = 0.0
    """The score that an option loses for each move on its branch."""
    leg: float = 0.0
    """The same for each leg but the first."""
    detour: float = 1.0
    """Multiplies what walking back costs."""
    temperature: float = 1.0
    """Divides the scores, so that an option with a probability of 70% is right 70% of the time."""
    words: float = 1e9
    """An instruction that is longer has more moves, each of which loses that much less."""
    no_scale: float = 1.0
    """A move counts as this many in a building with no scale, whose places lie further apart."""
    on_a_map: float = 1.0
    """The same on a known map, where it costs no walking to try another branch."""
    on_a_map_with_no_scale: float = 1.0
    """The same where both hold. The product of the two would make it stop too soon."""
    no_scale_detour: float = 1.0
    """Multiplies `detour` in a building with no scale, where only the very place counts."""
    staying: float = 0.0
    """The moves that a stop at the start is charged for. At 0, the penalty favours staying put."""

    def adapted(self, words: int, has_scale: bool, has_map: bool) -> "Rule":
        """With the costs of a move and of a detour for one instruction, in one building."""
        move = self.move * min(1, self.words / max(words, 1))
        if has_map:
            move *= self.on_a_map if has_scale else self.on_a_map_with_no_scale
        elif not has_scale:
            move *= self.no_scale
        detour = self.detour * (1 if has_scale else self.no_scale_detour)
        return self._replace(move=move, detour=detour)


def edge_probabilities(edges: Mapping[Edge, float], rule: Rule, detour_cost: float) -> list[float]:
    """`edges` have their metres of detour, and `detour_cost` is the network's for a metre."""
    cost = rule.detour * detour_cost
    scores = [
        edge.score
        - cost * detour
        - rule.move * (edge.node.depth or rule.staying * edge.act.stop)
        - rule.leg * edge.leg.number
        for edge, detour in edges.items()
    ]
    best = max(scores)
    weights = [math.exp((score - best) / rule.temperature) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]


def act_probabilities(
    edges: Mapping[Edge, float], rule: Rule, detour_cost: float
) -> dict[Act, float]:
    """Edges that end in the same act are added up."""
    probabilities: dict[Act, float] = {}
    for edge, probability in zip(edges, edge_probabilities(edges, rule, detour_cost), strict=True):
        probabilities[edge.act] = probabilities.get(edge.act, 0.0) + probability
    return probabilities


def choose(
    tree: Tree, here: str, probabilities: dict[Act, float], must_stop: bool, rule: Rule
) -> Act:
    """The likeliest move or, once it is time to stop, the stop that is likeliest to succeed."""
    best = max(probabilities, key=probabilities.__getitem__)
    if not (best.stop or must_stop or success(tree, here, probabilities) > _SURE_ENOUGH):
        return best
    walks = tree.map.routes_from(here).lengths

    def worth(stop: Act) -> float:
        cost = _WORTH_OF_A_METRE * rule.detour * walks[stop.viewpoint]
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
