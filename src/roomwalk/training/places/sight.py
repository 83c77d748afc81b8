"""Pictures for buildings that have only words, so that the ranker learns to weigh both.

Few real tours are labelled. So a place in a written building is lent the scores that a real photo
got: one that was right for its phrase if this place should look right, and a wrong one otherwise.
"""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from roomwalk.arrays import Floats
from roomwalk.perception.vocabulary import bare, vocabulary
from roomwalk.places.evidence import Evidence
from roomwalk.places.sight import Sight

_GROUPS = ("room", "thing", "phrase")


class LentSight(Sight):
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._names = {"room": vocabulary().rooms, "thing": vocabulary().things}
        self._names = {group: list(map(bare, names)) for group, names in self._names.items()}
        self._scores: dict[tuple[str, bool], list[float]] = defaultdict(list)
        self.looks_right: Sequence[bool] = ()
        """For each place of the building, and for the phrase that is about to be ranked."""

    @property
    def has_scores(self) -> bool:
        return len(self._scores) == 2 * len(_GROUPS)

    def learn(self, evidence: Evidence, is_right: Floats) -> None:
        """From a phrase in a real tour."""
        for group, odds in evidence.sight.items():
            if odds is not None:
                for score, right in zip(odds.tolist(), is_right, strict=True):
                    self._scores[group, bool(right)].append(score)

    def knows(self, name: str) -> bool:
        return any(name in names for names in self._names.values())

    def of_names(self, group: str, names: Collection[str]) -> Floats | None:
        return self._lent(group) if any(name in self._names[group] for name in names) else None

    def of_phrase(self, phrase: str, names: Collection[str]) -> Floats:
        return self._lent("phrase")

    def _lent(self, group: str) -> Floats:
        scores = [self._rng.choice(self._scores[group, right]) for right in self.looks_right]
        return np.array(scores, np.float32)
