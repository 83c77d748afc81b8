"""Reading a command with no language model: a small tagger over a multilingual encoder."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Literal, NamedTuple, get_args

import numpy as np

from roomwalk.arrays import NUMPY, Floats
from roomwalk.encoders.embedder import load_minilm
from roomwalk.encoders.minilm import MULTILINGUAL
from roomwalk.places.command import Command, Kind, Stop
from roomwalk.places.floors import read_floor
from roomwalk.places.moves import is_only_a_turn, read_legs
from roomwalk.places.networks import PlacesModel, read_words
from roomwalk.places.vocabulary import vocabulary, words_of

KINDS: tuple[Kind, ...] = get_args(Kind)
TAGS = ("", "wanted", "within", "near", "excluded", "floor", "another", "back", "start")
BOUNDARIES = ("", "next stop", "earlier stop")
"""Whether a word opens a new stop, and whether that is to be visited before those named so far."""

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\s\u3040-\u30ff\u4e00-\u9fff,;:!?¿¡.'\"()]+|\S")

_MOST_JOINING_WORDS = 3
_JOINING_WORDS = re.compile(rf"(\s+[\w']+){{1,{_MOST_JOINING_WORDS}}}\s*")
_LONGEST_PLAIN_COMMAND = 14

Span = tuple[int, int]


class _Word(NamedTuple):
    span: Span
    tag: str
    boundary: str


def tidied(text: str) -> str:
    """Letter case and underscores say more about who typed a command than about what it asks."""
    return " ".join(text.lower().replace("_", " ").replace("\u2019", "'").split())


def word_spans(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(text)]


def encode(texts: Sequence[str]) -> list[Floats]:
    """A vector for each word of each tidied text, as far as the encoder reads."""
    encoded = []
    for text, tokens in zip(texts, load_minilm(MULTILINGUAL).embed_tokens(texts), strict=True):
        starts, ends = np.array(tokens.offsets).T
        spans = np.array([span for span in word_spans(text) if span[0] < ends.max()] or [(0, 0)])
        overlaps = (starts < spans[:, 1:]) & (ends > spans[:, :1])
        shares = overlaps / np.maximum(overlaps.sum(1, keepdims=True), 1)
        # An early layer still knows each word, and the last is alike across languages.
        encoded.append(shares.astype(np.float32) @ np.hstack([tokens.by_layer[4], tokens.vectors]))
    return encoded


def read_command(model: PlacesModel, instruction: str) -> Command:
    text = _without_full_stops(tidied(instruction))
    (vectors,) = encode([text])
    is_word = np.ones((1, len(vectors)), np.float32)
    logits = read_words(NUMPY, model.part("reader"), vectors[None], is_word)
    kinds, tags, boundaries = (NUMPY.softmax(part[0]) for part in logits)
    kind, confidence = KINDS[kinds.argmax()], float(kinds.max())
    spans = word_spans(text)
    if is_only_a_turn(text):
        return Command("move")
    if len(spans) > len(vectors):  # Only a route runs on for so long.
        return Command("route", confidence=float(kinds[KINDS.index("route")]))
    if kind == "move":
        legs = read_legs(text)
        return Command("move" if legs else "route", legs=legs, confidence=confidence)
    if kind not in ("stops", "route"):
        return Command(kind, confidence=confidence)
    words = [
        _Word(span, TAGS[tag.argmax()], BOUNDARIES[boundary.argmax()])
        for span, tag, boundary in zip(spans, tags, boundaries, strict=False)
    ]
    stops = _stops(text, [word for word in words if word.tag])
    if kind == "route":
        return Command(kind, stops[-1:], confidence=confidence)
    return Command(
        kind if stops else "none",
        stops,
        confidence=confidence * _least_probability(text, words, tags, boundaries),
    )


def _without_full_stops(text: str) -> str:
    """R2R's routes have full stops and typed commands seldom do, but they are no sign of a route.

    A long text of several sentences keeps them, as it had them in training.
    """
    if ". " in text and len(text.split()) > _LONGEST_PLAIN_COMMAND:
        return text
    return re.sub(r"(?<=\w{3})\. ", ", ", text).rstrip(". ") or text


def _least_probability(
    text: str, words: Sequence[_Word], tags: Floats, boundaries: Floats
) -> float:
    """Of the most doubtful word, counting only the mistakes that would change the walk."""
    harmless = np.eye(len(TAGS), dtype=np.float32)
    describing = [TAGS.index(tag) for tag in ("", "wanted", "within")]
    harmless[np.ix_(describing, describing)] = 1
    probabilities, first = [1.0], next((word for word in words if word.tag), None)
    for word, tag, boundary in zip(words, tags, boundaries, strict=False):
        if not vocabulary().words["small"].issuperset(words_of(text[slice(*word.span)])):
            probabilities.append(float(tag @ harmless[tag.argmax()]))
        if word.tag and word.tag != "excluded" and word is not first:
            probabilities.append(float(boundary.max()))
    return math.sqrt(min(probabilities))  # Half of such mistakes lead to the same place.


def _stops(text: str, tagged: Sequence[_Word]) -> tuple[Stop, ...]:
    groups: list[list[_Word]] = []
    current: list[_Word] = []
    for word in tagged:
        if word.boundary or not current or _is_second_place(text, current[-1], word):
            current = []
            groups.insert(0 if word.boundary == "earlier stop" else len(groups), current)
        current.append(word)
    stops = [_stop(text, group) for group in groups]
    # "Not the hall. The kitchen" has one stop, and what is excluded holds for it.
    bare = [stop for stop in stops if replace(stop, excluded=(), whole="") == Stop()]
    excluded = tuple(phrase for stop in bare for phrase in stop.excluded)
    return tuple(
        replace(stop, excluded=stop.excluded + excluded) for stop in stops if stop not in bare
    )


def _is_second_place(text: str, before: _Word, word: _Word) -> bool:
    """Names that stand far apart are two stops, even if the tagger saw no boundary."""
    between = text[before.span[1] : word.span[0]]
    is_apart = before.tag == word.tag == "wanted" and len(between.split()) > _MOST_JOINING_WORDS
    return is_apart and any(term.names for term in vocabulary().terms(text[slice(*word.span)]))


def _stop(text: str, words: Sequence[_Word]) -> Stop:
    phrases: dict[str, list[str]] = {tag: [] for tag in TAGS}
    for tag, group in groupby(words, lambda word: word.tag):
        runs: list[Span] = []
        for (start, end), *_ in group:
            between = text[runs[-1][1] : start] if runs else ","
            # A phrase keeps its small words, as in "the clock on the wall". The encoders need them.
            if not between.strip() or (tag == "wanted" and _JOINING_WORDS.fullmatch(between)):
                start = runs.pop()[0]
            runs.append((start, end))
        phrases[tag] += [text[start:end] for start, end in runs]
    within, floor = (" ".join(phrases[tag]) for tag in ("within", "floor"))
    # The tagger cannot know that "the attic" is a floor, or that "the lobby" is none.
    if not floor and read_floor(within) is not None:
        within, floor = "", within
    elif not within and phrases["wanted"] and read_floor(floor) is None:
        within, floor = floor, ""
    returns: Literal["", "previous", "back", "start"] = ""
    if phrases["start"]:
        returns = "start"
    elif phrases["back"]:
        one_place = vocabulary().words["previous"] | vocabulary().words["vague"]
        is_one_step = not one_place.isdisjoint(words_of(text))
        returns = "previous" if is_one_step else "back"
    return Stop(
        wanted=" ".join(phrases["wanted"]),
        within=within,
        near=" ".join(phrases["near"]),
        excluded=tuple(phrases["excluded"]),
        floor=floor,
        is_another=bool(phrases["another"]),
        returns=returns,
        whole=text[words[0].span[0] : words[-1].span[1]],
    )
