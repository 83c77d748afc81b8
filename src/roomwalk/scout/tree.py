"""The scout's search tree: a node for each place it has stood in, an edge for each option."""

from dataclasses import dataclass, field

from roomwalk.scout.acts import Act
from roomwalk.world.geometry import Position, displaced, wrap
from roomwalk.world.observation import Observation
from roomwalk.world.place_map import PlaceMap, edge_length


@dataclass(eq=False, slots=True)
class Edge:
    """To walk from `node` to a neighbour, or to stop at `node`."""

    node: "Node"
    act: Act
    position: Position
    """By dead reckoning: the start is the origin, and the first heading is +y."""
    turn: float = 0.0
    """Degrees from the way the scout faces at `node`."""
    length: float = 0.0
    score: float = 0.0
    """The sum of the network's scores from the start down to this edge."""
    row: tuple[int, int] = (0, 0)
    """Which of the network's passes scored it, and where in that pass."""


@dataclass(eq=False, slots=True)
class Node:
    observation: Observation
    reached_by: Edge | None = None
    offset: float = 0.0
    """Degrees from the observation's heading to the way the scout counts as facing: along the
    edge that led here, even if a shortcut on its map arrived from another side."""
    facing: float = 0.0
    position: Position = (0.0, 0.0, 0.0)
    walked: float = 0.0
    trail: tuple[Position, ...] = ()
    """The places before this one on its branch."""
    offered: frozenset[str] = frozenset()
    """Every viewpoint that this node or one before it on its branch could walk to."""
    edges: list[Edge] = field(default_factory=list)
    """The stop comes first."""


class Tree:
    def __init__(self) -> None:
        self.map = PlaceMap()
        self.nodes: dict[str, Node] = {}
        self._open: list[Edge] = []

    def grow(self, observation: Observation) -> Node:
        """Add a place where the scout stands for the first time, under its best edge."""
        here = observation.viewpoint
        leading_here = [each for each in self._open if each.act.viewpoint == here]
        edge = max(leading_here, key=lambda each: each.score, default=None)
        node = _node_after(edge, observation) if edge else Node(observation)
        node.edges.append(Edge(node, Act(here, stop=True), node.position))
        for candidate in observation.candidates:
            # An earlier node on this branch offers it already, by a shorter way.
            if candidate.id not in node.offered:
                turn, length = wrap(candidate.heading - node.offset), edge_length(candidate)
                elevation = 0.0 if candidate.distance is None else candidate.elevation
                position = displaced(node.position, node.facing + turn, elevation, length)
                node.edges.append(Edge(node, Act(candidate.id, stop=False), position, turn, length))
        node.offered |= {here, *(each.id for each in observation.candidates)}
        self.map.add(observation)
        self.nodes[here] = node
        self._open = [
            each
            for each in (*self._open, *node.edges)
            if each.act.stop or each.act.viewpoint not in self.nodes
        ]
        return node

    def open_edges(self, here: str) -> dict[Edge, float]:
        """To stop at any place so far, or to go to a new one: each with its metres of detour."""
        lengths = self.map.routes_from(here).lengths
        return {
            edge: max(0.0, lengths[edge.act.viewpoint] - edge.length)
            for edge in self._open
            if edge.act.viewpoint in lengths
        }


def _node_after(edge: Edge, observation: Observation) -> Node:
    before = edge.node
    way_back = [each for each in observation.candidates if each.id == before.observation.viewpoint]
    return Node(
        observation,
        reached_by=edge,
        offset=wrap(way_back[0].heading + 180) if way_back else 0.0,
        facing=before.facing + edge.turn,
        position=edge.position,
        walked=before.walked + edge.length,
        trail=(*before.trail, before.position),
        offered=before.offered,
    )
