"""NavGPT (Zhou et al., 2023), and its retrieval-augmented form."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from roomwalk.agents.base import Agent, Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.parts.conversation import Choice, Truncation, keeping
from roomwalk.agents.parts.history import History, Move
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.pruning import Pruner, PrunerName, PruningSettings
from roomwalk.agents.parts.templates import PromptSettings
from roomwalk.agents.parts.wording import gist, place_phrase, scene
from roomwalk.encoders.minilm import MINILM
from roomwalk.errors import InputError
from roomwalk.retrieval.exemplars import Exemplar, ExemplarMemory, TraceStep
from roomwalk.settings import NotInIdentity, Settings
from roomwalk.world.observation import Observation

_SUMMARY_TOKENS = 60
_REMEMBERED_THOUGHT_WORDS = 60


class ExemplarSettings(Settings):
    exemplars: int = Field(default=0, ge=0)
    """How many similar successful routes open the prompt."""
    exemplar_file: Annotated[Path | None, NotInIdentity] = None
    """From `roomwalk exemplars`. By default one is built from the data's train split."""
    exemplar_pool: int = Field(default=20, ge=1)
    """The size of that default file."""
    embedder: str | None = None
    """The model that finds similar instructions. By default the file's own, or MiniLM."""

    def load_exemplars(self, supplies: Supplies) -> ExemplarMemory:
        file = self.exemplar_file or supplies.default_exemplars(
            self.embedder or MINILM, self.exemplar_pool
        )
        memory = ExemplarMemory.read(file)
        if self.embedder not in (None, memory.embedder):
            raise InputError(
                f"{file}: was embedded by {memory.embedder}, not {self.embedder}. "
                "Leave the embedder setting out, or build the file again with it."
            )
        memory.check_embedder(file)
        if (held := len(memory.exemplars)) < self.exemplars:
            raise InputError(
                f"{file}: holds {held} exemplars, so {self.exemplars} cannot be shown. "
                "Lower the exemplars setting, or raise exemplar_pool or the file's --count."
            )
        return memory.with_edits_embedded() if self.exemplar_file else memory


class NavGPTSettings(ExemplarSettings, PruningSettings, PromptSettings):
    history: Literal["template", "llm"] = "template"
    """Who sums up each past step. The LLM costs a second call for every move."""
    distances: bool = True
    """Show distances in the prompt."""


class RetrievalSettings(NavGPTSettings):
    exemplars: int = Field(default=3, ge=0)
    """How many similar successful routes open the prompt. 0 turns this half off."""
    pruner: PrunerName = "retriever"
    """What ranks the 8 directions. `none` turns this half off."""


class NavGPT(Agent):
    """Reads 8 sectors, thinks, names a viewpoint, and keeps a summarised history."""

    uses_llm = True
    template_names = ("navgpt_*", "observation", "sector", "way", "pruned", "correction")
    settings_type = NavGPTSettings
    settings: NavGPTSettings

    @classmethod
    def prepare(cls, settings: NavGPTSettings, supplies: Supplies) -> Prepared:
        pruner = Pruner(settings)
        memory = settings.load_exemplars(supplies) if settings.exemplars else None

        def start(briefing: Briefing) -> NavGPT:
            similar = memory.nearest(briefing.instruction, settings.exemplars) if memory else []
            return cls(briefing, settings, pruner, similar)

        if memory is None:
            return Prepared(start, weights=pruner.weights)
        fingerprints = {"exemplars": memory.fingerprint}
        return Prepared(
            start,
            fingerprints,
            pruner.weights,
            exemplar_routes=memory.routes,
            exemplar_instructions=[each.instruction for each in memory.exemplars],
        )

    def __init__(
        self, briefing: Briefing, settings: NavGPTSettings, pruner: Pruner, similar: list[Exemplar]
    ) -> None:
        super().__init__(briefing, settings)
        self._prune = pruner.start(self.instruction)
        self._exemplars = similar
        self._truncation = Truncation(len(similar))
        self._history = History()
        self._trace: list[TraceStep] = []
        self._thought = ""

    def decide(self, observation: Observation) -> Decision:
        self._history.arrive(observation)
        view = self._prune(observation)
        notes = view.notes()
        for move in self._history.moves[len(self._trace) :]:
            self._trace.append(self._sum_up(move))
            notes.memory = self._trace[-1].observation
        with keeping(notes):
            choice = self._truncation.fit(
                lambda: self._choose(observation, view.sectors, notes), len(self._trace)
            )
        notes.thought, notes.probabilities = choice.thought, choice.probabilities
        decision = Decision.of(choice.option, notes)
        self._thought = choice.thought
        self._history.leave(decision.route)
        return decision

    def _choose(self, observation: Observation, sectors: Sequence[int], notes: Notes) -> Choice:
        exemplars = self._exemplars[: self._truncation.exemplars]
        notes.exemplars = [each.instruction for each in exemplars]
        notes.warnings = self._truncation.warnings
        messages = self.llm.templates.messages(
            "navgpt_system",
            "navgpt_step",
            instruction=self.instruction,
            exemplars=exemplars,
            start=self._history.moves[0].start if self._trace else observation,
            history=self._trace[self._truncation.forgotten :],
            forgotten=self._truncation.forgotten,
            observation=observation,
            sectors=sectors,
            distances=self.settings.distances,
        )
        offered = [each.id for each in observation.candidates if each.sector in sectors]
        return self.llm.choose(messages, [*offered, FINISHED])

    def _sum_up(self, move: Move) -> TraceStep:
        done, place = move.text(self.settings.distances), place_phrase(scene(move.end), 30)
        summary = f"{done} to: {place}." if move.as_decided else f"{done}. Now at: {place}."
        if self.settings.history == "llm" and move.as_decided:
            prompt = self.llm.templates.render(
                "navgpt_summary", before=move.start, move=move.way, arrival=move.end
            )
            answer = self.llm.ask(prompt, purpose="history", max_tokens=_SUMMARY_TOKENS)
            summary = " ".join(answer.split()) or summary
        thought = gist(self._thought, _REMEMBERED_THOUGHT_WORDS)
        action = move.route[-1] if move.route else move.end.viewpoint
        return TraceStep(thought=thought, action=action, observation=summary)


class RetrievalNavGPT(NavGPT):
    """`navgpt` with similar routes as exemplars, and only the most promising directions."""

    settings_type = RetrievalSettings
