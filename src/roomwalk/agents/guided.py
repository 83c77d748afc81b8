"""`guided`: the scout walks, and the planner is asked where the scout is unsure."""

import math

from pydantic import Field

from roomwalk.agents.base import Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.conversation import Choice, InvalidReply
from roomwalk.agents.parsing import FINISHED
from roomwalk.agents.planner_prompt import LookSettings, PlannerPrompt
from roomwalk.agents.scout import Scout, ScoutSettings, act_name
from roomwalk.scout.acts import Act
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.policy import choose
from roomwalk.world.observation import Observation

_NO_ADVICE = "The model named no valid option, so the scout chose alone."


class GuidedSettings(ScoutSettings, LookSettings):
    ask_below: float = Field(default=0.34, ge=0, le=1)
    """Ask when the scout's best option is less likely than this: 0 never, 1 always."""
    shortlist: int = Field(default=5, ge=2)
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
        self._prompt = PlannerPrompt(briefing, settings)

    def decide(self, observation: Observation) -> Decision:
        self._prompt.history.arrive(observation)
        decision = super().decide(observation)
        self._prompt.history.leave(decision.route)
        return decision

    def _reconsider(
        self, observation: Observation, act: Act, chances: dict[Act, float], notes: Notes
    ) -> Act:
        here, steps_left = observation.viewpoint, self.max_steps - self._steps_taken + 1
        stop = Act(here, stop=True)
        possible = [each for each in chances if each != stop and (each.stop or steps_left > 1)]
        if not possible or self._is_sure(max(chances.values())):
            return act
        best = sorted(possible, key=chances.__getitem__)[-self.settings.shortlist :]
        # In the order of finding, so that the order does not give the scout's ranking away.
        acts = {act_name(each, here): each for each in possible if each in best}
        try:
            choice = self._prompt.choose_step(observation, list(acts), steps_left, notes)
        except InvalidReply:
            notes.warnings.append(_NO_ADVICE)
            return act
        acts[FINISHED] = stop
        opinion = {acts[name]: each for name, each in _opinion(choice).items()}
        weighed = weigh_in(chances, opinion, self.settings.llm_weight)
        final = choose(self._walker.tree, here, weighed, steps_left == 1)
        _record(notes, choice, act_name(act, here), act_name(final, here))
        return final

    def _is_sure(self, chance: float) -> bool:
        return self.settings.ask_below < 1 and chance >= self.settings.ask_below


def _opinion(choice: Choice) -> dict[str, float]:
    return choice.probabilities or {choice.option: 1.0}


def _record(notes: Notes, choice: Choice, scouts: str, final: str) -> None:
    """Who decided. A thought that was overruled must not pass for the reason."""
    notes.advice = {name: float(f"{each:.4g}") for name, each in _opinion(choice).items()}
    if final == choice.option:
        notes.thought, notes.decided_by = choice.thought, "both" if final == scouts else "llm"
        return
    wanted = "to stop" if choice.option == FINISHED else f"option {choice.labels[choice.option]}"
    notes.thought = f"The model chose {wanted}, and the scout overruled it."
    notes.decided_by, notes.memory = "scout", ""
    if choice.thought:
        notes.reply_fields["Overruled thought"] = choice.thought


def weigh_in(
    chances: dict[Act, float], opinion: dict[Act, float], weight: float
) -> dict[Act, float]:
    odds = {act: each * math.exp(weight * opinion.get(act, 0.0)) for act, each in chances.items()}
    total = sum(odds.values())
    return {act: each / total for act, each in odds.items()}
