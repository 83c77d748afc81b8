"""A tour for the Pannellum viewer (pannellum.org), as JSON."""

import re
from dataclasses import replace
from os.path import isfile
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import unquote

from pydantic import Field, TypeAdapter, field_validator, model_validator

from roomwalk.data.formats.files import checked, read_json
from roomwalk.errors import InputError
from roomwalk.numbers import Number
from roomwalk.perception.camera import turned
from roomwalk.perception.photos import GPano, PhotoFinder, read_gpano
from roomwalk.perception.tours.tour import (
    Entry,
    InfoHotspot,
    LinkHotspot,
    Name,
    Tour,
    Viewpoint,
    as_rotation,
    check_size,
    file_safe,
    starting_at,
    tidy_name,
)
from roomwalk.world.observation import Coverage, Panorama

_EXPECTED = "a Pannellum tour: scenes, each with a panorama and hotSpots"
# Pannellum lists front, right, back, left, up, down.
_SKYBOX_ORDER = (4, 0, 1, 2, 3, 5)


class _HotSpot(Entry):
    text: str = ""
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
    title: str = ""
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
    viewpoints: dict[str, Viewpoint] = {}
    for key, scene in stored.scenes.items():
        if (name := tidy_name(key)) in viewpoints:
            raise InputError(f"{file}: two scenes are called {name!r}. Rename one.")
        options = stored.over(scene.over(stored.default))
        info = tuple(
            InfoHotspot(each.text, each.yaw, each.pitch)
            for each in options.hot_spots
            if each.text and each.yaw is not None and not each.scene_id
        )
        viewpoints[name] = replace(_viewpoint(name, options, finder), title=scene.title, info=info)
    viewpoints = starting_at(stored.over(stored.default).first_scene, viewpoints, file)
    return _without_openers(Tour(file, file_safe(file.stem), viewpoints, tuple(finder.notes())))


def _viewpoint(name: str, scene: _Options, finder: PhotoFinder) -> Viewpoint:
    links: dict[str, LinkHotspot] = {}
    for each in scene.hot_spots:
        if each.scene_id and each.scene_id != name:
            arrival = each.target_yaw if isinstance(each.target_yaw, float) else None
            links.setdefault(each.scene_id, LinkHotspot(each.yaw, each.pitch, arrival, each.text))
    is_cube = scene.type == "cubemap"
    urls = [scene.panorama]
    if is_cube:
        urls = [scene.cube_map[face] for face in _SKYBOX_ORDER] if scene.cube_map else []
    urls = [url and (url if re.match(r"/|\w+:", url) else scene.base_path + url) for url in urls]
    if problem := _problem(scene, [url for url in urls if url]):
        return Viewpoint(Panorama(()), links, problem=problem)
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
        return Viewpoint(panorama, links, scene.north_offset, "tour")
    return Viewpoint(panorama, links, gpano.heading, "gpano")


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
    return next(filter(isfile, (decoded, finder.find(url))), decoded)


def _coverage(scene: _Options, recorded: Coverage | None) -> Coverage | None:
    given = {"width": scene.haov, "height": scene.vaov, "centre_pitch": scene.v_offset}
    changes = {key: value for key, value in given.items() if value is not None}
    return replace(recorded or Coverage(), **changes) if changes else recorded


def _without_openers(tour: Tour) -> Tour:
    """Drop scenes that nothing links to and that are no place: a title card, or a second copy."""
    linked = {end for viewpoint in tour.viewpoints.values() for end in viewpoint.links}
    originals = {
        viewpoint.panorama.files: name
        for name, viewpoint in tour.viewpoints.items()
        if name in linked
    }
    viewpoints, notes, start = dict(tour.viewpoints), list(tour.notes), next(iter(tour.viewpoints))
    for name, viewpoint in tour.viewpoints.items():
        if name in linked or not viewpoint.links or viewpoint.problem:
            continue
        if original := originals.get(viewpoint.panorama.files):
            links = {end: link for end, link in viewpoint.links.items() if end != original}
            viewpoints[original] = replace(
                viewpoints[original], links=links | viewpoints[original].links
            )
            start = original if name == start else start
            notes.append(f"Scene {name!r} shows the same photo as {original!r}, so they are one.")
            del viewpoints[name]
        elif name != start and not any(map(isfile, filter(None, viewpoint.panorama.files))):
            notes.append(f"Scene {name!r} is dropped: nothing links to it and it has no photo.")
            del viewpoints[name]
    return replace(tour, viewpoints=starting_at(start, viewpoints, tour.file), notes=tuple(notes))
