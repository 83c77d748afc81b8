"""A transformer's layers in NumPy. Tokens are rows, with the texts one after another."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from roomwalk.encoders.files import Vectors

# Abramowitz and Stegun's formula 7.1.26 for erfc, which is good to 1.5e-7.
_ERFC_SCALE = 0.3275911
_ERFC_POLYNOMIAL = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)
_ROWS_IN_CACHE = 32


def linear(inputs: Vectors, weight: Vectors, bias: Vectors) -> Vectors:
    outputs: Vectors = inputs @ weight.T
    outputs += bias
    return outputs


def layer_norm(inputs: Vectors, weight: Vectors, bias: Vectors, epsilon: float) -> Vectors:
    centred: Vectors = inputs - inputs.mean(-1, keepdims=True)
    variance = np.einsum("...i,...i->...", centred, centred)[..., None] / inputs.shape[-1]
    centred /= np.sqrt(variance + epsilon)
    centred *= weight
    centred += bias
    return centred


def gelu(inputs: Vectors) -> Vectors:
    """The exact GELU. NumPy has no erf, and SciPy's is several times slower than this."""
    outputs = np.maximum(inputs, 0)
    for start in range(0, len(inputs), _ROWS_IN_CACHE):
        size = np.abs(inputs[start : start + _ROWS_IN_CACHE])
        t = 1 / (1 + _ERFC_SCALE / math.sqrt(2) * size)
        tail = _ERFC_POLYNOMIAL[0] / 2 * t
        for coefficient in _ERFC_POLYNOMIAL[1:]:
            tail += coefficient / 2
            tail *= t
        tail *= np.exp(-0.5 * size * size)
        tail *= size
        outputs[start : start + _ROWS_IN_CACHE] -= tail
    return outputs


def gelu_tanh(inputs: Vectors) -> Vectors:
    inner = math.sqrt(2 / math.pi) * inputs * (1 + 0.044715 * inputs * inputs)
    outputs: Vectors = 0.5 * inputs * (1 + np.tanh(inner))
    return outputs


def self_attention(
    queries: Vectors, keys: Vectors, values: Vectors, lengths: Sequence[int], heads: int
) -> Vectors:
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
        scores -= scores.max(-1, keepdims=True)
        np.exp(scores, out=scores)
        output[...] = scores @ value / scores.sum(-1, keepdims=True)
        start = end
    return outputs


def unit_length(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    units: Vectors = vectors / np.maximum(lengths, 1e-12)
    return units
