"""The contract between the runner and an agent."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from roomwalk.agents.parts.conversation import Conversation
from roomwalk.agents.parts.notes import Notes as Notes
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.data.limits import MOST_INSTRUCTION_CHARACTERS
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.llm.budget import Budget
from roomwalk.llm.chat import ChatModel
from roomwalk.settings import Settings
from roomwalk.world.building import Building
from roomwalk.world.observation import Observation


@dataclass(frozen=True)
class Decision:
    """Walk `route`, which starts at a neighbour and may be empty; then stop, or go on."""

    route: tuple[str, ...] = ()
    stop: bool = False
    notes: Notes = field(default_factory=Notes)
    end: Literal["finished", "not_found", "unsure", "not_understood", "max_steps"] = "finished"
    """Why it stops: it has arrived, the building has no such place, it cannot tell which place is
    meant, the command is no request to go anywhere, or its steps have run out."""

    @classmethod
    def move(cls, viewpoint: str, thought: str = "") -> Self:
        return cls((viewpoint,), notes=Notes(thought=thought))

    @classmethod
    def finish(cls, thought: str = "") -> Self:
        return cls(stop=True, notes=Notes(thought=thought))

    @classmethod
    def of(cls, option: str, notes: Notes) -> Self:
        """`option` is a neighbour's id, or `finished`."""
        return cls(stop=True, notes=notes) if option == FINISHED else cls((option,), notes=notes)


@dataclass(frozen=True)
class Briefing:
    """All that an agent is told when its episode starts."""

    instruction: str
    max_steps: int
    rng: random.Random
    llm: Conversation
    known_map: Building | None = None
    """Under `--map known`: the graph and every place's observation. It holds no goal."""
    reads_command: bool = False
    """The instruction is a visitor's command, which need not be a route, and not a benchmark's."""
    earlier_walks: tuple[tuple[str, ...], ...] = ()
    """The viewpoints of this visitor's earlier walks, oldest walk first."""


LoadModel = Callable[[str, str | None, str], ChatModel]


def _no_second_model(name: str, base_url: str | None, setting: str) -> ChatModel:
    raise InputError(f"{name} cannot be loaded outside a run. Use roomwalk.load_agent.")


@dataclass(frozen=True)
class Supplies:
    """What a run can offer an agent's shared parts, before any episode starts."""

    default_exemplars: Callable[[str, int], Path]
    """Given an embedder and a size, an exemplar file built from the data's train split."""
    has_pictures: bool = False
    has_centre_distances: bool = False
    rehearsing: bool = False
    """This is a dry run, in which nothing may be spent."""
    map_is_known: bool = False
    is_live: bool = False
    """There is no data folder: observations come from the caller, perhaps with pictures."""
    budget: Budget = field(default_factory=Budget)
    """Every paid call of the command counts against it."""
    load_model: LoadModel = _no_second_model
    """Given a name, an address or None, and the setting that holds that address: a second model,
    whose calls count against the budget. With no address it shares the main model's."""


@dataclass(frozen=True)
class Prepared:
    """An agent with its shared parts loaded, and what the run's record should say of them."""

    start: Callable[[Briefing], "Agent"]
    fingerprints: Mapping[str, str] = field(default_factory=dict)
    weights: Mapping[str, Path] = field(default_factory=dict)
    """The files of its trained parts, by role."""
    uses_pictures: bool = False
    exemplar_routes: Sequence[tuple[str, ...]] = ()
    forward_batch: Callable[[Sequence[tuple[Any, Observation]]], None] | None = None
    """Given, the runner steps many episodes together. Before each round of `decide` it hands over
    every agent with its observation, so that one forward pass can serve them all."""
    exemplar_instructions: Sequence[str] = ()


class Agent(ABC):
    """Subclass this and write `decide`. A new instance is made for each episode."""

    uses_llm: ClassVar[bool] = False
    """Set this to be given `self.llm`."""
    uses_map: ClassVar[bool] = False
    """Set this to be given `self.known_map` under `--map known`."""
    needs_text: ClassVar[bool] = True
    """Clear this if the agent can walk a building that has no captions."""
    template_folder: ClassVar[Path | None] = None
    """A folder of this agent's own .jinja files, for `self.llm.templates`."""
    template_names: ClassVar[tuple[str, ...]] = ("*",)
    """The built-in templates that it uses, so that a user's replacement of others is refused."""
    settings_type: ClassVar[type[Settings]] = Settings
    """A subclass of `Settings`, whose values arrive as `self.settings`."""

    def __init__(self, briefing: Briefing, settings: Any) -> None:
        self.instruction = briefing.instruction
        self.max_steps = briefing.max_steps
        self.rng = briefing.rng
        self.llm = briefing.llm
        self.known_map = briefing.known_map
        self.settings = settings

    @classmethod
    def prepare(cls, settings: Any, supplies: Supplies) -> Prepared:
        """Called once for a run. Override it to load parts that episodes share."""
        return Prepared(lambda briefing: cls(briefing, settings))

    @abstractmethod
    def decide(self, observation: Observation) -> Decision: ...


class IllegalMove(RoomwalkError):
    """The agent's decision cannot be walked."""


class LegalMoves:
    """A route may use only the edges of places where the agent has stood, or of its map."""

    def __init__(self, known_map: Building | None) -> None:
        self._known_links = known_map.graph.links if known_map else {}
        self._seen_links: dict[str, set[str]] = {}

    def checked(self, decision: object, observation: Observation) -> Decision:
        here = observation.viewpoint
        self._seen_links.setdefault(here, set()).update(way.id for way in observation.candidates)
        if (
            not isinstance(decision, Decision)
            or isinstance(decision.route, str)
            or not (decision.route or decision.stop)
        ):
            raise IllegalMove(
                f"The agent returned {decision!r}. Return Decision.move(id) or Decision.finish()."
            )
        for viewpoint in decision.route:
            if viewpoint not in (*self._seen_links.get(here, ()), *self._known_links.get(here, ())):
                raise IllegalMove(
                    f"The agent walked from {here} to {viewpoint!r}, which is no edge that it has "
                    "seen. Move to one of observation.candidates."
                )
            here = viewpoint
        return decision


def checked_instruction(instruction: str) -> str:
    instruction = " ".join(instruction.encode(errors="replace").decode().split())
    if not instruction:
        raise InputError('The instruction is empty. Give one, such as "Go to the kitchen".')
    if len(instruction) > MOST_INSTRUCTION_CHARACTERS:
        raise InputError(
            f"The instruction has {len(instruction):,} characters, and the limit is "
            f"{MOST_INSTRUCTION_CHARACTERS:,}. Shorten it."
        )
    return instruction
