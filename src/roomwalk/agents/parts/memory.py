"""What an agent remembers of its earlier steps: NavGPT's history, or TINA's memory bank."""

from typing import Annotated, Literal

from roomwalk.agents.parts.conversation import Conversation
from roomwalk.agents.parts.history import History, Move
from roomwalk.agents.parts.notes import Notes
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.second_models import ModelFor
from roomwalk.agents.parts.wording import (
    bearing_phrase,
    first_words,
    move_sentence,
    place_phrase,
    scene,
)
from roomwalk.retrieval.exemplars import TraceStep
from roomwalk.settings import Settings
from roomwalk.world.observation import Observation

REASON = "Reason"
"""The reply field in which a model explains its choice, when it has thought in an earlier turn."""

HistoryName = Literal["template", "llm", "memorizer"]

_SUMMARY_TOKENS = 60
_THOUGHT_WORDS = 60
_MEMORY_WORDS = 45


class MemorySettings(Settings):
    history: HistoryName = "template"
    """Who sums up each past step: a fixed sentence, the model as in NavGPT (`llm`), or TINA's
    `memorizer`. The last two cost one more call for every move."""
    history_model: Annotated[str | None, ModelFor("history", "memory")] = None
    """The model that writes those summaries. By default the main model."""
    distances: bool = True
    """Show distances in the prompt. Off is TINA's "w/o dis"."""


class Memory:
    """Serves one episode. Call `arrive` with each observation, and `leave` with each choice."""

    def __init__(self, llm: Conversation, instruction: str, settings: MemorySettings) -> None:
        self._llm, self._instruction, self._settings = llm, instruction, settings
        self.history = History()
        self.steps: list[TraceStep] = []
        """One for each move so far: its `thought`, its `action`, and a summary as `observation`."""
        self._thought = self._memorised = ""

    def arrive(self, observation: Observation, notes: Notes) -> None:
        """Sums up the move that ended here."""
        self.history.arrive(observation)
        for move in self.history.moves[len(self.steps) :]:
            summary = self._summary(move)
            if self._settings.history != "memorizer":
                notes.memory = summary
            action = move.route[-1] if move.route else move.end.viewpoint
            self.steps.append(
                TraceStep(thought=self._thought_of(move), action=action, observation=summary)
            )

    def leave(self, observation: Observation, option: str, notes: Notes) -> None:
        """`notes` holds the step's thought, and any questions, answers and reason."""
        self._thought = notes.thought
        if option == FINISHED:
            return
        if self._settings.history == "memorizer":
            notes.memory = self._memorised = self._memorise(observation, option, notes)
        self.history.leave((option,))

    def _thought_of(self, move: Move) -> str:
        if move.overruled:  # The model's own thought argued for another action.
            return f"The route goes on {bearing_phrase(move.way)}." if move.way else "On."
        return first_words(self._thought, _THOUGHT_WORDS)

    def _summary(self, move: Move) -> str:
        done = move.text(self._settings.distances)
        if self._settings.history == "memorizer":
            # It was written before the move, and may tell of one that never happened.
            return self._memorised if move.as_decided and not move.overruled else f"{done}."
        place = place_phrase(scene(move.end), 30)
        if not move.as_decided:
            return f"{done}. Now at: {place}."
        written = ""
        if self._settings.history == "llm":
            prompt = self._llm.templates.render(
                "navgpt_summary", before=move.start, move=move.way, arrival=move.end
            )
            written = self._llm.ask(prompt, purpose="history", max_tokens=_SUMMARY_TOKENS)
        return " ".join(written.split()) or f"{done} to: {place}."

    def _memorise(self, observation: Observation, option: str, notes: Notes) -> str:
        """TINA's equation 7. We write the move itself, so that a poor summary cannot garble it."""
        way = observation.candidate(option)
        prompt = self._llm.templates.render(
            "tina_memorise",
            instruction=self._instruction,
            observation=observation,
            thought=notes.thought,
            move=way,
            reason=notes.reply_fields.get(REASON, ""),
            clues=list(zip(notes.questions, notes.answers.get(option, []), strict=False)),
        )
        summary = self._llm.ask(prompt, purpose="memory", max_tokens=_SUMMARY_TOKENS)
        done = move_sentence(way, distances=False)
        return f"{done} to {option}. {first_words(summary, _MEMORY_WORDS)}."
