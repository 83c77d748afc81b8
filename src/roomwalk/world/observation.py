"""What an agent perceives where it stands. Nothing here leads to the goal or the graph."""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from roomwalk.errors import InputError
from roomwalk.world.geometry import (
    SECTOR_COUNT,
    SECTOR_NAMES,
    SECTOR_WIDTH,
    Position,
    sector_of,
    wrap,
)

if TYPE_CHECKING:  # Only live use needs these, and they are slow to build.
    from roomwalk.world.observation_json import ObservationJson, ViewJson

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

        return _from_json(ObservationJson.parse(content))

    @staticmethod
    def from_json(checked: "ObservationJson") -> "Observation":
        """From what the server has already checked."""
        return _from_json(checked)

    def to_dict(self) -> dict[str, Any]:
        """What `from_dict` and the server take. It has all but `pictures`, which are files."""
        return _as_dict(self)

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


def _from_json(given: "ObservationJson") -> Observation:
    from roomwalk.world.observation_json import ViewJson

    by_field = {f"views[{index}].image": view for index, view in enumerate(given.views)}
    if given.panorama:
        by_field["panorama"] = ViewJson(image=given.panorama, fov=360)
    views = list(by_field.values())
    frames = [
        Frame(view.image, _relative(view.heading), view.fov, name)
        for name, view in by_field.items()
        if view.image
    ]
    candidates = [
        Candidate(
            way.id,
            _relative(way.heading),
            way.elevation,
            way.distance,
            _sector_index(given.heading, way.heading),
            _one_line(way.caption),
        )
        for way in given.candidates
    ]
    by_sector = [(_sector_index(given.heading, view.heading), view) for view in views]
    return Observation(
        viewpoint=given.viewpoint,
        heading=given.heading % 360,
        summary=_one_line(given.summary),
        sectors=tuple(
            _sector([view for at, view in by_sector if at == index], views, centre)
            for index, centre in enumerate(_sector_centres(given.heading))
        ),
        candidates=tuple(sorted(candidates, key=lambda way: way.heading)),
        frames=tuple(frames),
        room=_one_line(given.room),
        title=_one_line(given.title),
        position=_position(given.position) if given.position else None,
    )


def _sector_index(heading: float, relative: float) -> int:
    # Rounded, or a way on the very edge of a sector would cross it by a float's error.
    return (sector_of(round(heading + relative, 9)) - sector_of(heading)) % SECTOR_COUNT


def _one_line(text: str | None) -> str:
    return " ".join((text or "").split())


def _position(coordinates: Sequence[float]) -> Position:
    x, y, z = (*coordinates, 0.0)[:3]
    return x, y, z


def _relative(heading: float) -> float:
    return heading if -180 <= heading < 180 else wrap(heading)


def _sector_centres(heading: float) -> list[float]:
    """In degrees to the right of `heading`."""
    front = sector_of(heading)
    return [wrap((front + index) * SECTOR_WIDTH - heading) for index in range(SECTOR_COUNT)]


def _sector(own: Sequence["ViewJson"], views: Sequence["ViewJson"], centre: float) -> Sector:
    """Described by its `own` views, those centred in it, or else the nearest that reaches it."""

    def offset(view: "ViewJson") -> float:
        return abs(wrap(view.heading - centre))

    def caption(view: "ViewJson") -> str:
        return view.caption or "; ".join(dict.fromkeys(filter(None, view.view_captions)))

    captions = [*filter(None, map(caption, own))]
    reaching = [] if captions else [view for view in views if offset(view) <= view.fov / 2]
    captions += [*filter(None, map(caption, sorted(reaching, key=offset)))][:1]
    objects = [
        SeenObject(_one_line(thing.name), thing.distance, thing.centre_distance, thing.estimated)
        for view in own
        for thing in view.objects
        if (thing.distance or 0) <= NEARBY_METRES
    ]
    return Sector(
        _one_line("; ".join(dict.fromkeys(captions))),
        tuple(sorted(objects, key=lambda thing: (thing.distance is None, thing.distance or 0))),
        next((tuple(view.view_captions) for view in own if view.view_captions), ()),
        seen=bool(own or reaching),
    )


def _as_dict(seen: Observation) -> dict[str, Any]:
    """With a view for each sector that was seen, then one for each frame."""
    views = [
        _filled(
            heading=centre,
            fov=SECTOR_WIDTH,
            caption=sector.caption,
            objects=[_filled(**asdict(thing)) for thing in sector.objects],
            view_captions=list(sector.view_captions),
        )
        for centre, sector in zip(_sector_centres(seen.heading), seen.sectors, strict=True)
        if sector.seen
    ]
    views += [
        {
            "heading": frame.heading,
            "fov": frame.fov,
            "image": base64.b64encode(frame.image).decode(),
        }
        for frame in seen.frames
    ]
    candidates = [_filled(**asdict(way) | {"sector": None}) for way in seen.candidates]
    texts = _filled(summary=seen.summary, room=seen.room, title=seen.title)
    place = {"viewpoint": seen.viewpoint, "heading": seen.heading}
    place |= _filled(position=list(seen.position or ()))
    return place | texts | {"views": views, "candidates": candidates}


def _filled(**values: object) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, "", [])}
