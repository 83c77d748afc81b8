"""What the network is told about each edge. Training and the agent both use this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from roomwalk.arrays import Floats, Integers
from roomwalk.scout.lexicon import CAPTION_SIZE, Lexicon, Place, described_by
from roomwalk.scout.rooms import ROOMS
from roomwalk.scout.tree import Node
from roomwalk.world.geometry import SECTOR_COUNT, SECTOR_WIDTH

Column = NDArray[Any]
"""A value for each edge."""

GEOMETRY_SIZE = 59
TEXT_SIZE = 2 * CAPTION_SIZE + len(ROOMS)
_STAIR_METRES = 0.3

# Where to look for an instruction's words: degrees from the edge's direction, and how widely.
_WINDOWS = np.array([(0, 45), (0, 100), (70, 65), (-70, 65), (180, 65), (0, 1e6)], np.float32)
MATCH_SIZE = len(_WINDOWS) + 4
"""After the windows: the summary, the objects ahead, those all round, and the type of room."""


@dataclass(frozen=True)
class Features:
    """A row for each edge of several nodes."""

    node_of: Integers
    slot_of: Integers
    """Its position among its node's edges; the stop is 0."""
    groups: list[tuple[int, int]]
    """The nodes in runs that have as many edges: how many nodes, and how many edges each has."""
    geometry: Floats
    views: Floats
    """The vector of the view along the edge."""
    scenes: Floats
    """For each node, the vector of its whole scene, and the type of its room."""
    matches: Floats
    """(edges, windows, words): how strongly each word of the instruction is seen."""


def extract_features(lexicon: Lexicon, nodes: Sequence[Node], tokens: Integers) -> Features:
    """`tokens` has one padded instruction for each node."""
    counts = np.array([len(node.edges) for node in nodes])
    node_of, slot_of = np.nonzero(np.arange(counts.max()) < counts[:, None])
    places = [_read_place(lexicon, node) for node in nodes]
    by_node = _NodeColumns(*np.array([_node_row(node) for node in nodes])[node_of].T)
    by_edge = _EdgeColumns(*np.array([row for node in nodes for row in _edge_rows(node)]).T)
    weights = window_weights(((by_node.heading + by_edge.turn) % 360).astype(np.float32))

    rooms = np.array([place.rooms for place in places])
    vectors = np.array([place.vectors for place in places])
    unseen = np.array([place.unseen for place in places])[node_of]
    words = np.count_nonzero(tokens, axis=1)[node_of]
    geometry = [
        *_geometry(by_node, by_edge, node_of, slot_of, words),
        *_context(by_node, by_edge, words, unseen, weights[:, 0, :-1]),
    ]
    return Features(
        node_of=node_of,
        slot_of=slot_of,
        groups=[(len(list(run)), edges) for edges, run in groupby(counts.tolist())],
        geometry=np.array(geometry, np.float32).T.copy(),
        views=(weights[:, :1] @ vectors[node_of])[:, 0],
        scenes=np.hstack([vectors[:, -1], 4 * rooms]),
        matches=words_seen(lexicon, places, tokens, node_of, weights),
    )


def words_seen(
    lexicon: Lexicon, places: Sequence[Place], tokens: Integers, place_of: Integers, weights: Floats
) -> Floats:
    """(edges, windows, words), from each place's `tokens` and each edge's `window_weights`."""
    rows = [place.mentions.take(words, 1) for place, words in zip(places, tokens, strict=True)]
    mentions = np.array(rows) / np.float32(255)
    in_captions, in_objects = mentions[:, : SECTOR_COUNT + 1], mentions[:, SECTOR_COUNT + 1 :]
    rooms = np.array([place.rooms for place in places])
    matches = [
        weights @ in_captions[place_of],
        weights[:, :1, :-1] @ in_objects[place_of],
        in_objects.max(1, keepdims=True)[place_of] / 2,
        (rooms[:, None] @ lexicon.room_words[:, tokens].swapaxes(0, 1))[place_of] / 2,
    ]
    return np.concatenate(matches, 1)


def _read_place(lexicon: Lexicon, node: Node) -> Place:
    seen = node.observation
    if node.reached_by:
        seen = described_by(node.reached_by.node.observation.candidates, seen)
    return lexicon.read_place(seen)


class _NodeColumns(NamedTuple):
    heading: Column
    """The way that the scout counts as facing, from north."""
    facing: Column
    walked: Column
    height: Column
    from_start: Column
    depth: Column
    legs: Column
    neighbours: Column
    has_no_scale: Column
    usual_elevation: Column


def _node_row(node: Node) -> tuple[float, ...]:
    ways = node.observation.candidates
    return (
        node.observation.heading + node.offset,
        node.facing,
        node.walked,
        node.position[2],
        math.hypot(*node.position),
        len(node.trail),
        node.leg.number,
        len(ways),
        None in [way.distance for way in ways],
        sum([way.elevation for way in ways]) / (len(ways) or 1),
    )


class _EdgeColumns(NamedTuple):
    turn: Column
    length: Column
    across: Column
    ahead: Column
    up: Column
    nearest: Column
    """How near it comes to a place before this one on its leg."""
    was_passed: Column
    is_start: Column
    was_offered: Column
    elevation: Column


def _edge_rows(node: Node) -> list[tuple[float, ...]]:
    trail, passed = node.trail, node.leg.passed
    return [
        (
            edge.turn,
            edge.length,
            *edge.position,
            min(map(math.dist, trail, repeat(edge.position))) if trail else 4,
            edge.act.viewpoint in passed,
            edge.act.viewpoint in passed[:1],
            edge.was_offered,
            edge.elevation,
        )
        for edge in node.edges
    ]


def window_weights(directions: Floats) -> Floats:
    """(edges, windows, 8 sectors and the summary); each window's weights add up to 1."""
    centres = np.arange(SECTOR_COUNT, dtype=np.float32) * SECTOR_WIDTH
    apart = centres - (directions[:, None] + _WINDOWS[:, 0])[..., None]
    apart = np.abs(apart - 360 * np.rint(apart / 360))
    nearness = np.maximum(1 - apart / _WINDOWS[:, 1:], 0)
    weights = np.zeros((len(directions), len(_WINDOWS) + 1, SECTOR_COUNT + 1), np.float32)
    weights[:, :-1, :-1] = nearness / nearness.sum(-1, keepdims=True)
    weights[:, -1, -1] = 1
    return weights


def _geometry(
    node: _NodeColumns, edge: _EdgeColumns, node_of: Integers, slot_of: Integers, words: Integers
) -> list[Column]:
    """Scaled to about 1, and capped near the most that R2R's paths reach."""
    turn, length, across, ahead, up, nearest, *_ = edge
    depth = node.depth
    rise, walked = up - node.height, node.walked + length
    from_start = np.sqrt(across**2 + ahead**2 + up**2)
    angle, course = np.radians(turn), np.radians(node.facing + turn)

    # For each edge, a row with the values of all its node's moves. NaN fails every comparison.
    grid = np.full((3, node_of[-1] + 1, slot_of.max() + 1), np.nan)
    grid[:, node_of, slot_of] = turn, length, rise
    grid[:, :, 0] = np.nan
    turns, lengths, rises = grid[:, node_of]
    is_move = ~np.isnan(turns)
    is_rival = (slot_of[:, None] > 0) & (slot_of[:, None] != np.arange(turns.shape[1]))
    rivals = np.where(is_rival, turns, np.nan)
    own_turn, own_length = turn[:, None], length[:, None]
    alike = abs(abs(rivals - own_turn) - 180) > 180 - 35
    return [
        slot_of == 0,
        np.sin(angle),
        np.cos(angle),
        np.sin(2 * angle),
        np.cos(2 * angle),
        np.tanh(3 * np.sin(angle)),
        np.sin(course),
        np.cos(course),
        np.minimum(length, 9) / 3,
        rise.clip(-1.5, 1.5) * 1.5,
        abs(rise) > _STAIR_METRES,
        across / 6,
        ahead / 6,
        up.clip(-4, 4) / 2,
        from_start / 6,
        (from_start - node.from_start) / np.maximum(length, 0.1),
        (walked - from_start) / 3,
        walked / 10,
        walked > 5,
        np.minimum(nearest, 5) / 3,
        (rivals < own_turn).sum(1) / 2,
        (rivals > own_turn).sum(1) / 2,
        (abs(rivals) < abs(own_turn)).sum(1) / 2,
        alike.sum(1) / 2,
        (alike & (lengths > own_length)).any(1),
        (alike & (lengths < own_length)).any(1),
        depth / 4,
        depth == 0,
        depth >= 4,
        depth >= 5,
        depth >= 6,
        node.neighbours / 6,
        is_move.sum(1) / 4,
        ~is_move.any(1),
        (abs(turns) < 35).any(1),
        ((turns >= 35) & (turns < 135)).any(1),
        ((turns <= -35) & (turns > -135)).any(1),
        (rises > _STAIR_METRES).any(1),
        (rises < -_STAIR_METRES).any(1),
        np.minimum(words, 80) / 40,
    ]


def _context(
    node: _NodeColumns, edge: _EdgeColumns, words: Integers, unseen: Column, ahead: Floats
) -> list[Column]:
    """What kind of building, camera and command this is, and what earlier legs passed."""
    has_no_scale, legs, depth = node.has_no_scale, node.legs, node.depth
    # With no scale this alone tells of stairs, though many tours put every link on the floor.
    elevation = has_no_scale * edge.elevation.clip(-40, 40)
    return [
        has_no_scale,
        has_no_scale * np.minimum(depth, 6) / 2,
        legs > 0,
        legs > 1,
        (legs > 0) & (depth == 0),
        edge.was_passed,
        edge.is_start,
        words <= 4,
        np.maximum(1 - words / 16, 0) * 2,
        (words - 40).clip(0, 60) / 30,
        np.minimum(4 * depth / words, 3),
        depth == 1,
        unseen.mean(1),
        (unseen * ahead).sum(1),
        edge.was_offered,
        elevation / 15,
        (elevation / 5).clip(-1, 1),
        abs(elevation) > 5,
        has_no_scale * node.usual_elevation.clip(-40, 40) / 15,
    ]
