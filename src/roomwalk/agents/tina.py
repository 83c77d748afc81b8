"""TINA: think, question the candidates' pictures, act, memorise."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from threading import Lock
from typing import Annotated, Literal

from pydantic import Field, field_serializer

from roomwalk.agents.base import Agent, Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.parts.conversation import Choice, Truncation, keeping
from roomwalk.agents.parts.history import History
from roomwalk.agents.parts.parsing import FINISHED, parse_thought
from roomwalk.agents.parts.pruning import Pruner, PruningSettings
from roomwalk.agents.parts.templates import PromptSettings
from roomwalk.agents.parts.wording import gist, move_sentence
from roomwalk.errors import InputError
from roomwalk.llm.chat import Message
from roomwalk.llm.server.providers import public_url
from roomwalk.perception.looking import candidate_view, is_in_view
from roomwalk.perception.tina.answering import DEFAULT_ANSWERER, Answerer, load_answerer
from roomwalk.settings import NotInIdentity
from roomwalk.world.observation import NEARBY_METRES, Candidate, Observation, Sector

_THOUGHT_TOKENS = 120
_MEMORY_TOKENS = 60
_TOKENS_PER_LINE = 24
_ANSWERS_PER_CALL = 16  # Few enough to fit the default max_tokens.
_REASON = "Reason"
UNANSWERED = "unknown"


class TinaSettings(PruningSettings, PromptSettings):
    questioning: bool = True
    """Ask about each candidate before choosing. Off is the paper's "w/o QAI"."""
    questions: int = Field(default=2, ge=1, le=10)
    """The most questions in one step."""
    question_way_back: bool = True
    """Ask about the place just left too, as the paper does. Off saves a look at each step."""
    think_with_ways: bool = False
    """Show where it can walk before it thinks. The paper shows that only afterwards."""
    distances: bool = True
    """Show distances in the prompt. Off is the paper's "w/o dis"."""
    depth: Literal["mask", "box_centre"] = "mask"
    """Where an object's distance is read. `box_centre` is the paper's "w/o seg"."""
    vqa_model: str = DEFAULT_ANSWERER
    """Answers from the pictures: hf/NAME, or a vision model on a server."""
    vqa_base_url: Annotated[str | None, NotInIdentity] = None
    """That server's address."""

    @field_serializer("vqa_base_url")
    def _without_key(self, url: str | None) -> str | None:
        return url and public_url(url)


class Tina(Agent):
    uses_llm = True
    template_names = ("tina_*", "observation", "sector", "way", "pruned", "correction")
    settings_type = TinaSettings
    settings: TinaSettings

    @classmethod
    def prepare(cls, settings: TinaSettings, supplies: Supplies) -> Prepared:
        if settings.depth == "box_centre" and not supplies.has_centre_distances:
            raise InputError(
                "Setting depth=box_centre needs pictures and depth, and this data has only stored "
                "distances. Use a building that `roomwalk perceive` made with depth."
            )
        pruner = Pruner(settings)
        looks = settings.questioning and supplies.has_pictures
        answerer: Answerer | None = None
        if looks and supplies.rehearsing:
            answerer = _DryRunAnswerer()
        elif looks:
            answerer = load_answerer(settings.vqa_model, settings.vqa_base_url)
        elif settings.questioning and supplies.is_live:
            answerer = _LazyAnswerer(settings)
        start = partial(cls, settings=settings, pruner=pruner, answerer=answerer)
        return Prepared(start, weights=pruner.weights, uses_pictures=looks)

    def __init__(
        self, briefing: Briefing, settings: TinaSettings, pruner: Pruner, answerer: Answerer | None
    ) -> None:
        super().__init__(briefing, settings)
        self._prune = pruner.start(self.instruction)
        self._answerer = answerer
        self._history = History()
        self._meant: str | None = None
        self._memory_bank: list[str] = []
        self._truncation = Truncation()

    def decide(self, observation: Observation) -> Decision:
        move, meant, self._meant = self._history.arrive(observation), self._meant, None
        if move and move.end.viewpoint != meant:
            # The last memory was written before the move, and tells of one that never happened.
            del self._memory_bank[len(self._memory_bank) - (meant is not None) :]
            self._memory_bank.append(f"{move.text(self.settings.distances)}.")
        view = self._prune(observation)
        if self.settings.depth == "box_centre":
            observation = replace(observation, sectors=tuple(map(_by_centre, observation.sectors)))
        notes = view.notes()
        with keeping(notes):
            choice = self._truncation.fit(
                lambda: self._choose(observation, view.sectors, notes), len(self._memory_bank)
            )
        notes.probabilities, notes.reply_fields = choice.probabilities, choice.fields
        if choice.option != FINISHED:
            notes.memory = self._memorise(observation, choice, notes)
            self._memory_bank.append(notes.memory)
            self._history.leave((choice.option,))
            self._meant = choice.option
        return Decision.of(choice.option, notes)

    def _choose(self, observation: Observation, sectors: Sequence[int], notes: Notes) -> Choice:
        """Equations 2 to 4. Acting goes on from the thinking turn, so that prompt is reused."""
        notes.warnings = self._truncation.warnings
        opening = self.llm.templates.messages(
            "tina_system",
            "tina_think",
            instruction=self.instruction,
            memories=self._memory_bank[self._truncation.forgotten :],
            forgotten=self._truncation.forgotten,
            observation=observation,
            sectors=sectors,
            show_ways=self.settings.think_with_ways,
            distances=self.settings.distances,
        )
        written = self.llm.ask(opening, purpose="thought", max_tokens=_THOUGHT_TOKENS)
        notes.thought = parse_thought(written)
        candidates = [each for each in observation.candidates if each.sector in sectors]
        if self.settings.questioning and candidates:
            notes.questions = self._questions(notes.thought)
            asked = [each for each in candidates if not self._is_skipped(each)]
            notes.answers = self._answers(observation, asked, notes.questions)
        request = self.llm.templates.render(
            "tina_act",
            observation=observation,
            candidates=candidates,
            questions=notes.questions,
            answers={each.id: [UNANSWERED] * len(notes.questions) for each in candidates}
            | notes.answers,
            asked=list(notes.answers),
            distances=self.settings.distances,
        )
        thought = Message("assistant", f"Thought: {notes.thought}")
        options = [*(each.id for each in candidates), FINISHED]
        messages = [*opening, thought, Message("user", request)]
        return self.llm.choose(messages, options, fields=[_REASON])

    def _is_skipped(self, way: Candidate) -> bool:
        return not self.settings.question_way_back and [way.id] == self._history.path[-2:-1]

    def _questions(self, thought: str) -> list[str]:
        count = self.settings.questions
        prompt = self.llm.templates.render(
            "tina_questions", instruction=self.instruction, thought=thought, count=count
        )
        reply = self.llm.ask(prompt, purpose="questions", max_tokens=_TOKENS_PER_LINE * count)
        return parse_questions(reply)[:count]

    def _answers(
        self, observation: Observation, candidates: Sequence[Candidate], questions: Sequence[str]
    ) -> dict[str, list[str]]:
        """With no pictures, the LLM answers from that direction's stored text."""
        if not questions:
            return {}
        answers = {each.id: [UNANSWERED] * len(questions) for each in candidates}
        if self._answerer and observation.has_pictures:
            return answers | {
                way.id: self._answerer.answer(candidate_view(observation, way), questions)
                for way in candidates
                if is_in_view(observation, way)
            }
        seen = [way for way in candidates if way.caption or observation.sectors[way.sector].seen]
        # Candidates in one sector share its text.
        views = list({(each.sector, each.caption): each for each in seen}.values())
        size = _ANSWERS_PER_CALL // len(questions)
        read: dict[tuple[int, str], list[str]] = {}
        for first in range(0, len(views), size):
            read |= self._read(observation, views[first : first + size], questions)
        return answers | {each.id: read[each.sector, each.caption] for each in seen}

    def _read(
        self, observation: Observation, ways: Sequence[Candidate], questions: Sequence[str]
    ) -> dict[tuple[int, str], list[str]]:
        views = [(way, observation.sectors[way.sector]) for way in ways]
        prompt = self.llm.templates.render("tina_answers", views=views, questions=questions)
        asked = [*questions] * len(ways)
        reply = self.llm.ask(prompt, purpose="answers", max_tokens=_TOKENS_PER_LINE * len(asked))
        answers = iter(parse_answers(reply, asked))
        return {(way.sector, way.caption): list(islice(answers, len(questions))) for way in ways}

    def _memorise(self, observation: Observation, choice: Choice, notes: Notes) -> str:
        """Equation 7. The move itself is written by us, so a poor summary cannot garble it."""
        move = observation.candidate(choice.option)
        prompt = self.llm.templates.render(
            "tina_memorise",
            instruction=self.instruction,
            observation=observation,
            thought=notes.thought,
            move=move,
            reason=choice.fields.get(_REASON, ""),
            clues=list(zip(notes.questions, notes.answers.get(move.id, []), strict=False)),
        )
        summary = self.llm.ask(prompt, purpose="memory", max_tokens=_MEMORY_TOKENS)
        return f"{move_sentence(move, distances=False)} to {move.id}. {gist(summary, 45)}."


def _by_centre(sector: Sector) -> Sector:
    moved = [replace(each, distance=each.centre_distance) for each in sector.objects]
    near = [each for each in moved if (each.distance or 0) <= NEARBY_METRES]
    return replace(
        sector, objects=tuple(sorted(near, key=lambda each: each.distance or NEARBY_METRES))
    )


class _DryRunAnswerer:
    def answer(self, image: bytes, questions: Sequence[str]) -> list[str]:
        return [UNANSWERED for _ in questions]


class _LazyAnswerer:
    """A live agent may never be sent a picture, so the model loads when the first one comes."""

    def __init__(self, settings: TinaSettings) -> None:
        self._load = cache(lambda: load_answerer(settings.vqa_model, settings.vqa_base_url))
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
    found = (each.strip(" \t\"'`*_-\u2022[{,") for each in sentences)
    return list(dict.fromkeys(each for each in found if each.endswith("?") and " " in each))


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
