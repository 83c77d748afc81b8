"""The nodes of Photo Sphere Viewer's virtual tour (photo-sphere-viewer.js.org), version 4 or 5.

Angles are radians unless they end in `deg`, and pitch is upwards.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field, TypeAdapter, model_validator

from roomwalk.data.formats.fields import folded, key_of
from roomwalk.data.formats.files import checked
from roomwalk.errors import InputError
from roomwalk.numbers import Amount, Number, to_number
from roomwalk.tours.camera import Floats, angles_of, mean_angles, turned
from roomwalk.tours.entries import (
    Entry,
    Floor,
    Name,
    Text,
    Unknown,
    floor_number,
    joined,
    members,
    plain_text,
    value_of,
)
from roomwalk.tours.pages import Document
from roomwalk.tours.photo_sphere_viewer_pose import Convention, possible_conventions
from roomwalk.tours.photos import (
    BadPhoto,
    PackedPanorama,
    Packing,
    PhotoTags,
    Tiling,
    crop_coverage,
    opened,
    read_tags,
)
from roomwalk.tours.pictures import Level, cube_sheet, from_levels, photo_panorama
from roomwalk.tours.scenes import Hotspot, make_tour, make_viewpoint
from roomwalk.tours.scripts import Function
from roomwalk.tours.site import Site
from roomwalk.tours.sphere import FACES, is_whole_sphere
from roomwalk.tours.tour import LinkHotspot, Tour, Viewpoint, as_rotation, check_size
from roomwalk.world.geometry import Position
from roomwalk.world.observation import Coverage, Panorama

_EXPECTED = "Photo Sphere Viewer's nodes, each with an id, a panorama and links"
_FACE_NAMES = {"L": "left", "F": "front", "R": "right", "B": "back", "U": "top", "D": "bottom"}
_NET = ".U..LFRB.D.."
# The heading and pitch of each face's centre, as seen from inside the cube.
_FACE_CENTRES = {"front": (0, 0), "right": (90, 0), "back": (180, 0), "left": (-90, 0)}
_FACE_CENTRES |= {"top": (0, 90), "bottom": (0, -90)}
_NEEDED_KEYS = ("id", "panorama", "gps", "position", "spherecorrection", "panodata")
_MOST_DEGREES_APART = 2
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
    texture_face: str | None = None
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
    pano_data: Any = None
    floor: Floor = None
    data: Any = None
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


@dataclass(frozen=True)
class _Picture:
    """A node's picture before the viewer turns it."""

    panorama: Panorama
    size: tuple[int, int] | None = None
    """Of the photo or of one face, in the pixels that place hotspots."""
    tags: PhotoTags = field(default_factory=PhotoTags)
    data: _PanoData = field(default_factory=_PanoData)


def find_photo_sphere_viewer(document: Document) -> Iterator[Tour]:
    objects = [(file, value) for file, value in document.containers if isinstance(value, dict)]
    starts = [call[1] for call in document.scripts.calls("setNodes") if call[1:]]
    starts += [value_of(value, "startnodeid") for _, value in objects]
    starts += [call[0] for call in document.scripts.calls("setCurrentNode") if call]
    named = [str(start) for start in starts if type(start) in (str, int)]
    tables = [(file, nodes) for file, value in document.containers if (nodes := _as_nodes(value))]
    viewers = [(file, value) for file, value in objects if "container" in value]
    corrected = [viewer for _, viewer in viewers if tables and viewer.get("sphereCorrection")]
    tables = tables or [
        (file, [viewer | {"id": _name_of(viewer["panorama"])}])
        for file, viewer in viewers
        if isinstance(viewer.get("panorama"), str | list | dict)
    ]
    for file, listed in tables:
        check_size(file, len(listed))
        site = document.site(file)
        by_id: dict[str, object] = {}
        for node in listed:
            site.require(node, _NEEDED_KEYS)
            if isinstance(node, Unknown):
                continue
            site.require(node.get("links"))
            if corrected and not node.get("sphereCorrection"):
                # Whether a node takes it depends on the version, and on the node before.
                problem = "the viewer has a sphereCorrection, which only some nodes may get"
                site.refuse(corrected[0], problem, "Give one to each node")
            if by_id.setdefault(name := str(node["id"]), node) != node:
                raise InputError(f"{file}: two scenes are called {name!r}. Rename one.")
        nodes = list(checked(file, by_id, TypeAdapter(dict[str, _Node]), _EXPECTED).values())
        known = {folded(node.id) for node in nodes}
        start = min(named, key=lambda name: folded(name) not in known, default=None)
        yield _read(document, site, nodes, start)


def _name_of(panorama: object) -> str:
    return (PurePosixPath(panorama).stem[:100] if isinstance(panorama, str) else "") or "start"


def _as_nodes(value: Any) -> list[Any]:
    """From a list, or from the table by id that a page keeps for `getNode`."""
    entries = value.items() if isinstance(value, dict) else enumerate(value)
    nodes = [{"id": key} | n for key, n in entries if isinstance(n, dict) and "panorama" in n]
    # A page may make its nodes from a template, in which nothing is written out.
    written = [node for node in nodes if not isinstance(node["id"], Unknown)]
    if not any(isinstance(node.get("links"), list) for node in written):
        return []
    return [*nodes, *(entry for entry in members(value) if isinstance(entry, Unknown))]


def _read(document: Document, site: Site, nodes: list[_Node], start: str | None) -> Tour:
    shape = TypeAdapter(_Hotspot)
    links = {node.id: list(site.hotspots(node.id, node.links, shape, "nodeid")) for node in nodes}
    every_link = [link for listed in links.values() for link in listed]
    by_gps = bool(every_link) and bool(
        document.search(r"""positionMode\W+(gps|[\w.]+MODE_GPS)""")
        or all(link.yaw is None and link.texture_x is None for link in every_link)
    )
    places = {node.id: node.gps for node in nodes if node.gps and by_gps}
    if len(set(map(len, places.values()))) > 1:
        # Or those with no altitude would lie at sea level, far below the rest.
        places = {name: at[:2] for name, at in places.items()}
    positions = _positions(places) if len(places) == len(nodes) else {}
    if any(node.markers for node in nodes) and (where := document.search(_MARKER_THAT_LEADS)):
        problem = "a script makes markers lead to nodes, and roomwalk runs no scripts"
        site.refuse(where, problem, "Write those markers as links")
    conventions, adapter = possible_conventions(document, site), _adapter(document)
    named = []
    for node in nodes:
        if not all(link.node_id for link in links[node.id]):
            problem = f"a link from {node.id[:60]!r} has no nodeId"
            site.refuse(next(iter(members(node.links))), problem, "Give it one")
        markers = [] if isinstance(node.markers, Unknown) else node.markers
        hotspots = [*links[node.id], *site.hotspots(node.id, markers, shape)]
        try:
            picture, problem_of_photo = _picture(document, site, node, adapter), None
        except BadPhoto as error:
            picture, problem_of_photo = _Picture(Panorama(())), str(error)
        viewpoint, *others = (
            _viewpoint(node, picture, hotspots, places, convention) for convention in conventions
        )
        if not problem_of_photo and any(_differ(viewpoint, other) for other in others):
            site.refuse(
                None,
                f"versions of Photo Sphere Viewer turn the photo of {node.id[:60]!r} in different "
                "ways, and these files do not say exactly which one shows it",
                "Give the version, as in --viewer-version 5.14.1",
            )
            viewpoint = replace(viewpoint, links={})
        for link in links[node.id]:
            if link.node_id and link.node_id not in viewpoint.links and not problem_of_photo:
                problem = f"the link from {node.id[:60]!r} to {link.node_id[:60]!r} has no place"
                site.refuse(next(iter(members(node.links))), problem, "Give it a yaw and a pitch")
        if position := positions.get(node.id):
            viewpoint = replace(viewpoint, north=0.0, north_from="tour", position=position)
        named.append((node.id, replace(viewpoint, problem=problem_of_photo)))
    return make_tour(site, site.title, named, start)


def _adapter(document: Document) -> str:
    """How the page tells the viewer to take a single photo."""
    if document.search(r"adapter\W+[\w.]*DualFisheye"):
        return "dual fisheye"
    return "without tags" if document.search(r"useXmpData\W+(false|!1)") else "plain"


def _viewpoint(
    node: _Node,
    picture: _Picture,
    hotspots: list[_Hotspot],
    places: dict[str, list[float]],
    convention: Convention,
) -> Viewpoint:
    """The viewer turns the photo by its pose and then by the correction. Angles stay put."""
    tags, data, fix = picture.tags, picture.data, node.sphere_correction
    heading = tags.heading if data.pose_heading is None else data.pose_heading
    pitch = tags.pitch if data.pose_pitch is None else data.pose_pitch
    roll = tags.roll if data.pose_roll is None else data.pose_roll
    pose = convention.pose(heading or 0, pitch, roll)
    shown = convention.correction(fix.pan, fix.tilt, fix.roll) @ pose
    # What the author set by eye looks right in their version. A camera's own tags are right as
    # they stand, though most versions show them wrongly.
    is_levelled = bool(fix.tilt or fix.roll) or (data.pose_pitch, data.pose_roll) != (None, None)
    is_panned = is_levelled or bool(fix.pan) or data.pose_heading is not None
    pan = convention.heading * (heading or 0) - fix.pan if is_panned else heading or 0
    true = shown if is_levelled else turned(pan, pitch, roll)
    north = None
    if heading is not None:
        north = heading - pan if data.pose_heading is None else fix.pan
    rotation = true @ turned(tags.off_centre)
    found: list[Hotspot] = []
    for hotspot in hotspots:
        there, here = hotspot.gps or places.get(hotspot.node_id or ""), places.get(node.id)
        angles: tuple[float, float] | None
        if here and there:
            angles = _towards(here[: len(there)], there[: len(here)])
        else:
            angles = _angles(hotspot, picture, true @ shown.T, rotation)
        tip = hotspot.tooltip
        tooltip = plain_text(tip.get("content") if isinstance(tip, dict) else tip)
        text = joined(hotspot.name, tooltip, hotspot.html, hotspot.content)
        if angles:
            found.append((hotspot.node_id, LinkHotspot(*angles, text=text)))
    panorama = replace(picture.panorama, rotation=as_rotation(rotation))
    floor = floor_number(value_of(node.data, "floor")) if node.floor is None else node.floor
    return make_viewpoint(
        partial(Viewpoint, panorama, north=north, north_from="gpano"),
        found,
        joined(node.name, node.caption),
        floor,
    )


def _differ(one: Viewpoint, other: Viewpoint) -> bool:
    """Whether they put the horizon or a link at different pixels of the photo."""

    def in_photo(viewpoint: Viewpoint) -> Floats:
        links = [turned(link.yaw or 0, link.pitch)[:, 1] for link in viewpoint.links.values()]
        return np.asarray(np.array([(0, 0, 1), *links]) @ viewpoint.panorama.rotation)

    cosines = (in_photo(one) * in_photo(other)).sum(axis=1)
    return bool(cosines.min() < math.cos(math.radians(_MOST_DEGREES_APART)))


def _towards(here: list[float], there: list[float]) -> tuple[float, float]:
    """The yaw and pitch along a great circle. A place is a longitude, latitude and altitude."""
    to_there = turned(-there[0], there[1])[:, 1]
    west, up, north = to_there @ turned(-here[0], here[1])
    metres = math.degrees(math.atan2(math.hypot(west, north), up)) * _METRES_PER_DEGREE
    yaw = round(math.degrees(math.atan2(-west, north)), 6)
    return yaw, math.degrees(math.atan2(sum(there[2:]) - sum(here[2:]), metres))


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
    is_one_site = all(math.hypot(*at) < _WIDEST_SITE for at in positions.values())
    return positions if is_one_site and len(set(positions.values())) == len(places) else {}


def _angles(
    given: _Hotspot, picture: _Picture, from_viewer: Floats, from_photo: Floats
) -> tuple[float, float] | None:
    """Its yaw and pitch. The matrices turn the viewer's frame and the photo's to the tour's."""
    if given.yaw is not None:
        if np.allclose(from_viewer, np.eye(3)):
            return given.yaw, given.pitch
        return angles_of(from_viewer @ turned(given.yaw, given.pitch)[:, 1])
    corners = (_angles(corner, picture, from_viewer, from_photo) for corner in given.corners)
    if angles := list(filter(None, corners)):
        return mean_angles(angles)
    if given.texture_x is None or given.texture_y is None or not picture.size:
        return None
    right, up = given.texture_x / picture.size[0] - 0.5, 0.5 - given.texture_y / picture.size[1]
    panorama = picture.panorama
    if panorama.layout == "equirectangular":
        coverage = panorama.coverage or Coverage()
        yaw, pitch = right * coverage.width, coverage.centre_pitch + up * coverage.height
        return angles_of(from_photo @ turned(yaw, pitch)[:, 1])
    if not (centre := _FACE_CENTRES.get(given.texture_face or "")):
        return None
    is_turned = centre[1] and isinstance(panorama, PackedPanorama) and panorama.packing.poles_turned
    face = turned(*centre, 180 if is_turned else 0)
    return angles_of(from_photo @ face @ np.array([right, 0.5, up]))


def _picture(document: Document, site: Site, node: _Node, adapter: str) -> _Picture:
    given, pano_data = node.panorama, node.pano_data
    if isinstance(given, dict) and "tileUrl" in given:
        return _tiles(document, site, given)
    if isinstance(given, dict) and "path" in given and "type" not in given:
        given, pano_data = given["path"], given.get("data") or pano_data
    if not isinstance(given, str):
        return _cube(site, given)
    with opened(path := site.photo(given)):
        own = read_tags(path)
    if adapter == "dual fisheye":
        return _Picture(PackedPanorama((path,), packing=Packing(dual_fisheye=True)))
    if isinstance(pano_data, Function) and "pose" in pano_data.source:
        problem = "a function gives the photo's pose, and roomwalk runs no scripts"
        site.refuse(pano_data, problem, "Write the panoData out")
    written = pano_data if isinstance(pano_data, dict) else {}
    data = checked(f"{site.file}, {node.id[:60]}", written, TypeAdapter(_PanoData), _EXPECTED)
    tags = PhotoTags(own.size) if adapter == "without tags" else own
    is_cropped = tags.coverage and not tags.assumed
    if own.size and not is_cropped and not data.full_width and not is_whole_sphere(*own.size):
        # This viewer stretches no photo: it centres one that is not 2:1 on the sphere.
        data = data.model_copy(update={"full_width": max(own.size[0], 2 * own.size[1])})
    tags = _cropped(tags, data)
    return _Picture(photo_panorama(path, tags, turned(0)), own.size, tags, data)


def _cropped(tags: PhotoTags, data: _PanoData) -> PhotoTags:
    """With the crop that the tour gives."""
    if not (data.full_width and tags.size):
        return tags
    width = (data.cropped_width or tags.size[0]) / data.full_width
    height = 2 * (data.cropped_height or tags.size[1]) / data.full_width
    left = (1 - width) / 2 if data.cropped_x is None else data.cropped_x / data.full_width
    top = (1 - height) / 2 if data.cropped_y is None else 2 * data.cropped_y / data.full_width
    if coverage := crop_coverage(width, height, top):
        off_centre = (left + width / 2 - 0.5) % 1 * 360
        return replace(tags, coverage=coverage, cylindrical=False, off_centre=off_centre)
    return replace(tags, off_centre=0.0)


def _cube(site: Site, given: object) -> _Picture:
    options = given if isinstance(given, dict) else {}
    # Unless told to flip them, this viewer takes the top and bottom turned round from the others'.
    poles_turned = not options.get("flipTopBottom")
    if isinstance(url := options.get("path"), str):
        letters = {name: letter for letter, name in _FACE_NAMES.items()}
        order = options["order"] if isinstance(options.get("order"), list) else letters
        sheet = "".join(letters.get(str(name), "") for name in order)
        if options.get("type") == "net":
            sheet, poles_turned = _NET, False
        with opened(path := site.photo(url)) as image:
            side = round(math.sqrt(image.width * image.height / max(1, len(sheet)))) or 1
        return _Picture(cube_sheet(path, sheet, poles_turned), (side, side))
    paths = options.get("paths", given)
    if isinstance(paths, list):
        paths = dict(zip(_FACE_NAMES.values(), paths, strict=False))
    urls = [paths.get(_FACE_NAMES[face]) for face in FACES] if isinstance(paths, dict) else []
    files = tuple(site.photo(url) if isinstance(url, str) else None for url in urls)
    if not (first := next(filter(None, files), None)):
        raise BadPhoto("it names no photo. Write the photo's path.")
    with opened(first) as image:
        cube = PackedPanorama(files, "skybox", packing=Packing(poles_turned=poles_turned))
        return _Picture(cube, image.size)


def _tiles(document: Document, site: Site, given: dict[str, Any]) -> _Picture:
    listed = checked(
        site.file, given.get("levels") or [given], TypeAdapter(list[_Tiles]), _EXPECTED
    )
    first, is_cube = listed[0].tiling, bool(listed[0].face_size)
    size = (first.width, first.height) if first.height > 0 else None

    def url(level: int, face: str, row: int, column: int) -> str | None:
        arguments = [_FACE_NAMES[face]] if is_cube else []
        found = document.scripts.call(given["tileUrl"], *arguments, column, row, level)
        return found if isinstance(found, str) else None

    levels = [Level(partial(url, index), tiles.tiling) for index, tiles in enumerate(listed[:20])]
    try:
        panorama = from_levels(site, levels, is_cube)
    except BadPhoto:
        if not (base := given.get("baseUrl")):
            raise
        if isinstance(base, str):
            return _Picture(Panorama((site.photo(base),)), size)
        return replace(_cube(site, base), size=size)
    poles_turned = is_cube and not given.get("flipTopBottom")
    packing = replace(panorama.packing, poles_turned=poles_turned)
    return _Picture(replace(panorama, packing=packing), size)
