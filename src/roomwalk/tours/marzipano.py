"""An export of the Marzipano Tool (marzipano.net). Angles are radians, and pitch is downwards."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic import Field, TypeAdapter

from roomwalk.data.formats.files import checked
from roomwalk.numbers import Number
from roomwalk.tours.entries import Entry, Floor, Name, Text, joined
from roomwalk.tours.pages import Document
from roomwalk.tours.photos import Tiling
from roomwalk.tours.pictures import Level, cube_sheet, from_levels
from roomwalk.tours.scenes import make_tour, make_viewpoint
from roomwalk.tours.site import Site
from roomwalk.tours.tour import LinkHotspot, Tour, Viewpoint, check_size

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
    floor: Floor = None
    levels: list[_Level] = Field(default_factory=list, max_length=20)
    link_hotspots: Any = None
    info_hotspots: Any = None


class _Data(Entry):
    scenes: list[_Scene]


def find_marzipano(document: Document) -> Iterator[Tour]:
    for file, value in document.containers:
        scenes = value.get("scenes") if isinstance(value, dict) else None
        if isinstance(scenes, list) and any(
            isinstance(scene, dict) and "levels" in scene for scene in scenes
        ):
            check_size(file, len(scenes))
            site, folder = document.site(file), document.scripts.named("urlPrefix")
            folder = folder if isinstance(folder, str) else "tiles"
            for scene in scenes:
                site.require(scene, ("id", "levels", "linkhotspots"))
            written = [scene for scene in scenes if isinstance(scene, dict)]
            data = checked(file, {"scenes": written}, TypeAdapter(_Data), _EXPECTED)
            named = [(scene.id, _viewpoint(site, scene, folder)) for scene in data.scenes]
            yield make_tour(site, site.title, named)


def _viewpoint(site: Site, scene: _Scene, folder: str) -> Viewpoint:
    def url(level: int, face: str, row: int, column: int) -> str:
        return f"{folder}/{scene.id}/{level}/{face.lower()}/{row}/{column}.jpg"

    def picture() -> Viewpoint:
        levels = [
            Level(partial(url, index), Tiling.square(level.size, level.tile_size))
            for index, level in enumerate(scene.levels)
        ]
        strip = site.existing(f"{folder}/{scene.id}/preview.jpg")
        return Viewpoint(
            from_levels(site, levels, True, cube_sheet(strip, _PREVIEW_FACES) if strip else None)
        )

    hotspots = []
    for listed in (scene.link_hotspots, scene.info_hotspots):
        for spot in site.hotspots(scene.id, listed, TypeAdapter(_Hotspot), "target"):
            text = joined(*(text for text in (spot.title, spot.text) if text not in _PLACEHOLDERS))
            yaw = math.degrees(spot.yaw % math.tau)
            pitch = -math.degrees(math.remainder(spot.pitch, math.tau))
            hotspots.append((spot.target, LinkHotspot(yaw, pitch, text=text)))
    return make_viewpoint(picture, hotspots, scene.name, scene.floor)
