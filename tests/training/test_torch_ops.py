"""The NumPy operations that walk are those with which torch trains."""

import math

import numpy as np
import pytest
import torch

from roomwalk.arrays import NUMPY, Lstm
from roomwalk.training.torch_ops import TorchOps

INDICES = np.array([[4, 0, 0], [1, 3, 2]])
CALLS = {
    "split": lambda ops, x: ops.concat(ops.split(x, [1, 4], 1)[::-1], 1),
    "take": lambda ops, x: ops.take(x, INDICES, 1),
    "take_in_parts": lambda ops, x: [*ops.take_in_parts(x, INDICES[1], [1, 2])][1],
    "add_at": lambda ops, x: ops.add_at(x, np.array([2, 0, 2, 2, 1]), 4),
    "max": lambda ops, x: ops.max(x, 1),
    "dot": lambda ops, x: ops.dot(x, x[:1]),
    "dot_of_rows": lambda ops, x: ops.dot(x, x[:1], axis=-2),
    "dot_rows": lambda ops, x: ops.dot_rows(x[:, :2], x),
    "affine": lambda ops, x: ops.affine(x[:1], x.swapaxes(1, 2), x[:, :1, :5]),
    "linear": lambda ops, x: ops.linear({"a.weight": x[0], "a.bias": x[1, :, 0]}, "a", x),
    "tanh": lambda ops, x: ops.tanh(x),
    "sigmoid": lambda ops, x: ops.sigmoid(50 * x),
    "log_sigmoid": lambda ops, x: ops.log_sigmoid(50 * x),
    "softmax": lambda ops, x: ops.softmax(x + 100, 1),
    "layer_norm": lambda ops, x: ops.layer_norm(x),
    "gelu": lambda ops, x: ops.gelu(x.swapaxes(0, 2)),
    "dropout": lambda ops, x: ops.dropout(x, 0.5) * ops.keep_mask(x.shape, 0.5),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CALLS)
def test_both_give_the_same(name):
    values = np.random.default_rng(0).normal(0, 2, (3, 5, 8)).astype(np.float32)
    ours = CALLS[name](NUMPY, values)
    assert ours.dtype == np.float32
    expected = CALLS[name](TorchOps(training=False), torch.tensor(values))
    np.testing.assert_allclose(ours, expected, atol=1e-5, rtol=1e-5)


@pytest.mark.parametrize("ops", [NUMPY, TorchOps()])
def test_the_lstm_is_torchs_own(ops):
    torch.manual_seed(0)
    modules = [torch.nn.LSTM(8, 4, batch_first=True).requires_grad_(False) for _ in range(3)]
    rows = torch.randn(3, 5, 8)
    cells = [Lstm(*(ops.array(part.numpy()) for part in m.parameters())) for m in modules]
    expected = [module(own[INDICES])[0] for module, own in zip(modules, rows, strict=True)]
    outputs = ops.lstm(cells, ops.array(rows.numpy()), INDICES)
    np.testing.assert_allclose(outputs, torch.stack(expected), atol=1e-6)


def test_gelu_is_the_exact_one():
    inputs = np.linspace(-12, 12, 40_000, dtype=np.float32)
    expected = [x * (1 + math.erf(x / math.sqrt(2))) / 2 for x in inputs.tolist()]
    np.testing.assert_allclose(NUMPY.gelu(inputs), expected, atol=1e-6)


def test_dropout_keeps_the_mean():
    torch.manual_seed(0)
    dropped = TorchOps().dropout(torch.ones(200, 100), 0.25)
    assert ((dropped == 0).float().mean(), dropped.mean()) == pytest.approx((0.25, 1), abs=0.02)
