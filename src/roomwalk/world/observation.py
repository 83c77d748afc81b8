"""What an agent perceives where it stands. Nothing here leads to the goal or the graph."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from roomwalk.errors import InputError
from roomwalk.world.geometry import SECTOR_NAMES, Position

NEARBY_METRES = 3.0


Vector = tuple[float, float, float]
Rotation = tuple[Vector, Vector, Vector]

UPRIGHT: Rotation = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


@dataclass(frozen=True, slots=True)
class Coverage:
    """The part of the sphere that an equirectangular photo shows, in degrees."""

    width: float = 360.0
    height: float = 180.0
    centre_pitch: float = 0.0


@dataclass(frozen=True, slots=True)
class Panorama:
    files: tuple[Path | None, ...]
    """One photo, one skybox strip, or six faces. None is a face that was not taken."""
    layout: Literal["equirectangular", "skybox"] = "equirectangular"
    """A skybox's faces come in Matterport's order: up, front, right, back, left, down."""
    rotation: Rotation = UPRIGHT
    """From the picture's axes (right, towards its centre, up) to the building's (x, y, z)."""
    coverage: Coverage | None = None
    """None where nothing says, in which case the photo must be a whole sphere."""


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
    seen: bool = True
    """False where no view covers this direction. Its caption is then empty."""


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
class Frame:
    """A picture from a camera."""

    image: bytes
    """A JPEG or PNG file."""
    heading: float = 0.0
    """Of its centre, in degrees from where the agent faces."""
    fov: float = 60.0
    """Degrees across. 360 is an equirectangular panorama."""
    field: str = field(default="", compare=False)
    """Where the JSON had it, such as `views[3].image`, for a message about a broken file."""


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
    frames: tuple[Frame, ...] = ()
    """Pictures held in memory, as a robot sends them."""
    room: str = ""
    """The type of room, where perception was sure of it."""
    title: str = ""
    """What a tour calls this place."""
    position: Position | None = None
    """Metres (x, y, z), if a robot says where it is. Heading 0 is +y, and heading 90 is +x."""

    @staticmethod
    def from_dict(content: Mapping[str, Any]) -> "Observation":
        """From the JSON of docs/live.md. An `InputError` names the field that is wrong."""
        from roomwalk.world.observation_json import ObservationJson

        return ObservationJson.parse(content).observation()

    def to_dict(self) -> dict[str, Any]:
        """What `from_dict` and the server take. It has all but `pictures`, which are files."""
        from roomwalk.world.observation_json import as_dict

        return as_dict(self)

    @property
    def has_pictures(self) -> bool:
        return bool(self.pictures or self.frames)

    def candidate(self, viewpoint: str) -> Candidate:
        return {candidate.id: candidate for candidate in self.candidates}[viewpoint]

    def candidates_in(self, sector: int) -> tuple[Candidate, ...]:
        return tuple(candidate for candidate in self.candidates if candidate.sector == sector)


def checked_observation(given: object, source: str) -> Observation:
    if not isinstance(given, Observation):
        raise InputError(
            f"{source} a {type(given).__name__}. "
            "It must be an Observation, as from Observation.from_dict."
        )
    return given
