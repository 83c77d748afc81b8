"""Text as numbers: frozen MiniLM vectors of single words, which ship with the weights.

So the scout downloads nothing, and reads a new building in a second.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from roomwalk.arrays import Floats, Integers
from roomwalk.scout.rooms import ROOMS
from roomwalk.world.observation import Candidate, Observation

PADDING, UNKNOWN = 0, 1
MARKERS = ("<padding>", "<unknown>")
CAPTION_SIZE = 64
WORD_SIZE = 128

MOST_WORDS = 256
_SYNONYM_COSINE = 0.55
_CACHED_CAPTIONS = 400_000
_SAME = {
    other: word
    for word, others in {
        "sofa": "couch couches settee",
        "television": "tv telly",
        "fridge": "refrigerator",
        "bathtub": "tub bath",
        "stairs": "staircase stairway",
        "bookcase": "bookshelf bookshelves",
        "stove": "cooker hob stovetop",
        "cabinet": "cupboard",
        "counter": "countertop worktop",
        "barbecue": "bbq grill",
        "elevator": "lift",
        "photograph": "photo",
        "child": "kid children",
        "main": "master",
    }.items()
    for other in others.split()
}


def split_words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+|[.,]", text.lower())


def padded(sentences: Sequence[Sequence[int]]) -> Integers:
    longest = max(map(len, sentences))
    return np.array([[*words, *[PADDING] * (longest - len(words))] for words in sentences])


def labelled_summary(seen: Observation) -> str:
    return " ".join(filter(None, [seen.summary, seen.room, seen.title]))


def described_by(ways: Iterable[Candidate], seen: Observation) -> Observation:
    """A place with no words of its own takes those of the ways that lead to it."""
    if labelled_summary(seen) or any(each.caption or each.objects for each in seen.sectors):
        return seen
    return replace(
        seen, summary=" ".join(w.caption for w in ways if w.id == seen.viewpoint).strip()
    )


@lru_cache(50_000)
def stem(word: str) -> str:
    """One form for a noun, its plural and its plain synonyms. It need not be a word."""
    word = _SAME.get(word) or _SAME.get(word.removesuffix("s"), word)
    return re.sub(r"(?<=\w{2})(ies|y|(?<=[^s])e?s|e)$", "", re.sub("ves$", "f", word))


@dataclass(frozen=True)
class Caption:
    mentions: NDArray[np.uint8]
    """For each instruction word, how strongly it or a near synonym appears, out of 255."""
    vector: Floats
    """The mean of its words' vectors, shortened."""
    rooms: Floats
    """Its evidence for each type of room."""


class Lexicon:
    def __init__(self, words: Sequence[str], arrays: dict[str, Floats]) -> None:
        """`words` are those of instructions, and then those that only captions use.

        `arrays` holds `vectors` (MiniLM's, for each word), `rarity` (for each word),
        `instruction_vectors` (shortened, for each instruction word), and the `centre` and
        `projection` that shorten a caption's vector. If it knows rooms, `room_weights` has a row
        for each instruction word, and a last one for the bias.
        """
        self.words, self.arrays = list(words), arrays
        self.instruction_words = len(arrays["instruction_vectors"])
        self._index = {word: index for index, word in enumerate(words)}
        vectors = arrays["vectors"]
        cosines = vectors @ vectors[: self.instruction_words].T
        likeness = ((cosines - _SYNONYM_COSINE) / (1 - _SYNONYM_COSINE)).clip(0, 1)
        likeness[:, : len(MARKERS)] = 0
        self._likeness = (likeness * 255).round().astype(np.uint8)
        self._weighted = (vectors - vectors.mean(0)) * arrays["rarity"][:, None]
        self.knows_rooms = "room_weights" in arrays
        no_weights = np.zeros((self.instruction_words + 1, len(ROOMS)), np.float32)
        self._room_weights = arrays.get("room_weights", no_weights)
        self.read_caption = lru_cache(_CACHED_CAPTIONS)(self._read_caption)
        self.synonyms = lru_cache(len(words))(self._synonyms)

    @cached_property
    def room_words(self) -> Floats:
        """(rooms, instruction words): how nearly each word is a name for each type of room."""
        names = [" ".join([room, *others]) for room, others in ROOMS.items()]
        rows = [
            self._bag([re.sub(r"\b(room|area|walk-in|toilet)\b", "", each)])[0] for each in names
        ]
        return np.array([self._likeness[each].max(0, initial=0) / 255 for each in rows], np.float32)

    def read_place(self, observation: Observation) -> list[Caption]:
        """Its 8 sectors, and then its summary."""
        sectors = [self.read_caption(s.caption, *s.view_captions) for s in observation.sectors]
        return [*sectors, self.read_caption(labelled_summary(observation))]

    def with_ways(self, place: list[Caption], observation: Observation) -> list[Caption]:
        """What `read_place` gave, with each way's caption added to its sector's."""
        ways = [way for way in observation.candidates if way.caption]
        place = place.copy()
        for index in {way.sector for way in ways}:
            sector = observation.sectors[index]
            texts = [sector.caption, *(way.caption for way in ways if way.sector == index)]
            place[index] = self.read_caption(" ".join(texts), *sector.view_captions)
        return place

    def room_probabilities(self, places: Sequence[Sequence[Caption]]) -> Floats:
        """(places, rooms), from what `read_place` gave."""
        evidence = np.array([[caption.rooms for caption in place] for place in places])
        with_text = evidence.any(-1).sum(1, keepdims=True, dtype=np.float32).clip(1)
        scores = evidence.sum(1) / with_text + self._room_weights[-1]
        odds = np.exp(scores - scores.max(1, keepdims=True))
        probabilities: Floats = odds / odds.sum(1, keepdims=True)
        return probabilities

    def read_instruction(self, text: str) -> list[int]:
        indices = (self._index.get(word, UNKNOWN) for word in split_words(text)[:MOST_WORDS])
        return [each if each < self.instruction_words else UNKNOWN for each in indices] or [UNKNOWN]

    def can_read(self, instruction: str) -> bool:
        """English route instructions are almost all known words; other languages are mostly not."""
        words = [word for word in split_words(instruction) if word.isalpha()]
        return sum(word in self._index for word in words) > 0.6 * len(words)

    def _synonyms(self, word: str) -> dict[str, float]:
        """The stems of the words that are nearly this one, with how nearly, up to 1."""
        cosines = self.arrays["vectors"] @ self.word_vectors([word])[0]
        rows = sorted(np.flatnonzero(cosines > _SYNONYM_COSINE), key=cosines.__getitem__)
        return {
            stem(self.words[row]): float(cosines[row] - _SYNONYM_COSINE) / (1 - _SYNONYM_COSINE)
            for row in rows
        }

    def word_vectors(self, words: Sequence[str]) -> Floats:
        """MiniLM's, and zeros for a word that it does not have."""
        rows = np.array([self._index.get(word, -1) for word in words], np.int64)
        vectors: Floats = self.arrays["vectors"][rows] * (rows >= 0)[:, None]
        return vectors

    def full_vector(self, texts: Sequence[str]) -> Floats:
        """The unit mean of the texts' words, with rare words counting more."""
        return self._mean(*self._bag(texts))

    def _read_caption(self, *texts: str) -> Caption:
        """`texts` describe one view. A word that several of them use is the more certain."""
        rows, strengths = self._bag(texts)
        mentions = (self._likeness[rows] * strengths[:, None]).max(0, initial=0)
        vector = (self._mean(rows, strengths) - self.arrays["centre"]) @ self.arrays["projection"]
        return Caption(mentions.astype(np.uint8), vector, mentions @ self._room_weights[:-1] / 255)

    def _bag(self, texts: Sequence[str]) -> tuple[list[int], Floats]:
        counts = Counter(word for text in texts for word in dict.fromkeys(split_words(text)))
        known = [word for word in counts if word in self._index]
        shares = np.array([counts[word] / len(texts) for word in known], np.float32)
        # A lone sentence cannot tell a sure word from a passing one.
        strengths = 0.35 + 0.65 * shares if len(texts) > 1 else 0.7 * shares
        return [self._index[word] for word in known], strengths

    def _mean(self, rows: list[int], strengths: Floats) -> Floats:
        total = strengths @ self._weighted[rows]
        unit: Floats = total / max(float(np.linalg.norm(total)), 1e-6)
        return unit
