"""Planning on a known map: where the instruction leads, and the whole way there."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from roomwalk.scout.acts import Route
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.policy import NEAR_METRES, Rule, edge_probabilities
from roomwalk.scout.tree import Edge, Node, Tree
from roomwalk.world.building import Building
from roomwalk.world.graph import Routes
from roomwalk.world.observation import Observation
from roomwalk.world.place_map import edge_length

# These were chosen on val_seen.
_NODES = 30
"""For an instruction of usual length. A longer one gets one for each of its words."""
_LEAST_PROBABILITY = 0.004
_NODES_A_PASS = 3
_CANDIDATES = 20
_PLACES_ON_ROUTES = 0.2
_ROUTES_ON_GOALS = 0.3
"""The power to which one network's probabilities are raised, to weigh on the other's."""
_SECOND_BEST = 0.1
"""With the best place cut off, another must be at least this good beside it."""
_UNSEARCHED = 0.01
_CREDIT_AT_3_METRES = (0.6, 0.2)
"""For a route and for a goal: what a stop is worth there, when it is worth 1 at the very place."""


@dataclass
class Plan:
    model: ScoutModel
    building: Building
    tree: Tree
    instruction: str
    goal_probability: float
    rule: Rule

    def __post_init__(self) -> None:
        self._nodes_left = max(_NODES, min(len(self.instruction.split()), 4 * _NODES))
        self._changed: dict[str, dict[str, float]] = {}
        """The ways out of each place where it has stood, as they really are."""

    def expand(self) -> list[Node]:
        """Grow the likeliest few edges, without walking. The caller scores the new nodes."""
        probabilities: dict[Edge, float] = {}
        for edge, probability in self._weighed(self.tree.open).items():
            if not edge.act.stop and probability > _LEAST_PROBABILITY:
                probabilities[edge] = probability
        nodes: list[Node] = []
        for edge in sorted(probabilities, key=probabilities.__getitem__, reverse=True):
            here, there = edge.node.observation.viewpoint, edge.act.viewpoint
            is_rival = probabilities[edge] > 0.3 * max(probabilities.values())
            if len(nodes) == min(_NODES_A_PASS, self._nodes_left) or (nodes and not is_rival):
                break
            if there in self.building.scenes and there not in edge.leg.nodes:
                links = self.building.graph.links.get(here, ())
                heading = self.building.graph.heading_after(here, there) if there in links else 0
                nodes.append(self.tree.grow(self.building.observe(there, heading), edge))
        self._nodes_left -= len(nodes)
        return nodes

    def stand_at(self, seen: Observation) -> None:
        self._changed[seen.viewpoint] = {way.id: edge_length(way) for way in seen.candidates}

    @property
    def missing_probability(self) -> float:
        """That the command names a place which the building lacks."""
        return self.goal_probability * self._places[1]

    def best_routes(self, here: str, passed: Collection[str]) -> Iterator[Route]:
        """Best first, with ends that are not near each other. None if the place is cut off."""
        edges = self.model.index_of(self.building).edges | self._changed
        reach, ends = Routes(edges, here), self._ends
        likeliest = sorted(ends, key=ends.__getitem__, reverse=True)[:_CANDIDATES]
        radius = NEAR_METRES if self.building.graph.has_scale else 1e-9
        for_route, for_goal = _CREDIT_AT_3_METRES
        loss = (1 - for_route - self.goal_probability * (for_goal - for_route)) / radius
        apart = {end: Routes(edges, end).within(radius) for end in likeliest}

        def worth(end: str) -> float:
            return sum(ends.get(place, 0) * (1 - loss * d) for place, d in apart[end].items())

        likeliest.sort(key=worth, reverse=True)
        reachable = [end for end in likeliest if reach.length(end) < math.inf]
        if not reachable or worth(reachable[0]) < _SECOND_BEST * worth(likeliest[0]):
            return
        taken: set[str] = set()
        for end in reachable:
            if end in taken:
                continue
            taken.update(apart[end])
            walk = [here]
            for stop in [*(stop for stop in self._leg_ends(end) if stop not in passed), end]:
                walk += Routes(edges, walk[-1]).to(stop)
            probability = sum(ends.get(place, 0) for place in apart[end]) * (
                1 - self.missing_probability
            )
            yield Route(
                tuple(walk[1:]) if walk[-1] == end else reach.to(end), min(probability, 1.0)
            )

    def best_stop(self, viewpoint: str) -> Edge | None:
        stops = [edge for edge in self._stops if edge.act.viewpoint == viewpoint]
        return max(stops, key=self._stops.__getitem__, default=None)

    def _leg_ends(self, viewpoint: str) -> tuple[str, ...]:
        stop = self.best_stop(viewpoint)
        return stop.leg.ends if stop and self.goal_probability < 0.5 else ()

    @cached_property
    def _ends(self) -> dict[str, float]:
        """The probability that each place is where the command leads."""
        routes: dict[str, float] = {}
        for edge, probability in self._stops.items():
            routes[edge.act.viewpoint] = routes.get(edge.act.viewpoint, 0) + probability
        places = self._places[0]
        # The place scorer expects a route to end 4 to 6 moves away, which is too far in a tour.
        power = _PLACES_ON_ROUTES * self.building.graph.has_scale
        as_route = {v: p * (places.get(v, 0) + 1e-3) ** power for v, p in routes.items()}
        as_goal = {
            v: p * (routes.get(v, 0) + _UNSEARCHED) ** _ROUTES_ON_GOALS for v, p in places.items()
        }
        ends = dict.fromkeys([*routes, *places], 0.0)
        for share, odds in (
            (1 - self.goal_probability, as_route),
            (self.goal_probability, as_goal),
        ):
            total = sum(odds.values())
            for viewpoint, weight in odds.items():
                ends[viewpoint] += share * weight / total
        return ends

    @cached_property
    def _stops(self) -> dict[Edge, float]:
        return self._weighed([edge for edge in self.tree.open if edge.act.stop])

    @cached_property
    def _places(self) -> tuple[dict[str, float], float]:
        if not self.model.place_scorer:
            return {}, 0.0
        index, start = self.model.index_of(self.building), next(iter(self._changed))
        traits = index.traits(start, Routes(index.edges | self._changed, start))
        return self.model.place_scorer.probabilities(index, self.instruction, traits, is_whole=True)

    def _weighed(self, edges: list[Edge]) -> dict[Edge, float]:
        probabilities = edge_probabilities(dict.fromkeys(edges, 0.0), self.rule, detour_cost=0)
        return dict(zip(edges, probabilities, strict=True))
