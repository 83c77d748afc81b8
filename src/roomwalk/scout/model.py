"""A lexicon and its networks, kept together in one safetensors file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from roomwalk.arrays import Floats
from roomwalk.scout.lexicon import Lexicon
from roomwalk.scout.network import Network, NetworkConfig, network_layout, widened
from roomwalk.scout.place_index import PlaceIndex
from roomwalk.scout.place_scorer import PlaceScorer, place_scorer_layout
from roomwalk.scout.rooms import ROOMS
from roomwalk.scout.route_classifier import ROUTE_CLASSIFIER_LAYOUT, RouteClassifier
from roomwalk.weights import SHIPPED, read_weights, rebuilding, write_weights
from roomwalk.weights.layout import checked_weights
from roomwalk.world.building import Building
from roomwalk.world.graph import Graph, Routes
from roomwalk.world.observation import Observation

SHIPPED_SCOUT = SHIPPED / "scout.safetensors"
FORMAT_VERSION = 2
"""Format 1 has fewer inputs, and no legs, rooms or place scorer. It is widened as it loads."""
KIND = "scout"
_LEXICON, _PLACE_SCORER = "lexicon/", "place_scorer/"
_ROUTE_CLASSIFIER = "route_classifier/"
_SURE_OF_ROOM = 0.5


class Penalty(NamedTuple):
    """The score that an edge loses for each move on its branch, and for each leg but the first.

    Most walks in training are led along the right way, so the network trusts the branch that it
    is on too much.
    """

    move: float = 0.0
    leg: float = 0.0
    detour: float = 1.0
    """Multiplies what walking back costs."""


class Penalties(NamedTuple):
    with_scale: Penalty
    with_no_scale: Penalty
    on_a_map: Penalty
    on_a_map_with_no_scale: Penalty
    on_a_whole_route: Penalty
    """In place of `with_scale`, where the route classifier hears one."""


_TUNED_PENALTIES = Penalties(
    with_scale=Penalty(0.4, 0.3),
    with_no_scale=Penalty(1.15, 1.0, 0.2),
    on_a_map=Penalty(1.0),
    on_a_map_with_no_scale=Penalty(1.5),
    on_a_whole_route=Penalty(0.85, 1.0),
)
"""Chosen on val_seen, by SPL on routes, nDTW on long ones, and SR with no scale."""
_FORMAT_1_SETTINGS = {"doubts": [[0.45]] * len(Penalties._fields), "knows_tours": False}


@dataclass
class ScoutModel:
    lexicon: Lexicon
    network: Network
    temperature: float = 1.0
    """Divides the scores, so that a probability of 70% is right 70% of the time."""
    penalties: Penalties = _TUNED_PENALTIES
    place_scorer: PlaceScorer | None = None
    route_classifier: RouteClassifier | None = None
    """With one, the first half of the members know only whole routes, and vote only on those."""
    knows_tours: bool = False
    """It was trained in buildings with no scale, on trees that offer a place again."""
    _indexes: WeakKeyDictionary[Graph, PlaceIndex] = field(default_factory=WeakKeyDictionary)

    @classmethod
    def untrained(cls, lexicon: Lexicon, config: NetworkConfig, seed: int = 0) -> "ScoutModel":
        return cls(lexicon, Network.untrained(config, lexicon.arrays["instruction_vectors"], seed))

    def room_of(self, observation: Observation) -> str:
        """Its type, or "" where that is unsure. Perception's word comes first."""
        if observation.room or self.network.config.blind:
            return observation.room
        rooms = self.lexicon.read_place(observation).rooms
        best = int(rooms.argmax())
        return list(ROOMS)[best] if rooms[best] > _SURE_OF_ROOM else ""

    def index_of(self, building: Building) -> PlaceIndex:
        """Kept for as long as the building is."""
        if building.graph not in self._indexes:
            places = [building.observe(viewpoint, 0) for viewpoint in building.graph.links]
            self._indexes[building.graph] = PlaceIndex(self.lexicon, places)
        return self._indexes[building.graph]

    def place_probabilities(self, building: Building, start: str, command: str) -> dict[str, float]:
        """That each place is the one meant, if any is. Empty for weights with no place scorer."""
        if not self.place_scorer:
            return {}
        index = self.index_of(building)
        traits = index.traits(start, Routes(index.edges, start))
        return self.place_scorer.probabilities(index, command, traits, is_whole=True)[0]

    def save(self, path: Path, about: Mapping[str, object]) -> None:
        parts = {"": self.network.weights, _LEXICON: self.lexicon.arrays}
        if self.place_scorer:
            parts[_PLACE_SCORER] = self.place_scorer.weights
        if self.route_classifier:
            parts[_ROUTE_CLASSIFIER] = self.route_classifier.weights
        halves = {
            prefix + name: values.astype(np.float16)
            for prefix, weights in parts.items()
            for name, values in weights.items()
        }
        own = {
            "shape": self.network.config.model_dump(),
            "temperature": self.temperature,
            "doubts": self.penalties,
            "knows_tours": self.knows_tours,
            "words": self.lexicon.words,
        }
        write_weights(path, KIND, FORMAT_VERSION, halves, {**about, **own})

    @classmethod
    def load(cls, path: Path) -> "ScoutModel":
        weights, about = read_weights(path, KIND, FORMAT_VERSION)

        def take(prefix: str) -> dict[str, Floats]:
            names = [name for name in weights if name.startswith(prefix)]
            return {name.removeprefix(prefix): weights.pop(name) for name in names}

        with rebuilding(path):
            lexicon = Lexicon(about["words"], take(_LEXICON))
            scorer, classifier = take(_PLACE_SCORER), take(_ROUTE_CLASSIFIER)
            config, vectors = NetworkConfig(**about["shape"]), lexicon.arrays["instruction_vectors"]
            if about["format_version"] == 1:
                weights = widened(weights, Network.untrained(config, vectors).weights)
                about |= _FORMAT_1_SETTINGS
            weights = checked_weights(network_layout(config, len(vectors)), weights)
            model = cls(
                lexicon,
                Network(config, weights, vectors),
                temperature=float(about["temperature"]),
                penalties=Penalties(*(Penalty(*map(float, row)) for row in about["doubts"])),
                knows_tours=bool(about["knows_tours"]),
            )
            if scorer:
                scorer = checked_weights(place_scorer_layout(lexicon), scorer)
                model.place_scorer = PlaceScorer(lexicon, scorer)
            if classifier:
                classifier = checked_weights(ROUTE_CLASSIFIER_LAYOUT, classifier)
                model.route_classifier = RouteClassifier(lexicon, classifier)
        return model


@cache
def shipped_scout() -> ScoutModel:
    """One copy serves the agent and the ranker of places."""
    return ScoutModel.load(SHIPPED_SCOUT)
