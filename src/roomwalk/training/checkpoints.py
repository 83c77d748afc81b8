"""Saving a model with its optimiser, as safetensors, so that training can go on after a crash."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.optim import Optimizer

from roomwalk.arrays import Weights
from roomwalk.storage import cache_folder
from roomwalk.training.torch_ops import as_numpy
from roomwalk.weights import read_weights, write_weights

FORMAT_VERSION = 1
_KIND = "training checkpoint"


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    models: Sequence[Weights]
    optimisers: Sequence[Optimizer]

    @classmethod
    def named(
        cls, key: str, models: Sequence[Weights], optimisers: Sequence[Optimizer]
    ) -> "Checkpoint":
        """`key` must change with the data and the recipe."""
        return cls(cache_folder("checkpoints") / f"{key}.safetensors", models, optimisers)

    def save(self, progress: Mapping[str, Any]) -> None:
        tensors: dict[str, Any] = {}
        for number, model in enumerate(self.models):
            tensors |= {f"model/{number}/{name}": values for name, values in model.items()}
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"{number}/{index}/{name}": values for name, values in state.items()}
        write_weights(self.path, _KIND, FORMAT_VERSION, as_numpy(tensors), {"progress": progress})

    def restore(self) -> dict[str, Any] | None:
        """Load what was saved, if anything was, and return its `progress`."""
        if not self.path.exists():
            return None
        tensors, about = read_weights(self.path, _KIND, FORMAT_VERSION)
        owners: dict[str, dict[int, dict[str, Any]]] = {}
        for key, values in tensors.items():
            owner, index, name = key.split("/")
            owners.setdefault(owner, {}).setdefault(int(index), {})[name] = torch.tensor(values)
        for number, model in enumerate(self.models):
            for name, tensor in model.items():
                tensor.detach().copy_(owners["model"][number][name])
        for number, optimiser in enumerate(self.optimisers):
            optimiser.load_state_dict(
                optimiser.state_dict() | {"state": owners.get(str(number), {})}
            )
        return dict(about["progress"])
