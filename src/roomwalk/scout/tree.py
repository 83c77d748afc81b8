"""The scout's search tree: a node for each place it has looked at, an edge for each option.

A route is a chain of legs, each a shortest way. Within a leg no place comes twice, so a route
turns back by starting a new leg.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from roomwalk.scout.acts import Act
from roomwalk.world.geometry import Position, displaced, wrap
from roomwalk.world.observation import Candidate, Observation
from roomwalk.world.place_map import PlaceMap, edge_length

_ORIGIN = (0.0, 0.0, 0.0)


@dataclass(eq=False, slots=True)
class Leg:
    number: int = 0
    ends: tuple[str, ...] = ()
    """Where each of the legs before this one ended."""
    passed: tuple[str, ...] = ()
    """The places on those legs, in order."""
    nodes: dict[str, "Node"] = field(default_factory=dict)


@dataclass(eq=False, slots=True)
class Edge:
    """To walk from `node` to a neighbour, to stop at `node`, or to start a new leg there."""

    node: "Node"
    act: Act
    leg: Leg
    """The leg that it leads into."""
    position: Position = _ORIGIN
    """By dead reckoning: the leg's start is the origin, and its first heading is +y."""
    turn: float = 0.0
    """Degrees from the way the scout faces at `node`."""
    length: float = 0.0
    elevation: float = 0.0
    was_offered: bool = False
    """An earlier node on its leg has an edge to the same place."""
    score: float = 0.0
    """The sum of the network's scores from the root down to this edge."""
    row: tuple[int, int] = (0, 0)
    """Which of the network's passes scored it, and where in that pass."""

    @property
    def starts_leg(self) -> bool:
        return self.leg is not self.node.leg


@dataclass(eq=False, slots=True)
class Node:
    observation: Observation
    leg: Leg
    reached_by: Edge | None = None
    depth: int = 0
    """Moves from the root, over all legs."""
    offset: float = 0.0
    """Degrees from the observation's heading to the way the scout counts as facing: along the
    edge that led here, even if a shortcut on its map arrived from another side."""
    facing: float = 0.0
    position: Position = _ORIGIN
    walked: float = 0.0
    trail: tuple[Position, ...] = ()
    """The places before this one on its leg."""
    offered: frozenset[str] = frozenset()
    """Every viewpoint that this node or one before it on its leg could walk to."""
    edges: list[Edge] = field(default_factory=list)
    """The stop, and then the moves."""
    next_leg: Edge | None = None
    """Scored in the stop's row. A leg's first node has none."""

    def offset_in(self, observation: Observation) -> float:
        """Its `offset` for another look at the same place."""
        return wrap(self.observation.heading + self.offset - observation.heading)

    def branch(self) -> Iterator["Node"]:
        """The nodes from the root to this one."""
        if self.reached_by:
            yield from self.reached_by.node.branch()
        yield self


class Tree:
    def __init__(self, offers_again: bool = False) -> None:
        """With `offers_again`, a leg in a building with no scale need not be a shortest way.

        A tour's few photos are linked so densely that an instruction's route seldom is one.
        """
        self._offers_again = offers_again
        self.map = PlaceMap()
        self.first_leg = Leg()
        self.nodes: dict[str, Node] = {}
        """The latest at each viewpoint."""
        self.open: list[Edge] = []
        """Every stop, and every edge that has no node at its end yet."""

    def best_edge_to(self, viewpoint: str, leg: Leg | None = None) -> Edge | None:
        act = Act(viewpoint, stop=False)
        edges = [edge for edge in self.open if edge.act == act and leg in (None, edge.leg)]
        return max(edges, key=lambda edge: edge.score, default=None)

    def grow(self, observation: Observation, edge: Edge | None) -> Node:
        """Add the node at the end of `edge`, or the root. It replaces one that is there."""
        here = observation.viewpoint
        leg = edge.leg if edge else self.first_leg
        replaced = leg.nodes.get(here)
        node = _node_after(edge, observation) if edge else Node(observation, leg)
        if replaced:
            node.offset = replaced.offset_in(observation)
        node.edges.append(Edge(node, Act(here, stop=True), leg, node.position))
        for candidate in observation.candidates:
            is_offered_again = self._offers_again and candidate.distance is None
            if candidate.id not in (leg.nodes if is_offered_again else node.offered):
                node.edges.append(_edge_to(candidate, node))
        node.offered |= {here, *(way.id for way in observation.candidates)}
        self.nodes[here] = leg.nodes[here] = node
        self.open = [
            edge
            for edge in (*self.open, *node.edges)
            if edge.node is not replaced
            and (edge.act.stop or edge.act.viewpoint not in edge.leg.nodes)
        ]
        if node.trail:
            node.next_leg = Edge(node, Act(here, stop=False), Leg(leg.number + 1))
            self.open.append(node.next_leg)
        return node

    def open_edges(self, here: str) -> dict[Edge, float]:
        """Those that its map can reach from here, each with its metres of detour."""
        lengths = self.map.routes_from(here).lengths
        return {
            edge: length - edge.length if length > edge.length else 0.0
            for edge in self.open
            if (length := lengths.get(edge.act.viewpoint)) is not None
        }


def _edge_to(candidate: Candidate, node: Node) -> Edge:
    turn, length = wrap(candidate.heading - node.offset), edge_length(candidate)
    if node.leg.number and abs(turn) > 179.999:  # Rounding must not pick a side for the way back.
        turn = 180.0
    slope = 0.0 if candidate.distance is None else candidate.elevation
    position = displaced(node.position, node.facing + turn, slope, length)
    act, was_offered = Act(candidate.id, stop=False), candidate.id in node.offered
    return Edge(node, act, node.leg, position, turn, length, candidate.elevation, was_offered)


def _node_after(edge: Edge, observation: Observation) -> Node:
    before = edge.node
    if edge.starts_leg:
        edge.leg.ends = (*before.leg.ends, observation.viewpoint)
        edge.leg.passed = tuple(node.observation.viewpoint for node in before.branch())
        return Node(observation, edge.leg, edge, before.depth, before.offset_in(observation))
    way_back = [way for way in observation.candidates if way.id == before.observation.viewpoint]
    return Node(
        observation,
        edge.leg,
        reached_by=edge,
        depth=before.depth + 1,
        offset=wrap(way_back[0].heading + 180) if way_back else 0.0,
        facing=before.facing + edge.turn,
        position=edge.position,
        walked=before.walked + edge.length,
        trail=(*before.trail, before.position),
        offered=before.offered,
    )
