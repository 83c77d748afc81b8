"""TINA: think, question the candidates' pictures, act, memorise."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from pydantic import Field, field_serializer

from roomwalk.agents.base import Agent, Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.conversation import Choice
from roomwalk.agents.parsing import FINISHED, parse_thought
from roomwalk.agents.pruning import Kept, Pruner, PruningSettings
from roomwalk.agents.questioning import Mute, Questioner
from roomwalk.agents.templates import PromptSettings, Templates
from roomwalk.agents.truncation import Truncation
from roomwalk.agents.wording import gist, turn_phrase
from roomwalk.errors import InputError
from roomwalk.llm.chat import Message
from roomwalk.llm.server.providers import public_url
from roomwalk.perception.answering import DEFAULT_ANSWERER, Answerer, load_answerer
from roomwalk.settings import NotInIdentity
from roomwalk.world.observation import NEARBY_METRES, Candidate, Observation, Sector

_THOUGHT_TOKENS = 120
_MEMORY_TOKENS = 60


class TinaSettings(PruningSettings, PromptSettings):
    questioning: bool = True
    """Ask about each candidate before choosing. Off is the paper's "w/o QAI"."""
    questions: int = Field(default=2, ge=1, le=10)
    """The most questions in one step."""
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


@dataclass(frozen=True)
class _Parts:
    templates: Templates
    prune: Callable[[Observation], Kept]
    questioner: Questioner | None


@dataclass(frozen=True)
class _Deliberation:
    thought: str
    questions: list[str]
    answers: Mapping[str, list[str]]
    choice: Choice


class Tina(Agent):
    uses_llm = True
    settings_type = TinaSettings
    settings: TinaSettings

    @classmethod
    def prepare(cls, settings: TinaSettings, supplies: Supplies) -> Prepared:
        if settings.depth == "box_centre" and not supplies.has_centre_distances:
            raise InputError(
                "Setting depth=box_centre needs pictures and depth, and this data has only stored "
                "distances. Use a building that `roomwalk perceive` made with depth."
            )
        templates, pruner = Templates(settings.prompts), Pruner(settings)
        looks = settings.questioning and supplies.has_pictures
        answerer: Answerer | None = Mute() if looks else None
        if looks and not supplies.rehearsing:
            answerer = load_answerer(settings.vqa_model, settings.vqa_base_url)
        questioner = Questioner(templates, settings.questions, answerer)

        def start(briefing: Briefing) -> Tina:
            prune = pruner.start(briefing.instruction)
            parts = _Parts(templates, prune, questioner if settings.questioning else None)
            return cls(briefing, settings, parts)

        return Prepared(start, weights=pruner.weights, uses_pictures=looks)

    def __init__(self, briefing: Briefing, settings: TinaSettings, parts: _Parts) -> None:
        super().__init__(briefing, settings)
        self._parts = parts
        self._memory_bank: list[str] = []
        self._truncation = Truncation()

    def decide(self, observation: Observation) -> Decision:
        kept = self._parts.prune(observation)
        if self.settings.depth == "box_centre":
            observation = replace(observation, sectors=tuple(map(_by_centre, observation.sectors)))
        step = self._truncation.fit(
            lambda: self._deliberate(observation, kept), len(self._memory_bank)
        )
        memory = ""
        if step.choice.option != FINISHED:
            memory = self._memorise(observation, step)
            self._memory_bank.append(memory)
        notes = Notes(
            thought=step.thought,
            decided_by="llm",
            probabilities=step.choice.probabilities,
            sector_scores=kept.scores,
            pruned_sectors=kept.pruned,
            questions=step.questions,
            answers=dict(step.answers),
            memory=memory,
            warnings=self._truncation.warnings,
        )
        return Decision.of(step.choice.option, notes)

    def _deliberate(self, observation: Observation, kept: Kept) -> _Deliberation:
        """Equations 2 to 4. Acting goes on from the thinking turn, so that prompt is reused."""
        opening = self._parts.templates.messages(
            "tina_system",
            "tina_think",
            instruction=self.instruction,
            memories=self._memory_bank[self._truncation.forgotten :],
            forgotten=self._truncation.forgotten,
            observation=observation,
            sectors=kept.sectors,
            distances=self.settings.distances,
        )
        written = self.llm.ask(opening, purpose="thought", max_tokens=_THOUGHT_TOKENS)
        thought = parse_thought(written)
        candidates = [each for each in observation.candidates if each.sector in kept.sectors]
        questions, answers = self._investigate(observation, candidates, thought)
        request = self._parts.templates.render(
            "tina_act",
            observation=observation,
            candidates=candidates,
            questions=questions,
            answers=answers,
            distances=self.settings.distances,
        )
        messages = [*opening, Message("assistant", f"Thought: {thought}"), Message("user", request)]
        choice = self.llm.choose(messages, [*(each.id for each in candidates), FINISHED], fields=())
        return _Deliberation(thought, questions, answers, choice)

    def _investigate(
        self, observation: Observation, candidates: Sequence[Candidate], thought: str
    ) -> tuple[list[str], Mapping[str, list[str]]]:
        if (questioner := self._parts.questioner) is None:
            return [], {}
        questions = questioner.questions(self.llm, self.instruction, thought)
        return questions, questioner.answers(self.llm, observation, candidates, questions)

    def _memorise(self, observation: Observation, step: _Deliberation) -> str:
        """Equation 7. The move itself is written by us, so a poor summary cannot garble it."""
        move = observation.candidate(step.choice.option)
        prompt = self._parts.templates.render(
            "tina_memorise",
            observation=observation,
            thought=step.thought,
            move=move,
            clues=list(zip(step.questions, step.answers.get(move.id, []), strict=False)),
        )
        summary = self.llm.ask(prompt, purpose="memory", max_tokens=_MEMORY_TOKENS)
        return f"Went {turn_phrase(move)} to {move.id}. {gist(summary, 45)}."


def _by_centre(sector: Sector) -> Sector:
    moved = [replace(each, distance=each.centre_distance) for each in sector.objects]
    near = [each for each in moved if (each.distance or 0) <= NEARBY_METRES]
    return replace(
        sector, objects=tuple(sorted(near, key=lambda each: each.distance or NEARBY_METRES))
    )
