"""What to do about a command: walk to these places, or stay and say why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from roomwalk.places.command import Leg
from roomwalk.places.floors import floor_name, infer_floors
from roomwalk.places.names import name_of
from roomwalk.world.building import Building


@dataclass(frozen=True)
class Visit:
    """Walk to each of these places in turn."""

    places: tuple[str, ...]
    confidence: float | None = None
    thought: str = ""
    probabilities: Mapping[str, float] = field(default_factory=dict)
    """For the last stop, by place."""


@dataclass(frozen=True)
class Reply:
    """Do not move."""

    end: Literal["finished", "not_found", "unsure", "not_understood"]
    answer: str
    choices: tuple[str, ...] = ()
    thought: str = ""
    probabilities: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Move:
    legs: tuple[Leg, ...]


class Follow:
    """Leave the command to the agent, as a route."""


Plan: TypeAlias = Visit | Reply | Move | Follow

STAYING = Reply("finished", "Staying here.")
CANNOT_TURN = Reply("not_understood", "I cannot turn on the spot. Add a distance, or name a place.")
NOT_UNDERSTOOD = Reply(
    "not_understood", "I did not understand that as a place to go. Name a room or a thing."
)


def choice_names(building: Building, places: Sequence[str]) -> list[str]:
    """What to call places that are offered together. Floors are given if they are on several."""
    floors = infer_floors(building)
    has_floors = len({floors[place] for place in places} - {None}) > 1
    return [
        name_of(building, place) + f" ({floor_name(floors[place])})" * has_floors
        for place in places
    ]


def listed(building: Building, places: Sequence[str]) -> str:
    """As "Hall, Bath or Den"."""
    names = choice_names(building, places)
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
