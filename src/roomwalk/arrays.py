"""The array operations of roomwalk's networks, on NumPy.

A network is written once: as functions of a dict of weights, with an `Ops` for whatever NumPy and
torch spell differently. Here it runs without torch. With `training.torch_ops.TorchOps`, the same
lines give gradients. Operators, indexing, `reshape`, `swapaxes`, `sum`, `mean` and `clip` are the
same in both, and need no `Ops`.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any
"""A NumPy array, or in training a torch tensor."""
Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Weights = Mapping[str, Array]

# Abramowitz and Stegun's formula 7.1.28, good to 3e-7: erfc(x) is this polynomial to the power -16.
_ERFC = (1, 0.0705230784, 0.0422820123, 0.0092705272, 0.0001520143, 0.0002765672, 0.0000430638)
_NORMAL_TAIL = [coefficient / math.sqrt(2) ** power for power, coefficient in enumerate(_ERFC)]
_VALUES_IN_CACHE = 32_768


class Lstm(NamedTuple):
    """One LSTM's weights, named and laid out as torch has them."""

    weight_ih_l0: Array
    weight_hh_l0: Array
    bias_ih_l0: Array
    bias_hh_l0: Array

    @classmethod
    def named(cls, weights: Weights, name: str) -> "Lstm":
        return cls(*(weights[f"{name}.{part}"] for part in cls._fields))


class Ops:
    training = False
    """Whether `dropout` drops anything."""

    def array(self, values: NDArray[Any]) -> Array:
        return values

    def numpy(self, values: Array) -> NDArray[Any]:
        return np.asarray(values)

    def dropout(self, values: Array, rate: float) -> Array:
        return values

    def keep_mask(self, shape: Sequence[int], rate: float) -> Array:
        """Ones, of which in training the share `rate` are zeros."""
        return np.ones(shape, np.float32)

    def concat(self, parts: Sequence[Array], axis: int) -> Array:
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis)

    def split(self, values: Array, sizes: Sequence[int], axis: int) -> Sequence[Array]:
        before = (slice(None),) * (axis % values.ndim)
        return [values[*before, start:end] for start, end in pairwise([0, *accumulate(sizes)])]

    def take(self, values: Array, indices: Integers, axis: int) -> Array:
        """`indices` is a NumPy array of any shape, which takes the place of `axis`."""
        return values.take(indices, axis)

    def take_in_parts(
        self, values: Array, indices: Integers, sizes: Sequence[int]
    ) -> Iterable[Array]:
        """`take` along axis 1, then `split`. Here each part is taken only as it is needed."""
        return (values.take(part, 1) for part in self.split(indices, sizes, 0))

    def add_at(self, values: Array, indices: Integers, size: int) -> Array:
        """Sums along axis 1: row i of `values` is added to row `indices[i]` of `size` rows."""
        totals = np.zeros((len(values), size, *values.shape[2:]), values.dtype)
        np.add.at(totals.swapaxes(0, 1), indices, values.swapaxes(0, 1))
        return totals

    def max(self, values: Array, axis: int) -> Array:
        return values.max(axis)

    def dot(self, first: Array, second: Array, axis: int = -1) -> Array:
        """The sum along `axis` of their product. They broadcast; `axis` is -1 or -2."""
        return np.einsum("...i,...i->..." if axis == -1 else "...ij,...ij->...j", first, second)

    def dot_rows(self, few: Array, many: Array) -> Array:
        """`few @ many.mT`, for stacks of small matrices. Row by row, BLAS copies nothing."""
        return (many[..., None, :, :] @ few[..., None])[..., 0]

    def affine(self, inputs: Array, weight: Array, bias: Array) -> Array:
        outputs = inputs @ weight
        outputs += bias
        return outputs

    def linear(self, weights: Weights, name: str, inputs: Array) -> Array:
        """The layer `name`, whose weights are laid out as those of torch's `Linear`."""
        rows = inputs.reshape(-1, inputs.shape[-1])
        outputs = self.affine(rows, weights[f"{name}.weight"].T, weights[f"{name}.bias"])
        return outputs.reshape(*inputs.shape[:-1], outputs.shape[-1])

    def tanh(self, values: Array) -> Array:
        return np.tanh(values)

    @np.errstate(over="ignore")
    def sigmoid(self, values: Array) -> Array:
        return 1 / (1 + np.exp(-values))

    def log_sigmoid(self, values: Array) -> Array:
        return np.minimum(values, 0) - np.log1p(np.exp(-abs(values)))

    def softmax(self, values: Array, axis: int = -1) -> Array:
        odds = values - values.max(axis, keepdims=True)
        np.exp(odds, out=odds)
        odds /= odds.sum(axis, keepdims=True)
        return odds

    def layer_norm(self, values: Array, epsilon: float = 1e-5) -> Array:
        """With no gain or bias."""
        width = values.shape[-1]
        centred = values - np.einsum("...i->...", values)[..., None] / width
        centred *= 1 / np.sqrt(self.dot(centred, centred)[..., None] / width + epsilon)
        return centred

    def gelu(self, values: Array) -> Array:
        """The exact GELU. NumPy has no erf, and SciPy's is several times slower than this."""
        inputs = values.ravel()
        outputs = np.empty_like(inputs)
        for start in range(0, len(inputs), _VALUES_IN_CACHE):
            part = slice(start, start + _VALUES_IN_CACHE)
            _gelu(inputs[part], outputs[part])
        return outputs.reshape(values.shape)

    def lstm(self, cells: Sequence[Lstm], rows: Array, sentences: Integers) -> Array:
        """Each LSTM reads the sentences, whose words are indices of its own `rows`.

        (cells, rows, inputs) and (sentences, words) give (cells, sentences, words, outputs).
        """
        width = cells[0].weight_hh_l0.shape[1]
        outputs = np.empty((len(cells), *sentences.shape, width), np.float32)
        # One cell at a time keeps a large batch in the CPU's cache; few sentences need few calls.
        together = max(1, _VALUES_IN_CACHE // (4 * width * len(sentences)))
        for start in range(0, len(cells), together):
            some = slice(start, start + together)
            _run_lstms(cells[some], rows[some], sentences, outputs[some])
        return outputs


NUMPY = Ops()


@np.errstate(over="ignore")
def _gelu(inputs: Floats, outputs: Floats) -> None:
    """x * Phi(x), as (x + |x| - |x| * erfc(|x| / sqrt(2))) / 2."""
    size = np.abs(inputs)
    divisor = _NORMAL_TAIL[-1] * size
    for coefficient in _NORMAL_TAIL[-2:0:-1]:
        divisor += coefficient
        divisor *= size
    divisor += 1
    for _ in range(4):
        divisor *= divisor
    np.add(inputs, size, out=outputs)
    size /= divisor
    outputs -= size
    outputs *= 0.5


@np.errstate(over="ignore")
def _run_lstms(cells: Sequence[Lstm], rows: Floats, sentences: Integers, outputs: Floats) -> None:
    count, width = len(cells), outputs.shape[-1]
    # tanh(x) is 2 * sigmoid(2x) - 1, which NumPy computes in half the time.
    scale = np.array([-1, -1, -2, -1], np.float32)[:, None, None]
    from_input, from_state, input_bias, state_bias = (
        np.array(part).reshape(count, 4, width, -1).swapaxes(2, 3) * scale
        for part in zip(*cells, strict=True)
    )
    by_row = rows[:, None] @ from_input
    by_row += input_bias + state_bias
    state = memory = np.zeros((count, len(sentences), width), np.float32)
    for position, words in enumerate(sentences.T):
        gates = state[:, None] @ from_state
        gates += by_row.take(words, 2)
        np.exp(gates, out=gates)
        gates += 1
        # Each of these is 1 over its gate's sigmoid, and `memory` is -2 times the LSTM's.
        admitted, kept, proposed, shown = gates.swapaxes(0, 1)
        memory = memory / kept + (2 - 4 / proposed) / admitted
        state = outputs[:, :, position] = (2 / (np.exp(memory) + 1) - 1) / shown
