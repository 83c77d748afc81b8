"""TINA's question-answering interaction: questions from a thought, answered for each candidate."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import islice
from threading import Lock
from typing import Annotated

from pydantic import Field

from roomwalk.agents.base import Supplies
from roomwalk.agents.parts.choosing import WITHOUT_KEY
from roomwalk.agents.parts.conversation import Conversation
from roomwalk.agents.parts.second_models import ModelFor
from roomwalk.perception.looking import candidate_view, is_in_view
from roomwalk.perception.tina.answering import (
    DEFAULT_ANSWERER,
    Answerer,
    ServedModel,
    is_served,
    load_answerer,
)
from roomwalk.settings import NotInIdentity, Settings
from roomwalk.world.observation import Candidate, Observation

UNANSWERED = "unknown"

_TOKENS_PER_LINE = 24
_ANSWERS_PER_CALL = 16  # Few enough to fit the default max_tokens.


class QuestioningSettings(Settings):
    questioning: bool = False
    """Think first, then ask about each candidate before choosing, as TINA does."""
    questions: int = Field(default=2, ge=1, le=10)
    """The most questions in one step."""
    question_way_back: bool = True
    """Ask about the place just left too, as the paper does. Off saves a look at each step."""
    questioning_model: Annotated[str | None, ModelFor("questions", "answers")] = None
    """The model that writes the questions and, where there are no pictures, answers them from the
    stored text. By default the main model."""
    vqa_model: str = DEFAULT_ANSWERER
    """Answers from the pictures: hf/NAME, or a vision model on a server."""
    vqa_base_url: Annotated[str | None, NotInIdentity, WITHOUT_KEY] = None
    """That server's address. By default `--base-url`."""


class Questioner:
    """Loaded once for a run, and shared by its episodes."""

    def __init__(self, settings: QuestioningSettings, supplies: Supplies) -> None:
        self._count = settings.questions
        self.uses_pictures = settings.questioning and supplies.has_pictures
        self._answerer: Answerer | None = None
        if self.uses_pictures or (settings.questioning and supplies.is_live):
            self._answerer = _answerer(settings, supplies)

    def questions(self, llm: Conversation, instruction: str, thought: str) -> list[str]:
        """What would show which way fits the thought. None, if the thought is to stop."""
        count = self._count
        prompt = llm.templates.render(
            "tina_questions", instruction=instruction, thought=thought, count=count
        )
        reply = llm.ask(prompt, purpose="questions", max_tokens=_TOKENS_PER_LINE * count)
        return parse_questions(reply)[:count]

    def answers(
        self,
        llm: Conversation,
        observation: Observation,
        ways: Sequence[Candidate],
        questions: Sequence[str],
    ) -> dict[str, list[str]]:
        """By viewpoint. With no pictures, the LLM answers from that direction's stored text."""
        if not questions:
            return {}
        answers = {way.id: [UNANSWERED] * len(questions) for way in ways}
        if self._answerer and observation.has_pictures:
            return answers | {
                way.id: self._answerer.answer(candidate_view(observation, way), questions)
                for way in ways
                if is_in_view(observation, way)
            }
        seen = [way for way in ways if way.caption or observation.sectors[way.sector].seen]
        # Candidates in one sector share its text.
        views = list({(way.sector, way.caption): way for way in seen}.values())
        size = _ANSWERS_PER_CALL // len(questions)
        read: dict[tuple[int, str], list[str]] = {}
        for first in range(0, len(views), size):
            read |= _read(llm, observation, views[first : first + size], questions)
        return answers | {way.id: read[way.sector, way.caption] for way in seen}


def _read(
    llm: Conversation, observation: Observation, ways: Sequence[Candidate], questions: Sequence[str]
) -> dict[tuple[int, str], list[str]]:
    views = [(way, observation.sectors[way.sector]) for way in ways]
    prompt = llm.templates.render("tina_answers", views=views, questions=questions)
    asked = [*questions] * len(ways)
    reply = llm.ask(prompt, purpose="answers", max_tokens=_TOKENS_PER_LINE * len(asked))
    answers = iter(parse_answers(reply, asked))
    return {(way.sector, way.caption): list(islice(answers, len(questions))) for way in ways}


def _answerer(settings: QuestioningSettings, supplies: Supplies) -> Answerer:
    name = settings.vqa_model
    if supplies.rehearsing:
        return _DryRunAnswerer()
    if is_served(name):
        return ServedModel(supplies.load_model(name, settings.vqa_base_url, "vqa_base_url"))
    return load_answerer(name) if supplies.has_pictures else _LazyAnswerer(name)


class _DryRunAnswerer:
    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        return [UNANSWERED for _ in questions]


class _LazyAnswerer:
    """A live agent may never be sent a picture, so the model loads when the first one comes."""

    def __init__(self, name: str) -> None:
        self._load = cache(lambda: load_answerer(name))
        self._loading = Lock()

    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        with self._loading:
            answerer = self._load()
        return answerer.answer(image, questions)


def parse_questions(reply: str) -> list[str]:
    # A full stop ends a sentence only before a space, and so not in "1.5 m".
    sentences = re.split(
        r"(?<=[?:])|(?<=[.)])\s+(?=[A-Z\"*])|\n|^\W*\d+[.)]\s", reply, flags=re.MULTILINE
    )
    found = (sentence.strip(" \t\"'`*_-\u2022[{,") for sentence in sentences)
    return list(
        dict.fromkeys(sentence for sentence in found if sentence.endswith("?") and " " in sentence)
    )


def parse_answers(reply: str, questions: Sequence[str]) -> list[str]:
    """One for each question. An answer that cannot be matched to its question stays unknown."""
    pieces = re.split(r"(?m)^\W*(?:A|Answer )?(\d+)[.:)]\**\s+", reply)
    numbered = dict(zip(pieces[1::2], pieces[2::2], strict=True))
    lines = [line for line in reply.splitlines() if line.strip()]
    if not numbered and len(lines) == len(questions):
        numbered = {str(number): line for number, line in enumerate(lines, 1)}
    answers = []
    for number, question in enumerate(questions, 1):
        # Models often repeat the question first, and may run out of tokens in the middle of it.
        answer = " ".join(numbered.get(str(number), "").rpartition("?")[2].split()).strip(" *-:.")
        answers.append(
            UNANSWERED if f"{question} ".startswith(f"{answer} ") or not answer else answer
        )
    return answers
