"""Pictures for buildings that have only words, so that the ranker learns to weigh both.

Few real tours are labelled. So a phrase in a written building is lent the scores that a phrase of
its sort got in a real tour: the right places' for those that should look right, and the wrong
places' for the others.
"""

import random
from collections import defaultdict
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from roomwalk.arrays import Floats
from roomwalk.perception.vocabulary import bare, vocabulary
from roomwalk.places.evidence import Evidence
from roomwalk.places.sight import Sight

_Mask = NDArray[np.bool_]


class BlankSight(Sight):
    """Knows the names that real pictures are scored against, and gives zeros to be replaced."""

    def __init__(self, place_count: int) -> None:
        self._zeros = np.zeros(place_count, np.float32)
        known = {"room": vocabulary().rooms, "thing": vocabulary().things}
        self._stored = {f"{g}/{bare(name)}": self._zeros for g in known for name in known[g]}
        self._has_picture = np.ones(place_count, bool)

    def of_phrase(self, phrase: str, names: Collection[str]) -> dict[str, Floats]:
        return {"room": self._zeros, "thing": self._zeros}


class Lender:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._real: dict[object, list[tuple[dict[str, Floats], _Mask]]] = defaultdict(list)

    def learn(self, evidence: Evidence, is_right: _Mask) -> None:
        """From a phrase in a real tour."""
        if not is_right.all():
            self._real[_sort(evidence, is_right)].append((evidence.sight, is_right))

    def lend(self, evidence: Evidence, looks_right: _Mask) -> Evidence | None:
        """None if no real phrase was of this sort."""
        if not evidence.sight:
            return evidence
        if not (real := self._real[_sort(evidence, looks_right)]):
            return None
        scores, was_right = self._rng.choice(real)
        best_first = np.argsort(-np.sum(list(scores.values()), axis=0))
        right, wrong = best_first[was_right[best_first]], best_first[~was_right[best_first]]
        lender = np.empty(len(looks_right), np.int64)
        # Of the wrong places, those whose titles are like the phrase tend to look like it too.
        alike = evidence.by_place["title alike"] + [0.5 * self._rng.random() for _ in lender]
        others = [at for at in np.argsort(-alike) if not looks_right[at]]
        lender[others] = wrong[np.linspace(0, len(wrong) - 1, len(others)).round().astype(int)]
        ours = self._rng.sample(list(np.flatnonzero(looks_right)), int(looks_right.sum()))
        lender[ours] = np.resize(right, len(ours))
        return evidence._replace(sight={group: odds[lender] for group, odds in scores.items()})


def _sort(evidence: Evidence, is_right: _Mask) -> object:
    """Scores run differently for rooms and things, listed or not, and there or not."""
    context = evidence.context
    return tuple(evidence.sight), context["open sight"], context["a need"], bool(is_right.any())
