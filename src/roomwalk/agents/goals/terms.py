"""Comparing a command's words with a tour's, across plurals, synonyms and common languages."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from functools import cache, lru_cache
from itertools import pairwise

from roomwalk.perception.vocabulary import bare, vocabulary

_SMALL_WORDS = frozenset(
    {"a", "an", "the", "to", "of", "my", "in", "on", "with", "and", "go", "take", "get", "de", "la"}
)
_PLURAL = re.compile(r"(?<=[cs]h)es$|(?<=x)es$|(?<=\w[^s])s$")
_ORDINAL = re.compile(r"(\d+)(st|nd|rd|th)")
_OPPOSITES = ({"north", "south"}, {"east", "west"})
_SAME_SPELLING = 0.85
_ANY_PLACE = frozenset({"room", "area", "place", "salle", "sala", "raum", "zimmer"})
# These tell like places apart, and an embedder takes them all for much the same.
_SPELLINGS = {
    word: words[0]
    for words in map(
        str.split,
        (
            *("1 one", "2 two", "3 three", "4 four"),
            *("1st first", "2nd second", "3rd third", "4th fourth"),
            "north nord norte",
            "south sud sur",
            "east est este ost",
            "west ouest oeste ovest",
            "master main primary principal principale parentale",
        ),
    )
    for word in words
}


@dataclass(frozen=True)
class Term:
    """A word or a few, with the rooms and things of the vocabulary that they name."""

    words: str
    names: frozenset[str] = frozenset()

    @property
    def is_vague(self) -> bool:
        return self.words in _ANY_PLACE

    def matches(self, other: "Term") -> bool:
        if self.words == other.words or self.names & other.names:
            return True
        if (self.names and other.names) or min(len(self.words), len(other.words)) < 5:
            return False
        return SequenceMatcher(None, self.words, other.words).ratio() >= _SAME_SPELLING


def words_of(text: str) -> list[str]:
    """In lower case and without accents. "Salle_013" and "salle13" are "salle" and "13"."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_]{2})(?=\d)", " ", text)
    text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    # Not \w, which leaves out the vowel signs of Indic scripts.
    spaced = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in text)
    return [word.lstrip("0") or "0" for word in spaced.split()]


@lru_cache(maxsize=20_000)
def terms_of(text: str) -> tuple[Term, ...]:
    """The longest run of words that the vocabulary knows is one term: a pool table is no pool."""
    words, terms = _stems(text), []
    while words:
        runs = (" ".join(words[:count]) for count in (4, 3, 2, 1))
        run = next((run for run in runs if run in _names_by_stems()), words[0])
        terms.append(Term(run, _names_by_stems().get(run) or _names_if_misspelt(run)))
        words = words[run.count(" ") + 1 :]
    # The second floor is floor 2.
    for at in reversed(range(len(terms))):
        if ordinal := _ORDINAL.fullmatch(terms[at].words):
            terms[at : at + 2] = [*terms[at + 1 : at + 2], Term(ordinal[1])]
    return tuple(terms)


def has_numbers(asked: Sequence[Term], label: Sequence[Term]) -> bool:
    """Each number that was asked for, with its parts in order: 2.01 is not 1.02."""
    runs = [run for _, run in _marks(label)]
    return all(
        any(f" {number} " in run for run in runs)
        for _, wanted in _marks(asked)
        for number in re.findall(r"(?<= )\d+(?: \d+)*(?= )", wanted)
    )


def names_another(asked: Sequence[Term], label: Sequence[Term]) -> bool:
    """The label tells a like place from the one asked for: by number, letter, owner or side."""
    for head, wanted in _marks(asked):
        runs = [run for other, run in _marks(label) if head and other and head.matches(other)]
        if runs and not any(wanted in run for run in runs):
            return True
    wanted_owners, owners = (
        [one for one, two in pairwise(terms) if two.words == "s"] for terms in (asked, label)
    )
    if wanted_owners and owners and not _share_in(wanted_owners, label):
        return True
    words, own = ({term.words for term in terms} for terms in (asked, label))
    return any(pair & words and pair & own and not pair & words & own for pair in _OPPOSITES)


def _marks(terms: Sequence[Term]) -> list[tuple[Term | None, str]]:
    """Each run of numbers or a closing letter, as " 2 1 ", with the term that it follows."""
    marks: list[tuple[Term | None, str]] = []
    head, goes_on = None, False
    for at, term in enumerate(terms, 1):
        is_letter = at == len(terms) and re.fullmatch("[a-rt-z]", term.words)  # No owner's s.
        if is_mark := bool(is_letter or re.search(r"\d", term.words)):
            marks.append((head, f"{marks.pop()[1] if goes_on else ' '}{term.words} "))
        else:
            head = term
        goes_on = is_mark
    return marks


def names_in(terms: Sequence[Term]) -> frozenset[str]:
    return frozenset(name for term in terms for name in term.names)


def overlap(asked: Sequence[Term], label: Sequence[Term]) -> float:
    """From 0 to 1: mostly how much of what was asked the label holds, then how little else."""
    if not asked or not label:
        return 0.0
    rooms = frozenset(vocabulary().rooms)
    wanted = names_in(asked)
    # A bedroom's closet is less of a bedroom than the small bedroom is. A thing may be anywhere.
    is_elsewhere = (wanted & rooms or not wanted) and any(
        each.names & rooms and not each.names & wanted for each in label
    )
    return _share_in(asked, label) * (
        0.9 + 0.1 * _share_in(label, asked) - 0.1 * bool(is_elsewhere)
    )


@cache
def names_by_phrase() -> dict[str, frozenset[str]]:
    names: dict[str, frozenset[str]] = {}
    for name, others in vocabulary().other_words.items():
        for phrase in (bare(name), *others):
            names[phrase] = names.get(phrase, frozenset()) | {name}
    return names


@cache
def _names_by_stems() -> dict[str, frozenset[str]]:
    names: dict[str, frozenset[str]] = {}
    for phrase, named in names_by_phrase().items():
        stems = " ".join(_stems(phrase))
        names[stems] = names.get(stems, frozenset()) | named
    return names


@lru_cache(maxsize=20_000)
def _names_if_misspelt(word: str) -> frozenset[str]:
    known = [each for each in _names_by_stems() if each[:2] == word[:2] and len(word) > 5]
    close = get_close_matches(word, known, n=1, cutoff=_SAME_SPELLING)
    return _names_by_stems()[close[0]] if close else frozenset()


def _share_in(terms: Sequence[Term], others: Sequence[Term]) -> float:
    # A table saw is a tablesaw.
    joined = {one.words + two.words for one, two in pairwise(others)}
    found = {term for term in terms if term.words in joined or any(map(term.matches, others))}
    for one, two in pairwise(terms):
        if any(one.words + two.words == other.words for other in others):
            found |= {one, two}
    weights = [0.1 if term.is_vague else 1 for term in terms]
    return sum(weight for term, weight in zip(terms, weights, strict=True) if term in found) / sum(
        weights
    )


def _stems(text: str) -> list[str]:
    # Tours number their scenes: "2-bedroom" is not bedroom 2. Plans shorten bedroom to bed.
    spaced = " ".join(words_of(re.sub(r"^(scene_)?\d+([-_]|\. )", "", text)))
    words = re.sub(r"(?<=master )bed\b|\bbed(?= \d)", "bedroom", spaced).split()
    # The last word stays, for "Hall A".
    kept = [word for word in words[:-1] if word not in _SMALL_WORDS] + words[-1:]
    return [_SPELLINGS.get(word) or _PLURAL.sub("", word) for word in kept]
