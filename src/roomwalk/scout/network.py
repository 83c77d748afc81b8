"""The scout's network: an ensemble whose members run side by side, in one pass.

Every array has the members first. The same code walks on NumPy and trains on torch.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import Field

from roomwalk.arrays import NUMPY, Array, Floats, Integers, Ops, Weights
from roomwalk.scout.features import GEOMETRY_SIZE, MATCH_SIZE, TEXT_SIZE, Features
from roomwalk.scout.lexicon import CAPTION_SIZE, PADDING, UNKNOWN, WORD_SIZE
from roomwalk.scout.reader import read_both_ways, reader_layout
from roomwalk.settings import Settings
from roomwalk.weights.layout import Layout, Parameter, initial_weights

_SHIFTS = 21  # How many words around the last attention can steer the next.
_CAPTION_GAIN = 0.25  # With more, the network learns the training buildings by heart.
_NEVER = -1e4


class NetworkConfig(Settings):
    members: int = Field(default=4, ge=1)
    """Networks in the ensemble. Their scores are averaged."""
    width: int = Field(default=128, ge=8, multiple_of=2)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    blind: bool = False
    """Hide all captions: the control that shows how much geometry alone can do."""


def network_layout(config: NetworkConfig, words: int) -> Layout:
    members, width = config.members, config.width

    def dense(name: str, inputs: int, outputs: int, scale: float = 1, bias: float = 0) -> Layout:
        return {
            f"{name}.weight": Parameter((members, inputs, outputs), scale * inputs**-0.5),
            f"{name}.bias": Parameter((members, 1, outputs), centre=bias),
        }

    return {
        "own_words": Parameter((members, words, width), 0.17),
        # The score lost for each metre of walking back.
        "detour_cost": Parameter((members,), centre=0.1),
        **dense("frozen_words", WORD_SIZE, width),
        **reader_layout(members, width),
        **dense("word_gates", width, 2 * MATCH_SIZE),
        **dense("first_memory", width, width),
        **dense("geometry_in", GEOMETRY_SIZE, width),
        **dense("geometry_out", width, width),
        **dense("caption", TEXT_SIZE, width),
        **dense("from_memory", width, 2 * width),
        **dense("query", width, width),
        **dense("shift", 2 * _SHIFTS, 2),
        **dense("mix", 3 * width + MATCH_SIZE + 2, width),
        **dense("rivals", width, width),
        **dense("compare_in", width, width),
        **dense("compare_out", width, width, scale=0),
        **dense("out", width, 1),
        # At a stop: the log-odds that the instruction goes on with another leg.
        **dense("goes_on", width, 1, bias=-3),
        **dense("update.both", 3 * width, 2 * width),
    }


class Encoding(NamedTuple):
    """A batch of instructions."""

    words: Array
    """(members, instructions, words, width)"""
    gates: Array
    """How much seeing each word draws attention, and how much it counts as evidence."""
    padding: Array
    positions: Array
    """How far through its instruction each word is, from 0 to 1."""
    caption_gain: Array


class State(NamedTuple):
    """Where the network has got to at each of several nodes."""

    memory: Array
    attention: Array
    coverage: Array
    """All attention paid so far."""
    score: Array


class Output(NamedTuple):
    """For each edge of a `Features`."""

    scores: Array
    """(members, edges, 2): its own, and for a stop that of starting a new leg there."""
    attention: Array
    progress: Array
    """The centre of the attention, from 0 to 1."""
    hidden: Array
    phrases: Array
    """The words that it attended to, as one vector."""
    coverage: Array
    memory: Array
    """This alone has a row for each node."""
    node_of: Integers


@dataclass(frozen=True, eq=False)
class Network:
    config: NetworkConfig
    weights: Weights
    instruction_vectors: Floats
    ops: Ops = NUMPY

    @classmethod
    def untrained(cls, config: NetworkConfig, vectors: Floats, seed: int = 0) -> "Network":
        return cls(config, initial_weights(network_layout(config, len(vectors)), seed), vectors)

    @property
    def detour_cost(self) -> float:
        return math.fsum(self.weights["detour_cost"].tolist()) / self.config.members

    def encode(self, tokens: Integers) -> tuple[Encoding, State]:
        ops, members, (count, longest) = self.ops, self.config.members, tokens.shape
        is_word = tokens != PADDING
        lengths = is_word.sum(1)
        rows, sentences = self._word_rows(tokens)
        words = read_both_ways(ops, self.weights, rows, sentences, lengths)
        words *= 2
        words += ops.take(rows, sentences, 1)
        words = self._drop(words)
        gates = self._dense("word_gates", words.reshape(members, count * longest, -1))
        # With no dropout, all members have the same gain.
        gain_shape = (members if ops.training else 1, count, TEXT_SIZE)
        gain = np.full(gain_shape, _CAPTION_GAIN * (not self.config.blind))
        encoding = Encoding(
            words=words,
            gates=gates.reshape(members, count, longest, -1).swapaxes(2, 3),
            padding=self._floats(_NEVER * ~is_word[None]),
            positions=self._floats(np.arange(longest) / lengths[None, :, None]),
            # Whole channels go missing for an episode, as if it were another building.
            caption_gain=ops.dropout(self._floats(gain), 0.3),
        )
        # Stored word by word, the gates would be slow to read at every step.
        encoding = encoding._replace(gates=ops.take(encoding.gates, np.arange(count), 1))
        mean_word = (self._floats(is_word / lengths[:, None])[:, None] @ words)[:, :, 0]
        first_word = self._floats(np.tile(np.arange(longest) == 0, (members, count, 1)))
        memory = ops.tanh(self._dense("first_memory", mean_word))
        return encoding, State(memory, first_word, 0 * first_word, 0 * first_word[..., 0])

    def score(
        self, encoding: Encoding, instructions: Integers, state: State, features: Features
    ) -> Output:
        """`instructions` gives each node's row of `encoding`."""
        ops, width, node_of = self.ops, self.config.width, features.node_of
        instruction_of = instructions[node_of]

        def of_node(values: Array) -> Array:
            return ops.take(values, node_of, 1)

        geometry = ops.gelu(self._dense("geometry_in", ops.array(features.geometry[None])))
        edges = self._dense("geometry_out", geometry)
        edges *= 3
        edges += self._captions(ops.take(encoding.caption_gain, instructions, 1), features)
        from_memory = self._dense("from_memory", state.memory)

        # Each edge asks the instruction for itself, drawn to words seen that way.
        queries = self._dense("query", edges)
        queries += of_node(from_memory[..., :width])
        attention, phrases, evidence = self._attend(
            encoding, instructions, state, features, queries
        )
        progress = ops.dot(attention, ops.take(encoding.positions, instruction_of, 1))
        coverage = of_node(state.coverage)
        repetition = ops.dot(attention, coverage)
        joined = [edges, phrases, edges * phrases, evidence, progress[..., None]]
        mixed = self._dense("mix", ops.concat([*joined, repetition[..., None]], -1))
        mixed += of_node(from_memory[..., width:])
        hidden = ops.gelu(ops.layer_norm(mixed))

        # Each edge is set beside the best that its node offers.
        best = ops.concat([ops.max(group, 2) for group in self._by_node(hidden, features)], 1)
        compared = self._dense("compare_in", hidden)
        compared += of_node(self._dense("rivals", best.clip(min=0)))
        difference = self._dense("compare_out", ops.gelu(compared))
        difference += hidden
        hidden = self._drop(difference)

        goes_on, is_stop = self._dense("goes_on", hidden), features.slot_of[:, None] == 0
        scores = of_node(state.score)[..., None] + self._dense("out", hidden)
        scores = scores + ops.array(is_stop) * ops.log_sigmoid(ops.concat([-goes_on, goes_on], -1))
        coverage = coverage + attention
        return Output(scores, attention, progress, hidden, phrases, coverage, state.memory, node_of)

    def advance(self, taken: Sequence[tuple[Output, int]], starts_leg: Sequence[bool]) -> State:
        """The state at the far end of some edges, each of which is a row of an earlier output."""
        ops = self.ops
        # Gathered output by output: row by row, the backward pass would be many times slower.
        by_output: dict[int, list[int]] = {}
        for index, (output, _) in enumerate(taken):
            by_output.setdefault(id(output), []).append(index)
        parts = []
        for indices in by_output.values():
            output, rows = taken[indices[0]][0], np.array([taken[index][1] for index in indices])
            by_edge = (output.hidden, output.phrases, output.attention, output.coverage)
            scores = output.scores.reshape(len(output.scores), -1)
            parts.append(
                [
                    *(ops.take(values, rows, 1) for values in by_edge),
                    ops.take(output.memory, output.node_of[rows], 1),
                    ops.take(scores, 2 * rows + [starts_leg[index] for index in indices], 1),
                ]
            )
        order = np.argsort([index for indices in by_output.values() for index in indices])
        hidden, phrases, attention, coverage, memory, score = (
            ops.take(ops.concat(column, 1), order, 1) if len(parts) > 1 else column[0]
            for column in zip(*parts, strict=True)
        )
        # A gate mixes the old memory with one that is proposed.
        both = self._dense("update.both", ops.concat([hidden, phrases, memory], -1))
        gate, proposed = ops.split(both, [self.config.width] * 2, -1)
        memory = memory + ops.sigmoid(gate) * (ops.tanh(proposed) - memory)
        return State(memory, attention, coverage, score)

    def _word_rows(self, tokens: Integers) -> tuple[Array, Integers]:
        """Word vectors, and each token's row among them. Without dropout, a word needs only one."""
        ops, own_words = self.ops, self.weights["own_words"]
        distinct, inverse = np.unique(tokens.ravel(), return_inverse=True)
        rows = self._dense("frozen_words", ops.array(self.instruction_vectors[None, distinct]))
        rows += ops.take(own_words, distinct, 1)
        if ops.training:
            is_known = ops.keep_mask((self.config.members, tokens.size, 1), 0.05)
            unknown = own_words[:, None, UNKNOWN]
            rows = self._drop(is_known * (ops.take(rows, inverse, 1) - unknown) + unknown)
            inverse = np.arange(tokens.size)
        return rows, inverse.reshape(tokens.shape)

    def _captions(self, gain: Array, features: Features) -> Array:
        """One layer on an edge's view and its node's scene, with the scene's part done once."""
        ops, sizes = self.ops, [CAPTION_SIZE, TEXT_SIZE - CAPTION_SIZE]
        view_gain, scene_gain = ops.split(gain, sizes, 2)
        for_view, for_scene = ops.split(self.weights["caption.weight"], sizes, 1)
        scenes = ops.array(features.scenes) * scene_gain
        scenes = ops.affine(scenes, for_scene, self.weights["caption.bias"])
        views = ops.array(features.views) * ops.take(view_gain, features.node_of, 1)
        return ops.affine(views, for_view, ops.take(scenes, features.node_of, 1))

    def _attend(
        self,
        encoding: Encoding,
        instructions: Integers,
        state: State,
        features: Features,
        all_queries: Array,
    ) -> list[Array]:
        """Each edge's attention, the phrase that it attends to, and the evidence seen for that."""
        ops, sizes = self.ops, [nodes for nodes, _ in features.groups]
        all_matches = ops.array(features.matches[None] * (0.0 if self.config.blind else 2.0))
        expected = self._expected_next(state, ops.take(encoding.padding, instructions, 1), features)
        results = []
        for words, gates, queries, matches, affinity in zip(
            ops.take_in_parts(encoding.words, instructions, sizes),
            ops.take_in_parts(encoding.gates, instructions, sizes),
            *(self._by_node(rows, features) for rows in (all_queries, all_matches, expected)),
            strict=True,
        ):
            draws, counts = gates[:, :, None, :MATCH_SIZE], gates[:, :, None, MATCH_SIZE:]
            affinity = affinity + ops.dot_rows(queries, words) * self.config.width**-0.5
            attention = ops.softmax(affinity + ops.dot(draws, matches, axis=-2))
            evidence = 2 * ops.dot((1 + counts) * matches, attention[:, :, :, None])
            results.append([attention, attention @ words, evidence])
        return [
            ops.concat([part.reshape(len(part), -1, part.shape[-1]) for part in column], 1)
            for column in zip(*results, strict=True)
        ]

    def _expected_next(self, state: State, padding: Array, features: Features) -> Array:
        """A convolution over past attention, which keeps it moving on through the instruction."""
        ops, (members, nodes, words) = self.ops, state.attention.shape
        # The convolution as a banded matrix, from each word of the past to each word now.
        offsets = np.arange(words)[:, None] - np.arange(words) + _SHIFTS // 2
        in_band = self._floats(3 * ((offsets >= 0) & (offsets < _SHIFTS)))
        kernels = self.weights["shift.weight"].reshape(members, 2, _SHIFTS, 2).swapaxes(2, 3)
        bands = (ops.take(kernels, offsets.clip(0, _SHIFTS - 1), 3) * in_band).swapaxes(2, 3)
        past = ops.concat([state.attention, state.coverage], -1)
        shifted = (past @ bands.reshape(members, 2 * words, -1)).reshape(members, nodes, 2, words)
        for_stop_and_move = (
            shifted + 3 * self.weights["shift.bias"][..., None] + padding[:, :, None]
        )
        rows = 2 * features.node_of + (features.slot_of > 0)
        return ops.take(for_stop_and_move.reshape(members, 2 * nodes, words), rows, 1)

    def _by_node(self, rows: Array, features: Features) -> list[Array]:
        """(members, edges, ...) as (members, nodes, their edges, ...) for each group of nodes."""
        parts = self.ops.split(rows, [nodes * edges for nodes, edges in features.groups], 1)
        return [
            part.reshape(len(part), *group, *part.shape[2:])
            for part, group in zip(parts, features.groups, strict=True)
        ]

    def _dense(self, name: str, rows: Array) -> Array:
        """(members or 1, rows, inputs) to (members, rows, outputs)."""
        return self.ops.affine(rows, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _drop(self, values: Array) -> Array:
        return self.ops.dropout(values, self.config.dropout)

    def _floats(self, values: Array) -> Array:
        return self.ops.array(values.astype(np.float32))


def widened(smaller: Weights, untrained: Weights) -> dict[str, Floats]:
    """The weights of a network that lacks some words, inputs or layers, which then add nothing."""
    weights = {**untrained, **smaller}
    if "goes_on.bias" not in smaller:  # It never starts a second leg.
        weights["goes_on.weight"] = np.zeros_like(weights["goes_on.weight"])
        weights["goes_on.bias"] = np.full_like(weights["goes_on.bias"], _NEVER)
    matches = weights["word_gates.bias"].shape[-1] // 2
    new_matches = MATCH_SIZE - matches
    for name in ("word_gates.weight", "word_gates.bias"):
        weights[name] = np.insert(weights[name], [matches, 2 * matches] * new_matches, 0, -1)
    weights["mix.weight"] = np.insert(weights["mix.weight"], [-2] * new_matches, 0, 1)
    for name in ("own_words", "geometry_in.weight", "caption.weight"):
        missing = untrained[name].shape[1] - weights[name].shape[1]
        weights[name] = np.pad(weights[name], [(0, 0), (0, missing), (0, 0)])
    return {name: np.array(values) for name, values in weights.items()}
