"""A 3DVista export (3dvista.com). Angles are degrees, and pitch is upwards.

The tour is one object in a script. Each part of it has a class, and may be written in place or
referred to as "this.ID". Newer versions keep its texts in a file for each language.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from roomwalk.data.formats.files import checked, read_text
from roomwalk.numbers import Number
from roomwalk.tours.camera import mean_angles
from roomwalk.tours.entries import Entry, Unknown, members, plain_text
from roomwalk.tours.pages import Document
from roomwalk.tours.photos import BadPhoto, Tiling
from roomwalk.tours.pictures import Level, from_levels
from roomwalk.tours.scenes import Hotspot, make_tour, make_viewpoint
from roomwalk.tours.site import Site
from roomwalk.tours.tour import LinkHotspot, Tour, Viewpoint, check_size, free_name
from roomwalk.world.observation import Coverage

_EXPECTED = "a tour as 3DVista exports it"
_SIDES = {"U": "top", "F": "front", "R": "right", "B": "back", "L": "left", "D": "bottom"}
_USUAL_TILE = 512
_PLAYLIST_ITEM = re.compile(r"(this\.\w+)(?:\.set\('selectedIndex',|,) *(\d{1,6})[,)]")
_OPENS_A_PANORAMA = re.compile(r"startPanoramaWith|setPanoramaCamera|setMainMediaBy")

_Part = dict[str, Any]


class _Placed(Entry):
    yaw: Number | None = None
    pitch: Number = 0.0
    backward_yaw: Number | None = None


class _Extent(Entry):
    hfov: Annotated[Number, Field(ge=1, le=360)] = 360.0
    vfov: Annotated[Number, Field(ge=1, le=180)] = 180.0
    pitch: Annotated[Number, Field(ge=-90, le=90)] = 0.0


class _Size(Entry):
    width: int = 0
    height: int = 0
    col_count: Annotated[int, Field(ge=1)] = 1
    row_count: Annotated[int, Field(ge=1)] = 1


def find_3dvista(document: Document) -> Iterator[Tour]:
    parts: dict[Path, list[_Part]] = {}
    for file, value in document.containers:
        if isinstance(value, dict) and isinstance(value.get("class"), str):
            parts.setdefault(file, []).append(value)
    for file, found in parts.items():
        if any(map(_is_panorama, found)):
            yield _Reader(document.site(file), found).tour()


def _is_panorama(part: _Part) -> bool:
    return str(part.get("class")).endswith("Panorama") and "frames" in part


class _Reader:
    def __init__(self, site: Site, parts: list[_Part]) -> None:
        self._site = site
        self._by_id = {f"this.{part['id']}": part for part in parts if "id" in part}
        self._translations = _translations(site, parts)
        # The main playlist has the tour's order, and so its start.
        listed = [self._part(item.get("media")) for item in self._playlist("this.mainPlayList")]
        self._panoramas = list({id(p): p for p in (*listed, *parts) if _is_panorama(p)}.values())
        check_size(site.file, len(self._panoramas))
        # An id is 45 random characters, so a place is named by its title.
        self._names: dict[int, str] = {}
        taken: set[str] = set()
        for panorama in self._panoramas:
            self._names[id(panorama)] = name = free_name(self._title(panorama), taken)
            taken.add(name)

    def tour(self) -> Tour:
        named = []
        for panorama in self._panoramas:
            picture, hotspots = partial(self._picture, panorama), self._hotspots(panorama)
            viewpoint = make_viewpoint(picture, hotspots, self._title(panorama))
            named.append((self._names[id(panorama)], viewpoint))
        return make_tour(self._site, self._site.title, named)

    def _part(self, given: object) -> _Part:
        found = self._by_id.get(given) if isinstance(given, str) else given
        return found if isinstance(found, dict) else {}

    def _parts(self, owner: _Part, key: str) -> list[_Part]:
        self._site.require(owner.get(key))
        return [self._part(given) for given in members(owner.get(key))]

    def _playlist(self, reference: str) -> list[_Part]:
        playlist = self._part(reference)
        return self._parts(playlist, "items") if playlist.get("class") == "PlayList" else []

    def _text(self, given: object) -> str:
        if isinstance(given, Unknown) and (key := re.match(r"""trans\(['"]([^'"]+)""", given.code)):
            return self._translations.get(key[1], "")
        return given if isinstance(given, str) else ""

    def _title(self, panorama: _Part) -> str:
        in_editor = self._part(panorama.get("data")).get("label")
        return plain_text(self._text(panorama.get("label")) or in_editor)

    def _placed(self, part: _Part) -> _Placed:
        where = getattr(part, "where", self._site.file)
        return checked(where, part, TypeAdapter(_Placed), _EXPECTED) if part else _Placed()

    def _hotspots(self, panorama: _Part) -> list[Hotspot]:
        """Overlays are what a visitor clicks. The list of neighbours may add to them."""
        holders = [panorama, *self._parts(panorama, "frames")]
        overlays = [overlay for holder in holders for overlay in self._parts(holder, "overlays")]
        hotspots = list(filter(None, map(self._overlay, overlays)))
        linked = {end for end, _ in hotspots}
        for neighbour in self._parts(panorama, "adjacentPanoramas"):
            end = self._names.get(id(self._part(neighbour.get("panorama"))))
            if not end or end in linked:
                continue
            if (at := self._placed(neighbour)).yaw is None:
                self._site.refuse(neighbour, f"the link to {end!r} has no yaw", "Give it one")
                continue
            arrival = None if at.backward_yaw is None else at.backward_yaw + 180
            hotspots.append((end, LinkHotspot(at.yaw, at.pitch, arrival)))
        return hotspots

    def _overlay(self, overlay: _Part) -> Hotspot | None:
        areas = self._parts(overlay, "areas")
        click = ";".join(self._text(part.get("click")) for part in (*areas, overlay))
        end = self._opened_by(click)
        shapes = [*self._parts(overlay, "items"), *self._parts(overlay, "maps"), overlay]
        corners = [self._placed(corner) for corner in self._parts(overlay, "vertices")]
        points = [at for at in map(self._placed, shapes) if at.yaw is not None][:1] or corners
        if (end and not points) or (not end and _OPENS_A_PANORAMA.search(click)):
            problem = "a hotspot changes the scene, but its yaw or its scene is not written out"
            self._site.refuse(overlay, problem, "Export the tour again")
        if not points:
            return None
        yaw, pitch = mean_angles((at.yaw or 0, at.pitch) for at in points)
        text = next(filter(None, (self._text(area.get("toolTip")) for area in areas)), "")
        return end, LinkHotspot(round(yaw, 9), round(pitch, 9), text=plain_text(text))

    def _opened_by(self, click: str) -> str | None:
        """A click chooses an item of a playlist. That may also be a video or a map."""
        items = [
            item
            for reference, index in _PLAYLIST_ITEM.findall(click)
            for item in self._playlist(reference)[int(index) :][:1]
        ]
        for index in re.findall(r"setMainMediaByIndex\((\d{1,6})", click):
            items += self._playlist("this.mainPlayList")[int(index) :][:1]
        media = [item.get("media") for item in items]
        media += re.findall(r"startPanoramaWith\w+\((this\.\w+)", click)
        return next(filter(None, (self._names.get(id(self._part(m))) for m in media)), None)

    def _picture(self, panorama: _Part) -> Viewpoint:
        frame = next(iter(self._parts(panorama, "frames")), {})
        if "sphere" in frame:
            levels = [self._level({"": level}) for level in self._levels(frame, "sphere")]
            extent = checked(self._site.file, panorama, TypeAdapter(_Extent), _EXPECTED)
            coverage = Coverage(extent.hfov, extent.vfov, extent.pitch)
            sphere = from_levels(self._site, levels, is_cube=False)
            return Viewpoint(replace(sphere, coverage=coverage))
        if "cube" in frame:
            levels = [
                self._level(dict.fromkeys(_SIDES, level), faces_across=6)
                for level in self._levels(frame, "cube")
            ]
        else:
            # A partial panorama leaves out the faces that it does not reach.
            sides = {face: self._levels(frame, side) for face, side in _SIDES.items()}
            sides = {face: listed for face, listed in sides.items() if listed}
            by_level = zip(*sides.values(), strict=False)
            levels = [self._level(dict(zip(sides, faces, strict=True))) for faces in by_level]
        if not levels:
            raise BadPhoto("it has no sphere or cube that can be read. Export it without stereo.")
        return Viewpoint(from_levels(self._site, levels, is_cube=True))

    def _levels(self, frame: _Part, key: str) -> list[_Part]:
        return self._parts(self._part(frame.get(key)), "levels")

    def _level(self, faces: dict[str, _Part], faces_across: int = 1) -> Level:
        """A level of a whole cube gives the size of its six faces in a row."""
        size = checked(self._site.file, next(iter(faces.values())), TypeAdapter(_Size), _EXPECTED)
        width, columns = size.width // faces_across, max(1, size.col_count // faces_across)

        def url(face: str, row: int, column: int) -> str | None:
            pattern = self._text(faces.get(face, {}).get("url"))
            values = {"face": face.lower(), "row": row, "column": column}
            return (
                re.sub(r"\{(face|row|column)\}", lambda key: str(values[key[1]]), pattern) or None
            )

        tile = _tile_size(width, columns), _tile_size(size.height, size.row_count)
        return Level(url, Tiling(width, size.height, *tile))


def _tile_size(pixels: int, count: int) -> int:
    return _USUAL_TILE if -(-pixels // _USUAL_TILE) == count else -(-pixels // count)


def _translations(site: Site, parts: list[_Part]) -> dict[str, str]:
    """The texts in the tour's default language, from lines of the form KEY = TEXT."""
    settings = (part.get("data") for part in parts if part["class"] == "Player")
    data = next((found for found in settings if isinstance(found, dict)), {})
    urls = data.get("locales")
    url = urls.get(str(data.get("defaultLocale"))) if isinstance(urls, dict) else None
    if not isinstance(url, str) or not (file := site.existing(url)):
        return {}
    return dict(re.findall(r"(?m)^([\w.]+) = (.*)$", read_text(file, "replace")))
