"""What all vision models in this process share: loading, inputs, and not repeating work."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoConfig, AutoProcessor

from roomwalk.errors import InputError
from roomwalk.hardware import pack_linear_layers, pick_device, pick_dtype
from roomwalk.pretrained import loading
from roomwalk.tours.photos import Pixels

_MOST_MISSING = 0.1


def model_type(name: str) -> str:
    name = name.removeprefix("hf/")
    with loading(name):
        return str(AutoConfig.from_pretrained(name).model_type)


class PretrainedModel:
    def __init__(self, model_class: Any, name: str, device: str, dtype: str = "auto") -> None:
        name = name.removeprefix("hf/")
        self.device = pick_device(device)
        self.dtype = pick_dtype(self.device, dtype)
        with loading(name):
            self.model, report = model_class.from_pretrained(
                name, dtype=self.dtype, output_loading_info=True
            )
            self.processor = AutoProcessor.from_pretrained(name)
        # transformers fills in what a checkpoint lacks with random numbers, and goes on.
        if len(report["missing_keys"]) > _MOST_MISSING * len(self.model.state_dict()):
            raise InputError(
                f"The model {name!r} lacks the weights of a {type(self.model).__name__}. "
                "Choose one that was trained for this job."
            )
        self.model.to(self.device).eval()
        pack_linear_layers(self.model)

    def inputs(self, **given: object) -> dict[str, torch.Tensor]:
        return dict(self.processor(**given, return_tensors="pt").to(self.device, self.dtype))

    @torch.inference_mode()
    def _run(self, views: Sequence[Pixels]) -> Any:
        return self.model(**self.inputs(images=list(views)))


def remember_last_call(module: Any) -> None:
    """Skip a module's work when it is given the same tensors twice running. Not thread-safe."""
    forward = module.forward
    last_tensors: list[torch.Tensor] = []
    last_output = None

    def remembering(*args: object, **kwargs: object) -> object:
        nonlocal last_tensors, last_output
        tensors = [value for value in (*args, *kwargs.values()) if isinstance(value, torch.Tensor)]
        if len(tensors) != len(last_tensors) or not all(map(torch.equal, tensors, last_tensors)):
            last_tensors, last_output = tensors, forward(*args, **kwargs)
        return last_output

    module.forward = remembering
