"""A transformer's layers in NumPy. Tokens are rows, with the texts one after another."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from roomwalk.arrays import NUMPY, Floats
from roomwalk.encoders.files import MappedWeights


def layer_norm(weights: MappedWeights, name: str, inputs: Floats, epsilon: float) -> Floats:
    outputs: Floats = NUMPY.layer_norm(inputs, epsilon)
    outputs *= weights[f"{name}.weight"]
    outputs += weights[f"{name}.bias"]
    return outputs


def linear(weights: MappedWeights, name: str, inputs: Floats) -> Floats:
    outputs: Floats = NUMPY.affine(inputs, weights[f"{name}.weight"].T, weights[f"{name}.bias"])
    return outputs


def gelu_tanh(inputs: Floats) -> Floats:
    inner = math.sqrt(2 / math.pi) * inputs * (1 + 0.044715 * inputs * inputs)
    outputs: Floats = 0.5 * inputs * (1 + np.tanh(inner))
    return outputs


def self_attention(
    queries: Floats, keys: Floats, values: Floats, lengths: Sequence[int], heads: int
) -> Floats:
    """Each text attends to itself. Neighbours of one length are done together, with no padding."""
    outputs = np.empty_like(queries)
    width = queries.shape[1] // heads
    start = 0
    for length, texts in groupby(lengths):
        end = start + length * len(list(texts))
        query, key, value, output = (
            rows[start:end].reshape(-1, length, heads, width).swapaxes(1, 2)
            for rows in (queries, keys, values, outputs)
        )
        scores = (query / math.sqrt(width)) @ key.swapaxes(2, 3)
        output[...] = NUMPY.softmax(scores) @ value
        start = end
    return outputs


def unit_length(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    units: Floats = vectors / np.maximum(lengths, 1e-12)
    return units
