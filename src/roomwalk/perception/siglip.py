"""SigLIP's picture side (Zhai et al., 2023), as a ViT-B/16 on plain torch.

Importing transformers would take as long as perceiving two photos. A test holds the two equal.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from roomwalk.encoders.files import MappedWeights, model_file
from roomwalk.encoders.siglip import SIGLIP
from roomwalk.hardware import pick_device

_LAYERS = 12
_HEADS = 12
_PATCH_SIZE = 16
_PATCHES = 14
_NORM_EPSILON = 1e-6
_BATCH = 4  # On a CPU, fewer views wait for the weights, and more overflow its cache.
_WINDOW = 6
_WINDOW_STARTS = (0, 4, 8)
# Of the 256 levels of an 8-bit input, the one that stands for zero. GELU is barely ever negative.
_ZERO_LEVEL = 128
_ZERO_LEVEL_AFTER_GELU = 16
# Without VNNI instructions, two products are added in 16 bits, which full 8-bit weights overflow.
_LARGEST_WEIGHT = 63

_Step = Callable[[Tensor], Tensor]


class _Layer(NamedTuple):
    attention_norm: _Step
    queries_keys_values: _Step
    attention_output: _Step
    mlp_norm: _Step
    mlp_input: _Step
    mlp_output: _Step


class ImageEncoder:
    """On an x86 CPU it multiplies in 8 bits, unless `exact`. Threads may share it."""

    def __init__(self, device: str, exact: bool = False) -> None:
        self._device = pick_device(device)
        self._in_int8 = not exact and self._device.type == "cpu" and _has_int8_kernels()
        # SigLIP's own GELU takes three times as long, and differs by far less than an 8-bit step.
        self._gelu: _Step = functional.gelu if self._in_int8 else _gelu
        self._weights = MappedWeights(
            model_file(SIGLIP, "model.safetensors"), "vision_model.", keep=False
        )
        self._patch_weight, self._patch_bias = self._weight_and_bias("embeddings.patch_embedding")
        self._positions = self._tensor("embeddings.position_embedding.weight")
        self._layers = [self._layer(f"encoder.layers.{number}") for number in range(_LAYERS)]
        self._last_norm = self._norm("post_layernorm")
        self._windows = _window_masks().to(self._device)
        self._probes = self._tensor("head.probe").expand(1, len(self._windows), -1)
        self._head_weights = self._tensor("head.attention.in_proj_weight").chunk(3)
        self._head_biases = self._tensor("head.attention.in_proj_bias").chunk(3)
        self._head_norm = self._norm("head.layernorm")
        self._head_output, self._head_mlp_input, self._head_mlp_output = (
            _float_linear(*self._weight_and_bias(f"head.{name}"))
            for name in ("attention.out_proj", "mlp.fc1", "mlp.fc2")
        )

    @torch.inference_mode()
    def embed(self, views: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        """For each 224 px view, ten unit vectors: the whole, then 3 x 3 windows row by row.

        A window is the model's own pooling over some of the view's patches. That finds things
        which the whole view's vector passes over, at a small part of the cost of a crop.
        """
        pixels = torch.from_numpy(np.stack(views)).to(self._device).permute(0, 3, 1, 2) / 127.5 - 1
        vectors = self._pool(torch.cat([self._encode(batch) for batch in pixels.split(_BATCH)]))
        return np.asarray(functional.normalize(vectors, dim=-1).cpu(), np.float32)

    def _encode(self, pixels: Tensor) -> Tensor:
        patches = functional.conv2d(pixels, self._patch_weight, self._patch_bias, _PATCH_SIZE)
        states = patches.flatten(2).mT.contiguous() + self._positions
        for layer in self._layers:
            queries, keys, values = layer.queries_keys_values(layer.attention_norm(states)).chunk(
                3, dim=-1
            )
            states += layer.attention_output(_attend(queries, keys, values))
            states += layer.mlp_output(self._gelu(layer.mlp_input(layer.mlp_norm(states))))
        return self._last_norm(states)

    def _pool(self, patches: Tensor) -> Tensor:
        inputs = self._probes.expand(len(patches), -1, -1), patches, patches
        queries, keys, values = map(
            functional.linear, inputs, self._head_weights, self._head_biases
        )
        pooled = self._head_output(_attend(queries, keys, values, self._windows))
        return pooled + self._head_mlp_output(_gelu(self._head_mlp_input(self._head_norm(pooled))))

    def _layer(self, name: str) -> _Layer:
        return _Layer(
            self._norm(f"{name}.layer_norm1"),
            self._linear(*(f"{name}.self_attn.{part}_proj" for part in "qkv")),
            self._linear(f"{name}.self_attn.out_proj"),
            self._norm(f"{name}.layer_norm2"),
            self._linear(f"{name}.mlp.fc1"),
            self._linear(f"{name}.mlp.fc2", zero_level=_ZERO_LEVEL_AFTER_GELU),
        )

    def _linear(self, *names: str, zero_level: int = _ZERO_LEVEL) -> _Step:
        """The named layers side by side."""
        weight, bias = map(torch.cat, zip(*map(self._weight_and_bias, names), strict=True))
        if self._in_int8:
            return _Int8Linear(weight, bias, zero_level)
        return _float_linear(weight, bias)

    def _norm(self, name: str) -> _Step:
        weight, bias = self._weight_and_bias(name)
        return lambda inputs: functional.layer_norm(
            inputs, weight.shape, weight, bias, _NORM_EPSILON
        )

    def _weight_and_bias(self, name: str) -> tuple[Tensor, Tensor]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def _tensor(self, name: str) -> Tensor:
        return torch.tensor(self._weights[name], device=self._device)


class _Int8Linear:
    """Each output and each patch has its own scale, so a few large values blur no others."""

    def __init__(self, weight: Tensor, bias: Tensor, zero_level: int) -> None:
        self._bias, self._zero_level = bias, zero_level
        self._scales = weight.abs().amax(dim=1) / _LARGEST_WEIGHT
        levels = (weight / self._scales[:, None]).round_().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(levels, None)
        self._weight_zeros = torch.zeros(len(weight), dtype=torch.int64)
        self._offset = torch.tensor(zero_level + 0.5)  # With the half, cutting off rounds.

    def __call__(self, inputs: Tensor) -> Tensor:
        steps = torch.maximum(
            inputs.amax(dim=-1, keepdim=True) / (255 - self._zero_level),
            inputs.amin(dim=-1, keepdim=True) / -self._zero_level,
        ).clamp_(min=1e-12)
        levels = torch.addcmul(self._offset, inputs, 1 / steps).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            *(levels, 1.0, self._zero_level),
            *(self._packed, self._scales, self._weight_zeros, None),
            *(1.0, 0, torch.float32, "none", [], ""),  # Plain floats come out, with no activation.
        )
        return torch.addcmul(self._bias, products, steps, out=products)


def _has_int8_kernels() -> bool:
    return (
        torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
        and torch.backends.mkldnn.is_available()
        and hasattr(torch.ops.onednn, "qlinear_pointwise")
    )


def _float_linear(weight: Tensor, bias: Tensor) -> _Step:
    return partial(functional.linear, weight=weight, bias=bias)


def _gelu(inputs: Tensor) -> Tensor:
    return functional.gelu(inputs, approximate="tanh")


def _attend(queries: Tensor, keys: Tensor, values: Tensor, mask: Tensor | None = None) -> Tensor:
    queries, keys, values = (
        part.unflatten(-1, (_HEADS, -1)).transpose(1, 2) for part in (queries, keys, values)
    )
    attended = functional.scaled_dot_product_attention(queries, keys, values, mask)
    return attended.transpose(1, 2).flatten(2)


def _window_masks() -> Tensor:
    """For the whole view and for each window, which patches it holds."""
    corners = [(top, left) for top in _WINDOW_STARTS for left in _WINDOW_STARTS]
    masks = torch.zeros(1 + len(corners), _PATCHES, _PATCHES, dtype=torch.bool)
    masks[0] = True
    for mask, (top, left) in zip(masks[1:], corners, strict=True):
        mask[top : top + _WINDOW, left : left + _WINDOW] = True
    return masks.flatten(1)
