"""Doors and stairs, which guide most instructions and which DETR has no class for."""

import re
from collections.abc import Collection

from roomwalk.perception.answering import Answerer
from roomwalk.perception.photos import Pixels, to_jpeg
from roomwalk.perception.prompting import prompt

_MENTIONS = {
    "door": re.compile(r"\bdoor(s|ways?)?\b", re.IGNORECASE),
    "stairs": re.compile(r"\bstair(s|cases?|ways?|wells?)\b", re.IGNORECASE),
}
QUESTIONS = {landmark: prompt("landmark", landmark=landmark) for landmark in _MENTIONS}


def ask_for_landmarks(answerer: Answerer, view: Pixels) -> list[str]:
    answers = answerer.answer(to_jpeg(view), list(QUESTIONS.values()))
    return [
        landmark
        for landmark, answer in zip(QUESTIONS, answers, strict=True)
        if re.match(r"\W*yes\b", answer, re.IGNORECASE)
    ]


def landmarks_in(caption: str, confirmed: Collection[str]) -> list[str]:
    """Those that the caption mentions or the answerer saw."""
    return [
        landmark
        for landmark, mention in _MENTIONS.items()
        if landmark in confirmed or mention.search(caption)
    ]
