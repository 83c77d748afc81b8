"""The reader's and the ranker's networks, and the file that holds them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from roomwalk.arrays import Array, Ops, Weights
from roomwalk.places.phrase import Meanings, embed, listed_fingerprint, listed_phrases
from roomwalk.weights import SHIPPED, read_weights

SHIPPED_PLACES = SHIPPED / "places.safetensors"
KIND, FORMAT_VERSION = "command reader and ranker", 1

READER_LAYERS, READER_HEADS = 2, 4
FARTHEST_WORD = 8
"""Attention tells apart the distances between words up to this."""
_DROPOUT = 0.15


def read_words(ops: Ops, weights: Weights, vectors: Array, is_word: Array) -> list[Array]:
    """A small transformer. Gives logits for each command's kind, and each word's tag and boundary.

    `vectors` is (commands, words, width), and `is_word` is 1 where they are no padding.
    """

    def linear(name: str, inputs: Array) -> Array:
        return ops.linear(weights, name, inputs)

    commands, words = is_word.shape
    offsets = np.subtract.outer(np.arange(words), np.arange(words))
    offsets = offsets.clip(-FARTHEST_WORD, FARTHEST_WORD) + FARTHEST_WORD
    states = linear("input", ops.dropout(vectors, 2 * _DROPOUT))
    for layer in range(READER_LAYERS):
        query, key, value = (
            linear(f"{layer}.{part}", ops.layer_norm(states))
            .reshape(commands, words, READER_HEADS, -1)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / key.shape[-1] ** 0.5
        scores = scores + ops.take(weights[f"{layer}.offsets"], offsets, 1)
        attended = ops.softmax(scores + 1e4 * (is_word[:, None, None] - 1)) @ value
        attended = attended.swapaxes(1, 2).reshape(states.shape)
        states = states + ops.dropout(linear(f"{layer}.attended", attended), _DROPOUT)
        hidden = linear(f"{layer}.hidden", ops.layer_norm(states)).clip(min=0)
        states = states + ops.dropout(linear(f"{layer}.output", hidden), _DROPOUT)
    states = ops.layer_norm(states)
    pooled = (states * is_word[..., None]).sum(1) / is_word.sum(1)[:, None]
    return [linear("kind", pooled), linear("tag", states), linear("boundary", states)]


def weigh_evidence(ops: Ops, weights: Weights, evidence: Array, context: Array) -> Array:
    """The log-odds of each row, by each member of the ensemble: (members, rows).

    Evidence has only positive weights, so more of it never lowers the odds. That lets a network
    fitted on a few buildings behave sensibly in others. `context` may weigh either way.
    """
    context = context.reshape(-1, context.shape[-1])
    hidden = evidence @ abs(weights["evidence"]) + context @ weights["context"] + weights["bias"]
    return (ops.tanh(hidden) @ abs(weights["output"]) + weights["offset"])[..., 0]


@dataclass(frozen=True, eq=False)
class PlacesModel:
    arrays: Mapping[str, Array]

    @cached_property
    def meanings(self) -> Meanings:
        return Meanings(self.arrays["vocabulary"])

    def part(self, name: str) -> Weights:
        prefix = f"{name}/"
        return {
            key.removeprefix(prefix): array
            for key, array in self.arrays.items()
            if key.startswith(prefix)
        }


@cache
def load_places(path: Path = SHIPPED_PLACES) -> PlacesModel:
    arrays, about = read_weights(path, KIND, FORMAT_VERSION)
    if about.get("vocabulary") != listed_fingerprint():  # It was trained with another release's.
        arrays["vocabulary"] = embed([phrase for phrase, _ in listed_phrases()])
    return PlacesModel(arrays)
