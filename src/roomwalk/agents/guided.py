"""`guided`: the scout walks, and the planner is asked where the scout is unsure."""

import math

from pydantic import Field

from roomwalk.agents.base import Briefing, Notes, Prepared, Supplies
from roomwalk.agents.conversation import InvalidReply
from roomwalk.agents.planner import LookSettings, PlannerPrompt
from roomwalk.agents.scout import Scout, ScoutSettings, act_name, by_name
from roomwalk.scout.acts import Act
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.policy import choose
from roomwalk.world.observation import Observation


class GuidedSettings(ScoutSettings, LookSettings):
    ask_below: float = Field(default=0.36, ge=0, le=1)
    """Ask when the scout's best option is less likely than this: 0 never, 1 always."""
    shortlist: int = Field(default=3, ge=2)
    """How many of the scout's best options the model is shown, besides stopping."""
    llm_weight: float = Field(default=1.0, ge=0, le=50)
    """The model's pick has its odds multiplied by e to this. `roomwalk train guided` fits it."""


class Guided(Scout):
    uses_llm = True
    settings_type = GuidedSettings
    settings: GuidedSettings

    @classmethod
    def prepare(cls, settings: GuidedSettings, supplies: Supplies) -> Prepared:
        settings.require_pictures(supplies)
        model = ScoutModel.load(settings.weights_file)
        return Prepared(
            lambda briefing: cls(briefing, settings, model),
            weights={"scout": settings.weights_file},
            uses_pictures=settings.look,
        )

    def __init__(self, briefing: Briefing, settings: GuidedSettings, model: ScoutModel) -> None:
        super().__init__(briefing, settings, model)
        self._prompt = PlannerPrompt(self.instruction, self.llm, settings.look)

    def _reconsider(
        self, observation: Observation, act: Act, chances: dict[Act, float], notes: Notes
    ) -> Act:
        here, is_last = observation.viewpoint, self._steps_taken == self.max_steps
        self._prompt.arrive(observation)
        is_sure = self.settings.ask_below < 1 and max(chances.values()) >= self.settings.ask_below
        possible = [each for each in chances if each.stop or not is_last]
        if is_sure or len(possible) < 2:
            return act
        best = sorted(possible, key=chances.__getitem__)[-self.settings.shortlist :]
        try:
            # In the order of finding, so that the order does not give the scout's ranking away.
            advice = self._prompt.ask(observation, [a for a in possible if a in best], is_last)
        except InvalidReply:
            notes.warnings.append("The model named no valid option, so the scout chose alone.")
            return act
        opinion = advice.probabilities or {advice.act: 1.0}
        weighed = weigh_in(chances, opinion, self.settings.llm_weight)
        final = choose(self._walker.tree, here, weighed, is_last)
        notes.thought, notes.memory = advice.thought, self._prompt.progress
        notes.advice = by_name(opinion, here)
        notes.labels = {act_name(each, here): label for label, each in advice.labels.items()}
        notes.decided_by = "llm" if final != act else "both" if advice.act == act else "scout"
        notes.warnings += self._prompt.truncation.warnings
        return final


def weigh_in(
    chances: dict[Act, float], opinion: dict[Act, float], weight: float
) -> dict[Act, float]:
    odds = {act: each * math.exp(weight * opinion.get(act, 0.0)) for act, each in chances.items()}
    total = sum(odds.values())
    return {act: each / total for act, each in odds.items()}
