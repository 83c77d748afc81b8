"""For a phrase: the probability, at each place of a building, that a visitor would be content."""

import threading
from collections import deque
from functools import lru_cache

import numpy as np

from roomwalk.arrays import NUMPY, Floats
from roomwalk.places.evidence import EvidenceIndex
from roomwalk.places.floors import infer_floors
from roomwalk.places.networks import PlacesModel, weigh_evidence
from roomwalk.places.phrase import Phrase
from roomwalk.places.sight import Sight
from roomwalk.world.building import Building

_LEAST_FOR_ITS_OWN_NAME = 0.7
"""A place is what its owner calls it, however little its pictures look like that."""


def probabilities(model: PlacesModel, evidence: Floats, context: Floats) -> Floats:
    """Several may be high, and all are low if the building has no such place.

    One network compares the places, supposing that one of them is right. The other judges
    whether the best of them is.
    """
    log_odds = weigh_evidence(NUMPY, model.part("ranker"), evidence, context).mean(0)
    judged = weigh_evidence(NUMPY, model.part("judge"), best_row(evidence, log_odds), context)
    slope, offset = model.arrays["judge/calibration"]
    supposed = NUMPY.sigmoid(log_odds)
    return np.asarray(NUMPY.sigmoid(slope * judged.mean() + offset) * supposed / supposed.max())


def best_row(evidence: Floats, log_odds: Floats) -> Floats:
    """What the judge sees: the best place's evidence, its log-odds, and its lead over the next."""
    best, second = np.sort(np.append(log_odds, log_odds.min()))[[-1, -2]]
    return np.append(evidence[log_odds.argmax()], [best / 4, (best - second) / 4])[None].astype("f")


class Ranker:
    def __init__(self, model: PlacesModel, building: Building) -> None:
        self.model = model
        self.index = EvidenceIndex(building, model.meanings, Sight.of(building))
        self.places = self.index.places
        self.floors = infer_floors(building)
        # Visitors ask much the same.
        self.rank = lru_cache(maxsize=256)(self._rank)

    def _rank(self, text: str, here: str) -> Floats:
        evidence = self.index.evidence(Phrase(text), here)
        is_its_name = self.index.titled(text) & (evidence.by_place["title literal"] == 1)
        found = probabilities(self.model, *evidence.arrays())
        return np.where(is_its_name, found.clip(min=_LEAST_FOR_ITS_OWN_NAME), found)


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
