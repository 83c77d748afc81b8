"""The device and number format that run fastest on this machine. Imports torch."""

import torch

from roomwalk.errors import InputError, first_line

_OVERFLOW_IN_FLOAT16 = ("gemma2", "gemma3", "glm4", "gpt_oss")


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
    """A linear layer with its weights laid out for oneDNN. For inference only."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.weight = layer.weight  # Some models read its dtype or shape.
        self.bias = layer.bias
        self._packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), None)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs: torch.Tensor = torch.ops.mkldnn._linear_pointwise(
            inputs.contiguous(), self._packed, self.bias, "none", [], ""
        )
        return outputs


def pack_linear_layers(model: torch.nn.Module) -> None:
    """Run a model's CPU layers through oneDNN on weights laid out once, with the same results.

    The one-token products of decoding then take about two thirds of the time on AMD processors.
    The price is a second copy of the weights.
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
                setattr(parent, name, _PackedLinear(layer))
