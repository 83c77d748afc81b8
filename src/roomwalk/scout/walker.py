"""The scout in one episode, as agents and pruners use it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import islice

from roomwalk.scout import policy
from roomwalk.scout.acts import Act, Route
from roomwalk.scout.earlier_formats import Case
from roomwalk.scout.known_map import Plan
from roomwalk.scout.lexicon import MOST_WORDS, split_words
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.place_index import PlaceIndex
from roomwalk.scout.search import Search
from roomwalk.scout.tree import Node, Tree
from roomwalk.world.building import Building
from roomwalk.world.geometry import SECTOR_COUNT
from roomwalk.world.observation import Observation

_MOST_RECALLS = 16
"""Places that it may look at again from memory in one step, as a route that turns back needs."""
_KEEP_LOOKING_ABOVE = 0.3
"""The probability that a goal is at none of the places so far."""


class Walker:
    """Show it each observation in turn. It need not be obeyed: it follows wherever it is led."""

    _rule: policy.Rule
    _search: Search
    _index: int
    """Of this episode in the search, which others may share."""
    _here: str
    _focus: str
    """Where the route has got to: here, or a place that it has gone on to from memory."""

    def __init__(
        self, model: ScoutModel, instruction: str, known_map: Building | None = None
    ) -> None:
        self.model, self._instruction, self._known_map = model, instruction, known_map
        self._words = split_words(instruction)
        self.can_read = model.lexicon.can_read(instruction)
        self.unread_words = sum(map(str.isalnum, self._words[MOST_WORDS:]))
        self.tree = Tree(model.knows_tours)
        self.goal_probability = 0.0
        """That the instruction names a place to find, and is not a route to follow."""
        self.plan: Plan | None = None
        """On a known map, from the first observation on."""
        self._observation: Observation | None = None
        self._shown: dict[Act, float] = {}
        """The probabilities of the open acts, less those of moves to where it has stood."""
        self._recalled = 0.0
        """The probability of those moves."""
        self._recalls = 0
        self._places: tuple[dict[str, float], float] | None = None

    @staticmethod
    def observe_together(arrivals: Sequence[tuple["Walker", Observation]]) -> None:
        """Let many walkers of one model share the network's passes, ahead of `weigh`."""
        if starting := [(walker, seen) for walker, seen in arrivals if not walker.tree.nodes]:
            Walker._start_together(starting)
        growing = [(w, w._arrive(seen)) for w, seen in arrivals if seen is not w._observation]
        while growing:
            passes = defaultdict(list)
            for walker, nodes in growing:
                for node in nodes:
                    passes[walker._search, not node.reached_by].append((walker._index, node))
            for (search, _), grown in passes.items():
                search.score([index for index, _ in grown], [node for _, node in grown])
            growing = [(walker, nodes) for walker, _ in growing if (nodes := walker._look_ahead())]

    def weigh(self, observation: Observation) -> dict[Act, float]:
        """With no map: the probability of each stop so far, and of each move to a new place."""
        self._observe(observation)
        shown = self._shown
        total = sum(shown.values())
        return {act: p / total if total else 1 / len(shown) for act, p in shown.items()}

    def choose(self, probabilities: dict[Act, float], must_stop: bool) -> Act:
        """`probabilities` are those of `weigh`, perhaps weighed again."""
        with_recalls = self._with_recalls(probabilities)
        act = policy.choose(self.tree, self._focus, with_recalls, must_stop, self._rule)
        if not act.stop or self.goal_probability < 0.5:
            return act
        places, _ = self._weigh_places()
        moves = [act for act in probabilities if not act.stop]
        if moves and not must_stop and self.missing_probability > _KEEP_LOOKING_ABOVE:
            return max(moves, key=probabilities.__getitem__)
        stops = [act for act in probabilities if act.stop]
        return max(stops, key=lambda stop: (probabilities[stop] + 1e-3) * places[stop.viewpoint])

    def route_to(self, act: Act) -> tuple[str, ...]:
        return self.tree.map.routes_from(self._here).to(act.viewpoint)

    def confidence(self, stop: Act, probabilities: dict[Act, float]) -> float:
        """The probability that this stop succeeds, before it is `calibrated`."""
        if self.goal_probability >= 0.5:
            places = {Act(place, stop=True): p for place, p in self._weigh_places()[0].items()}
            return policy.success(self.tree, stop.viewpoint, places) * (
                1 - self.missing_probability
            )
        return policy.success(self.tree, stop.viewpoint, self._with_recalls(probabilities))

    def calibrated(self, confidence: float) -> float:
        """The probability of success for a stop that `confidence` or `best_routes` gave."""
        graph = self._known_map.graph if self._known_map else self.tree.map
        return self.model.calibration.of(confidence, self._known_map is not None, graph.has_scale)

    @property
    def missing_probability(self) -> float:
        """That the command names a place which is neither on the map nor among those seen."""
        if self.plan:
            return self.plan.missing_probability
        return self._weigh_places()[1] if self.goal_probability >= 0.5 else 0.0

    def best_routes(
        self, observation: Observation, count: int, passed: Collection[str] = ()
    ) -> list[Route]:
        """On a known map: whole routes from here. They do not go back for a place `passed`."""
        self._observe(observation)
        assert self.plan
        return list(islice(self.plan.best_routes(observation.viewpoint, passed), count))

    def score(self, observation: Observation) -> list[float]:
        """As a pruner: for each sector, the probability that the next move should go that way."""
        probabilities = self.weigh(observation)
        scores = [0.0] * SECTOR_COUNT
        for way in observation.candidates:
            scores[way.sector] += probabilities.get(Act(way.id, stop=False), 0.0)
        total = sum(scores) or 1.0
        return [score / total for score in scores]

    def attended_words(self, viewpoint: str) -> dict[Act, list[str]]:
        """For each edge of a place, the words that it attended to most, in their order."""
        edges = self.tree.nodes[viewpoint].edges
        which_pass, first = edges[0].row
        attended = self._search.attended_words(which_pass)[first : first + len(edges)]
        return {
            edge.act: [self._words[position] for position in positions if position >= 0]
            for edge, positions in zip(edges, attended, strict=True)
        }

    @staticmethod
    def _start_together(arrivals: Sequence[tuple["Walker", Observation]]) -> None:
        walkers = [walker for walker, _ in arrivals]
        model, commands = walkers[0].model, [walker._instruction for walker in walkers]
        if scorer := model.place_scorer:
            for walker, probability in zip(
                walkers, scorer.goal_probabilities(commands), strict=True
            ):
                walker.goal_probability = probability
        cases = [walker._case(seen) for walker, seen in arrivals]
        if model.format_2:
            chosen = model.format_2.choose(cases)
        else:
            chosen = [
                (model.network, model.rule.adapted(len(w._words), case.has_scale, case.has_map))
                for w, case in zip(walkers, cases, strict=True)
            ]
        by_network = defaultdict(list)
        for walker, (network, rule) in zip(walkers, chosen, strict=True):
            by_network[network].append(walker)
            walker._rule = rule
            if known := walker._known_map:
                walker.plan = Plan(
                    model, known, walker.tree, walker._instruction, walker.goal_probability, rule
                )
        for network, sharing in by_network.items():
            search = Search(model.lexicon, network, [walker._instruction for walker in sharing])
            for index, walker in enumerate(sharing):
                walker._search, walker._index = search, index

    def _case(self, first: Observation) -> Case:
        has_scale = all(way.distance is not None for way in first.candidates)
        if self._known_map:
            has_scale = self._known_map.graph.has_scale
        is_goal = self.goal_probability >= 0.5
        return Case(self._instruction, is_goal, self._known_map is not None, has_scale)

    def _observe(self, observation: Observation) -> None:
        if observation is not self._observation:
            self.observe_together([(self, observation)])

    def _arrive(self, seen: Observation) -> list[Node]:
        """The node that this adds to the tree, if any."""
        tree, here = self.tree, seen.viewpoint
        last = tree.nodes.get(self._here) if tree.nodes else None
        self._observation, self._here, self._focus = seen, here, here
        self._recalls, self._places = 0, None
        if self.plan:
            self.plan.stand_at(seen)
            return [] if tree.nodes else [tree.grow(seen, None)]
        tree.map.add(seen)
        if node := tree.nodes.get(here):
            is_unchanged = all(way.id in node.offered for way in seen.candidates)
            return [] if is_unchanged else [tree.grow(seen, node.reached_by)]
        edge = tree.best_edge_to(here)
        if last and not edge:  # It was carried off its map: as good as the move that it meant.
            edge = max(last.edges[1:] or last.edges, key=lambda edge: edge.score)
        return [tree.grow(seen, edge)]

    def _look_ahead(self) -> list[Node]:
        """Nodes that need no walking: any on a known map, or else one where it has stood."""
        if self.plan:
            return self.plan.expand()
        tree = self.tree
        edges = tree.open_edges(self._focus)
        if self._focus != self._here:
            reach = tree.map.routes_from(self._here).lengths
            edges = {edge: detour for edge, detour in edges.items() if edge.act.viewpoint in reach}
        probabilities = policy.act_probabilities(edges, self._rule, self.model.network.detour_cost)
        best = max(probabilities, key=probabilities.__getitem__)
        recalls = [act for act in probabilities if not act.stop and act.viewpoint in tree.nodes]
        self._shown, self._recalled = probabilities, sum(map(probabilities.pop, recalls))
        if best not in recalls or self._recalls == _MOST_RECALLS:
            return []
        self._recalls, self._focus = self._recalls + 1, best.viewpoint
        return [
            tree.grow(tree.nodes[best.viewpoint].observation, tree.best_edge_to(best.viewpoint))
        ]

    def _with_recalls(self, probabilities: dict[Act, float]) -> dict[Act, float]:
        """Less the share of the moves that `weigh` left out, which are no reason to stop."""
        rest = max(1 - self._recalled, 1e-6)
        return {act: p * rest for act, p in probabilities.items()}

    def _weigh_places(self) -> tuple[dict[str, float], float]:
        if not self._places:
            assert self.model.place_scorer
            index = PlaceIndex(
                self.model.lexicon, [n.observation for n in self.tree.nodes.values()]
            )
            start = index.viewpoints[0]
            traits = index.traits(start, self.tree.map.routes_from(start))
            is_whole = all(end in index.edges for ends in index.edges.values() for end in ends)
            self._places = self.model.place_scorer.probabilities(
                index, self._instruction, traits, is_whole
            )
        return self._places
