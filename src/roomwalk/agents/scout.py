"""`scout`: a small network over the text observations, with no LLM."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

from roomwalk.agents.base import Agent, Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.parts.command_walks import Explorer
from roomwalk.agents.parts.commands import Commands, CommandSettings
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.places.plan import listed
from roomwalk.scout.acts import Act, Route
from roomwalk.scout.lexicon import MOST_WORDS
from roomwalk.scout.model import SHIPPED_SCOUT, ScoutModel, load_scout
from roomwalk.scout.walker import Walker
from roomwalk.settings import NotInIdentity, Settings
from roomwalk.world.observation import Observation

_ROUTES_WEIGHED = 5
_SURE_IT_IS_MISSING = 0.6
_LEAST_TO_SET_OUT = 0.4
"""Given a visitor's route and a map, it asks instead of walking if it is less sure than this."""
_ROUTE_ENDS_OFFERED = 3
_UNREADABLE = (
    "The scout knows few of this instruction's words. It reads only English, so it is walking "
    "by habit; the planner reads other languages."
)


class ScoutSettings(CommandSettings):
    weights: Annotated[Path | None, NotInIdentity] = None
    """A file from `roomwalk train scout`, in place of the shipped weights."""

    @property
    def weights_file(self) -> Path:
        return self.weights or SHIPPED_SCOUT


class Scout(Agent):
    uses_map = True
    settings_type: ClassVar[type[Settings]] = ScoutSettings

    @classmethod
    def prepare(cls, settings: Any, supplies: Supplies) -> Prepared:
        model = load_scout(settings.weights)
        return Prepared(
            lambda briefing: cls(briefing, settings, model),
            settings.fingerprints,
            weights={"scout": settings.weights_file},
            # A subclass that asks a language model waits on it, so its episodes need threads.
            forward_batch=None if cls.uses_llm else _forward_batch,
        )

    def __init__(self, briefing: Briefing, settings: ScoutSettings, model: ScoutModel) -> None:
        super().__init__(briefing, settings)
        self._walker = Walker(model, self.instruction, self.known_map)
        self._reads_command = briefing.reads_command
        self._steps_taken = 0
        self._last_route: tuple[str, ...] = ()
        self._passed: set[str] = set()
        self._commands = Commands(briefing, settings, None if self.uses_llm else self._explorer)

    def decide(self, observation: Observation) -> Decision:
        return self._commands.decide(observation) or self._follow_route(observation)

    def _explorer(self, instruction: str) -> Explorer:
        walker = Walker(self._walker.model, instruction)

        def best_first(observation: Observation) -> list[str]:
            probabilities = walker.weigh(observation)
            moves = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
            return [act.viewpoint for act in moves if not act.stop]

        return best_first

    def _follow_route(self, observation: Observation) -> Decision:
        self._steps_taken += 1
        notes = Notes(
            decided_by="scout",
            room=self._walker.model.room_of(observation),
            warnings=self._warnings() if self._steps_taken == 1 else [],
        )
        try:
            if self.known_map:
                return self._plan(observation, notes)
            return self._step(observation, notes)
        except Exception:  # As when `guided`'s model is down: the caller may ask again.
            self._steps_taken -= 1
            raise

    def _step(self, observation: Observation, notes: Notes) -> Decision:
        here, walker = observation.viewpoint, self._walker
        probabilities = walker.weigh(observation)
        notes.probabilities = by_name(probabilities, here)
        attended = walker.attended_words(here)
        notes.attended_words = {act_name(act, here): words for act, words in attended.items()}
        is_last = self._steps_taken >= self.max_steps
        act = self._reconsider(
            observation, walker.choose(probabilities, is_last), probabilities, notes
        )
        route = walker.route_to(act)
        if not act.stop:
            return Decision(route, notes=notes)
        notes.confidence = walker.calibrated(walker.confidence(act, probabilities))
        if is_last and not walker.choose(probabilities, must_stop=False).stop:
            notes.answer = "The steps ran out before I was sure of the place."
            return Decision(route, True, notes, "max_steps")
        if walker.missing_probability > _SURE_IT_IS_MISSING and all(
            option.stop for option in probabilities
        ):
            notes.answer = "I have been everywhere that I can reach, and found no such place."
            return Decision((), True, notes, "not_found")
        return Decision(route, True, notes)

    def _plan(self, observation: Observation, notes: Notes) -> Decision:
        """The whole walk at once. It is asked again only if that walk is cut short."""
        here, walker = observation.viewpoint, self._walker
        if here in self._last_route:
            self._passed.update(self._last_route[: self._last_route.index(here) + 1])
        routes = walker.best_routes(observation, _ROUTES_WEIGHED, self._passed)
        is_missing = walker.missing_probability > _SURE_IT_IS_MISSING
        if is_missing or not routes:
            notes.answer = (
                f"I see no {'such place on the map' if is_missing else 'way to get there'}."
            )
            return Decision((), True, notes, "not_found")
        ends = {
            Act((here, *route.viewpoints)[-1], stop=True): route.probability for route in routes
        }
        # Two ends may share the places between them.
        total = max(1.0, sum(ends.values()))
        notes.probabilities = by_name({act: share / total for act, share in ends.items()}, here)
        route = self._reconsider_routes(observation, routes, notes)
        self._last_route = route.viewpoints
        notes.confidence = walker.calibrated(route.probability)
        is_doubtful = notes.confidence < _LEAST_TO_SET_OUT and notes.decided_by == "scout"
        if self._reads_command and is_doubtful and self._steps_taken == 1:
            assert self.known_map
            choices = [act.viewpoint for act in ends][:_ROUTE_ENDS_OFFERED]
            offer = listed(self.known_map, choices)
            notes.answer = f"I am not sure where that route ends. Do you mean {offer}?"
            notes.choices, notes.confidence = choices, None
            return Decision(stop=True, notes=notes, end="unsure")
        return Decision(route.viewpoints, True, notes)

    def _warnings(self) -> list[str]:
        warnings = [] if self._walker.can_read else [_UNREADABLE]
        if unread := self._walker.unread_words:
            warnings.append(
                f"The scout reads only {MOST_WORDS} words, commas and full stops, so it missed "
                f"the last {unread} words of this instruction. Give it in parts."
            )
        return warnings

    def _reconsider(
        self, observation: Observation, act: Act, probabilities: dict[Act, float], notes: Notes
    ) -> Act:
        """Where `guided` asks for a second opinion."""
        return act

    def _reconsider_routes(
        self, observation: Observation, routes: list[Route], notes: Notes
    ) -> Route:
        """The same, on a known map. The best comes first."""
        return routes[0]


def _forward_batch(arrivals: Sequence[tuple[Scout, Observation]]) -> None:
    # A command may turn out to need no walker.
    following = [(agent._walker, seen) for agent, seen in arrivals if not agent._reads_command]
    Walker.observe_together(following)


def act_name(act: Act, here: str) -> str:
    """How the record names an option."""
    if not act.stop:
        return act.viewpoint
    return FINISHED if act.viewpoint == here else f"{FINISHED} at {act.viewpoint}"


def by_name(probabilities: Mapping[Act, float], here: str) -> dict[str, float]:
    return {
        act_name(act, here): float(f"{probability:.4g}")
        for act, probability in probabilities.items()
    }
