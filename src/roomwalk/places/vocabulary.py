"""The one vocabulary of rooms, things, floors and numbers, and the one way to split a text."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Generic, Literal, TypeVar

from rapidfuzz import process
from rapidfuzz.distance import OSA

_FILE = Path(__file__).with_suffix(".toml")

_PLURAL = re.compile(r"(?<=[cs]h)es$|(?<=x)es$|(?<=\w\w[^s])s$|(?<=au)x$")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_])(?=\d)")
_LONGEST_PHRASE = 5
_SHORTEST_WITH_TYPO = 5

T = TypeVar("T")


def words_of(text: str) -> list[str]:
    """In lower case, singular and without accents. "Salles_013" gives "salle" and "13"."""
    text = unicodedata.normalize("NFKD", _WORD_BREAK.sub(" ", text).casefold())
    return [_singular(word) for word in text.translate(_PLAIN).split()]


class _Plain(dict[int, str]):
    """A table for `translate`, filled as it is used: accents go, and punctuation becomes spaces."""

    def __missing__(self, code: int) -> str:
        # Not \w, which leaves out the vowel signs of Indic scripts.
        plain = chr(code) if unicodedata.category(chr(code))[0] in "LMN" else " "
        return self.setdefault(code, "" if 0x300 <= code <= 0x36F else plain)


_PLAIN = _Plain(zip(map(ord, "łøđı"), "lodi", strict=True))


@lru_cache(maxsize=50_000)
def _singular(word: str) -> str:
    return _PLURAL.sub("", word).lstrip("0") or "0"


def near_spellings(word: str, known: Sequence[str]) -> dict[str, float]:
    """The known words that are this one with a typo or another ending, each with its similarity."""
    if len(word) < _SHORTEST_WITH_TYPO or not word.isalpha():
        return {}
    edits = 1 if len(word) < 9 else 2
    stem = max(_SHORTEST_WITH_TYPO, len(word) - 2)
    found = process.extract(word, known, scorer=OSA.distance, score_cutoff=edits + 1, limit=20)
    return {
        other: 1 - distance / max(len(word), len(other))
        for other, distance, _ in found
        # One more edit is allowed in the ending, where languages inflect.
        if other[0] == word[0] and (distance <= edits or other[:stem] == word[:stem])
        if len(other) >= _SHORTEST_WITH_TYPO - 1
    }


class Phrases(Generic[T]):
    """Phrases with what each means, to be found in a list of words."""

    def __init__(self, meanings: Iterable[tuple[str, T]]) -> None:
        self.meanings: dict[tuple[str, ...], list[T]] = defaultdict(list)
        for phrase, meaning in meanings:
            self.meanings[tuple(words_of(phrase))].append(meaning)

    def split(self, words: Sequence[str]) -> Iterator[tuple[tuple[str, ...], list[T]]]:
        """The longest known run of words comes as one: a pool table is no pool."""
        start = 0
        while start < len(words):
            runs = (tuple(words[start : start + n]) for n in range(_LONGEST_PHRASE, 0, -1))
            run = next((run for run in runs if run in self.meanings), (words[start],))
            yield run, self.meanings.get(run, [])
            start += len(run)

    def found_in(self, words: Sequence[str]) -> list[T]:
        return [meaning for _, meanings in self.split(words) for meaning in meanings]


@dataclass(frozen=True)
class Entry:
    """A type of room, or a thing. vocabulary.toml explains the fields."""

    name: str
    is_room: bool
    english: tuple[str, ...]
    other: tuple[str, ...]
    uses: tuple[str, ...]
    has: tuple[str, ...]
    kinds: tuple[str, ...]
    is_common: bool


@dataclass(frozen=True)
class Term:
    """One word of a text, or several that the vocabulary knows as one."""

    words: tuple[str, ...]
    role: Literal["name", "word", "qualifier", "vague"]
    """A room or thing; an unknown word; a number, letter or side; or a word such as "room"."""
    names: frozenset[str] = frozenset()


class Vocabulary:
    def __init__(self, lists: Mapping[str, Any]) -> None:
        self.entries = {
            name: Entry(
                name,
                group == "rooms",
                (name, *_listed(fields.get("en"))),
                _listed(fields.get("other")),
                _listed(fields.get("uses")),
                _listed(fields.get("has")),
                _listed(fields.get("kind")),
                fields.get("common", False),
            )
            for group in ("rooms", "things")
            for name, fields in lists[group].items()
        }
        self.names = Phrases(
            (phrase, entry.name)
            for entry in self.entries.values()
            for phrase in (*entry.english, *entry.other)
        )
        self.floors = Phrases(_pairs(lists["floors"]))
        self.turns = Phrases((word, float(turn)) for word, turn in _pairs(lists["turns"]))
        self.units = Phrases((word, float(size)) for word, size in _pairs(lists["units"]))
        self.words = {role: frozenset(words_of(listed)) for role, listed in lists["words"].items()}
        # "Sala gimnastyczna" is also known by its second word, whatever ending the first one has.
        unspecific = self.words["vague"] | self.words["small"]
        for entry in self.entries.values():
            for phrase in entry.other:
                rest = tuple(word for word in words_of(phrase) if word not in unspecific)
                if rest and len("".join(rest)) >= _SHORTEST_WITH_TYPO:
                    self.names.meanings.setdefault(rest, [entry.name])
            for words in map(words_of, entry.english):  # A title may run them together.
                self.names.meanings.setdefault(("".join(words),), [entry.name])
        self._numbers = {words_of(word)[0]: number for word, number in _pairs(lists["numbers"])}
        self._qualifiers = {
            words_of(word)[0]: name.split() for word, name in _pairs(lists["qualifiers"])
        } | {name: [name] for name in lists["qualifiers"] if " " not in name}

    @cached_property
    def uses(self) -> Phrases[str]:
        """Without their small words, so that "wash hands" is "wash my hands"."""
        return Phrases(
            (" ".join(word for word in words_of(use) if word not in self.words["small"]), name)
            for name, entry in self.entries.items()
            for use in entry.uses
        )

    @cached_property
    def _known_words(self) -> set[str]:
        uses = (word for phrase in self.uses.meanings for word in phrase)
        return {*uses, *self.words["vague"], *self.words["small"], *self.words["ordinary"]}

    @cached_property
    def _spellings(self) -> list[str]:
        return sorted({word for phrase in self.names.meanings for word in phrase})

    @cached_property
    def _english(self) -> set[str]:
        return {word for phrase in self.english_names() for word in words_of(phrase)}

    def english_names(self) -> dict[str, str]:
        """For each English phrase, the one entry that it names best. Things win over rooms."""
        entries = self.entries.values()
        synonyms = {phrase: entry.name for entry in entries for phrase in entry.english}
        return synonyms | {name: name for name in self.entries}

    def with_digits(self, words: Sequence[str]) -> list[str]:
        """Numbers as digits: "twenty four" is "24", and "second" is "2"."""
        written: list[str] = []
        for before, word in zip(["", *words], words, strict=False):
            number, tens = self._numbers.get(word, word), int(self._numbers.get(before, 0))
            if tens >= 20 and word in self._numbers and len(number) == 1:
                written[-1] = str(tens + int(number))
            else:
                written.append(number)
        return written

    @lru_cache(maxsize=50_000)  # noqa: B019 (there is one vocabulary, which lives for ever)
    def terms(self, text: str) -> tuple[Term, ...]:
        written = words_of(text)
        respelt = [self._respelt(word) for word in written]
        terms: list[Term] = []
        number: list[str] = []
        start = number_ends = 0
        for run, names in self.names.split(respelt):
            words = tuple(written[start : start + len(run)])
            start += len(run)
            # "Hall A" has a letter, and "a hall" an article.
            is_letter = (
                len(run[0]) == 1
                and run[0].isascii()
                and (
                    run[0] not in self.words["small"]
                    or (start == len(written) > 1 and run[0] != "s")
                )
            )
            # "Principal" is a person, but "baño principal" is the main bathroom.
            describes = len(run) == 1 and run[0] in self._qualifiers and terms
            if names and not (describes and terms[-1].role in ("name", "vague")):
                terms.append(Term(words, "name", frozenset(names)))
            elif run[0] == "one" and terms and terms[-1].role == "qualifier" and not number:
                continue  # As in "the west one".
            elif run[0] in self._numbers or is_letter or re.search(r"\d", run[0]):
                # The parts of a number stay together and in order: room 2.01 is not room 1.02.
                if number and number_ends == start - 1 and not is_letter:
                    terms.pop()
                else:
                    number = []
                number, number_ends = [*number, run[0]], start * (not is_letter)
                terms.append(Term(tuple(self.with_digits(number)), "qualifier"))
            elif run[0] == "no" and "".join(written[start : start + 1]).isdigit():
                continue  # As in "room no. 8".
            elif run[0] in self._qualifiers:
                terms += [Term((name,), "qualifier") for name in self._qualifiers[run[0]]]
            elif run[0] in self.words["vague"]:
                terms.append(Term(words, "vague"))
            elif run[0] not in self.words["small"]:
                terms.append(Term(words, "word"))
        if not terms and written and len(written[-1]) > 2:  # "The den" is no German article.
            return (Term((written[-1],), "word"),)
        return tuple(terms)

    @lru_cache(maxsize=50_000)  # noqa: B019
    def _respelt(self, word: str) -> str:
        if word in self._qualifiers or word in self._numbers or word in self._known_words:
            return word
        near = near_spellings(word, self._spellings)
        return max(near, key=lambda other: (near[other], other in self._english), default=word)


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary(tomllib.loads(_FILE.read_text(encoding="utf-8")))


def _listed(text: str | None) -> tuple[str, ...]:
    return tuple(text.split(", ")) if text else ()


def _pairs(table: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    return ((phrase, meaning) for meaning, listed in table.items() for phrase in _listed(listed))
