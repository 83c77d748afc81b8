"""From 24 captions to 8 sector descriptions and a summary, by a language model or a plain join."""

import re
from collections.abc import Sequence

from roomwalk.llm.chat import ChatModel, Message, Request
from roomwalk.perception.prompting import prompt
from roomwalk.perception.viewpoint import ThreeViews

_LONGEST = 400
_CAPTIONS_IN_SUMMARY = 3
_LEAD_IN = re.compile(
    r"^(an? (photo|picture|image) of|th(is|e) (photo|picture|image) shows) ", re.I
)
_JOINING_WORDS = frozenset(
    {"a", "an", "the", "and", "or", "with", "of", "in", "on", "to", "at", "from", "for", "by"}
    | {"is", "are", "has", "that", "which", "some", "several", "including", "featuring"}
)


def tidy_caption(text: str) -> str:
    """The first sentence, without the loose end that a token limit leaves."""
    sentence, *rest = re.split(r"\.(?:\s|$)", _LEAD_IN.sub("", _one_line(text)), maxsplit=1)
    words = sentence.split()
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


def join_sectors(sectors: Sequence[ThreeViews]) -> str:
    """The few level captions that between them say the most."""
    left = [views.level for views in sectors if views.level]
    said, chosen = set(_JOINING_WORDS), []
    for _ in range(_CAPTIONS_IN_SUMMARY):
        best = max(left, key=lambda caption: len(_words(caption) - said), default="")
        if _words(best) - said:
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
