"""From 24 captions to 8 sector descriptions and a summary, by a language model or a plain join."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from roomwalk.llm.chat import ChatModel, Message, Request
from roomwalk.perception.prompting import prompt
from roomwalk.perception.viewpoint import ThreeViews

_LONGEST = 400
_CAPTIONS_IN_SUMMARY = 2
_WORDS_WHEN_CUT_SHORT = 17
_STUTTER = re.compile(r"\b(\w+)(?:,? \1\b)+")
_LAST_CLAUSE = re.compile(r"^(.*)(?:,| and| with| that) .*$")
_LEAD_IN = re.compile(
    r"^(an? (photo|picture|image) of|th(is|e) (photo|picture|image) shows) ", re.I
)
_JOINING_WORDS = frozenset(
    {"a", "an", "the", "and", "or", "with", "of", "in", "on", "to", "at", "from", "for", "by"}
    | {"is", "are", "has", "that", "which", "some", "several", "including", "featuring"}
)
# Small captioners say these of any picture, so their recurring proves nothing.
_EMPTY_WORDS = frozenset(
    {"room", "building", "wall", "walls", "floor", "ceiling", "window", "light", "background"}
    | {"white", "black", "dark", "colored", "large", "small", "few", "lot", "other", "objects"}
    | {"left", "right", "side", "top", "it", "image", "view", "source", "coming", "says"}
)


def tidy_caption(text: str) -> str:
    """The first sentence, without stutter or the loose end that a token limit leaves."""
    text = _STUTTER.sub(r"\1", _LEAD_IN.sub("", _one_line(text)))
    sentence, *rest = re.split(r"\.(?:\s|$)", text, maxsplit=1)
    words = sentence.split()
    if not rest and len(words) >= _WORDS_WHEN_CUT_SHORT:
        words = _LAST_CLAUSE.sub(r"\1", sentence).split()
    while not rest and words and words[-1].lower() in _JOINING_WORDS:
        words.pop()
    return " ".join(words).rstrip(",;:")


def join_views(views: ThreeViews) -> str:
    """The level view comes first, since agents with short prompts keep only the opening."""
    parts: dict[str, str] = {}
    for label, caption in (("", views.level), ("below, ", views.down), ("above, ", views.up)):
        if caption:
            parts.setdefault(caption, label + caption)
    return _sentence("; ".join(parts.values()))


def join_sectors(sectors: Sequence[ThreeViews], object_names: Sequence[str]) -> str:
    """The captions that other views and the detector bear out best. Inventions stand alone."""
    captions = [caption for views in sectors for caption in (views.level, views.down)]
    mentions = Counter(word for text in (*captions, *object_names) for word in _words(text))
    said = set(_JOINING_WORDS | _EMPTY_WORDS)
    chosen: list[str] = []

    def support(caption: str) -> float:
        # The root lets several things each seen twice outweigh one that is seen everywhere.
        return sum(math.sqrt(mentions[word] - 1) for word in sorted(_words(caption) - said))

    for _ in range(_CAPTIONS_IN_SUMMARY):
        best = max(captions, key=support)
        if support(best) or not chosen:
            said |= _words(best)
            chosen.append(best)
    return _sentence("; ".join(chosen))


def merge_prompt(views: ThreeViews) -> str:
    return prompt("merge_views", **views._asdict())


def summary_prompt(sectors: Sequence[str]) -> str:
    return prompt("summary", sectors=sectors)


def write_with(model: ChatModel, request: str) -> str:
    return _one_line(model.complete(Request((Message("user", request),))).text)


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_LONGEST]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}." if text else ""
