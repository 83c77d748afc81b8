"""Observations and moves as short phrases, shared by prompts, memories and the pruner.

The shipped candidate retriever learned from `direction_text` and `history_line`. After a change
to their wording it must be trained again.
"""

import re

from roomwalk.world.geometry import SECTOR_NAMES
from roomwalk.world.observation import Candidate, Observation, Sector, SeenObject

_STRAIGHT_DEGREES = 20
_BEHIND_DEGREES = 150
_STAIR_DEGREES = 10
_MOST_OBJECTS = 5
_GIST_WORDS = 12
_FILLER = re.compile(
    r"^(?:(?:a|an|and|of|in|with|series|views?|collection|various|different|multiple|rooms|spaces"
    r"|areas|angles|house|home|building|features|objects),? )+"
    r"(?:including|featuring|showing|such as) "
)


def gist(text: str, words: int = _GIST_WORDS) -> str:
    """The opening words of a caption, with no closing punctuation."""
    return " ".join(text.split()[:words]).rstrip(".,;:")


def place_phrase(summary: str, words: int) -> str:
    """The gist of a scene summary, without an opening that every other summary has too."""
    return gist(_FILLER.sub("", summary) or summary, words)


def bearing_phrase(candidate: Candidate) -> str:
    degrees = round(abs(candidate.heading))
    side = "right" if candidate.heading > 0 else "left"
    return f"{degrees}° {side}" if degrees else "dead ahead"


def turn_phrase(candidate: Candidate) -> str:
    if abs(candidate.heading) <= _STRAIGHT_DEGREES:
        return "straight"
    if abs(candidate.heading) >= _BEHIND_DEGREES:
        return "back"
    return "right" if candidate.heading > 0 else "left"


def slope(candidate: Candidate) -> str:
    """The word "up" or "down" where the way climbs like a stair, else nothing.

    In a building with no scale the elevation is only where a link was drawn on the photo.
    """
    if candidate.distance is None or abs(candidate.elevation) < _STAIR_DEGREES:
        return ""
    return "up" if candidate.elevation > 0 else "down"


def metres(distance: float | None) -> str:
    return "" if distance is None else f"{distance:.1f} m"


def nearest_objects(sector: Sector) -> list[SeenObject]:
    """The nearest of each kind, and only a few: some sectors list dozens."""
    by_name: dict[str, SeenObject] = {}
    for seen in sector.objects:
        by_name.setdefault(seen.name, seen)
    return list(by_name.values())[:_MOST_OBJECTS]


def direction_text(observation: Observation, index: int) -> str:
    """One sector as the candidate retriever reads it.

    Ways out are described but not named: a 32-digit id would be half of the tokens, and says
    nothing about a building that the retriever has not seen.
    """
    sector = observation.sectors[index]
    ways = [
        " ".join(filter(None, [bearing_phrase(way), slope(way), metres(way.distance)]))
        for way in observation.candidates_in(index)
    ]
    text = f"{SECTOR_NAMES[index]}: "
    if ways:
        text += f"path {', '.join(ways)}. "
    text += sector.caption
    if objects := nearest_objects(sector):
        text += f" Near: {', '.join(seen.name for seen in objects)}"
    return text


def move_phrase(move: Candidate, distances: bool = True) -> str:
    way = " and ".join(filter(None, [turn_phrase(move), slope(move)]))
    if distances and move.distance is not None:
        return f"Went {way} {max(1, round(move.distance))} m"
    return f"Went {way}"


def history_line(move: Candidate, arrival: Observation) -> str:
    """The template summary of one move. It is short, since the retriever's MiniLM reads little."""
    return f"{move_phrase(move)} to: {gist(arrival.summary)}."


def prompt_history_line(move: Candidate, arrival: Observation, distances: bool = True) -> str:
    """The same for a prompt, which has room for more of the scene."""
    return f"{move_phrase(move, distances)} to: {place_phrase(arrival.summary, 30)}."
