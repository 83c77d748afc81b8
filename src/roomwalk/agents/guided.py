"""`guided`: the scout walks, and the planner is asked where the scout is unsure."""

import math
from dataclasses import replace

from pydantic import Field

from roomwalk.agents.base import Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.parts.conversation import Choice, InvalidReply
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.planner_prompt import LookSettings, PlannerPrompt
from roomwalk.agents.parts.route_matching import RouteMatcher
from roomwalk.agents.scout import Scout, ScoutSettings, act_name, by_name
from roomwalk.scout.acts import Act, Route
from roomwalk.scout.model import ScoutModel, load_scout
from roomwalk.world.observation import Observation

_PROBABILITY_OF_STAYING = 0.01
"""Where the scout did not propose it. Only a much trusted model can then insist."""
_NO_ADVICE = "The model named no valid option, so the scout chose alone."


class GuidedSettings(ScoutSettings, LookSettings):
    ask_below: float = Field(default=0.3, ge=0, le=1)
    """Ask when the scout's best option is less likely than this: 0 never, 1 always.
    With a known map, where one call serves the episode, it asks below twice this."""
    shortlist: int = Field(default=5, ge=2)
    """How many of the scout's best options the model is shown, besides stopping."""
    llm_weight: float = Field(default=1.0, ge=0, le=50)
    """The model's pick has its odds multiplied by e to this. `roomwalk train guided` fits it."""


class Guided(Scout):
    uses_llm = True
    template_names = ("planner_*", "command_*", "correction", "check_stop")
    settings_type = GuidedSettings
    settings: GuidedSettings

    @classmethod
    def prepare(cls, settings: GuidedSettings, supplies: Supplies) -> Prepared:
        settings.require_pictures(supplies)
        model = load_scout(settings.weights)
        return Prepared(
            lambda briefing: cls(briefing, settings, model),
            settings.fingerprints,
            weights={"scout": settings.weights_file},
            uses_pictures=settings.look,
        )

    def __init__(self, briefing: Briefing, settings: GuidedSettings, model: ScoutModel) -> None:
        super().__init__(briefing, settings, model)
        self._prompt = PlannerPrompt(briefing, settings)
        self._history = self._prompt.history
        self._destination: str | None = None

    def _follow_route(self, observation: Observation) -> Decision:
        self._history.arrive(self._with_room(observation))
        decision = super()._follow_route(observation)
        self._history.leave(decision.route)
        return decision

    def _reconsider(
        self, observation: Observation, act: Act, probabilities: dict[Act, float], notes: Notes
    ) -> Act:
        here, steps_left = observation.viewpoint, self.max_steps - self._steps_taken + 1
        stop = Act(here, stop=True)
        possible = [
            other for other in probabilities if other != stop and (other.stop or steps_left > 1)
        ]
        if not possible or self._is_sure(max(probabilities.values())):
            return act
        best = sorted(possible, key=probabilities.__getitem__)[-self.settings.shortlist :]
        # In the order of finding, so that the order does not give the scout's ranking away.
        acts = {act_name(other, here): other for other in possible if other in best}
        try:
            choice = self._prompt.choose_step(
                self._with_room(observation), list(acts), steps_left, notes
            )
        except InvalidReply:
            notes.warnings.append(_NO_ADVICE)
            return act
        acts[FINISHED] = stop
        opinion = {acts[name]: share for name, share in _opinion(choice).items()}
        weighed = weigh_in(probabilities, opinion, self.settings.llm_weight)
        final = self._walker.choose(weighed, must_stop=steps_left == 1)
        notes.advice = by_name(opinion, here)
        _record(notes, choice, acts[choice.option] == final, final == act)
        return final

    def _reconsider_routes(
        self, observation: Observation, routes: list[Route], notes: Notes
    ) -> Route:
        here = observation.viewpoint
        by_end = {(here, *route.viewpoints)[-1]: route for route in reversed(routes)}
        if self._destination in by_end:  # The walk was held up, which changes nobody's mind.
            return by_end[self._destination]
        if len(routes) < 2 or self._is_sure(routes[0].probability / 2):
            return routes[0]
        walks = []
        # By length, so that the order does not give the scout's ranking away.
        for route in sorted(
            by_end.values(), key=lambda route: (len(route.viewpoints), route.viewpoints)
        ):
            walk = self._history.map.walk(observation, route.viewpoints)
            if route.viewpoints and len(walk) > len(route.viewpoints):
                walks.append([self._with_room(place) for place in walk])
        with_turns = RouteMatcher(self.instruction).gives_directions
        try:
            choice = self._prompt.choose_route(
                self._with_room(observation), walks, notes, with_turns=with_turns, others={}
            )
        except InvalidReply:
            notes.warnings.append(_NO_ADVICE)
            return routes[0]

        def stop_at(option: str) -> Act:
            return Act(here if option == FINISHED else option, stop=True)

        by_end.setdefault(here, Route((), _PROBABILITY_OF_STAYING))
        opinion = {stop_at(option): share for option, share in _opinion(choice).items()}
        probabilities = {stop_at(end): route.probability + 1e-9 for end, route in by_end.items()}
        weighed = weigh_in(probabilities, opinion, self.settings.llm_weight)
        final = max(weighed, key=weighed.__getitem__)
        self._destination, notes.advice = final.viewpoint, by_name(opinion, here)
        _record(
            notes, choice, stop_at(choice.option) == final, by_end[final.viewpoint] == routes[0]
        )
        return by_end[final.viewpoint]

    def _with_room(self, observation: Observation) -> Observation:
        """The scout has learned to tell types of room, which a count of words does less well."""
        return replace(
            observation, room=observation.room or self._walker.model.room_of(observation)
        )

    def _is_sure(self, probability: float) -> bool:
        return self.settings.ask_below < 1 and probability >= self.settings.ask_below


def _opinion(choice: Choice) -> dict[str, float]:
    return choice.probabilities or {choice.option: 1.0}


def _record(notes: Notes, choice: Choice, model_wanted_it: bool, scout_wanted_it: bool) -> None:
    """Who decided. A thought that was overruled must not pass for the reason."""
    if model_wanted_it:
        notes.thought, notes.decided_by = choice.thought, "both" if scout_wanted_it else "llm"
        return
    wanted = "to stop" if choice.option == FINISHED else f"option {choice.labels[choice.option]}"
    notes.thought = f"The model chose {wanted}, and the scout overruled it."
    notes.decided_by, notes.memory = "scout", ""
    if choice.thought:
        notes.reply_fields["Overruled thought"] = choice.thought


def weigh_in(
    probabilities: dict[Act, float], opinion: dict[Act, float], weight: float
) -> dict[Act, float]:
    odds = {
        act: probability * math.exp(weight * opinion.get(act, 0.0))
        for act, probability in probabilities.items()
    }
    total = sum(odds.values())
    return {act: value / total for act, value in odds.items()}
