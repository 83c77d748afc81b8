"""Training the reader. The encoder stays frozen."""

import math
import random
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from roomwalk.arrays import Floats, Weights
from roomwalk.places.networks import FARTHEST_WORD, READER_LAYERS, read_words
from roomwalk.places.reader import BOUNDARIES, KINDS, TAGS, encode
from roomwalk.progress import Progress
from roomwalk.training.places.commands import UNTAGGED, Example
from roomwalk.training.torch_ops import TorchOps, as_numpy, trainable

_WIDTH, _BATCH_SIZE, _LEARNING_RATE = 96, 64, 2e-3
_ENCODED_AT_ONCE = 512


def fit_reader(examples: Sequence[Example], epochs: int, seed: int) -> dict[str, Floats]:
    rng = random.Random(seed)
    torch.manual_seed(seed)
    vectors = _encoded([example.text for example in examples])
    weights = trainable(_initial_weights(vectors[0].shape[1], np.random.default_rng(seed)))
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.05)
    steps = epochs * math.ceil(len(examples) / _BATCH_SIZE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, total_steps=steps)
    with Progress("Training the reader", steps) as progress:
        for _ in range(epochs):
            # Commands of like length share a batch, which saves padding.
            order = sorted(range(len(examples)), key=lambda i: len(vectors[i]) + 6 * rng.random())
            batches = [order[at : at + _BATCH_SIZE] for at in range(0, len(order), _BATCH_SIZE)]
            for batch in rng.sample(batches, len(batches)):
                optimiser.zero_grad()
                _loss(weights, [examples[i] for i in batch], [vectors[i] for i in batch]).backward()
                torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
                optimiser.step()
                schedule.step()
                progress.advance(1)
    return as_numpy(weights)


def _encoded(texts: Sequence[str]) -> list[torch.Tensor]:
    vectors = []
    with Progress("Encoding commands", len(texts)) as progress:
        for start in range(0, len(texts), _ENCODED_AT_ONCE):
            some = texts[start : start + _ENCODED_AT_ONCE]
            vectors += [torch.from_numpy(words).half() for words in encode(some)]
            progress.advance(len(some))
    return vectors


def _loss(
    weights: Weights, examples: Sequence[Example], vectors: list[torch.Tensor]
) -> torch.Tensor:
    def padded(labels: Sequence[Sequence[int]]) -> torch.Tensor:
        cut = [torch.tensor(row[: len(words)]) for row, words in zip(labels, vectors, strict=True)]
        return pad_sequence(cut, batch_first=True, padding_value=UNTAGGED).flatten()

    is_word = pad_sequence([torch.ones(len(words)) for words in vectors], batch_first=True)
    inputs = pad_sequence(vectors, batch_first=True).float()
    kinds, tags, boundaries = read_words(TorchOps(), weights, inputs, is_word)
    loss = functional.cross_entropy(
        kinds, torch.tensor([example.kind for example in examples]), label_smoothing=0.01
    )
    for logits, labels in (
        (tags, padded([example.tags for example in examples])),
        (boundaries, padded([example.boundaries for example in examples])),
    ):
        total = functional.cross_entropy(logits.flatten(0, 1), labels, reduction="sum")
        loss = loss + total / (2 * len(examples))
    return loss


def _initial_weights(inputs: int, rng: np.random.Generator) -> dict[str, Floats]:
    shapes = {"input": (_WIDTH, inputs)}
    shapes |= {"kind": (len(KINDS), _WIDTH), "tag": (len(TAGS), _WIDTH)}
    shapes |= {"boundary": (len(BOUNDARIES), _WIDTH)}
    weights = {}
    for layer in range(READER_LAYERS):
        for part in ("query", "key", "value", "attended"):
            shapes[f"{layer}.{part}"] = (_WIDTH, _WIDTH)
        shapes |= {f"{layer}.hidden": (2 * _WIDTH, _WIDTH), f"{layer}.output": (_WIDTH, 2 * _WIDTH)}
        # The heads start by looking at the word before, those before, those after, and all.
        offsets = np.arange(-FARTHEST_WORD, FARTHEST_WORD + 1)
        before, after = (np.where(side > 0, -0.3 * side, -5) for side in (offsets, -offsets))
        weights[f"{layer}.offsets"] = np.stack([-abs(offsets - 1), before, after, 0 * offsets])
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = rng.normal(0, 0.6 / math.sqrt(shape[1]), shape)
        weights[f"{name}.bias"] = np.zeros(shape[0])
    return {name: values.astype(np.float32) for name, values in weights.items()}
