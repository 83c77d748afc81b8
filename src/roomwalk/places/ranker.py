"""For a phrase: one probability for each place of a building, and one that there is none."""

import threading
from collections import deque
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from roomwalk.arrays import NUMPY, Floats
from roomwalk.places.evidence import EvidenceIndex
from roomwalk.places.floors import infer_floors
from roomwalk.places.networks import PlacesModel, weigh_evidence
from roomwalk.places.phrase import Phrase
from roomwalk.places.sight import Sight
from roomwalk.world.building import Building


class Ranking(NamedTuple):
    places: Floats
    """That a visitor who said this would be content there. Several may be high."""
    none: float


class Ranker:
    def __init__(self, model: PlacesModel, building: Building) -> None:
        self.model = model
        self.index = EvidenceIndex(building, model.arrays["vocabulary"], Sight.of(building))
        self.places = self.index.places
        self.floors = infer_floors(building)
        # Visitors ask much the same.
        self.rank = lru_cache(maxsize=256)(self._rank)

    def _rank(self, text: str, here: str) -> Ranking:
        evidence, context = self.index.evidence(Phrase(text), here).arrays()

        def probability(part: str, rows: Floats) -> Floats:
            log_odds = weigh_evidence(NUMPY, self.model.part(part), rows, context).mean(0)
            slope, offset = self.model.arrays[f"{part}/calibration"]
            return np.asarray(NUMPY.sigmoid(slope * log_odds + offset))

        is_there = probability("presence", evidence.max(0, keepdims=True))
        return Ranking(probability("ranker", evidence), 1 - float(is_there[0]))


_kept: deque[Ranker] = deque(maxlen=4)
_building_one = threading.Lock()


def ranker_of(model: PlacesModel, building: Building) -> Ranker:
    """Kept for the last few buildings, which a server is asked about again and again."""
    with _building_one:
        for known in _kept:
            if known.index.building is building and known.model is model:
                return known
        _kept.append(Ranker(model, building))
        return _kept[-1]
