"""The planner's memory: a map of what it has seen, and a line for each move."""

from dataclasses import dataclass

from roomwalk.agents.wording import place_phrase, slope, turn_phrase
from roomwalk.world.observation import Candidate, Observation
from roomwalk.world.place_map import PlaceMap

_PLACE_WORDS = 10


@dataclass(frozen=True)
class Sighting:
    """A viewpoint as it looked from a neighbour."""

    candidate: Candidate
    seen_from: Observation
    moves_made: int


class RouteLog:
    def __init__(self) -> None:
        self.map = PlaceMap()
        self.lines: list[str] = []
        self.arrivals: dict[str, int] = {}
        """For each place stood in, the number of moves that first reached it."""
        self.sightings: dict[str, Sighting] = {}
        """The latest of each viewpoint."""
        self._places: dict[str, Observation] = {}
        self._previous: Observation | None = None

    def arrive(self, observation: Observation, remark: str = "") -> None:
        """`remark` is about the move that led here."""
        if self._previous:
            self.lines.append(self._describe_move(self._previous, observation) + remark)
        self._previous = self._places[observation.viewpoint] = observation
        self.map.add(observation)
        self.arrivals.setdefault(observation.viewpoint, len(self.lines))
        for candidate in observation.candidates:
            self.sightings[candidate.id] = Sighting(candidate, observation, len(self.lines))

    def summary_of(self, viewpoint: str) -> str:
        return place_phrase(self._places[viewpoint].summary, _PLACE_WORDS)

    def _describe_move(self, before: Observation, now: Observation) -> str:
        move = next((each for each in before.candidates if each.id == now.viewpoint), None)
        if move is None:
            way = f"returned to a way skipped {when(self.sightings[now.viewpoint].moves_made)}"
        else:
            way = ", ".join(filter(None, [turn_phrase(move), stairs(move)]))
        return f"{way}: {place_phrase(now.summary, _PLACE_WORDS)}"


def when(moves_made: int) -> str:
    return f"after move {moves_made}" if moves_made else "at the start"


def stairs(candidate: Candidate) -> str:
    return f"stairs {slope(candidate)}" if slope(candidate) else ""
