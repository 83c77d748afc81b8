"""The words of TINA's pipeline: what its models are asked, and what is made of their replies."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from roomwalk.data.formats.perceived import ThreeViews
from roomwalk.perception.text import sentence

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
_TEMPLATES = Environment(
    loader=PackageLoader("roomwalk.perception.tina", "prompts"),
    undefined=StrictUndefined,
    trim_blocks=True,
)
# Doors and stairs guide most instructions, and DETR has no class for them.
_MENTIONS = {
    "door": re.compile(r"\bdoor(s|ways?)?\b", re.IGNORECASE),
    "stairs": re.compile(r"\bstair(s|cases?|ways?|wells?)\b", re.IGNORECASE),
}


def tidy_caption(text: str) -> str:
    """The first sentence, without stutter or the loose end that a token limit leaves."""
    text = _STUTTER.sub(r"\1", _LEAD_IN.sub("", one_line(text)))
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
    return sentence("; ".join(parts.values()))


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
    return sentence("; ".join(chosen))


def one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_LONGEST]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def prompt(name: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{name}.jinja").render(values).strip()


QUESTIONS = {
    question: landmark
    for landmark in _MENTIONS
    for question in prompt(f"{landmark}_questions").splitlines()
}


def landmarks_affirmed(answers: Sequence[str]) -> list[str]:
    """Those for which every one of `QUESTIONS` is answered with a yes or with their name."""
    denied = {
        landmark
        for landmark, answer in zip(QUESTIONS.values(), answers, strict=True)
        if not _affirms(answer, landmark)
    }
    return [landmark for landmark in _MENTIONS if landmark not in denied]


def landmarks_in(caption: str) -> list[str]:
    return [landmark for landmark, mention in _MENTIONS.items() if mention.search(caption)]


def _affirms(answer: str, landmark: str) -> bool:
    words = set(re.findall(r"\w+", answer.lower()))
    if words & {"no", "not", "neither"}:
        return False
    return "yes" in words or landmark in landmarks_in(answer)
