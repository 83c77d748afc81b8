"""How well each place of a perceived building fits a phrase, by the tour's words and by sight."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from roomwalk.agents.goals.terms import (
    Term,
    has_numbers,
    names_another,
    names_by_phrase,
    names_in,
    overlap,
    terms_of,
)
from roomwalk.data.formats.perceived import read_embeddings
from roomwalk.perception import require_vision
from roomwalk.perception.vocabulary import Vectors, embed_phrases, vocabulary
from roomwalk.retrieval.embedder import embed_cached, load_embedder
from roomwalk.world.building import Building

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# The numbers below were set on the tours that benchmarks/goal_commands.yaml marks as tuned on.
_SAME_MEANING, _SAME_LOOSE_MEANING = 0.85, 0.65
_MOST_BY_MEANING = 0.72
_MOST_FOR_ANOTHER = 0.45  # Enough to be the nearest match, and too little to fit.
_LABEL_WEIGHT = 0.92
_NAMED = 0.78
_WORDS_WEIGHT = 10.0
_LEAST_BY_SIGHT = -3.0
# Places that surely are what was asked for tie, so that the nearest can be taken.
_SURE_ROOM_SHARE, _SURE_THING_ODDS = 0.75, 5.0
_ROOM_SLOPE, _ROOM_OFFSET = 1.5, 3.6
_THING_OFFSET = 1.2


@dataclass(frozen=True)
class Fit:
    """Each array has a value for each place, in the building's order."""

    by_words: Vectors
    """From 0 to 1."""
    by_sight: Vectors
    """Log-odds."""
    labels: Sequence[str]
    """The tour's text that fits best."""
    names: frozenset[str]
    """The rooms and things of the vocabulary that the phrase means, if it says no more."""

    @property
    def is_named(self) -> NDArray[np.bool_]:
        """The tour's words hold all that was asked for."""
        return self.by_words >= _NAMED

    @property
    def scores(self) -> Vectors:
        """Log-odds that the place is what was asked for. An owner's word outweighs a poor look."""
        by_sight = self.by_sight.clip(min=_LEAST_BY_SIGHT)
        return np.asarray(by_sight + _WORDS_WEIGHT * self.by_words**2)


class PlaceSearch:
    """Without view embeddings, as from TINA's pipeline, it matches words and loads no model."""

    def __init__(self, building: Building) -> None:
        scenes = building.scenes
        self.can_see = all(each.embeddings for each in scenes.values())
        self._labels = [
            dict.fromkeys(
                each.labels if self.can_see else (*each.labels, each.summary), _LABEL_WEIGHT
            )
            | {name: _LABEL_WEIGHT, each.title or name: 1.0}
            for name, each in scenes.items()
        ]
        self._titles = [each.title or name for name, each in scenes.items()]
        # A walk that is cut short asks again, and visitors ask much the same.
        self.fit = lru_cache(maxsize=256)(self._fit)
        self._meanings: dict[str, Vectors] = {}
        if self.can_see:
            require_vision()
            self._views = [read_embeddings(s.embeddings) for s in scenes.values() if s.embeddings]
            self._rooms = [vocabulary().rooms_of_place(views) for views in self._views]
            texts = [label for labels in self._labels for label in labels]
            spaced = [text.replace("_", " ") for text in texts]
            self._meanings = dict(
                zip(texts, embed_cached(load_embedder(MULTILINGUAL), spaced), strict=True)
            )

    def warm_up(self) -> None:
        if self.can_see:
            self.fit("mural", is_loose=False)  # No list holds it, so every model is used.

    def _fit(self, phrase: str, is_loose: bool) -> Fit:
        terms = terms_of(phrase)
        mentioned = names_in(terms)
        names = mentioned if sum(not term.is_vague for term in terms) == 1 else frozenset()
        meaning = load_embedder(MULTILINGUAL).embed([phrase])[0] if self.can_see else None
        wordings = [terms]
        is_spelt_out = any(
            overlap(terms, terms_of(label)) >= _NAMED for labels in self._labels for label in labels
        )
        if meaning is not None and not (names or is_spelt_out) and (is_loose or not mentioned):
            names = _names_meant(meaning, _SAME_LOOSE_MEANING if is_loose else _SAME_MEANING)
            wordings += [(Term("", names),)] if names else []

        def by_words(label: str) -> float:
            own = terms_of(label)
            shared = max(overlap(wording, own) for wording in wordings)
            # To the embedder a bedroom is much like a bathroom, and room 12 like room 21.
            if names_another(terms, own):
                return min(shared, _MOST_FOR_ANOTHER)
            if not has_numbers(terms, own):
                return 0.0
            if meaning is None or (names and names_in(own)):
                return shared
            alike = (float(meaning @ self._meanings[label]) - 0.45) / 0.5
            return max(shared, min(alike, _MOST_BY_MEANING))

        words, labels = zip(
            *(
                max((weight * by_words(label), label) for label, weight in labels.items())
                for labels in self._labels
            ),
            strict=True,
        )
        fit = Fit(np.array(words), self._look(phrase, terms, names), labels, names)
        # Anna's office looks just like Maria's.
        is_another = ~fit.is_named & [names_another(terms, terms_of(t)) for t in self._titles]
        fit.by_words[is_another] = fit.by_words[is_another].clip(max=_MOST_FOR_ANOTHER)
        fit.by_sight[is_another] = _LEAST_BY_SIGHT
        return fit

    def _look(self, phrase: str, terms: Sequence[Term], names: frozenset[str]) -> Vectors:
        # No view tells room 12 from any other.
        if not self.can_see or all(term.is_vague or term.words.isdigit() for term in terms):
            return np.full(len(self._labels), _LEAST_BY_SIGHT, np.float32)
        if names:
            return self._look_for_names(names)
        known, mentioned = vocabulary(), names_in(terms)
        (vector,) = embed_phrases([phrase if phrase.endswith("s") else f"a {phrase}"])
        # A red sofa has no rival in "a sofa".
        odds = np.array([_strongest(known.log_odds(v, vector, mentioned)) for v in self._views])
        if mentioned == names_in(terms[-1:]) and not mentioned.isdisjoint(known.rooms):
            # The guest bedroom is first of all a bedroom.
            return odds.clip(min=self._look_for_names(mentioned) + as_tie_break(odds))
        return odds

    def _look_for_names(self, names: frozenset[str]) -> Vectors:
        known = vocabulary()
        rooms, things = names.intersection(known.rooms), names.intersection(known.things)
        found = []
        for views, shares in zip(self._views, self._rooms, strict=True):
            seen = [_strongest(known.log_odds(views, known.vectors[t], things)) for t in things]
            odds = [min(each, _SURE_THING_ODDS) + _THING_OFFSET for each in seen]
            if rooms:
                share = min(sum(shares[room] for room in rooms), _SURE_ROOM_SHARE)
                odds.append(_ROOM_SLOPE * logit(share) + _ROOM_OFFSET)
            found.append(max(odds))
        return np.array(found)


def as_tie_break(scores: Vectors) -> Vectors:
    """A lesser wish ranks places, and never makes one fit that otherwise would not."""
    return np.asarray(0.5 * np.maximum(scores - scores.max(), -10))


def _strongest(log_odds: Vectors) -> float:
    """What is near fills several windows, and a mistake seldom does."""
    return float(np.sort(log_odds, axis=None)[-3:].mean())


@cache
def _phrase_meanings() -> Vectors:
    return embed_cached(load_embedder(MULTILINGUAL), list(names_by_phrase()))


def _names_meant(meaning: Vectors, least: float) -> frozenset[str]:
    alike = _phrase_meanings() @ meaning
    return list(names_by_phrase().values())[alike.argmax()] if alike.max() >= least else frozenset()
