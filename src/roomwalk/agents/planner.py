"""`planner`: a zero-shot LLM agent with compact prompts, a map and a tracked plan."""

from pydantic import Field

from roomwalk.agents.base import Agent, Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.parts.commands import Commands, CommandSettings
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.planner_prompt import LookSettings, PlannerPrompt
from roomwalk.agents.parts.route_matching import RouteMatcher
from roomwalk.world.observation import Observation

_METRES_PER_LANDMARK = 3.0
_STEP_BY_STEP, _NO_SUCH_PLACE = "step by step", "no such place"
_OTHER_ANSWERS = {
    _STEP_BY_STEP: "none of these fits: find the way one move at a time",
    _NO_SUCH_PLACE: "this building has no such place",
}


class PlannerSettings(CommandSettings, LookSettings):
    skipped_options: int = Field(default=2, ge=0)
    """How many ways that it passed by earlier are offered again at each step."""
    routes: int = Field(default=12, ge=0)
    """With a known map: how many whole routes, or places, it chooses among before it walks."""


class Planner(Agent):
    uses_llm = True
    uses_map = True
    template_names = ("planner_*", "command_*", "correction", "check_stop")
    settings_type = PlannerSettings
    settings: PlannerSettings

    @classmethod
    def prepare(cls, settings: PlannerSettings, supplies: Supplies) -> Prepared:
        settings.require_pictures(supplies)
        return Prepared(
            lambda briefing: cls(briefing, settings),
            settings.fingerprints,
            uses_pictures=settings.look,
        )

    def __init__(self, briefing: Briefing, settings: PlannerSettings) -> None:
        super().__init__(briefing, settings)
        self._prompt = PlannerPrompt(briefing, settings)
        self._history = self._prompt.history
        self._commands = Commands(briefing, settings)
        self._steps_left = self.max_steps
        self._destination: str | None = None

    def decide(self, observation: Observation) -> Decision:
        return self._commands.decide(observation) or self._follow_route(observation)

    def _follow_route(self, observation: Observation) -> Decision:
        self._history.arrive(observation)
        notes = Notes(decided_by="llm")
        decision = self._go_by_map(observation, notes) or self._take_step(observation, notes)
        self._history.leave(decision.route)
        self._steps_left -= 1
        return decision

    def _take_step(self, observation: Observation, notes: Notes) -> Decision:
        # Small models lean to the first letters, so those go to the likeliest ways.
        ways = sorted(observation.candidates, key=lambda way: abs(way.heading))
        options = [*(way.id for way in ways), *self._skipped(observation)]
        choice = self._prompt.choose_step(observation, options, self._steps_left, notes)
        notes.thought, notes.probabilities = choice.thought, choice.probabilities
        if choice.option == FINISHED:
            return Decision(stop=True, notes=notes)
        route = self._history.map.routes_from(observation.viewpoint).to(choice.option)
        is_near = choice.option in options[: len(observation.candidates)]
        return Decision((choice.option,) if is_near else route, notes=notes)

    def _skipped(self, observation: Observation) -> list[str]:
        """Those with most landmarks, and then the nearest; one for each view."""
        known, describer = self._history.map, self._prompt.describer
        routes = known.routes_from(observation.viewpoint)
        excluded = {*self._history.path, *known.neighbours(observation.viewpoint)}
        appeals = []
        for viewpoint in {end for at in self._history.path for end in known.neighbours(at)}:
            seen = self._history.last_seen(viewpoint)
            if seen and viewpoint not in excluded and routes.to(viewpoint):
                place, way = seen
                kinds = {mention.kind for mention in describer.seen_toward(place, way)}
                appeal = _METRES_PER_LANDMARK * sum(map(describer.is_landmark, kinds))
                appeals.append(
                    (appeal - routes.length(viewpoint), viewpoint, place.viewpoint, way.sector)
                )
        best: dict[tuple[str, int], str] = {}
        for _, viewpoint, seen_from, sector in sorted(appeals, reverse=True):
            best.setdefault((seen_from, sector), viewpoint)
        return list(best.values())[: self.settings.skipped_options]

    def _go_by_map(self, observation: Observation, notes: Notes) -> Decision | None:
        """Choose the end once, and walk there; round any way that turns out to be shut."""
        here = observation.viewpoint
        if self.known_map and self.settings.routes and self._steps_left == self.max_steps:
            matcher = RouteMatcher(self.instruction)
            choice = self._prompt.choose_route(
                observation,
                matcher.propose(self._history.map, observation, self.settings.routes),
                notes,
                with_turns=matcher.gives_directions,
                others=_OTHER_ANSWERS,
            )
            notes.thought = choice.thought
            notes.probabilities = {
                end if end == FINISHED else f"{FINISHED} at {end}": probability
                for end, probability in choice.probabilities.items()
                if end not in _OTHER_ANSWERS
            }
            if choice.option == _NO_SUCH_PLACE:
                notes.answer = f"There seems to be no such place here. {choice.thought}".strip()
                return Decision(stop=True, notes=notes, end="not_found")
            if choice.option != _STEP_BY_STEP:
                self._destination = here if choice.option == FINISHED else choice.option
        if self._destination is None:
            return None
        route = self._history.map.routes_from(here).to(self._destination)
        if not route and here != self._destination:
            notes.warnings.append("Every known way to the chosen place is shut.")
            self._destination = None
            return None
        if self._steps_left < self.max_steps:
            notes.thought = "The walk was held up, so it goes on to the chosen place."
        return Decision(route, stop=True, notes=notes)
