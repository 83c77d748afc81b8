"""What all vision models in this process share: loading, and moving inputs to the device."""

from typing import Any

import torch
from transformers import AutoProcessor

from roomwalk.hardware import pack_linear_layers, pick_device, pick_dtype
from roomwalk.pretrained import loading


class LocalModel:
    def __init__(self, model_class: Any, name: str, device: str, dtype: str = "auto") -> None:
        name = name.removeprefix("hf/")
        self.device = pick_device(device)
        self.dtype = pick_dtype(self.device, dtype)
        with loading(name):
            self.model = model_class.from_pretrained(name, dtype=self.dtype)
            self.processor = AutoProcessor.from_pretrained(name)
        self.model.to(self.device).eval()
        pack_linear_layers(self.model)

    def inputs(self, **given: object) -> dict[str, torch.Tensor]:
        return dict(self.processor(**given, return_tensors="pt").to(self.device, self.dtype))
