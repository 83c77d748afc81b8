"""The operations of `roomwalk.arrays` on torch, so that the same networks can be trained."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from roomwalk.arrays import Array, Floats, Integers, Lstm, Ops, Weights


def trainable(weights: Weights) -> dict[str, Tensor]:
    """A copy of NumPy weights, for an optimiser."""
    return {name: torch.tensor(values, requires_grad=True) for name, values in weights.items()}


def as_numpy(weights: Weights) -> dict[str, Floats]:
    """These share the tensors' memory, and so follow their training."""
    return {name: tensor.detach().numpy() for name, tensor in weights.items()}


class TorchOps(Ops):
    def __init__(self, training: bool = True) -> None:
        self.training = training

    def array(self, values: NDArray[Any]) -> Array:
        return torch.from_numpy(values)

    def numpy(self, values: Array) -> NDArray[Any]:
        return np.asarray(values.detach())

    def dropout(self, values: Array, rate: float) -> Array:
        if not (rate and self.training):
            return values
        return values * (self.keep_mask(values.shape, rate) * (1 / (1 - rate)))

    def keep_mask(self, shape: Sequence[int], rate: float) -> Array:
        """From random bytes: torch's Bernoulli draws take a fifth of the training time on a CPU."""
        if not self.training:
            return torch.ones(shape)
        size = math.prod(shape)
        noise = torch.empty((size + 7) // 8, dtype=torch.int64).random_(-(2**63), None)
        return (noise.view(torch.uint8)[:size].view(*shape) >= round(rate * 256)).float()

    def concat(self, parts: Sequence[Array], axis: int) -> Array:
        return parts[0] if len(parts) == 1 else torch.cat(list(parts), axis)

    def split(self, values: Array, sizes: Sequence[int], axis: int) -> Sequence[Array]:
        return torch.split(values, list(sizes), axis)

    def take(self, values: Array, indices: Integers, axis: int) -> Array:
        taken = values.index_select(axis, torch.from_numpy(indices.flatten()))
        return taken.unflatten(axis, indices.shape)

    def take_in_parts(
        self, values: Array, indices: Integers, sizes: Sequence[int]
    ) -> Iterable[Array]:
        return self.split(self.take(values, indices, 1), sizes, 1)

    def add_at(self, values: Array, indices: Integers, size: int) -> Array:
        totals = values.new_zeros(len(values), size, *values.shape[2:])
        return totals.index_add_(1, torch.from_numpy(indices), values)

    def max(self, values: Array, axis: int) -> Array:
        return values.amax(axis)

    def dot(self, first: Array, second: Array, axis: int = -1) -> Array:
        return (first * second).sum(axis)

    def dot_rows(self, few: Array, many: Array) -> Array:
        return few @ many.mT

    def affine(self, inputs: Array, weight: Array, bias: Array) -> Array:
        if weight.ndim == 2:
            return torch.addmm(bias, inputs, weight)
        return torch.baddbmm(bias, inputs.expand(len(weight), -1, -1), weight)

    def tanh(self, values: Array) -> Array:
        return values.tanh()

    def sigmoid(self, values: Array) -> Array:
        return values.sigmoid()

    def log_sigmoid(self, values: Array) -> Array:
        return functional.logsigmoid(values)

    def softmax(self, values: Array, axis: int = -1) -> Array:
        return values.softmax(axis)

    def layer_norm(self, values: Array, epsilon: float = 1e-5) -> Array:
        return functional.layer_norm(values, values.shape[-1:], eps=epsilon)

    def gelu(self, values: Array) -> Array:
        return functional.gelu(values)

    def lstm(self, cells: Sequence[Lstm], rows: Array, sentences: Integers) -> Array:
        blank = torch.zeros(1, len(sentences), cells[0].weight_hh_l0.shape[1])
        options = {"has_biases": True, "num_layers": 1, "dropout": 0.0, "bidirectional": False}
        run: Any = torch.lstm
        return torch.stack(
            [
                run(words, (blank, blank), cell, train=True, batch_first=True, **options)[0]
                for cell, words in zip(cells, self.take(rows, sentences, 1), strict=True)
            ]
        )
