"""A lexicon and a network, kept together in one safetensors file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch

from roomwalk.scout.lexicon import Lexicon
from roomwalk.scout.network import Network, Shape
from roomwalk.weights import SHIPPED, read_weights, rebuilding, write_weights

SHIPPED_SCOUT = SHIPPED / "scout.safetensors"
FORMAT_VERSION = 1
KIND = "scout"
_LEXICON = "lexicon/"


@dataclass
class ScoutModel:
    lexicon: Lexicon
    network: Network
    temperature: float = 1.0
    """Divides the scores, so that a probability of 70% is right 70% of the time."""

    @classmethod
    def untrained(cls, lexicon: Lexicon, shape: Shape) -> "ScoutModel":
        return cls(lexicon, Network(shape, torch.from_numpy(lexicon.arrays["instruction_vectors"])))

    def save(self, path: Path, about: Mapping[str, object]) -> None:
        arrays = {
            _LEXICON + name: torch.from_numpy(each) for name, each in self.lexicon.arrays.items()
        }
        tensors = {name: each.half() for name, each in (self.network.state_dict() | arrays).items()}
        own = {
            "shape": self.network.shape.model_dump(),
            "temperature": self.temperature,
            "words": self.lexicon.words,
        }
        write_weights(path, KIND, FORMAT_VERSION, tensors, {**about, **own})

    @classmethod
    def load(cls, path: Path) -> "ScoutModel":
        tensors, about = read_weights(path, KIND, FORMAT_VERSION)
        arrays = {
            name.removeprefix(_LEXICON): tensors.pop(name).float().numpy()
            for name in list(tensors)
            if name.startswith(_LEXICON)
        }
        with rebuilding(path):
            model = cls.untrained(Lexicon(about["words"], arrays), Shape(**about["shape"]))
            model.network.load_state_dict(tensors)
            model.temperature = float(about["temperature"])
        model.network.eval()
        return model
