"""The texts of a building's places, indexed by their terms."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from roomwalk.arrays import Floats
from roomwalk.places.vocabulary import Term, near_spellings, vocabulary

_KIND_OF, _PART_OF_NUMBER, _PART_OF_WORD = 0.9, 0.4, 0.6
_OTHER_KIND = 0.6
_SHORTEST_PART = 4

_Key = tuple[str, ...]


class Texts:
    """Texts of one sort, such as titles. A place may have any number of them."""

    def __init__(self, by_place: Sequence[Iterable[str]]) -> None:
        rows: dict[str, int] = {}
        pairs = [
            (place, rows.setdefault(text, len(rows)))
            for place, texts in enumerate(by_place)
            for text in texts
            if text
        ]
        self.texts = list(rows)
        self.place_count = len(by_place)
        self._places, self._rows = np.array(pairs, np.int64).reshape(-1, 2).T
        terms = [vocabulary().terms(text) for text in self.texts]
        # A word that most texts have, such as the building's name, tells nothing.
        counts = Counter(term.words for own in terms for term in set(own))
        usual = {words for words, count in counts.items() if count > max(3, len(terms) / 2)}
        self._usual = usual
        self._term_rows = np.array([row for row, own in enumerate(terms) for _ in own], np.int64)
        self.terms = [term for own in terms for term in own]
        self._is_telling = np.array(
            [
                term.role != "vague" and (term.role != "word" or term.words not in usual)
                for term in self.terms
            ],
            np.float32,
        )
        self.is_first_name = np.array(
            [term is next((t for t in own if t.names), None) for own in terms for term in own], bool
        )
        """Of each term. "Corridor to the gym" is a corridor first."""
        self._by_key: dict[_Key, list[tuple[int, float]]] = defaultdict(list)
        for at, term in enumerate(self.terms):
            for key, strength in _keys(term):
                self._by_key[key].append((at, strength))
        self._words = sorted({key[1] for key in self._by_key if key[0] == "word"})

    def telling_part(self, text: str) -> str:
        """Without the words that most texts have."""
        terms = vocabulary().terms
        return " ".join(
            word
            for word in text.split()
            if not any(term.role == "word" and term.words in self._usual for term in terms(word))
        )

    def matches(self, term: Term) -> Floats:
        """How well each of `terms` matches this one, from 0 to 1."""
        found = np.zeros(len(self.terms), np.float32)
        for key, weight in self._keys_to_look_up(term):
            if hits := self._by_key.get(key):
                at, strengths = np.array(hits).T
                np.maximum.at(found, at.astype(np.int64), weight * strengths)
        return found

    def by_text(self, by_term: Floats) -> Floats:
        best = np.zeros(len(self.texts), np.float32)
        np.maximum.at(best, self._term_rows, by_term)
        return best

    def share_of_text(self, by_term: Floats) -> Floats:
        """How much of what each text says is matched."""
        matched, total = (
            np.bincount(self._term_rows, weights, len(self.texts))
            for weights in (by_term * self._is_telling, self._is_telling)
        )
        return np.asarray(matched / np.maximum(total, 1), np.float32)

    def best_by_place(self, by_text: Floats) -> Floats:
        best = np.zeros((self.place_count, *by_text.shape[1:]), np.float32)
        np.maximum.at(best, self._places, by_text[self._rows])
        return best

    def mean_by_place(self, by_text: Floats) -> Floats:
        total, count = (
            np.bincount(self._places, weights, self.place_count)
            for weights in (by_text[self._rows], None)
        )
        return np.asarray(total / np.maximum(count, 1), np.float32)

    def _keys_to_look_up(self, term: Term) -> list[tuple[_Key, float]]:
        if term.role == "qualifier":
            return [(("qualifier", *term.words), 1.0)]
        # A band saw is a saw, but not every saw will do for it.
        things = {name for name in term.names if not vocabulary().entries[name].is_room}
        weight = _OTHER_KIND if things.intersection(term.words[1:]) else 1.0
        keys: list[tuple[_Key, float]] = [(("name", name), weight) for name in term.names]
        word = "".join(term.words)  # A table saw is a tablesaw.
        keys.append((("word", word), 1.0))
        if term.role == "word" and word not in vocabulary().words["ordinary"]:
            near = near_spellings(word, self._words)
            keys += [(("word", other), similarity) for other, similarity in near.items()]
        if len(word) >= _SHORTEST_PART:
            keys += [
                (("word", other), _PART_OF_WORD)
                for other in self._words
                if len(other) >= _SHORTEST_PART
                and not term.names
                and (other.startswith(word) or other.endswith(word) or word.startswith(other))
            ]
        return keys


def _keys(term: Term) -> Iterable[tuple[_Key, float]]:
    if term.role == "qualifier":
        yield ("qualifier", *term.words), 1.0
        yield from ((("qualifier", part), _PART_OF_NUMBER) for part in term.words)
        return
    yield ("word", "".join(term.words)), 1.0
    yield from ((("word", word), _PART_OF_WORD) for word in term.words)
    for name in term.names:
        yield ("name", name), 1.0
        yield from ((("name", kind), _KIND_OF) for kind in vocabulary().entries[name].kinds)
