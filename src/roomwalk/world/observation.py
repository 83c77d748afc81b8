"""What an agent perceives where it stands. Nothing here leads to the goal or the graph."""

from dataclasses import dataclass

from roomwalk.world.geometry import SECTOR_NAMES
from roomwalk.world.panorama import Panorama

NEARBY_METRES = 3.0


@dataclass(frozen=True, slots=True)
class SeenObject:
    name: str
    distance: float | None
    """Metres, or None where nobody knows."""
    centre_distance: float | None = None
    """Metres by the depth at the centre of its box alone, where it was perceived with depth."""
    estimated: bool = False
    """The distance comes from a model or from the camera's height, not from a depth sensor."""


@dataclass(frozen=True, slots=True)
class Sector:
    """One eighth of the view."""

    caption: str
    objects: tuple[SeenObject, ...] = ()
    """Those within 3 m, nearest first, then those at an unknown distance."""
    view_captions: tuple[str, ...] = ()
    """The captions looking down, level and up that `caption` sums up, where the data has them."""


@dataclass(frozen=True, slots=True)
class Candidate:
    """A neighbouring viewpoint that the agent can walk to."""

    id: str
    heading: float
    """Degrees from where the agent faces, -180 to 180; positive is to the right."""
    elevation: float
    """Degrees above the horizontal."""
    distance: float | None
    """Metres, or None in a building with no scale."""
    sector: int
    """Index into `Observation.sectors`."""
    caption: str = ""
    """A caption of the view centred on this candidate, where the data has one."""

    @property
    def direction(self) -> str:
        return SECTOR_NAMES[self.sector]


@dataclass(frozen=True, slots=True)
class Observation:
    viewpoint: str
    heading: float
    """Where the agent faces, in degrees clockwise from the building's north."""
    summary: str
    sectors: tuple[Sector, ...]
    """Eight, clockwise from the front. Captions are stored at fixed compass directions, so the
    front one is the stored sector nearest to `heading`."""
    candidates: tuple[Candidate, ...]
    """Every neighbour, from left to right."""
    pictures: Panorama | None = None
    """The panorama taken here, for `roomwalk.perception.looking`. None on text-only data."""

    def candidate(self, viewpoint: str) -> Candidate:
        return {candidate.id: candidate for candidate in self.candidates}[viewpoint]

    def candidates_in(self, sector: int) -> tuple[Candidate, ...]:
        return tuple(candidate for candidate in self.candidates if candidate.sector == sector)
