"""The device and number format that run fastest on this machine. Imports torch."""

import torch

from roomwalk.errors import InputError, first_line

_OVERFLOW_IN_FLOAT16 = ("gemma2", "gemma3", "glm4", "gpt_oss")
_FLOAT16_STEP = 2**-24  # Between its smallest numbers, which are all that bfloat16 holds better.


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        if torch.cuda.is_available():
            return torch.device("cuda")
        return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(
            f"Setting device={name!r}: {first_line(error)}. Use auto, cpu, cuda or mps."
        ) from None


def pick_dtype(device: torch.device, name: str = "auto", model_type: str = "") -> torch.dtype:
    overflows = model_type.startswith(_OVERFLOW_IN_FLOAT16)
    if name == "float16" and overflows:
        raise InputError(
            f"Setting dtype='float16': {model_type} models overflow it. Use bfloat16 or float32."
        )
    if name != "auto":
        dtype: torch.dtype = getattr(torch, name)
        return dtype
    if device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False):
        return torch.bfloat16
    if device.type in ("cuda", "mps") and not overflows:
        return torch.float16
    if device.type == "cuda":
        return torch.float32
    if device.type == "mps":
        return torch.bfloat16 if torch.backends.mps.is_macos_or_newer(14, 0) else torch.float32
    # Without these instructions bfloat16 is emulated, several times slower than float32.
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


class _PackedLinear(torch.nn.Module):
    """A linear layer with a second copy of its weights, laid out for speed. For inference only."""

    def __init__(self, layer: torch.nn.Linear, for_decoding: bool) -> None:
        super().__init__()
        self.weight = layer.weight  # Some models read its dtype or shape.
        self.bias = layer.bias
        weight = layer.weight.detach()
        self._is_half = for_decoding and _fits_float16(weight)
        if self._is_half:
            self._packed = torch.ops.quantized.linear_prepack_fp16(weight, layer.bias)
        else:
            self._packed = torch.ops.mkldnn._reorder_linear_weight(weight, None)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = (
            torch.ops.quantized.linear_dynamic_fp16(inputs, self._packed)
            if self._is_half
            else torch.ops.mkldnn._linear_pointwise(
                inputs.contiguous(), self._packed, self.bias, "none", [], ""
            )
        )
        return outputs


def _fits_float16(weight: torch.Tensor) -> bool:
    """True of weights that were published in 16 bits, where FBGEMM can compute with them."""
    if weight.dtype != torch.float32 or torch.backends.quantized.engine not in ("x86", "fbgemm"):
        return False
    return bool((weight.half() - weight).abs_().max() <= _FLOAT16_STEP)


def pack_linear_layers(model: torch.nn.Module, for_decoding: bool = False) -> None:
    """Run a model's CPU layers through oneDNN on weights laid out once, with the same results.

    Decoding waits on memory, so `for_decoding` keeps float32 weights in 16 bits where that loses
    nothing, and still computes in float32. Long inputs are then a tenth slower.
    """
    if not torch.backends.mkldnn.is_available():
        return
    if not hasattr(torch.ops.mkldnn, "_reorder_linear_weight"):
        return
    dtypes = {torch.float32, pick_dtype(torch.device("cpu"))}
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if (
                type(layer) is torch.nn.Linear
                and layer.weight.dtype in dtypes
                and layer.weight.device.type == "cpu"
            ):
                setattr(parent, name, _PackedLinear(layer, for_decoding))
