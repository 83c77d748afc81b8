"""A phrase that names a place, as the ranker sees it: its terms, and what they may mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from roomwalk.arrays import Floats
from roomwalk.encoders.embedder import embed_cached, load_minilm
from roomwalk.encoders.minilm import MULTILINGUAL
from roomwalk.places.vocabulary import Term, vocabulary, words_of
from roomwalk.storage import fingerprint

_UNLIKE, _ALIKE = 0.4, 0.9
"""The cosines between which a phrase goes from not meaning an entry to meaning it."""
_AS_ALIKE = 0.1
_VOTE_TEMPERATURE, _LEAST_SHARE_OF_VOTES = 0.1, 0.3
_LONGEST_INITIALS = 3
_RIDGE, _SURELY_A_USE = 0.3, 0.15


@cache
def listed_phrases() -> list[tuple[str, str]]:
    """Every name and use in the vocabulary, with its entry."""
    return [
        (phrase, entry.name)
        for entry in vocabulary().entries.values()
        for phrase in (*entry.english, *entry.other, *entry.uses)
    ]


def listed_fingerprint() -> str:
    return fingerprint(*(phrase for phrase, _ in listed_phrases()))


def embed(texts: Sequence[str]) -> Floats:
    return embed_cached(load_minilm(MULTILINGUAL), texts)


class Meanings:
    """What texts mean by their embeddings alone, beside those of the vocabulary's phrases.

    A meaning has a value from 0 to 1 for each entry.
    """

    def __init__(self, listed_vectors: Floats) -> None:
        self._listed = listed_vectors
        names = [name for _, name in listed_phrases()]
        self._firsts = [at for at, name in enumerate(names) if not at or name != names[at - 1]]

    def of_names(self, vectors: Floats) -> Floats:
        """For each text, by the nearest phrase of each entry."""
        cosines = np.maximum.reduceat(vectors @ self._listed.T, self._firsts, axis=1)
        best = cosines.max(1, keepdims=True)
        return np.asarray(_strength(cosines) * (1 - (best - cosines) / _AS_ALIKE).clip(0, 1))

    def of_need(self, vector: Floats) -> Floats:
        """All phrases vote, since the nearest one may only share a word with the need."""
        cosines = self._listed @ vector
        votes = np.add.reduceat(np.exp(cosines / _VOTE_TEMPERATURE), self._firsts)
        shares = (votes / votes.max() - _LEAST_SHARE_OF_VOTES) / (1 - _LEAST_SHARE_OF_VOTES)
        return np.asarray(_strength(cosines.max()) ** 0.5 * shares.clip(0))

    def is_need(self, vector: Floats) -> bool:
        """Whether it says what someone wants to do, and not what a room or a thing is called."""
        return bool(vector @ self._towards_uses > _SURELY_A_USE)

    @cached_property
    def _towards_uses(self) -> Floats:
        """A ridge regression that tells the vocabulary's uses from its names."""
        entries, listed = vocabulary().entries, self._listed
        signs = np.array([1 if p in entries[n].uses else -1 for p, n in listed_phrases()], "f")
        ridge = _RIDGE * np.eye(listed.shape[1], dtype=np.float32)
        return np.asarray(np.linalg.solve(listed.T @ listed + ridge, signs @ listed), np.float32)


def _strength(cosines: Floats) -> Floats:
    return ((cosines - _UNLIKE) / (_ALIKE - _UNLIKE)).clip(0, 1)


def core_of(text: str) -> str:
    """Without numbers and sides: to an encoder, room 12 is much like room 21."""
    known = vocabulary()
    words = re.sub(r"[-_]|(?<=[^\W\d]{2})(?=\d)", " ", text.lower()).split()
    is_qualifier = [
        all(t.role == "qualifier" for t in terms) and bool(terms)
        for terms in map(known.terms, words)
    ]
    return " ".join(word for word, drop in zip(words, is_qualifier, strict=True) if not drop)


@dataclass(frozen=True)
class Phrase:
    text: str

    @cached_property
    def uses(self) -> frozenset[str]:
        """The entries that are for what it says, as a sink is for "wash my hands"."""
        known = vocabulary()
        words = [word for word in words_of(self.text) if word not in known.words["small"]]
        runs = [(run, names) for run, names in known.uses.split(words) if names]
        named = {word for term in known.terms(self.text) if term.names for word in term.words}
        # A coffee table is not for coffee, and a home gym is not for going home.
        return frozenset(
            name
            for run, names in runs
            if not named or (len(run) > 1 and not named >= set(run))
            for name in names
        )

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        terms = vocabulary().terms(self.text)
        if not self.uses:
            # "Pottery workshop" says no more than "pottery" does.
            entries, names = vocabulary().entries, {n for term in terms for n in term.names}
            wider = {k for n in names for k in entries[n].kinds if n not in entries[k].kinds}
            return tuple(term for term in terms if not term.names or term.names - wider)
        numbers = (term for term in terms if term.words[0].isdigit())
        return (Term(tuple(words_of(self.text)), "name", self.uses), *numbers)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(name for term in self.terms for name in term.names)

    def with_role(self, *roles: str) -> list[Term]:
        return [term for term in self.terms if term.role in roles]

    @property
    def is_vague(self) -> bool:
        """Any place would do, as for "a room"."""
        return not self.with_role("name", "word", "qualifier")

    @property
    def can_be_guessed(self) -> bool:
        """Whether it has unlisted words with a meaning. To an encoder, initials are all alike."""
        letters = "".join(word for term in self.with_role("word") for word in term.words)
        return len(letters) > _LONGEST_INITIALS or not letters.isascii()

    @property
    def name(self) -> str:
        """The one room or thing that it names, if it says no more than that."""
        terms = self.with_role("name", "word", "qualifier")
        if len(terms) != 1 or self.uses:
            return ""
        spelt = [name for name in self.names if tuple(words_of(name)) == terms[0].words]
        return spelt[0] if spelt else min(self.names, default="")

    @cached_property
    def english(self) -> str:
        """For models that read nothing else. Words that the vocabulary lacks stay as they are."""
        entries = vocabulary().entries

        def is_english(term: Term) -> bool:
            spellings = (phrase for name in term.names for phrase in entries[name].english)
            return not term.names or term.words in map(tuple, map(words_of, spellings))

        if all(map(is_english, self.terms)):
            return self.text
        return " ".join(
            " ".join(term.words) if is_english(term) else min(term.names) for term in self.terms
        )
