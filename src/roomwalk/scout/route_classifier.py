"""Is an instruction one whole route, as R2R's are? Word order tells, so an LSTM reads it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roomwalk.arrays import NUMPY, Array, Lstm, Ops, Weights
from roomwalk.scout.lexicon import WORD_SIZE, Lexicon, padded
from roomwalk.weights.layout import linear_layout, lstm_layout

_USUAL_WORDS = 30

ROUTE_CLASSIFIER_LAYOUT = (
    linear_layout("words", WORD_SIZE, 32)
    | lstm_layout("reader", 32, 48)
    | linear_layout("out", 48 + 1, 1)
)


@dataclass(frozen=True, eq=False)
class RouteClassifier:
    lexicon: Lexicon
    weights: Weights
    ops: Ops = NUMPY

    def log_odds(self, sentences: Sequence[Sequence[int]]) -> Array:
        ops, tokens = self.ops, padded(sentences)
        lengths = np.array([len(sentence) for sentence in sentences])
        vectors = ops.array(self.lexicon.arrays["instruction_vectors"][tokens.ravel()])
        words = ops.dropout(ops.linear(self.weights, "words", vectors), 0.1)
        rows = np.arange(tokens.size).reshape(tokens.shape)
        (read,) = ops.lstm([Lstm.named(self.weights, "reader")], words[None], rows)
        last = ops.take(read.reshape(tokens.size, -1), rows[:, 0] + lengths - 1, 0)
        log_lengths = ops.array(np.log(lengths[:, None] / _USUAL_WORDS).astype(np.float32))
        return ops.linear(self.weights, "out", ops.concat([last, log_lengths], 1))[:, 0]
