"""`scout`: a small network over the text observations, with no LLM."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

from roomwalk.agents.base import Agent, Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.parsing import FINISHED
from roomwalk.scout.acts import Act
from roomwalk.scout.model import SHIPPED_SCOUT, ScoutModel
from roomwalk.scout.policy import choose
from roomwalk.scout.walker import Walker
from roomwalk.settings import NotInIdentity, Settings
from roomwalk.world.observation import Observation

_UNREADABLE = (
    "The scout knows few of this instruction's words. It reads only English, so it is walking "
    "by habit; the planner reads other languages."
)


class ScoutSettings(Settings):
    weights: Annotated[Path | None, NotInIdentity] = None
    """A file from `roomwalk train scout`, in place of the shipped weights."""

    @property
    def weights_file(self) -> Path:
        return self.weights or SHIPPED_SCOUT


class Scout(Agent):
    settings_type: ClassVar[type[Settings]] = ScoutSettings

    @classmethod
    def prepare(cls, settings: Any, supplies: Supplies) -> Prepared:
        model = ScoutModel.load(settings.weights_file)
        return Prepared(
            lambda briefing: cls(briefing, settings, model),
            weights={"scout": settings.weights_file},
            # A subclass that asks a language model waits on it, so its episodes need threads.
            forward_batch=None if cls.uses_llm else _forward_batch,
        )

    def __init__(self, briefing: Briefing, settings: ScoutSettings, model: ScoutModel) -> None:
        super().__init__(briefing, settings)
        self._walker = Walker(model, self.instruction)
        self._steps_taken = 0

    def decide(self, observation: Observation) -> Decision:
        here, walker = observation.viewpoint, self._walker
        self._steps_taken += 1
        chances = walker.weigh(observation)
        is_last = self._steps_taken == self.max_steps
        notes = Notes(
            decided_by="scout",
            probabilities=by_name(chances, here),
            attended_words={
                act_name(act, here): words for act, words in walker.attended_words(here).items()
            },
            warnings=[] if walker.can_read or self._steps_taken > 1 else [_UNREADABLE],
        )
        act = self._reconsider(
            observation, choose(walker.tree, here, chances, is_last), chances, notes
        )
        return Decision(walker.tree.map.routes_from(here).to(act.viewpoint), act.stop, notes)

    def _reconsider(
        self, observation: Observation, act: Act, chances: dict[Act, float], notes: Notes
    ) -> Act:
        """Where `guided` asks for a second opinion."""
        return act


def _forward_batch(arrivals: Sequence[tuple[Scout, Observation]]) -> None:
    Walker.observe_together([(agent._walker, seen) for agent, seen in arrivals])


def act_name(act: Act, here: str) -> str:
    """How the record names an option."""
    if not act.stop:
        return act.viewpoint
    return FINISHED if act.viewpoint == here else f"{FINISHED} at {act.viewpoint}"


def by_name(chances: Mapping[Act, float], here: str) -> dict[str, float]:
    return {act_name(act, here): float(f"{chance:.4g}") for act, chance in chances.items()}
