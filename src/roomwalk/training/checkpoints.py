"""Saving a model with its optimiser, as safetensors, so that training can go on after a crash."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch import nn
from torch.optim import Optimizer

from roomwalk.weights import read_weights, write_weights

FORMAT_VERSION = 1
_KIND = "training checkpoint"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    model: nn.Module
    optimiser: Optimizer

    def save(self, progress: Mapping[str, Any]) -> None:
        tensors = {f"model/{name}": each for name, each in self.model.state_dict().items()}
        for index, state in self.optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": each for name, each in state.items()}
        write_weights(self.path, _KIND, FORMAT_VERSION, tensors, {"progress": progress})

    def restore(self) -> dict[str, Any] | None:
        """Load what was saved, if anything was, and return its `progress`."""
        if not self.path.exists():
            return None
        tensors, about = read_weights(self.path, _KIND, FORMAT_VERSION)
        groups: dict[str, dict[str, Any]] = {}
        for key, tensor in tensors.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = tensor
        self.model.load_state_dict(groups.pop("model"))
        state = {int(index): each for index, each in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": state})
        return dict(about["progress"])
