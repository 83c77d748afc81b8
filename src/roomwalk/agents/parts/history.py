"""What really happened in an episode. In a live world that is not always what was decided."""

from dataclasses import dataclass

from roomwalk.agents.parts.wording import bearing_phrase, move_sentence
from roomwalk.world.observation import Candidate, Observation
from roomwalk.world.place_map import PlaceMap


@dataclass(frozen=True, slots=True)
class LedObservation(Observation):
    """Of a place to which the step test led the agent, whatever it had decided."""


@dataclass(frozen=True)
class Move:
    start: Observation
    end: Observation
    route: tuple[str, ...]
    """What the agent had decided to walk. Empty if it was moved without deciding to."""
    overruled: bool = False
    """The step test led it along `route` in place of its own choice. What it thought or planned
    for that choice would contradict the move, so a prompt should leave it out."""

    @property
    def blocked(self) -> bool:
        return self.end.viewpoint == self.start.viewpoint

    @property
    def as_decided(self) -> bool:
        return self.route[-1:] == (self.end.viewpoint,)

    @property
    def way(self) -> Candidate | None:
        """The way from `start` to `end`, if they are neighbours."""
        return self._way_to(self.end.viewpoint)

    def text(self, distances: bool = True) -> str:
        """A sentence with no full stop, such as "Turned 58° right and went 2 m"."""
        if self.way and (self.as_decided or not self.route):
            return move_sentence(self.way, distances)
        if self.as_decided:
            return "Went on along known ways"
        tried = self._way_to(self.route[0]) if self.route else None
        if tried is None:
            return "Was moved somewhere else"
        attempt = f"Tried the way {bearing_phrase(tried)}"
        if self.blocked:
            return f"{attempt}, but it was blocked"
        if self.end.viewpoint in self.route:
            return f"{attempt}, but was held up partway"
        instead = f"went {bearing_phrase(self.way)}" if self.way else "ended up somewhere else"
        return f"{attempt}, but {instead} instead"

    def _way_to(self, viewpoint: str) -> Candidate | None:
        return next((way for way in self.start.candidates if way.id == viewpoint), None)


class History:
    """Call `arrive` with each observation, and `leave` with each decision's route."""

    def __init__(self, known: PlaceMap | None = None) -> None:
        self.map = known or PlaceMap()
        self.moves: list[Move] = []
        self.path: list[str] = []
        """Where the agent stood at the start, and after each of `moves`."""
        self._here: Observation | None = None
        self._route: tuple[str, ...] = ()

    def arrive(self, observation: Observation) -> Move | None:
        """The move that ended here. None at the start, or if asked again with no move tried."""
        before, route = self._here, self._route
        self._here, self._route = observation, ()
        self.map.add(observation)
        if before and not route and before.viewpoint == observation.viewpoint:
            return None
        self.path.append(observation.viewpoint)
        if before is None:
            return None
        # Told that its move went astray, a model tries it again: one mistake would cost many steps.
        led = (observation.viewpoint,) if isinstance(observation, LedObservation) else route
        self.moves.append(Move(before, observation, led, overruled=led != route))
        return self.moves[-1]

    def leave(self, route: tuple[str, ...]) -> None:
        self._route = route

    def last_seen(self, viewpoint: str) -> tuple[Observation, Candidate] | None:
        """The last place stood in that has `viewpoint` for a neighbour, and the way from it."""
        for stood_at in reversed(self.path):
            if viewpoint in self.map.neighbours(stood_at):
                place = self.map.observations[stood_at]
                return place, place.candidate(viewpoint)
        return None

    def was_blocked(self, viewpoint: str) -> bool:
        """Whether a move from where the agent stands toward this neighbour has failed."""
        return any(
            move.blocked and move.route[:1] == (viewpoint,) and move.end.viewpoint == self.path[-1]
            for move in self.moves
        )
