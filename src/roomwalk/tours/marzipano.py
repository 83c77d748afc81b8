"""An export of the Marzipano Tool (marzipano.net). Angles are radians, and pitch is downwards."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import Field, TypeAdapter

from roomwalk.data.formats.files import checked
from roomwalk.numbers import Number
from roomwalk.tours.photos import Tiling
from roomwalk.tours.pictures import Level, cube_sheet, from_levels
from roomwalk.tours.scripts import Document
from roomwalk.tours.site import Site
from roomwalk.tours.tour import (
    Entry,
    LinkHotspot,
    Name,
    Text,
    Tour,
    Viewpoint,
    check_size,
    joined,
    make_tour,
    make_viewpoint,
)

_EXPECTED = "data.js as the Marzipano Tool exports it"
_PREVIEW_FACES = "BDFLRU"
# What the Tool writes into a new info hotspot.
_PLACEHOLDERS = ("Title", "Text")


class _Hotspot(Entry):
    yaw: Number
    pitch: Number = 0.0
    target: Name | None = None
    title: Text = ""
    text: Text = ""


class _Level(Entry):
    size: int
    tile_size: int


class _Scene(Entry):
    id: str
    name: Text = ""
    levels: list[_Level] = Field(default_factory=list, max_length=20)
    link_hotspots: Any = None
    info_hotspots: Any = None


class _Data(Entry):
    scenes: list[_Scene]


def find_marzipano(document: Document) -> Iterator[Tour]:
    for file, value in document.containers:
        scenes = value.get("scenes") if isinstance(value, dict) else None
        if isinstance(scenes, list) and any(
            isinstance(each, dict) and "levels" in each for each in scenes
        ):
            check_size(file, len(scenes))
            site, folder = document.site(file, scenes), document.named("urlPrefix")
            folder = folder if isinstance(folder, str) else "tiles"
            for each in filter(lambda each: isinstance(each, dict), scenes):
                site.warn_of_unknown(str(each.get("id")), each, ("linkhotspots",))
            data = checked(file, value, TypeAdapter(_Data), _EXPECTED)
            named = [(each.id, _viewpoint(site, each, folder)) for each in data.scenes]
            yield make_tour(site, site.title, named)


def _viewpoint(site: Site, scene: _Scene, folder: str) -> Viewpoint:
    def url(level: int, face: str, row: int, column: int) -> str:
        return f"{folder}/{scene.id}/{level}/{face.lower()}/{row}/{column}.jpg"

    def picture() -> Viewpoint:
        levels = [
            Level(partial(url, index), Tiling(each.size, each.size, each.tile_size, each.tile_size))
            for index, each in enumerate(scene.levels)
        ]
        strip = site.existing(f"{folder}/{scene.id}/preview.jpg")
        return Viewpoint(
            from_levels(site, levels, True, cube_sheet(strip, _PREVIEW_FACES) if strip else None)
        )

    hotspots, angles = [], []
    for listed in (scene.link_hotspots, scene.info_hotspots):
        for each in site.hotspots(scene.id, listed, TypeAdapter(_Hotspot)):
            if listed is scene.link_hotspots and not each.target:
                site.warn_of_aimless_link(scene.id, "target")
            angles += [each.yaw, each.pitch]
            text = joined(*(text for text in (each.title, each.text) if text not in _PLACEHOLDERS))
            yaw, pitch = (
                math.degrees(each.yaw % math.tau),
                -math.degrees(math.remainder(each.pitch, math.tau)),
            )
            hotspots.append((each.target, LinkHotspot(yaw, pitch, text=text)))
    site.warn_of_degrees(scene.id, angles, "Multiply it by Math.PI / 180.")
    return make_viewpoint(picture, hotspots, scene.name)
