"""Doors and stairs, which guide most instructions and which DETR has no class for."""

import re

from roomwalk.perception.answering import Answerer
from roomwalk.perception.photos import Pixels, to_jpeg
from roomwalk.perception.prompting import prompt

_MENTIONS = {
    "door": re.compile(r"\bdoor(s|ways?)?\b", re.IGNORECASE),
    "stairs": re.compile(r"\bstair(s|cases?|ways?|wells?)\b", re.IGNORECASE),
}
QUESTIONS = {
    question: landmark
    for landmark in _MENTIONS
    for question in prompt(f"{landmark}_questions").splitlines()
}


def ask_for_landmarks(answerer: Answerer, view: Pixels) -> list[str]:
    """Those for which every question is answered with a yes or with their name."""
    answers = answerer.answer(to_jpeg(view), list(QUESTIONS))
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
