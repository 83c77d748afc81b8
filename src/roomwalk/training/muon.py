"""Muon, which gets the scout as far in 4 epochs as AdamW does in about 12.

Torch's own takes no stacks of matrices, and works in bfloat16, which many CPUs only emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9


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
