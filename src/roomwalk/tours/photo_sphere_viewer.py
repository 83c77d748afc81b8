"""The nodes of Photo Sphere Viewer's virtual tour (photo-sphere-viewer.js.org), version 4 or 5.

Angles are radians unless they end in `deg`, and pitch is upwards.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from roomwalk.data.formats.fields import folded, key_of
from roomwalk.data.formats.files import checked
from roomwalk.errors import InputError
from roomwalk.numbers import Amount, Number, to_number
from roomwalk.tours.camera import angles_of, mean_angles, turned
from roomwalk.tours.photos import (
    BadPhoto,
    PackedPanorama,
    Packing,
    PhotoTags,
    Tiling,
    crop_coverage,
    read_tags,
)
from roomwalk.tours.pictures import (
    Level,
    cube_sheet,
    from_levels,
    photo_panorama,
    viewed_tags,
)
from roomwalk.tours.scripts import Document, containers_in
from roomwalk.tours.site import Site
from roomwalk.tours.sphere import FACES
from roomwalk.tours.tour import (
    Entry,
    LinkHotspot,
    Name,
    Text,
    Tour,
    Viewpoint,
    as_rotation,
    check_size,
    joined,
    make_tour,
    make_viewpoint,
    plain_text,
)
from roomwalk.world.geometry import Position
from roomwalk.world.observation import Coverage, Panorama

_EXPECTED = "Photo Sphere Viewer's nodes, each with an id, a panorama and links"
_FACE_NAMES = {"L": "left", "F": "front", "R": "right", "B": "back", "U": "top", "D": "bottom"}
_NET = ".U..LFRB.D.."
_ANGLE_KEYS = ("yaw", "pitch", "longitude", "latitude", "pan", "tilt", "roll")
_MARKER_THAT_LEADS = r"""(select-marker['"`]|SelectMarkerEvent)[\s\S]{0,400}?setCurrentNode"""
_OUTLINE_KEY = re.compile(r"poly(gon|line)(rad|(?P<pixels>pixels|px))?")
_WIDEST_SITE = 5000
_METRES_PER_DEGREE = 6371e3 * math.pi / 180


def _degrees(angle: object) -> float:
    if isinstance(angle, str) and (unit := re.search(r"(?i)(deg|rad)s?\s*$", angle)):
        number = to_number(angle[: unit.start()])
        angle = math.radians(number) if unit[1].lower() == "deg" else number
    return round(math.degrees(math.remainder(to_number(angle), math.tau)), 9)


_Angle = Annotated[float, BeforeValidator(_degrees)]
_Gps = Annotated[list[Annotated[Number, Field(ge=-1e5, le=1e5)]], Field(min_length=2, max_length=3)]


class _Placed(Entry):
    @model_validator(mode="before")
    @classmethod
    def _unpack_position(cls, given: object) -> object:
        """`position` holds the angles in version 5, and held the GPS position in version 4."""
        if isinstance(given, dict) and isinstance(at := given.get("position"), dict | list):
            return given | (at if isinstance(at, dict) else {"gps": at})
        return given


class _Hotspot(_Placed):
    """A link or a marker."""

    synonyms: ClassVar = {
        "longitude": "yaw",
        "latitude": "pitch",
        "x": "texture_x",
        "y": "texture_y",
    }

    node_id: Name | None = None
    yaw: _Angle | None = None
    pitch: _Angle = 0.0
    texture_x: Amount | None = None
    texture_y: Amount | None = None
    gps: _Gps | None = None
    name: Text = ""
    tooltip: Any = None
    content: Text = ""
    html: Text = ""
    corners: list["_Hotspot"] = Field(default_factory=list)

    @model_validator(mode="before")
    @classmethod
    def _unpack_outline(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        for key, points in given.items():
            if (kind := _OUTLINE_KEY.fullmatch(key_of(key))) and isinstance(points, list):
                axes = ("texture_x", "texture_y") if kind["pixels"] else ("yaw", "pitch")
                return given | {"corners": _corners(points, axes)}
        return given


def _corners(points: list[Any], axes: tuple[str, str]) -> list[object]:
    """From pairs, positions or one flat list. Of a polygon with holes, the outline comes first."""
    first = points[0] if points else None
    if isinstance(first, list) and first and isinstance(first[0], list | dict):
        points = first
    elif not isinstance(first, list | dict):
        points = [points[at : at + 2] for at in range(0, len(points), 2)]
    return [dict(zip(axes, p, strict=False)) if isinstance(p, list) else p for p in points]


class _Correction(Entry):
    pan: _Angle = 0.0
    tilt: _Angle = 0.0
    roll: _Angle = 0.0


class _PanoData(Entry):
    full_width: Annotated[Amount, Field(ge=1)] | None = None
    cropped_width: Annotated[Amount, Field(ge=1)] | None = None
    cropped_height: Annotated[Amount, Field(ge=1)] | None = None
    cropped_x: Amount | None = None
    cropped_y: Amount | None = None
    pose_heading: Number | None = None
    pose_pitch: Number | None = None
    pose_roll: Number | None = None


class _Node(_Placed):
    id: Name
    panorama: Any = None
    name: Text = ""
    caption: Text = ""
    gps: _Gps | None = None
    sphere_correction: _Correction = Field(default_factory=_Correction)
    pano_data: Annotated[_PanoData | Any, Field(union_mode="left_to_right")] = None
    links: Any = None
    markers: Any = None


class _Tiles(Entry):
    """A level of either tiles adapter."""

    width: int = 0
    cols: Annotated[int, Field(ge=1)] = 1
    rows: Annotated[int, Field(ge=1)] = 1
    face_size: int = 0
    nb_tiles: Annotated[int, Field(ge=1)] = 1

    @property
    def tiling(self) -> Tiling:
        if side := self.face_size:
            return Tiling(side, side, -(-side // self.nb_tiles), -(-side // self.nb_tiles))
        height = self.width // 2
        return Tiling(self.width, height, -(-self.width // self.cols), -(-height // self.rows))


def find_photo_sphere_viewer(document: Document) -> Iterator[Tour]:
    objects = [(file, value) for file, value in document.containers if isinstance(value, dict)]
    starts = [each[1] for each in document.calls("setNodes") if each[1:]]
    starts += [value[key] for _, value in objects for key in value if key_of(key) == "startnodeid"]
    starts += [each[0] for each in document.calls("setCurrentNode") if each]
    named = [str(each) for each in starts if type(each) in (str, int)]
    tables = [(*each, nodes) for each in document.containers if (nodes := _as_nodes(each[1]))]
    viewers = [each for each in objects if "container" in each[1]]
    viewer_corrects = bool(tables) and any(each.get("sphereCorrection") for _, each in viewers)
    if not tables:
        viewers = [each for each in viewers if each[1].get("panorama")]
        tables = [(*each, [each[1] | {"id": _name_of(each[1]["panorama"])}]) for each in viewers]
    for file, written, listed in tables:
        check_size(file, len(listed))
        site = document.site(file, written)
        if viewer_corrects:
            # Whether a node takes it depends on the viewer's version, and on the node before.
            site.warn("the viewer's own sphereCorrection is left out. Give it to each node.")
        by_id: dict[str, object] = {}
        for each in listed:
            name = str(each["id"])
            if name in by_id and by_id[name] != each:
                raise InputError(f"{file}: two scenes are called {name!r}. Rename one.")
            by_id[name] = each
            site.warn_of_unknown(name, each, ("links", "gps", "spherecorrection"))
            site.warn_of_degrees(name, _angles_in(each), "Write it as in '90deg'.")
        checked_nodes = checked(file, by_id, TypeAdapter(dict[str, _Node]), _EXPECTED)
        known = {folded(node.id) for node in checked_nodes.values()}
        start = min(named, key=lambda name: folded(name) not in known, default=None)
        yield _read(document, site, list(checked_nodes.values()), start)


def _angles_in(node: dict[str, object]) -> Iterator[object]:
    parts = [node[key] for key in node if key_of(key) in ("links", "markers", "spherecorrection")]
    for each in containers_in(parts, set()):
        if isinstance(each, dict):
            yield from (each[key] for key in each if key_of(key) in _ANGLE_KEYS)


def _name_of(panorama: object) -> str:
    return (PurePosixPath(panorama).stem[:100] if isinstance(panorama, str) else "") or "start"


def _as_nodes(value: Any) -> list[dict[str, object]]:
    """From a list, or from the table by id that a page keeps for `getNode`."""
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    nodes = [
        {"id": key} | each for key, each in entries if isinstance(each, dict) and "panorama" in each
    ]
    return nodes if any(isinstance(each.get("links"), list) for each in nodes) else []


def _read(document: Document, site: Site, nodes: list[_Node], start: str | None) -> Tour:
    shape = TypeAdapter(_Hotspot)
    places = {node.id: node.gps for node in nodes if node.gps}
    links = {node.id: list(site.hotspots(node.id, node.links, shape)) for node in nodes}
    every_link = [each for listed in links.values() for each in listed]
    by_gps = bool(every_link) and (
        document.mentions(r"""positionMode\W+(gps|[\w.]+MODE_GPS)""")
        or all(each.yaw is None and each.texture_x is None for each in every_link)
    )
    if by_gps:
        places = _comparable(site, places)
    positions = _positions(places) if by_gps and len(places) == len(nodes) else {}
    if any(node.markers for node in nodes) and document.mentions(_MARKER_THAT_LEADS):
        site.warn("a marker leads to a node by script, and no script is run. Make it a link.")
    named = []
    for node in nodes:
        picture = partial(_picture, document, site, node)
        viewpoint = make_viewpoint(picture, [])
        if not all(each.node_id for each in links[node.id]):
            site.warn_of_aimless_link(node.id, "nodeId")
        hotspots, size = [], _photo_size(viewpoint.panorama)
        for each in [*links[node.id], *site.hotspots(node.id, node.markers, shape)]:
            there = each.gps or places.get(each.node_id or "")
            if by_gps and there and (here := places.get(node.id)):
                each = each.model_copy(update=_towards(here[: len(there)], there[: len(here)]))
            if size and ((each.texture_x or 0) > size[0] or (each.texture_y or 0) > size[1]):
                site.warn(
                    f"{node.id!r} has a hotspot outside its photo of {size[0]} by {size[1]} "
                    "pixels. Use the photo at the size that the tour was made for."
                )
            if hotspot := _hotspot(each, viewpoint.panorama, size):
                hotspots.append((each.node_id, hotspot))
            elif each.node_id and not viewpoint.problem:
                site.warn(
                    f"the link from {node.id!r} to {each.node_id!r} is left out: it has no yaw."
                )
        title = joined(node.name, node.caption)
        viewpoint = make_viewpoint(partial(replace, viewpoint), hotspots, title)
        if position := positions.get(node.id):
            viewpoint = replace(viewpoint, north=0.0, north_from="tour", position=position)
        named.append((node.id, viewpoint))
    return make_tour(site, site.title, named, start)


def _comparable(site: Site, places: dict[str, list[float]]) -> dict[str, list[float]]:
    if odd := next((name for name, at in places.items() if abs(at[1]) > 90), None):
        site.warn(
            f"{odd!r} has the latitude {places[odd][1]:g}, so its links may point the wrong way. "
            "Write gps as longitude, then latitude."
        )
    if len(set(map(len, places.values()))) < 2:
        return places
    # Or those with none would lie at sea level, far below the rest.
    site.warn("only some nodes have an altitude, so none is used. Give one to all.")
    return {name: at[:2] for name, at in places.items()}


def _towards(here: list[float], there: list[float]) -> dict[str, float]:
    """Along a great circle, from one longitude, latitude and altitude to another."""
    to_there = turned(-there[0], there[1])[:, 1]
    west, up, north = to_there @ turned(-here[0], here[1])
    metres = math.degrees(math.atan2(math.hypot(west, north), up)) * _METRES_PER_DEGREE
    return {
        "yaw": round(math.degrees(math.atan2(-west, north)), 6),
        "pitch": math.degrees(math.atan2(sum(there[2:]) - sum(here[2:]), metres)),
    }


def _positions(places: dict[str, list[float]]) -> dict[str, Position]:
    """Metres east, north and up. Empty where the author made them up, just to aim the arrows."""
    longitude, latitude, *_ = next(iter(places.values()))
    positions = {
        name: (
            math.remainder(at[0] - longitude, 360)
            * math.cos(math.radians(latitude))
            * _METRES_PER_DEGREE,
            (at[1] - latitude) * _METRES_PER_DEGREE,
            sum(at[2:], 0.0),
        )
        for name, at in places.items()
    }
    is_one_site = all(math.hypot(*each) < _WIDEST_SITE for each in positions.values())
    return positions if is_one_site and len(set(positions.values())) == len(places) else {}


def _photo_size(panorama: Panorama) -> tuple[int, int] | None:
    is_one_photo = len(panorama.files) == 1 and panorama.layout == "equirectangular"
    return read_tags(photo).size if is_one_photo and (photo := panorama.files[0]) else None


def _hotspot(
    given: _Hotspot, panorama: Panorama, size: tuple[int, int] | None
) -> LinkHotspot | None:
    tooltip = given.tooltip.get("content") if isinstance(given.tooltip, dict) else given.tooltip
    text = joined(given.name, plain_text(tooltip), given.html, given.content)
    if given.yaw is not None:
        return LinkHotspot(given.yaw, given.pitch, text=text)
    corners = filter(None, (_hotspot(each, panorama, size) for each in given.corners))
    if angles := [(each.yaw or 0, each.pitch) for each in corners]:
        return LinkHotspot(*mean_angles(angles), text=text)
    if given.texture_x is None or given.texture_y is None or not size:
        return None
    coverage = panorama.coverage or Coverage()
    yaw = (given.texture_x / size[0] % 1 - 0.5) * coverage.width
    pitch = coverage.centre_pitch + (0.5 - given.texture_y / size[1] % 1) * coverage.height
    return LinkHotspot(
        *angles_of(np.array(panorama.rotation) @ turned(yaw, pitch)[:, 1]), text=text
    )


def _picture(document: Document, site: Site, node: _Node) -> Viewpoint:
    data = node.pano_data if isinstance(node.pano_data, _PanoData) else _PanoData()
    if isinstance(node.pano_data, dict):
        site.warn(f"the panoData of {node.id!r} is left out. Write a plain number for each value.")
    given = node.panorama
    if isinstance(given, dict) and "tileUrl" in given:
        given = _tiles(document, site, given) or given.get("baseUrl")
    tags, off_centre = PhotoTags(), 0.0
    if isinstance(given, str):
        path = site.photo(given)
        tags = viewed_tags(own := read_tags(path))
        if tags.size and tags != own and not data.full_width:
            # This viewer stretches no photo: it centres one that is not 2:1 on the sphere.
            data = data.model_copy(update={"full_width": max(tags.size[0], 2 * tags.size[1])})
        tags, off_centre = _cropped(tags, data)
        panorama = photo_panorama(path, tags, turned(0))
    else:
        panorama = given if isinstance(given, Panorama) else _cube(site, given)
    heading = tags.heading if data.pose_heading is None else data.pose_heading
    pitch = tags.pitch if data.pose_pitch is None else data.pose_pitch
    roll = tags.roll if data.pose_roll is None else data.pose_roll
    # The viewer turns the photo by its pose and then by the correction; hotspots stay put.
    fix = node.sphere_correction
    pose = turned(heading or 0, pitch, -roll) @ turned(off_centre)
    rotation = as_rotation(turned(-fix.pan, -fix.tilt, fix.roll) @ pose)
    north = None if heading is None else fix.pan
    return Viewpoint(replace(panorama, rotation=rotation), north=north, north_from="gpano")


def _cropped(tags: PhotoTags, data: _PanoData) -> tuple[PhotoTags, float]:
    """With the crop that the tour gives, and the yaw of that crop's centre."""
    if not (data.full_width and tags.size):
        return tags, tags.off_centre
    width = (data.cropped_width or tags.size[0]) / data.full_width
    height = 2 * (data.cropped_height or tags.size[1]) / data.full_width
    left = (1 - width) / 2 if data.cropped_x is None else data.cropped_x / data.full_width
    top = (1 - height) / 2 if data.cropped_y is None else 2 * data.cropped_y / data.full_width
    if coverage := crop_coverage(width, height, top):
        return replace(tags, coverage=coverage, cylindrical=False), (
            left + width / 2 - 0.5
        ) % 1 * 360
    return tags, 0.0


def _cube(site: Site, given: object) -> Panorama:
    options = given if isinstance(given, dict) else {}
    # Unless told to flip them, this viewer takes the top and bottom turned round from the others'.
    poles_turned = not options.get("flipTopBottom")
    if isinstance(path := options.get("path"), str):
        if options.get("type") == "net":
            return cube_sheet(site.photo(path), _NET)
        letters = {name: letter for letter, name in _FACE_NAMES.items()}
        order = options["order"] if isinstance(options.get("order"), list) else letters
        return cube_sheet(
            site.photo(path), "".join(letters.get(str(each), "") for each in order), poles_turned
        )
    paths = options.get("paths", given)
    if isinstance(paths, list):
        paths = dict(zip(_FACE_NAMES.values(), paths, strict=False))
    urls = [paths.get(_FACE_NAMES[face]) for face in FACES] if isinstance(paths, dict) else []
    files = tuple(site.photo(url) if isinstance(url, str) else None for url in urls)
    if not any(files):
        raise BadPhoto("it names no photo, or a script works the name out. Write the photo's path.")
    return PackedPanorama(files, "skybox", packing=Packing(poles_turned=poles_turned))


def _tiles(document: Document, site: Site, given: dict[str, Any]) -> Panorama | None:
    """None where the base picture must serve."""
    listed = checked(
        site.file, given.get("levels") or [given], TypeAdapter(list[_Tiles]), _EXPECTED
    )
    is_cube = bool(listed[0].face_size)

    def url(level: int, face: str, row: int, column: int) -> str | None:
        arguments = [_FACE_NAMES[face]] if is_cube else []
        found = document.substitute(given["tileUrl"], *arguments, column, row, level)
        return found if isinstance(found, str) else None

    levels = [Level(partial(url, index), each.tiling) for index, each in enumerate(listed[:20])]
    try:
        panorama = from_levels(site, levels, is_cube)
    except BadPhoto:
        if given.get("baseUrl"):
            return None
        raise
    poles_turned = is_cube and not given.get("flipTopBottom")
    return replace(panorama, packing=replace(panorama.packing, poles_turned=poles_turned))
