"""Text as numbers: frozen MiniLM vectors of single words, which ship with the weights.

So the scout downloads nothing, and reads a new building in a second.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roomwalk.arrays import NUMPY, Floats, Integers
from roomwalk.scout.rooms import ROOMS
from roomwalk.world.geometry import SECTOR_COUNT, sector_of
from roomwalk.world.observation import Candidate, Observation, Sector

PADDING, UNKNOWN = 0, 1
MARKERS = ("<padding>", "<unknown>")
CAPTION_SIZE = 64
WORD_SIZE = 128

MOST_WORDS = 256
_SYNONYM_COSINE = 0.55
_CACHED_CAPTIONS = 400_000
_CACHED_PLACES = 2_000
_WORD = re.compile(r"[^\W\d_]+|\d+|[.,]")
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
    return _WORD.findall(text.lower())


def padded(sentences: Sequence[Sequence[int]]) -> Integers:
    longest = max(map(len, sentences))
    return np.array([[*words, *[PADDING] * (longest - len(words))] for words in sentences])


def labelled_summary(seen: Observation) -> str:
    return " ".join(filter(None, [seen.summary, seen.room, seen.title]))


def described_by(ways: Iterable[Candidate], seen: Observation) -> Observation:
    """A place with no words of its own takes those of the ways that lead to it."""
    if labelled_summary(seen) or any(sector.caption or sector.objects for sector in seen.sectors):
        return seen
    return replace(
        seen, summary=" ".join(w.caption for w in ways if w.id == seen.viewpoint).strip()
    )


@lru_cache(50_000)
def stem(word: str) -> str:
    """One form for a noun, its plural and its plain synonyms. It need not be a word."""
    word = _SAME.get(word) or _SAME.get(word.removesuffix("s"), word)
    return re.sub(r"(?<=\w{2})(ies|y|(?<=[^s])e?s|e)$", "", re.sub("ves$", "f", word))


class Caption(NamedTuple):
    mentions: NDArray[np.uint8]
    """For each instruction word, how strongly it or a near synonym appears, out of 255."""
    vector: Floats
    """The mean of its words' vectors, shortened."""
    rooms: Floats
    """Its evidence for each type of room."""


class Place(NamedTuple):
    """What is seen at a viewpoint. Its sectors run clockwise from north, not from the front."""

    mentions: NDArray[np.uint8]
    """Those of the 8 sectors' captions, of the summary, and of the 8 sectors' objects."""
    vectors: Floats
    """Those of the 8 sectors' captions, and of the summary."""
    rooms: Floats
    """The probability of each type of room."""
    unseen: NDArray[np.bool_]
    """The sectors that no view covers."""


class _SameSectors:
    """Sectors as a cache's key. Comparing their identities is much quicker than their contents."""

    def __init__(self, sectors: tuple[Sector, ...]) -> None:
        self.sectors, self._ids = sectors, tuple(map(id, sectors))

    def __hash__(self) -> int:
        return hash(self._ids)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SameSectors) and self._ids == other._ids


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
        self._weighted = (vectors - vectors.mean(0)) * arrays["rarity"][:, None]
        self.knows_rooms = "room_weights" in arrays
        no_weights = np.zeros((self.instruction_words + 1, len(ROOMS)), np.float32)
        self._room_weights = arrays.get("room_weights", no_weights)
        self._place = lru_cache(_CACHED_PLACES)(self._read_place)
        self._caption = lru_cache(_CACHED_CAPTIONS)(self._read_caption)
        self._known_rows = lru_cache(_CACHED_CAPTIONS)(self._find_rows)
        self._chunk_rows = lru_cache(8 * len(words))(self._split_chunk)
        self._mentions = lru_cache(8 * len(words))(self._mentions_by_word)
        self.synonyms = lru_cache(len(words))(self._synonyms)

    @cached_property
    def _likeness(self) -> NDArray[np.uint8]:
        """(words, instruction words): how nearly they are synonyms, out of 255."""
        vectors = self.arrays["vectors"]
        cosines = vectors @ vectors[: self.instruction_words].T
        cosines[:, : len(MARKERS)] = 0
        alike = np.flatnonzero(cosines > _SYNONYM_COSINE)
        shares = (cosines.take(alike) - _SYNONYM_COSINE) / (1 - _SYNONYM_COSINE)
        likeness = np.zeros(cosines.shape, np.uint8)
        likeness.put(alike, (shares.clip(0, 1) * 255).round())
        return likeness

    @cached_property
    def room_words(self) -> Floats:
        """(rooms, instruction words): how nearly each word is a name for each type of room."""
        names = [" ".join([room, *others]) for room, others in ROOMS.items()]
        rows = [
            self._bag([re.sub(r"\b(room|area|walk-in|toilet)\b", "", name)])[0] for name in names
        ]
        return np.array(
            [self._likeness[words].max(0, initial=0) / 255 for words in rows], np.float32
        )

    def read_place(self, seen: Observation) -> Place:
        front = sector_of(seen.heading)
        sectors = _SameSectors(seen.sectors[-front:] + seen.sectors[:-front])
        ways = [(way.sector + front, way.caption) for way in seen.candidates if way.caption]
        by_sector = tuple(sorted((sector % SECTOR_COUNT, caption) for sector, caption in ways))
        return self._place(sectors, labelled_summary(seen), by_sector)

    def read_instruction(self, text: str) -> list[int]:
        rows = (self._index.get(word, UNKNOWN) for word in split_words(text)[:MOST_WORDS])
        return [row if row < self.instruction_words else UNKNOWN for row in rows] or [UNKNOWN]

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

    def _read_place(
        self, key: _SameSectors, summary: str, ways: tuple[tuple[int, str], ...]
    ) -> Place:
        """`ways` are the captions of the ways out, each with its sector."""
        sectors = key.sectors
        captions = [self._caption(sector.caption, *sector.view_captions) for sector in sectors]
        captions.append(self._caption(summary))
        evidence = np.array([caption.rooms for caption in captions])
        with_text = max(1, int(np.count_nonzero(evidence.any(1))))
        rooms = NUMPY.softmax(evidence.sum(0) / with_text + self._room_weights[-1])
        # What lies along a way is no evidence for the type of this room, so it is added only now.
        for index in {index for index, _ in ways}:
            texts = [sectors[index].caption, *(text for at, text in ways if at == index)]
            captions[index] = self._caption(" ".join(texts), *sectors[index].view_captions)
        objects = [
            self._caption(" ".join(sorted({thing.name for thing in sector.objects})))
            for sector in sectors
        ]
        return Place(
            mentions=np.array([caption.mentions for caption in (*captions, *objects)]),
            vectors=np.array([caption.vector for caption in captions]),
            rooms=rooms,
            unseen=np.array([not sector.seen for sector in sectors]),
        )

    def _read_caption(self, *texts: str) -> Caption:
        """`texts` describe one view. A word that several of them use is the more certain."""
        rows, strengths = self._bag(texts)
        pairs = np.frombuffer(b"".join(map(self._mentions, rows, strengths.tolist())), np.float32)
        mentions = np.zeros(self.instruction_words, np.float32)
        np.maximum.at(mentions, pairs[0::2].astype(np.intp), pairs[1::2])
        vector = (self._mean(rows, strengths) - self.arrays["centre"]) @ self.arrays["projection"]
        return Caption(mentions.astype(np.uint8), vector, mentions @ self._room_weights[:-1] / 255)

    def _mentions_by_word(self, row: int, strength: float) -> bytes:
        """Pairs of a near synonym and its strength. Bytes are much quicker to join than arrays."""
        (alike,) = self._likeness[row].nonzero()
        strengths = self._likeness[row, alike] * np.float32(strength)
        return np.array([alike, strengths], np.float32).T.tobytes()

    def _find_rows(self, text: str) -> tuple[int, ...]:
        """Those of the text's distinct words. Looking up what lies between spaces is quickest."""
        return tuple(dict.fromkeys(chain.from_iterable(map(self._chunk_rows, text.split()))))

    def _split_chunk(self, chunk: str) -> list[int]:
        return [self._index[word] for word in split_words(chunk) if word in self._index]

    def _bag(self, texts: Sequence[str]) -> tuple[list[int], Floats]:
        counts = Counter(chain.from_iterable(map(self._known_rows, texts)))
        shares = np.fromiter(counts.values(), np.float32, len(counts))
        shares /= len(texts)
        # A lone sentence cannot tell a sure word from a passing one.
        strengths = 0.35 + 0.65 * shares if len(texts) > 1 else 0.7 * shares
        return list(counts), strengths.astype(np.float32, copy=False)

    def _mean(self, rows: list[int], strengths: Floats) -> Floats:
        total = strengths @ self._weighted.take(rows, 0)
        unit: Floats = total / max(math.sqrt(total @ total), 1e-6)
        return unit
