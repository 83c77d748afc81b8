"""A lexicon and its networks, kept together in one safetensors file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import torch

from roomwalk.scout.lexicon import Lexicon
from roomwalk.scout.network import Network, Shape
from roomwalk.scout.place_index import PlaceIndex
from roomwalk.scout.place_scorer import PlaceScorer
from roomwalk.scout.rooms import ROOMS
from roomwalk.scout.route_classifier import RouteClassifier
from roomwalk.weights import SHIPPED, read_weights, rebuilding, write_weights
from roomwalk.world.building import Building
from roomwalk.world.graph import Graph
from roomwalk.world.observation import Observation

SHIPPED_SCOUT = SHIPPED / "scout.safetensors"
FORMAT_VERSION = 2
"""Format 1 has fewer inputs, and no legs, rooms or place scorer. It loads, and walks as it did."""
KIND = "scout"
_LEXICON, _PLACE_SCORER = "lexicon/", "place_scorer/"
_ROUTE_CLASSIFIER = "route_classifier/"
_SURE_OF_ROOM = 0.5


class Doubt(NamedTuple):
    """The score that an edge loses for each move on its branch, and for each leg but the first.

    Most walks in training are led along the right way, so the network trusts the branch that it
    is on too much.
    """

    move: float = 0.0
    leg: float = 0.0
    detour: float = 1.0
    """Multiplies what walking back costs."""


class Doubts(NamedTuple):
    with_scale: Doubt
    with_no_scale: Doubt
    on_a_map: Doubt
    on_a_map_with_no_scale: Doubt
    on_a_whole_route: Doubt
    """In place of `with_scale`, where the route classifier hears one."""


_TUNED_DOUBTS = Doubts(
    with_scale=Doubt(0.4, 0.3),
    with_no_scale=Doubt(1.15, 1.0, 0.2),
    on_a_map=Doubt(1.0),
    on_a_map_with_no_scale=Doubt(1.5),
    on_a_whole_route=Doubt(0.85, 1.0),
)
"""Chosen on val_seen, by SPL on routes, nDTW on long ones, and SR with no scale."""
_FORMAT_1_DOUBTS = [[0.45]] * len(Doubts._fields)


@dataclass
class ScoutModel:
    lexicon: Lexicon
    network: Network
    temperature: float = 1.0
    """Divides the scores, so that a probability of 70% is right 70% of the time."""
    doubts: Doubts = _TUNED_DOUBTS
    place_scorer: PlaceScorer | None = None
    route_classifier: RouteClassifier | None = None
    """With one, the first half of the members know only whole routes, and vote only on those."""
    knows_tours: bool = False
    """It was trained in buildings with no scale, on trees that offer a place again."""
    _indexes: WeakKeyDictionary[Graph, PlaceIndex] = field(default_factory=WeakKeyDictionary)

    @classmethod
    def untrained(cls, lexicon: Lexicon, shape: Shape) -> "ScoutModel":
        return cls(lexicon, Network(shape, torch.from_numpy(lexicon.arrays["instruction_vectors"])))

    def room_of(self, observation: Observation) -> str:
        """Its type, or "" where that is unsure. Perception's word comes first."""
        if observation.room or self.network.shape.blind:
            return observation.room
        place = self.lexicon.read_place(observation)
        (chances,) = self.lexicon.room_chances([place])
        return list(ROOMS)[chances.argmax()] if chances.max() > _SURE_OF_ROOM else ""

    def index_of(self, building: Building) -> PlaceIndex:
        """Kept for as long as the building is."""
        if building.graph not in self._indexes:
            places = [building.observe(each, 0) for each in building.graph.links]
            self._indexes[building.graph] = PlaceIndex(self.lexicon, places)
        return self._indexes[building.graph]

    def save(self, path: Path, about: Mapping[str, object]) -> None:
        tensors = self.network.state_dict()
        tensors |= {_LEXICON + name: torch.tensor(a) for name, a in self.lexicon.arrays.items()}
        if self.place_scorer:
            tensors |= self.place_scorer.state_dict(prefix=_PLACE_SCORER)
        if self.route_classifier:
            tensors |= self.route_classifier.state_dict(prefix=_ROUTE_CLASSIFIER)
        own = {
            "shape": self.network.shape.model_dump(),
            "temperature": self.temperature,
            "doubts": self.doubts,
            "knows_tours": self.knows_tours,
            "words": self.lexicon.words,
        }
        halves = {name: each.half() for name, each in tensors.items()}
        write_weights(path, KIND, FORMAT_VERSION, halves, {**about, **own})

    @classmethod
    def load(cls, path: Path) -> "ScoutModel":
        tensors, about = read_weights(path, KIND, FORMAT_VERSION, oldest=1)

        def take(prefix: str) -> dict[str, torch.Tensor]:
            names = [name for name in tensors if name.startswith(prefix)]
            return {name.removeprefix(prefix): tensors.pop(name).float() for name in names}

        with rebuilding(path):
            arrays = {name: each.numpy() for name, each in take(_LEXICON).items()}
            model = cls.untrained(Lexicon(about["words"], arrays), Shape(**about["shape"]))
            if scorer := take(_PLACE_SCORER):
                model.place_scorer = PlaceScorer(model.lexicon).eval()
                model.place_scorer.load_state_dict(scorer)
            if classifier := take(_ROUTE_CLASSIFIER):
                model.route_classifier = RouteClassifier(model.lexicon).eval()
                model.route_classifier.load_state_dict(classifier)
            model.network.load_smaller(tensors)
            model.temperature = float(about["temperature"])
            model.knows_tours = bool(about.get("knows_tours"))
            model.lexicon.reads_labels = about["format_version"] > 1
            doubts = about.get("doubts", _FORMAT_1_DOUBTS)
            model.doubts = Doubts(*(Doubt(*map(float, each)) for each in doubts))
        model.network.eval()
        return model
