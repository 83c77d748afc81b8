"""The scout's search: a tree of the places it has stood in, each with the options it offers."""

from dataclasses import dataclass, field

from roomwalk.world.geometry import Position, displaced, wrap
from roomwalk.world.observation import Observation
from roomwalk.world.place_map import PlaceMap, edge_length


@dataclass(eq=False, slots=True)
class Option:
    """To walk from `place` to a neighbour, or to stop at `place`."""

    place: "Place"
    viewpoint: str
    turn: float = 0.0
    """Degrees from the way the scout faces at `place`."""
    length: float = 0.0
    position: Position = (0.0, 0.0, 0.0)
    """By dead reckoning: the start is the origin, and the first heading is +y."""
    score: float = 0.0
    """The sum of the network's scores from the start down to this option."""
    row: tuple[int, int] = (0, 0)
    """Which of the network's passes scored it, and where in that pass."""

    @property
    def is_stop(self) -> bool:
        return self.viewpoint == self.place.observation.viewpoint


@dataclass(eq=False, slots=True)
class Place:
    observation: Observation
    reached_by: Option | None
    offset: float
    """Degrees from the observation's heading to the way the scout counts as facing: along the
    option that led here, even if a shortcut on its map arrived from another side."""
    facing: float
    position: Position
    walked: float
    trail: tuple[Position, ...]
    """The places before this one on its branch."""
    in_sight: frozenset[str]
    """Every viewpoint that this place or one before it on its branch could walk to."""
    options: list[Option] = field(default_factory=list)
    """The stop comes first."""


@dataclass(slots=True)
class OpenOption:
    option: Option
    detour: float
    """The metres of walking back that it costs from where the scout stands."""


class Tree:
    def __init__(self) -> None:
        self.map = PlaceMap()
        self.places: dict[str, Place] = {}

    def grow(self, observation: Observation) -> Place:
        """Add a place where the scout stands for the first time, under its best option."""
        leading_here = [each for each in self._options() if each.viewpoint == observation.viewpoint]
        option = max(leading_here, key=lambda each: each.score, default=None)
        place = _place_after(option, observation) if option else _start(observation)
        place.options.append(Option(place, observation.viewpoint, position=place.position))
        seen_before = option.place.in_sight if option else frozenset()
        for candidate in observation.candidates:
            # An earlier place on this branch offers it already, by a shorter way.
            if candidate.id not in seen_before:
                turn, length = wrap(candidate.heading - place.offset), edge_length(candidate)
                elevation = 0.0 if candidate.distance is None else candidate.elevation
                position = displaced(place.position, place.facing + turn, elevation, length)
                place.options.append(Option(place, candidate.id, turn, length, position))
        self.map.add(observation)
        self.places[observation.viewpoint] = place
        return place

    def open_options(self, here: str) -> list[OpenOption]:
        """To stop at any place so far, or to go where it has not been."""
        lengths = self.map.routes_from(here).lengths
        return [
            OpenOption(option, max(0.0, lengths[option.viewpoint] - option.length))
            for option in self._options()
            if option.viewpoint in lengths
            and (option.is_stop or option.viewpoint not in self.places)
        ]

    def _options(self) -> list[Option]:
        return [option for place in self.places.values() for option in place.options]


def _start(observation: Observation) -> Place:
    return Place(observation, None, 0.0, 0.0, (0.0, 0.0, 0.0), 0.0, (), _in_sight(observation))


def _place_after(option: Option, observation: Observation) -> Place:
    before = option.place
    way_back = [each for each in observation.candidates if each.id == before.observation.viewpoint]
    return Place(
        observation,
        reached_by=option,
        offset=wrap(way_back[0].heading + 180) if way_back else 0.0,
        facing=before.facing + option.turn,
        position=option.position,
        walked=before.walked + option.length,
        trail=(*before.trail, before.position),
        in_sight=before.in_sight | _in_sight(observation),
    )


def _in_sight(observation: Observation) -> frozenset[str]:
    return frozenset([observation.viewpoint, *(each.id for each in observation.candidates)])
