"""The bidirectional LSTM with which the scout's networks read an instruction."""

import numpy as np

from roomwalk.arrays import Array, Integers, Lstm, Ops, Weights
from roomwalk.weights.layout import Layout, lstm_layout

_DIRECTIONS = ("onward", "backward")


def reader_layout(members: int, width: int) -> Layout:
    layout = Layout()
    for direction in _DIRECTIONS:
        for member in range(members):
            layout |= lstm_layout(f"reader.{direction}.{member}", width, width // 2)
    return layout


def read_both_ways(
    ops: Ops, weights: Weights, rows: Array, sentences: Integers, lengths: Integers
) -> Array:
    """Each member's bidirectional LSTM, over padded sentences whose words are indices of `rows`.

    (members, rows, width) and (sentences, words) give (members, sentences, words, width).
    """
    members, (count, longest) = len(rows), sentences.shape
    onward, backward = (
        [Lstm.named(weights, f"reader.{direction}.{member}") for member in range(members)]
        for direction in _DIRECTIONS
    )
    # Reversed within each sentence's own length, so that padding is read last both ways.
    within = (lengths[:, None] - 1 - np.arange(longest)) % longest
    reverse = within + longest * np.arange(count)[:, None]
    from_end = ops.lstm(backward, rows, sentences.take(reverse))
    from_end = ops.take(from_end.reshape(members, count * longest, -1), reverse, 1)
    return ops.concat([ops.lstm(onward, rows, sentences), from_end], -1)
