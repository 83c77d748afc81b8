"""A tour for the Pannellum viewer (pannellum.org), as JSON."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import unquote

from pydantic import Field, TypeAdapter, field_validator, model_validator

from roomwalk.data.formats.files import checked, read_json
from roomwalk.errors import InputError
from roomwalk.perception.camera import turned
from roomwalk.perception.tours.fields import Entry, Name, Number, tidy_name
from roomwalk.perception.tours.finding import PhotoFinder
from roomwalk.perception.tours.gpano import GPano, read_gpano
from roomwalk.perception.tours.tour import (
    Spot,
    Tour,
    Way,
    as_rotation,
    check_size,
    file_safe,
    starting_at,
)
from roomwalk.world.observation import Coverage, Panorama

_EXPECTED = "a Pannellum tour: scenes, each with a panorama and hotSpots"
# Pannellum lists front, right, back, left, up, down.
_SKYBOX_ORDER = (4, 0, 1, 2, 3, 5)


class _HotSpot(Entry):
    scene_id: Name | None = None
    yaw: Number | None = None
    pitch: Annotated[Number, Field(ge=-90, le=90)] = 0.0
    target_yaw: Number | Literal["same", "sameAzimuth"] | None = None

    @model_validator(mode="after")
    def _is_placed(self) -> Self:
        if self.scene_id and self.yaw is None:
            raise ValueError("a link needs a yaw")
        return self


class _Options(Entry):
    type: Literal["equirectangular", "cubemap", "multires"] = "equirectangular"
    panorama: str | None = None
    cube_map: Annotated[list[str | None], Field(min_length=6, max_length=6)] | None = None
    base_path: str = ""
    haov: Annotated[Number, Field(ge=1, le=360)] | None = None
    vaov: Annotated[Number, Field(ge=1, le=180)] | None = None
    v_offset: Annotated[Number, Field(ge=-90, le=90)] | None = None
    horizon_pitch: Number | None = None
    horizon_roll: Number | None = None
    north_offset: Number | None = None
    ignore_gpano_xmp: bool = False
    hot_spots: list[_HotSpot] = Field(default_factory=list)
    first_scene: Name | None = None

    @field_validator("hot_spots", mode="before")
    @classmethod
    def _as_list(cls, given: object) -> object:
        return list(given.values()) if isinstance(given, dict) else given

    def over(self, other: "_Options") -> "_Options":
        given = self.model_fields_set & _Options.model_fields.keys()
        return other.model_copy(update={key: getattr(self, key) for key in given})


class _File(_Options):
    default: _Options = Field(default_factory=_Options)
    scenes: dict[str, _Options] = Field(min_length=1)


def read_pannellum(file: Path) -> Tour:
    stored = checked(file, read_json(file), TypeAdapter(_File), _EXPECTED)
    check_size(file, len(stored.scenes))
    finder = PhotoFinder(file.parent)
    spots: dict[str, Spot] = {}
    for key, scene in stored.scenes.items():
        if (name := tidy_name(key)) in spots:
            raise InputError(f"{file}: two scenes are called {name!r}. Rename one.")
        spots[name] = _spot(name, stored.over(scene.over(stored.default)), finder)
    spots = starting_at(stored.over(stored.default).first_scene, spots, file)
    return _without_openers(Tour(file, file_safe(file.stem), spots, tuple(finder.notes())))


def _spot(name: str, scene: _Options, finder: PhotoFinder) -> Spot:
    ways: dict[str, Way] = {}
    for each in scene.hot_spots:
        if each.scene_id and each.scene_id != name:
            arrival = each.target_yaw if isinstance(each.target_yaw, float) else None
            ways.setdefault(each.scene_id, Way(each.yaw, each.pitch, arrival))
    is_cube = scene.type == "cubemap"
    urls = [scene.panorama]
    if is_cube:
        urls = [scene.cube_map[face] for face in _SKYBOX_ORDER] if scene.cube_map else []
    urls = [url and (url if re.match(r"/|\w+:", url) else scene.base_path + url) for url in urls]
    if problem := _problem(scene, [url for url in urls if url]):
        return Spot(Panorama(()), ways, problem=problem)
    files = tuple(_find(url, finder) if url else None for url in urls)
    has_xmp = not is_cube and not scene.ignore_gpano_xmp
    gpano = read_gpano(files[0]) if files[0] and has_xmp else GPano()
    pitch = gpano.pitch if scene.horizon_pitch is None else scene.horizon_pitch
    roll = gpano.roll if scene.horizon_roll is None else scene.horizon_roll
    panorama = Panorama(
        files,
        "skybox" if is_cube else "equirectangular",
        as_rotation(turned(0, pitch, roll)),
        _coverage(scene, gpano.coverage),
    )
    if scene.north_offset is not None:
        return Spot(panorama, ways, scene.north_offset, "tour")
    return Spot(panorama, ways, gpano.heading, "gpano")


def _problem(scene: _Options, urls: list[str]) -> str | None:
    if scene.type == "multires":
        return "it is cut into multires tiles. Point the scene at the whole photo."
    if not urls:
        return "it names no photo. Give it a panorama, or a cubeMap with type cubemap."
    if any(re.match(r"//|\w+://|data:", url) for url in urls):
        return "its photo is a web address. Download it, and give the path of the file."
    return None


def _find(url: str, finder: PhotoFinder) -> Path:
    decoded = finder.find(unquote(re.split(r"[?#]", url)[0]))
    # People also write plain file names, in which % and # mean nothing.
    return decoded if _is_there(decoded) or not _is_there(plain := finder.find(url)) else plain


def _is_there(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False


def _coverage(scene: _Options, recorded: Coverage | None) -> Coverage | None:
    given = {"width": scene.haov, "height": scene.vaov, "centre_pitch": scene.v_offset}
    changes = {key: value for key, value in given.items() if value is not None}
    return replace(recorded or Coverage(), **changes) if changes else recorded


def _without_openers(tour: Tour) -> Tour:
    """Drop scenes that nothing links to and that are no place: a title card, or a second copy."""
    linked = {end for spot in tour.spots.values() for end in spot.ways}
    originals = {spot.panorama.files: name for name, spot in tour.spots.items() if name in linked}
    spots, notes, start = dict(tour.spots), list(tour.notes), next(iter(tour.spots))
    for name, spot in tour.spots.items():
        if name in linked or not spot.ways or spot.problem:
            continue
        if original := originals.get(spot.panorama.files):
            ways = {end: way for end, way in spot.ways.items() if end != original}
            spots[original] = replace(spots[original], ways=ways | spots[original].ways)
            start = original if name == start else start
            notes.append(f"Scene {name!r} shows the same photo as {original!r}, so they are one.")
            del spots[name]
        elif name != start and not any(map(_is_there, filter(None, spot.panorama.files))):
            notes.append(f"Scene {name!r} is dropped: nothing links to it and it has no photo.")
            del spots[name]
    return replace(tour, spots=starting_at(start, spots, tour.file), notes=tuple(notes))
