"""`dtype=int8`: linear layers with 8-bit weights and inputs, for x86 CPUs."""

import math
import platform

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from roomwalk.errors import InputError

_BLOCK = 64
_ZERO = 128  # oneDNN's fast kernels take unsigned inputs.


def check_int8_runs_on(device: torch.device) -> None:
    if device.type != "cpu" or platform.machine().lower() not in ("x86_64", "amd64"):
        raise InputError(
            "Setting dtype='int8': it runs only on an x86 CPU. Set device=cpu on one, or drop it."
        )


def quantise(model: nn.Module) -> None:
    """Layer by layer, so that the whole model is never held in float32. The rest becomes that."""
    for parent in [module for module in model.modules() if type(module) is not nn.Linear]:
        for name, layer in parent.named_children():
            if type(layer) is nn.Linear:
                setattr(parent, name, _Int8Linear(layer))
    model.float()


class _Int8Linear(nn.Module):
    """Each token, and each row of weights, has a scale of its own.

    A few inputs of a language model are hundreds of times the rest, and would round those to
    nothing. Turning inputs and weights by one Hadamard matrix spreads them out, and leaves their
    product as it was (QuaRot, Ashkboos et al. 2024).
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.bias = layer.bias
        self.weight = torch.empty(0)  # Some models read its dtype.
        block = math.gcd(layer.in_features, _BLOCK)
        self._rotation = torch.from_numpy(hadamard(block)).float() / math.sqrt(block)
        # Without VNNI, pairs of products are added in 16 bits, which 8-bit weights overflow.
        largest = 127 if torch.cpu._is_vnni_supported() else 63
        weights, scales = self._scaled(layer.weight.detach().float(), largest)
        self._packed = torch.ops.onednn.qlinear_prepack(weights.round_().to(torch.int8), None)
        self._scales, self._zeros = scales[:, 0], torch.zeros(len(scales), dtype=torch.int64)
        # What the inputs' offset adds. oneDNN would sum the weights again for every token.
        self._less_offset = -_ZERO * weights.sum(1) * self._scales

    def forward(self, inputs: Tensor) -> Tensor:
        rows, scales = self._scaled(inputs.flatten(0, -2), 127)
        rounded = rows.add_(_ZERO + 0.5).to(torch.uint8)
        weights, as_floats = (self._packed, self._scales, self._zeros), (1.0, 0, torch.float32)
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            rounded, 1.0, 0, *weights, self._less_offset, *as_floats, "none", [], ""
        ).mul_(scales)
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], -1)

    def _scaled(self, rows: Tensor, largest: int) -> tuple[Tensor, Tensor]:
        turned = (rows.reshape(-1, len(self._rotation)) @ self._rotation).view(rows.shape)
        peaks = torch.maximum(turned.amax(1, keepdim=True), -turned.amin(1, keepdim=True))
        scales = peaks.clamp_(min=1e-12) / largest
        return turned.mul_(1 / scales), scales
