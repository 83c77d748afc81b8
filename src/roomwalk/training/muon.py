"""Muon, which gets the scout as far in 4 epochs as AdamW does in about 12.

Torch's own takes no stacks of matrices, and works in bfloat16, which many CPUs only emulate.
"""

from collections.abc import Container, Iterable, Mapping
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_SMALLEST_MATRIX = 32


class Optimisers:
    """Muon for the weight matrices among `matrix_names`, and AdamW for all other weights."""

    def __init__(
        self,
        weights: Mapping[str, Tensor],
        matrix_names: Container[str],
        matrix_learning_rate: float,
        learning_rate: float,
        weight_decay: float,
    ) -> None:
        self._weights = list(weights.values())
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for name, tensor in weights.items():
            is_large = tensor.ndim > 1 and min(tensor.shape[-2:]) >= _SMALLEST_MATRIX
            (matrices if is_large and name in matrix_names else others).append(tensor)
        self.both = [
            Muon(matrices, matrix_learning_rate, weight_decay),
            torch.optim.AdamW(others, learning_rate, weight_decay=weight_decay, fused=True),
        ]

    def step(self, loss: Tensor, done: float, longest_gradient: float) -> None:
        """`done` is the share of the training that this step completes."""
        for optimiser in self.both:
            optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._weights, longest_gradient)
        pace = min(done / 0.05, 1, (1 - done) / 0.7)  # Warm up, hold, and cool down to nothing.
        for optimiser in self.both:
            optimiser.param_groups[0]["lr"] = optimiser.defaults["lr"] * pace
            optimiser.step()


class Muon(torch.optim.Optimizer):
    """For weight matrices only."""

    def __init__(
        self, matrices: Iterable[Tensor], learning_rate: float, weight_decay: float
    ) -> None:
        super().__init__(
            [{"params": list(matrices)}], {"lr": learning_rate, "weight_decay": weight_decay}
        )

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for matrix in group["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            direction = _orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM))
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            # Scaled to the usual size of an AdamW update.
            matrix.sub_(direction, alpha=group["lr"] * 0.2 * max(matrix.shape[-2:]) ** 0.5)


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Singular values pushed toward 1 by five Newton-Schulz steps."""
    if matrices.shape[-2] > matrices.shape[-1]:
        return _orthogonalised(matrices.mT).mT
    result: Tensor = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-7)
    for _ in range(5):
        gram = result @ result.mT
        result = 3.4445 * result + (2.0315 * gram @ gram - 4.775 * gram) @ result
    return result
