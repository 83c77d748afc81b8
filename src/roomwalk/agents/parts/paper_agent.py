"""An agent that holds all the parts of the two papers. Its settings switch each on or off."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from roomwalk.agents.base import Agent, Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.parts.conversation import Choice, Truncation, keeping
from roomwalk.agents.parts.exemplars import ExemplarSettings
from roomwalk.agents.parts.memory import REASON, Memory, MemorySettings
from roomwalk.agents.parts.parsing import FINISHED, parse_thought
from roomwalk.agents.parts.pruning import PrunedView, Pruner, PruningSettings
from roomwalk.agents.parts.questioning import UNANSWERED, Questioner, QuestioningSettings
from roomwalk.agents.parts.templates import PromptSettings
from roomwalk.errors import MissingData
from roomwalk.llm.chat import Message
from roomwalk.retrieval.exemplars import Exemplar, ExemplarMemory, TraceStep
from roomwalk.world.observation import NEARBY_METRES, Candidate, Observation, Sector

T = TypeVar("T")

PARTS_TEMPLATES = (
    *("observation", "sector", "way", "pruned", "exemplars", "correction", "check_stop"),
    *("navgpt_summary", "tina_questions", "tina_answers", "tina_act", "tina_memorise"),
)

_THOUGHT_TOKENS = 120


class PaperSettings(
    ExemplarSettings, PruningSettings, QuestioningSettings, MemorySettings, PromptSettings
):
    depth: Literal["mask", "box_centre"] = "mask"
    """Where an object's distance is read. `box_centre` is TINA's "w/o seg"."""


@dataclass(frozen=True)
class SharedParts:
    pruner: Pruner
    questioner: Questioner
    exemplars: ExemplarMemory | None


class PaperAgent(Agent):
    """Subclass this, and write a `decide` that calls its parts in the order that you want."""

    uses_llm = True
    settings_type = PaperSettings
    settings: PaperSettings

    @classmethod
    def prepare(cls, settings: PaperSettings, supplies: Supplies) -> Prepared:
        if settings.depth == "box_centre" and not supplies.has_centre_distances:
            raise MissingData(
                "Setting depth=box_centre needs pictures and depth, and this data has only stored "
                "distances. Use a building that `roomwalk perceive` made with depth."
            )
        pool = settings.load_exemplars(supplies) if settings.exemplars else None
        shared = SharedParts(Pruner(settings), Questioner(settings, supplies), pool)
        return Prepared(
            lambda briefing: cls(briefing, settings, shared),
            fingerprints={"exemplars": pool.fingerprint} if pool else {},
            weights=shared.pruner.weights,
            uses_pictures=shared.questioner.uses_pictures,
            exemplar_routes=pool.routes if pool else (),
            exemplar_instructions=[shown.instruction for shown in pool.exemplars] if pool else (),
        )

    def __init__(self, briefing: Briefing, settings: PaperSettings, shared: SharedParts) -> None:
        super().__init__(briefing, settings)
        pool = shared.exemplars
        self._similar = pool.nearest(self.instruction, settings.exemplars) if pool else []
        self._questioner = shared.questioner
        self._truncation = Truncation(len(self._similar))
        self.prune = shared.pruner.start(self.instruction)
        self.memory = Memory(self.llm, self.instruction, settings)

    @property
    def exemplars(self) -> list[Exemplar]:
        """The most similar routes, as many as the model's window has room for."""
        return self._similar[: self._truncation.exemplars]

    @property
    def remembered(self) -> list[TraceStep]:
        """The latest steps, as many as the model's window has room for."""
        return self.memory.steps[self._truncation.forgotten :]

    def perceive(self, observation: Observation) -> Observation:
        """With objects' distances read as the `depth` setting says."""
        if self.settings.depth == "mask":
            return observation
        return replace(observation, sectors=tuple(map(_by_centre, observation.sectors)))

    def fit(self, call: Callable[[], T], notes: Notes) -> T:
        """Repeats `call` while its prompt is too long, with fewer `exemplars` and `remembered`."""

        def attempt() -> T:
            notes.exemplars = [shown.instruction for shown in self.exemplars]
            notes.warnings = self._truncation.warnings
            return call()

        with keeping(notes):
            return self._truncation.fit(attempt, len(self.memory.steps))

    def think(self, prompt: Sequence[Message]) -> str:
        """A thought with no choice, for a prompt that asks for one line of "Thought:"."""
        return parse_thought(self.llm.ask(prompt, purpose="thought", max_tokens=_THOUGHT_TOKENS))

    def question(self, observation: Observation, view: PrunedView, notes: Notes) -> None:
        """From `notes.thought`, fills `notes.questions` and `notes.answers`."""
        ways = view.candidates(observation)
        if not (self.settings.questioning and ways):
            return
        notes.questions = self._questioner.questions(self.llm, self.instruction, notes.thought)
        asked = [way for way in ways if not self._is_skipped(way)]
        notes.answers = self._questioner.answers(self.llm, observation, asked, notes.questions)

    def act(
        self, prompt: Sequence[Message], observation: Observation, view: PrunedView, notes: Notes
    ) -> Choice:
        """A choice in view of the answers. It goes on from `think`, so that prompt is reused."""
        ways = view.candidates(observation)
        request = self.llm.templates.render(
            "tina_act",
            observation=observation,
            candidates=ways,
            questions=notes.questions,
            answers={way.id: [UNANSWERED] * len(notes.questions) for way in ways} | notes.answers,
            asked=list(notes.answers),
            distances=self.settings.distances,
        )
        thought = Message("assistant", f"Thought: {notes.thought}")
        messages = [*prompt, thought, Message("user", request)]
        return self.llm.choose(messages, [*(way.id for way in ways), FINISHED], fields=[REASON])

    def commit(self, observation: Observation, choice: Choice, notes: Notes) -> Decision:
        """Notes the choice, and hands the step to the memory."""
        notes.thought = notes.thought or choice.thought
        notes.exemplars = [shown.instruction for shown in self.exemplars]
        notes.probabilities, notes.reply_fields = choice.probabilities, choice.fields
        self.memory.leave(observation, choice.option, notes)
        return Decision.of(choice.option, notes)

    def _is_skipped(self, way: Candidate) -> bool:
        return not self.settings.question_way_back and [way.id] == self.memory.history.path[-2:-1]


def _by_centre(sector: Sector) -> Sector:
    moved = [replace(seen, distance=seen.centre_distance) for seen in sector.objects]
    near = [seen for seen in moved if (seen.distance or 0) <= NEARBY_METRES]
    return replace(
        sector, objects=tuple(sorted(near, key=lambda seen: seen.distance or NEARBY_METRES))
    )
