"""Reading a command before walking, as `scout`, `guided` and `planner` do for a visitor.

A command is read once, at the first observation. A route is then left to the agent. Anything else
is carried out here, or answered without moving.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from roomwalk.agents.base import Briefing, Decision
from roomwalk.agents.parts.command_prompt import ask_model
from roomwalk.agents.parts.command_walks import Explorer, Moving, Searching, Visiting, stay
from roomwalk.places.command import Command, Stop
from roomwalk.places.description import describe
from roomwalk.places.networks import SHIPPED_PLACES, PlacesModel, load_places
from roomwalk.places.phrase import Phrase
from roomwalk.places.plan import (
    CANNOT_TURN,
    NOT_UNDERSTOOD,
    STAYING,
    Follow,
    Move,
    Plan,
    Reply,
    Visit,
)
from roomwalk.places.ranker import Ranker, ranker_of
from roomwalk.places.reader import read_command, tidied
from roomwalk.places.stops import SURE, Visitor, plan_stops
from roomwalk.settings import NotInIdentity, Settings
from roomwalk.storage import fingerprint
from roomwalk.world.building import Building
from roomwalk.world.observation import Observation

Decide = Callable[[Observation], Decision | None]


class CommandSettings(Settings):
    command_weights: Annotated[Path | None, NotInIdentity] = None
    """A file from `roomwalk train places`, in place of the shipped reader and ranker."""

    @property
    def fingerprints(self) -> dict[str, str]:
        if not self.command_weights:
            return {}
        self.load()  # So that a wrong file is refused before any work.
        return {"commands": fingerprint(self.command_weights)}

    def load(self) -> PlacesModel:
        return load_places(self.command_weights or SHIPPED_PLACES)


def warm_up(settings: CommandSettings, building: Building) -> None:
    """Load now what the first command in this building would."""
    model = settings.load()
    read_command(model, "Find the mosaic.")
    # No list holds the word, so every encoder is used.
    ranker_of(model, building).rank("mosaic", next(iter(building.scenes)))


class Commands:
    """For one episode. Without `explorer_for`, the language model reads the command."""

    def __init__(
        self,
        briefing: Briefing,
        settings: CommandSettings,
        explorer_for: Callable[[str], Explorer] | None = None,
    ) -> None:
        self._briefing, self._settings, self._explorer_for = briefing, settings, explorer_for
        self._decide: Decide | None = None

    def decide(self, observation: Observation) -> Decision | None:
        """None leaves this step, and the rest, to the agent."""
        if not self._briefing.reads_command:
            return None
        self._decide = self._decide or self._read(observation)
        return self._decide(observation)

    @property
    def _model(self) -> PlacesModel:
        return self._settings.load()

    def _read(self, observation: Observation) -> Decide:
        briefing, building = self._briefing, self._briefing.known_map
        visitor = Visitor(observation.viewpoint, briefing.earlier_walks)
        if building and visitor.here not in building.scenes:
            building = None
        ranker = ranker_of(self._model, building) if building else None
        if not self._explorer_for:
            plan = self._ask_model(ranker, visitor)
        else:
            command = self._command(ranker)
            if command.kind == "stops" and not ranker:
                return Searching(briefing, self._model, command, visitor, self._explorer_for).decide
            plan = _plan(command, ranker, visitor)
        decided_by = "goal" if self._explorer_for else "llm"
        match plan:
            case Follow():
                return lambda _: None
            case Reply():
                return lambda seen: stay(plan, seen.viewpoint, decided_by)
            case Move():
                return Moving(plan.legs, observation, building, decided_by).decide
            case Visit():
                assert building
                return Visiting(plan, building, decided_by).decide

    def _command(self, ranker: Ranker | None) -> Command:
        instruction = self._briefing.instruction
        command = read_command(self._model, instruction)
        # A title may be any words at all, such as "Welcome" or "Left wing".
        is_plain = len(command.stops) <= 1 and not any(stop.excluded for stop in command.stops)
        if (
            command.kind != "stay"
            and is_plain
            and ranker
            and ranker.index.titled(instruction).any()
        ):
            return Command("stops", (Stop(tidied(instruction)),))
        return command

    def _ask_model(self, ranker: Ranker | None, visitor: Visitor) -> Plan:
        llm, instruction = self._briefing.llm, self._briefing.instruction
        if not ranker:
            return ask_model(llm, instruction, None, None)
        described = describe(ranker, instruction, self._command(ranker), visitor)
        return ask_model(llm, instruction, described, ranker.index.building.graph)


def _plan(command: Command, ranker: Ranker | None, visitor: Visitor) -> Plan:
    match command.kind:
        case "stay":
            return STAYING
        case "move":
            return Move(command.legs) if command.legs else CANNOT_TURN
        case "stops" if ranker:
            return plan_stops(ranker, command.stops, visitor, command.confidence)
        case "route":
            return _straight_to_the_end(command, ranker, visitor) if ranker else Follow()
    return NOT_UNDERSTOOD


def _straight_to_the_end(route: Command, ranker: Ranker, visitor: Visitor) -> Plan:
    """In a tour or on a robot's map the scout follows turns poorly, but a named end is enough."""
    building = ranker.index.building
    is_like_r2r = building.graph.has_scale and not any(s.title for s in building.scenes.values())
    if is_like_r2r or not route.stops:
        return Follow()
    plan = plan_stops(ranker, route.stops, visitor)
    if isinstance(plan, Visit):
        return plan if sum(p >= SURE for p in plan.probabilities.values()) == 1 else Follow()
    return plan if plan.end == "not_found" and Phrase(route.stops[0].wanted).name else Follow()
