"""A second, smaller network: is a command a goal, and which place is it, if any?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from roomwalk.arrays import NUMPY, Array, Floats, Ops, Weights
from roomwalk.scout.lexicon import MOST_WORDS, Lexicon, split_words
from roomwalk.scout.place_index import MATCHES, TRAITS, PlaceIndex
from roomwalk.scout.reader import read_both_ways, reader_layout
from roomwalk.weights.layout import Layout, linear_layout

_WIDTH = 64
_MATCH_SUMS = 12
_HIDDEN = -1e4


def words_of(command: str) -> list[str]:
    """With no punctuation, which says more about who typed it than about what it asks."""
    return [word for word in split_words(command)[:MOST_WORDS] if word.isalnum()] or ["?"]


def place_scorer_layout(lexicon: Lexicon) -> Layout:
    def head(name: str, inputs: int) -> Layout:
        return linear_layout(f"{name}.0", inputs, _WIDTH) | linear_layout(f"{name}.2", _WIDTH, 1)

    return {
        **linear_layout("words", lexicon.arrays["vectors"].shape[1], _WIDTH),
        **reader_layout(1, _WIDTH),
        **linear_layout("pooling", _WIDTH, 1),
        **head("is_goal", 2 * _WIDTH),
        **linear_layout("in_building.0", _WIDTH + 2 * MATCHES, _WIDTH),
        **linear_layout("gates", _WIDTH, 2 * MATCHES * _MATCH_SUMS),
        **linear_layout("sums", 2 * _MATCH_SUMS, _WIDTH),
        **linear_layout("traits", TRAITS, _WIDTH),
        **linear_layout("command", 2 * _WIDTH + 1, 2 * _WIDTH),
        **head("place", 2 * _WIDTH),
        **head("nowhere", 3 * _WIDTH),
    }


@dataclass(frozen=True, eq=False)
class PlaceScorer:
    lexicon: Lexicon
    weights: Weights
    ops: Ops = NUMPY

    def goal_probabilities(self, commands: Sequence[str]) -> list[float]:
        """That each names a place to find, and is not a route to follow."""
        _, _, pooled = self._read([words_of(command) for command in commands])
        return list(self.ops.sigmoid(self._head("is_goal", pooled))[:, 0].tolist())

    def probabilities(
        self, index: PlaceIndex, command: str, traits: Floats, is_whole: bool
    ) -> tuple[dict[str, float], float]:
        """That each place is the one, if any is; and that none is."""
        is_known = np.ones((1, len(index.viewpoints)), bool)
        (scores,), _ = self.scores(index, [command], traits[None], is_known, np.array([is_whole]))
        places = dict(zip(index.viewpoints, self.ops.softmax(scores[:-1]).tolist(), strict=True))
        return places, float(self.ops.softmax(scores)[-1])

    def scores(
        self,
        index: PlaceIndex,
        commands: Sequence[str],
        traits: Floats,
        is_known: NDArray[np.bool_],
        is_whole: NDArray[np.bool_],
    ) -> tuple[Array, Array]:
        """Scores (commands, places and then "none of them"), and the log-odds of being a goal.

        `is_known` (commands, places) hides places in training. `is_whole` says of each command
        whether the known places are all that the building has.
        """
        ops, sentences = self.ops, [words_of(command) for command in commands]
        words, is_word, pooled = self._read(sentences)
        known = is_known[..., None].astype(np.float32)
        matches = np.zeros((*is_known.shape, words.shape[1], MATCHES), np.float32)
        for row, sentence in enumerate(sentences):
            matches[row, :, : len(sentence)] = index.matches(sentence) * known[row, :, None]
        best, usual = matches.max(1), matches.sum(1) / known.sum(1, keepdims=True)
        words = ops.concat([words, ops.array(best), ops.array(2 * usual)], -1)
        words = ops.gelu(self._linear("in_building.0", words)) * is_word
        # Each word decides how much each way of seeing it counts, also against its best place.
        matches = np.concatenate([matches, np.square(matches / (best[:, None] + 0.05))], -1)
        gates = self._linear("gates", words).reshape(len(commands), -1, _MATCH_SUMS)
        sums = ops.array(matches.reshape(*is_known.shape, -1)) @ gates

        starts, ends = index.links.T
        neighbours = NUMPY.add_at(known[:, ends], starts, len(index.viewpoints)).clip(min=1)

        def around(values: Array) -> Array:
            """The mean over each place's known neighbours."""
            at_ends = ops.take(values * ops.array(known), ends, 1)
            return ops.add_at(at_ends, starts, len(index.viewpoints)) / ops.array(neighbours)

        whole = ops.array(is_whole[:, None].astype(np.float32))
        command = self._linear("command", ops.concat([pooled, whole], -1))
        gain, bias = ops.split(command[:, None], [_WIDTH] * 2, -1)
        hidden = self._linear("sums", ops.concat([sums, sums - around(sums)], -1)) + bias
        hidden = ops.gelu(hidden + (1 + gain) * self._linear("traits", ops.array(traits)))
        hidden = ops.dropout(hidden, 0.1)
        hiding = ops.array(_HIDDEN * (1 - known))
        scores = self._head("place", ops.concat([hidden, around(hidden)], -1)) + hiding
        overall = [ops.max(hidden + hiding, 1), ops.max(words, 1), bias[:, 0]]
        nowhere = self._head("nowhere", ops.concat(overall, -1))
        return ops.concat([scores[..., 0], nowhere], 1), self._head("is_goal", pooled)[:, 0]

    def _read(self, sentences: Sequence[Sequence[str]]) -> tuple[Array, Array, Array]:
        """Each word in its context, 1 for those that are not padding, and each sentence pooled."""
        ops, lengths = self.ops, np.array([len(sentence) for sentence in sentences])
        longest = int(lengths.max())
        padded = [word for words in sentences for word in [*words, *[""] * (longest - len(words))]]
        # In training some go missing, as if it did not know the word: the index still matches it.
        gain = 12 * ops.keep_mask((len(padded), 1), 0.08)
        vectors = ops.array(self.lexicon.word_vectors(padded)) * gain
        rows = ops.dropout(self._linear("words", vectors), 0.2)
        indices = np.arange(len(padded)).reshape(len(sentences), longest)
        (in_context,) = read_both_ways(ops, self.weights, rows[None], indices, lengths)
        words = rows.reshape(in_context.shape) + 2 * in_context
        is_word = ops.array((np.arange(longest) < lengths[:, None])[..., None].astype(np.float32))
        hiding = _HIDDEN * (1 - is_word)
        shares = ops.softmax(self._linear("pooling", words) + hiding, 1)
        pooled = ops.concat([(shares * words).sum(1), ops.max(words + hiding, 1)], -1)
        return words, is_word, ops.dropout(pooled, 0.2)

    def _linear(self, name: str, inputs: Array) -> Array:
        return self.ops.linear(self.weights, name, inputs)

    def _head(self, name: str, inputs: Array) -> Array:
        return self._linear(f"{name}.2", self.ops.gelu(self._linear(f"{name}.0", inputs)))
