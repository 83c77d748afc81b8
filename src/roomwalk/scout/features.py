"""What the network is told about each edge. Training and the agent both use this."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roomwalk.arrays import Floats, Integers
from roomwalk.scout.lexicon import CAPTION_SIZE, Caption, Lexicon, described_by
from roomwalk.scout.rooms import ROOMS
from roomwalk.scout.tree import Node
from roomwalk.world.geometry import SECTOR_COUNT, SECTOR_WIDTH, sector_of, wrap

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
    has_scale: NDArray[np.bool_]
    """For each node."""
    geometry: Floats
    captions: Floats
    """The vector of the view along the edge, and of the whole scene; the room's type."""
    matches: Floats
    """(edges, windows, words): how strongly each word of the instruction is seen."""


def extract_features(lexicon: Lexicon, nodes: Sequence[Node], tokens: Integers) -> Features:
    """`tokens` has one padded instruction for each node."""
    counts = np.array([len(node.edges) for node in nodes])
    node_of, slot_of = np.nonzero(np.arange(counts.max()) < counts[:, None])
    places = [_read_place(lexicon, node) for node in nodes]
    views = [lexicon.with_ways(each, n.observation) for each, n in zip(places, nodes, strict=True)]
    mentions, directions = [], []
    objects = np.zeros((len(nodes), SECTOR_COUNT, tokens.shape[1]), np.float32)
    for index, (node, words) in enumerate(zip(nodes, tokens, strict=True)):
        seen = node.observation
        mentions += [caption.mentions.take(words) for caption in views[index]]
        for number, sector in enumerate(seen.sectors):
            if sector.objects:
                names = lexicon.read_caption(" ".join(sorted({o.name for o in sector.objects})))
                objects[index, number] = names.mentions.take(words)
        # From the front sector to each edge, in degrees.
        facing = wrap(seen.heading - sector_of(seen.heading) * SECTOR_WIDTH) + node.offset
        directions += [facing + edge.turn for edge in node.edges]

    def by_edge(rows: Sequence[NDArray[np.generic]]) -> Floats:
        stacked = np.concatenate(rows).reshape(len(nodes), SECTOR_COUNT + 1, -1)
        return stacked.astype(np.float32, copy=False)[node_of]

    weights = _window_weights(np.array(directions, np.float32))
    rooms = lexicon.room_probabilities(places)
    matches = [
        weights / 255 @ by_edge(mentions),
        weights[:, :1, :-1] / 255 @ objects[node_of],
        objects.max(1, keepdims=True)[node_of] / 510,
        np.einsum("nr,rnw->nw", rooms, lexicon.room_words[:, tokens])[node_of, None] / 2,
    ]
    vectors = weights[:, [0, -1]] @ by_edge([caption.vector for each in views for caption in each])
    words = np.count_nonzero(tokens, axis=1)
    geometry = [
        *_geometry(nodes, node_of, slot_of, words),
        *_context(nodes, node_of, words, weights[:, 0, :-1]),
    ]
    return Features(
        node_of=node_of,
        slot_of=slot_of,
        groups=[(len(list(run)), edges) for edges, run in groupby(counts.tolist())],
        has_scale=np.array(
            [all(w.distance is not None for w in n.observation.candidates) for n in nodes]
        ),
        geometry=np.array(geometry, np.float32).T.copy(),
        captions=np.hstack([vectors.reshape(len(vectors), -1), 4 * rooms[node_of]]),
        matches=np.concatenate(matches, 1),
    )


def _read_place(lexicon: Lexicon, node: Node) -> list[Caption]:
    seen = node.observation
    if node.reached_by:
        seen = described_by(node.reached_by.node.observation.candidates, seen)
    return lexicon.read_place(seen)


def _window_weights(directions: Floats) -> Floats:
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
    nodes: Sequence[Node], node_of: Integers, slot_of: Integers, words: Integers
) -> list[NDArray[Any]]:
    """Scaled to about 1, and capped near the most that R2R's paths reach."""
    turn, length, across, ahead, up, nearest = np.array(
        [
            (
                edge.turn,
                edge.length,
                *edge.position,
                min([math.dist(edge.position, each) for each in node.trail], default=4),
            )
            for node in nodes
            for edge in node.edges
        ]
    ).T
    facing, walked, height, node_from_start, depth, neighbours = np.array(
        [
            (
                node.facing,
                node.walked,
                node.position[2],
                math.hypot(*node.position),
                len(node.trail),
                len(node.observation.candidates),
            )
            for node in nodes
        ]
    )[node_of].T
    rise, walked = up - height, walked + length
    from_start = np.sqrt(across**2 + ahead**2 + up**2)
    angle, course = np.radians(turn), np.radians(facing + turn)

    # For each edge, a row with the values of all its node's moves. NaN fails every comparison.
    grid = np.full((3, len(nodes), slot_of.max() + 1), np.nan)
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
        (from_start - node_from_start) / np.maximum(length, 0.1),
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
        neighbours / 6,
        is_move.sum(1) / 4,
        ~is_move.any(1),
        (abs(turns) < 35).any(1),
        ((turns >= 35) & (turns < 135)).any(1),
        ((turns <= -35) & (turns > -135)).any(1),
        (rises > _STAIR_METRES).any(1),
        (rises < -_STAIR_METRES).any(1),
        np.minimum(words, 80)[node_of] / 40,
    ]


def _context(
    nodes: Sequence[Node], node_of: Integers, words: Integers, ahead: Floats
) -> list[NDArray[Any]]:
    """What kind of building, camera and command this is, and what earlier legs passed."""
    has_no_scale, legs, depth = np.array(
        [
            (
                any(each.distance is None for each in node.observation.candidates),
                node.leg.number,
                len(node.trail),
            )
            for node in nodes
        ]
    )[node_of].T
    unseen = np.array([[not each.seen for each in node.observation.sectors] for node in nodes])
    was_passed, is_start, was_offered, elevation = np.array(
        [
            (
                edge.act.viewpoint in node.leg.passed,
                edge.act.viewpoint in node.leg.passed[:1],
                edge.was_offered,
                edge.elevation,
            )
            for node in nodes
            for edge in node.edges
        ]
    ).T
    # With no scale this alone tells of stairs, though many tours put every link on the floor.
    elevation = has_no_scale * elevation.clip(-40, 40)
    ways = [node.observation.candidates for node in nodes]
    usual = np.array([sum(way.elevation for way in each) / max(1, len(each)) for each in ways])
    words = words[node_of]
    return [
        has_no_scale,
        has_no_scale * np.minimum(depth, 6) / 2,
        legs > 0,
        legs > 1,
        (legs > 0) & (depth == 0),
        was_passed,
        is_start,
        words <= 4,
        np.maximum(1 - words / 16, 0) * 2,
        (words - 40).clip(0, 60) / 30,
        np.minimum(4 * depth / words, 3),
        depth == 1,
        unseen.mean(1)[node_of],
        (unseen[node_of] * ahead).sum(1),
        was_offered,
        elevation / 15,
        (elevation / 5).clip(-1, 1),
        abs(elevation) > 5,
        has_no_scale * usual[node_of].clip(-40, 40) / 15,
    ]
