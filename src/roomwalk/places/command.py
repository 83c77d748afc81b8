"""What a command asks for, once it has been read."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["stops", "route", "stay", "move", "none"]
"""Places to go to, directions to follow, "stay here", a measured move, or none of these."""


@dataclass(frozen=True)
class Stop:
    """One place to go to. The texts are the command's own words."""

    wanted: str = ""
    """Empty in "go upstairs" and "the other one"."""
    within: str = ""
    """What else is true of the place: "the sink in the [kitchen]"."""
    near: str = ""
    excluded: tuple[str, ...] = ()
    floor: str = ""
    is_another: bool = False
    """Not the one where the visitor stands, nor one on an earlier walk."""
    returns: Literal["", "previous", "back", "start"] = ""
    """To the place before this one, to where the last walk began, or to where the first did."""
    whole: str = ""
    """All of these words as typed, since together they may be one title."""


class Leg(NamedTuple):
    """Of a measured move."""

    turn: float
    """Degrees to the right of the leg before or, for the first, of where the agent faces."""
    metres: float


@dataclass(frozen=True)
class Command:
    kind: Kind
    stops: tuple[Stop, ...] = ()
    """In the order of visiting. A route has one if it names where it ends."""
    legs: tuple[Leg, ...] = ()
    """Empty for a move that only turns on the spot."""
    confidence: float = 1.0
    """The probability that the command was read rightly."""
