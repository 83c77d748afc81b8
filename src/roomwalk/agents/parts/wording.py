"""Observations and moves as short phrases, shared by prompts, memories and the pruner.

The shipped candidate retriever learned from `direction_text` and `history_line`. After a change
to their wording it must be trained again.
"""

import math
import re

from roomwalk.world.geometry import SECTOR_NAMES, SECTOR_WIDTH, sector_of, wrap
from roomwalk.world.observation import Candidate, Observation, Sector, SeenObject

UNSEEN = "not seen from here"
STEP_METRES = 0.25

_STRAIGHT_DEGREES = 20
_BEHIND_DEGREES = 150
_STAIR_DEGREES = 10
_MOST_OBJECTS = 5
_OPENING_WORDS = 12
_FILLER = re.compile(
    r"^(?:(?:a|an|and|of|in|with|series|views?|collection|various|different|multiple|rooms|spaces"
    r"|areas|angles|house|home|building|features|objects),? )+"
    r"(?:including|featuring|showing|such as) "
)


def first_words(text: str, words: int = _OPENING_WORDS) -> str:
    """The opening words of a caption, with no closing punctuation."""
    return " ".join(text.split()[:words]).rstrip(".,;:")


def place_phrase(summary: str, words: int) -> str:
    """The first words of a scene summary, without an opening that every other summary has too."""
    return first_words(_FILLER.sub("", summary) or summary, words)


def scene(observation: Observation) -> str:
    """The summary, after the place's name and type of room where it does not give them."""
    names = [observation.title and f'"{observation.title}"', observation.room]
    new = [name for name in names if name.strip('"').lower() not in observation.summary.lower()]
    return ", ".join(filter(None, [*new, observation.summary])) or "no description"


def view_toward(way: Candidate, observation: Observation) -> str:
    sector = observation.sectors[way.sector]
    return way.caption or sector.caption or ("no description" if sector.seen else UNSEEN)


def bearing_phrase(candidate: Candidate) -> str:
    return _degrees(candidate.heading) if round(candidate.heading) else "dead ahead"


def side_phrase(heading: float) -> str:
    """Shorter than `bearing_phrase`: a few degrees are no turn, and 179° left is not left."""
    return (
        "ahead" if abs(heading) < 2.5 else "behind" if abs(heading) > 177.5 else _degrees(heading)
    )


def sector_bearing(observation: Observation, index: int) -> float:
    """Of its centre. Sectors keep to the compass, so it is up to 22.5° from what the name says."""
    return wrap((sector_of(observation.heading) + index) * SECTOR_WIDTH - observation.heading)


def sector_span(observation: Observation, index: int) -> str:
    """The angles that a sector covers, clockwise, such as "36° to 81° right"."""
    centre = sector_bearing(observation, index)
    start, end = (_degrees(wrap(centre + side * SECTOR_WIDTH / 2)) for side in (-1, 1))
    return f"{start.split()[0] if start.split()[1] == end.split()[1] else start} to {end}"


def _degrees(heading: float) -> str:
    return f"{round(abs(heading))}° {'right' if heading > 0 else 'left'}"


def _turn_phrase(candidate: Candidate) -> str:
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


def rise(candidate: Candidate) -> float:
    """Metres gained in height, or 0 where there is no scale."""
    return (candidate.distance or 0) * math.sin(math.radians(candidate.elevation))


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


def history_line(move: Candidate | None, arrival: Observation) -> str:
    """One move as the retriever reads it. It is short, since its MiniLM reads little."""
    way = " and ".join(filter(None, [_turn_phrase(move), slope(move)])) if move else "on"
    return f"Went {way}{_whole_metres(move)} to: {first_words(arrival.summary)}."


def move_sentence(move: Candidate, distances: bool = True) -> str:
    """One move as a prompt tells it."""
    went = f"{slope(move)}{_whole_metres(move) if distances else ''}".strip()
    if abs(move.heading) <= _STRAIGHT_DEGREES:
        return f"Went straight {went}".strip()
    return f"Turned {bearing_phrase(move)} and went {went or 'on'}"


def _whole_metres(move: Candidate | None) -> str:
    return "" if not move or move.distance is None else f" {max(1, round(move.distance))} m"
