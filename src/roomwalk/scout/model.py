"""A lexicon and its networks, kept together in one safetensors file."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np

from roomwalk.arrays import Floats
from roomwalk.scout.calibration import Calibration
from roomwalk.scout.earlier_formats import CLASSIFIER, Format2, format_1_rule
from roomwalk.scout.lexicon import Lexicon
from roomwalk.scout.network import Network, NetworkConfig, network_layout, widened
from roomwalk.scout.place_index import PlaceIndex
from roomwalk.scout.place_scorer import PlaceScorer, place_scorer_layout
from roomwalk.scout.policy import Rule
from roomwalk.scout.rooms import ROOMS
from roomwalk.weights import SHIPPED, read_weights, rebuilding, write_weights
from roomwalk.weights.layout import checked_weights
from roomwalk.world.building import Building
from roomwalk.world.graph import Graph, Routes
from roomwalk.world.observation import Observation

SHIPPED_SCOUT = SHIPPED / "scout.safetensors"
FORMAT_VERSION = 3
KIND = "scout"
_LEXICON, _PLACE_SCORER = "lexicon/", "place_scorer/"
_SURE_OF_ROOM = 0.5


@dataclass
class ScoutModel:
    lexicon: Lexicon
    network: Network
    rule: Rule = field(default_factory=Rule)
    calibration: Calibration = field(default_factory=Calibration)
    place_scorer: PlaceScorer | None = None
    format_2: Format2 | None = None
    """For a file of that format, this picks the networks and the rule for each episode."""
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
        halves = {
            prefix + name: values.astype(np.float16)
            for prefix, weights in parts.items()
            for name, values in weights.items()
        }
        own = {
            "shape": self.network.config.model_dump(),
            "rule": self.rule._asdict(),
            "calibration": self.calibration._asdict(),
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
            scorer, classifier = take(_PLACE_SCORER), take(CLASSIFIER)
            config, vectors = NetworkConfig(**about["shape"]), lexicon.arrays["instruction_vectors"]
            version = int(about["format_version"])
            if version == 1:
                weights = widened(weights, Network.untrained(config, vectors).weights)
            weights = checked_weights(network_layout(config, len(vectors)), weights)
            model = cls(lexicon, Network(config, weights, vectors))
            model.knows_tours = version > 1 and bool(about["knows_tours"])
            if scorer:
                scorer = checked_weights(place_scorer_layout(lexicon), scorer)
                model.place_scorer = PlaceScorer(lexicon, scorer)
            if version == 1:
                model.rule = format_1_rule(about)
            elif version == 2:
                model.format_2 = Format2.of(lexicon, model.network, classifier, about)
            else:
                model.rule = Rule(**{name: float(value) for name, value in about["rule"].items()})
                lines = about["calibration"].items()
                model.calibration = Calibration(**{k: (float(a), float(b)) for k, (a, b) in lines})
        return model


@cache
def shipped_scout() -> ScoutModel:
    """One copy serves agents, pruners and the ranker of places."""
    return ScoutModel.load(SHIPPED_SCOUT)


def load_scout(weights: Path | None) -> ScoutModel:
    """The user's file if there is one, or else the shipped scout."""
    return ScoutModel.load(weights) if weights else shipped_scout()
