"""A tour for the Pannellum viewer (pannellum.org). Angles are degrees, and pitch is upwards."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, ClassVar, Self
from urllib.parse import unquote

from pydantic import Field, TypeAdapter, model_validator

from roomwalk.data.formats.fields import by_folded_name, folded, key_of
from roomwalk.data.formats.files import checked
from roomwalk.numbers import Number
from roomwalk.tours.camera import turned
from roomwalk.tours.entries import (
    Entry,
    Floor,
    Name,
    Text,
    Unknown,
    containers_in,
    members,
    value_of,
)
from roomwalk.tours.pages import Document
from roomwalk.tours.photos import BadPhoto, PhotoTags, Tiling, read_tags
from roomwalk.tours.pictures import Level, from_levels, photo_panorama, viewed_tags
from roomwalk.tours.scenes import make_tour, make_viewpoint
from roomwalk.tours.scripts import Function
from roomwalk.tours.site import Site
from roomwalk.tours.tour import LinkHotspot, Tour, Viewpoint, as_rotation, check_size
from roomwalk.world.observation import Coverage, Panorama

_EXPECTED = "a Pannellum tour: scenes, each with a panorama and hotSpots"
# Pannellum lists front, right, back, left, up, down.
_SKYBOX_ORDER = (4, 0, 1, 2, 3, 5)
_PICTURE_KEYS = {"panorama", "cubemap", "multires"}
# What pages call these things in a table of their own, from which they make Pannellum's.
_OWN_PICTURE_KEYS = ("image", "imageurl", "imagesrc", "img", "src", "pano", "url")
_PLACING_KEYS = {"basepath", "northoffset", "haov", "vaov", "horizonpitch", "horizonroll"}
_TEXT_KEYS = {"id", "title", "name", "label", "text", "createtooltipargs", "cssclass", "type"}
_OWN_TARGET_KEYS = (
    "target",
    "targetid",
    "targetscene",
    "targetsceneid",
    "scene",
    "to",
    "nextscene",
)


class _HotSpot(Entry):
    synonyms: ClassVar = dict.fromkeys(_OWN_TARGET_KEYS, "leads_to") | {"label": "text"}

    type: Any = None
    scene_id: Name | None = None
    yaw: Number | None = None
    pitch: Number = 0.0
    target_yaw: Annotated[Number | str | None, Field(union_mode="left_to_right")] = None
    text: Text = ""
    url: Any = None
    leads_to: Any = None
    click_handler_func: Any = None
    click_handler_args: Any = None
    create_tooltip_args: Text = ""

    @model_validator(mode="before")
    @classmethod
    def _is_dead_if_undefined(cls, given: object) -> object:
        """A link whose sceneId is undefined leads nowhere, whatever its handler does with it."""
        is_link = isinstance(given, dict) and given.get("type") == "scene"
        if isinstance(given, dict) and is_link and given.get("sceneId", "") is None:
            return given | {"clickHandlerFunc": None}
        return given

    @model_validator(mode="after")
    def _is_placed(self) -> Self:
        if self.scene_id and self.yaw is None:
            raise ValueError("a link needs a yaw")
        return self


class _MultiRes(Entry):
    base_path: str = ""
    path: str = ""
    fallback_path: str = ""
    extension: str = "jpg"
    tile_resolution: int = 0
    max_level: Annotated[int, Field(ge=0, le=20)] = 0
    cube_resolution: Annotated[int, Field(ge=0, le=10**6)] = 0


class _Options(Entry):
    synonyms: ClassVar = dict.fromkeys(_OWN_PICTURE_KEYS, "own_picture") | {
        "name": "title",
        "hotspot": "hot_spots",
    }

    type: str = ""
    title: Text = ""
    floor: Floor = None
    panorama: str | None = None
    own_picture: Any = None
    cube_map: Annotated[list[str | None], Field(min_length=6, max_length=6)] | None = None
    multi_res: _MultiRes | None = None
    base_path: str = ""
    haov: Annotated[Number, Field(ge=1, le=360)] | None = None
    vaov: Annotated[Number, Field(ge=1, le=360)] | None = None
    v_offset: Annotated[Number, Field(ge=-90, le=90)] | None = None
    horizon_pitch: Number | None = None
    horizon_roll: Number | None = None
    north_offset: Number | None = None
    ignore_gpano_xmp: bool = False
    hot_spots: Any = None
    first_scene: Name | None = None

    def over(self, other: "_Options") -> "_Options":
        given = self.model_fields_set & _Options.model_fields.keys()
        return other.model_copy(update={key: getattr(self, key) for key in given})

    def address(self, url: str) -> str:
        return url if re.match(r"/|\w+:", url) else self.base_path + url


class _Config(_Options):
    default: _Options = Field(default_factory=_Options)
    scenes: dict[str, _Options] = Field(min_length=1)


def find_pannellum(document: Document) -> Iterator[Tour]:
    """Whole configs; failing those, tables of scenes that a script hands over; then one scene."""
    keys = _PICTURE_KEYS | set(_OWN_PICTURE_KEYS if document.search("pannellum") else ())
    configs, tables, singles = [], [], []
    scripts = document.scripts
    additions = [call[:2] for call in scripts.calls("addScene") if call[1:]]
    added = {str(name): scene for name, scene in additions if not isinstance(name, Unknown)}
    for file, value in document.containers:
        if isinstance(scenes := value_of(value, "scenes"), dict):
            scenes = {name: scene for name, scene in (scenes | added).items() if scene is not None}
            if any(_has(scene, keys) for scene in (*scenes.values(), value_of(value, "default"))):
                top = {key: part for key, part in value.items() if key_of(key) != "scenes"}
                configs.append((file, value, _with_opening_scene(top, scenes)))
        elif scenes := _as_table(value, keys):
            tables.append((file, value, {"scenes": scenes}))
        elif _has(value, _PICTURE_KEYS) and not _has(value, {"container"}):
            singles.append((file, value, _with_opening_scene(value, dict(added), file)))
    calls = [*scripts.calls("addHotSpot"), *([hotspot] for hotspot in scripts.stray_hotspots)]
    # A tour is known by the key that it is kept under, or by the element that shows it.
    objects = (value for _, value in document.containers if isinstance(value, dict))
    labels: dict[int, object] = {id(value[key]): key for value in objects for key in value}
    labels |= {id(call[1]): call[0] for call in scripts.calls("viewer") if call[1:]}
    is_table = bool(tables and not configs)
    for file, written, config in configs or tables or singles:
        site = document.site(file)
        # What a script does with its own table is to hand that table's links to the viewer.
        for name, _ in [] if is_table else additions:
            site.require(name)
        tour = _read(site, config, [] if is_table else calls)
        _refuse_unread_links(site, value_of(config, "scenes"), tour)
        label = labels.get(id(written))
        yield replace(tour, label=label if isinstance(label, str) else "")


def _has(value: object, keys: set[str]) -> bool:
    entries = value.items() if isinstance(value, dict) else ()
    return any(key_of(key) in keys and isinstance(part, str | list | dict) for key, part in entries)


def _as_table(value: Any, keys: set[str]) -> dict[str, object]:
    scenes = [scene for scene in members(value) if not isinstance(scene, Unknown)]
    pictured = sum(_has(scene, keys) for scene in scenes)
    # Any list of pictures has an image or a src.
    is_tour = any(_has(scene, _PICTURE_KEYS | {"hotspots", "hotspot"}) for scene in scenes)
    if not (is_tour and len(value) > 1 and pictured and all(value_of(s, *keys) for s in scenes)):
        return {}
    if isinstance(value, dict):
        return value
    ids = (value_of(scene, "id", "sceneid") for scene in value)
    names = [str(name if isinstance(name, str | int) else at) for at, name in enumerate(ids)]
    return dict(zip(names, value, strict=True))


def _refuse_unread_links(site: Site, scenes: dict[str, Any], tour: Tour) -> None:
    """Beside a yaw, a page may name the next scene under any key, which only its script knows."""
    for name, scene in scenes.items():
        links = tour.viewpoints[name].links if name in tour.viewpoints else {}
        for part in containers_in(scene):
            is_aimed = isinstance(part, dict) and any("yaw" in key.lower() for key in part)
            if not is_aimed or (part is scene and links) or value_of(part, "sceneid"):
                continue
            for end in (part[key] for key in part if key_of(key) not in _TEXT_KEYS):
                is_scene = isinstance(end, str) and not end.isdecimal() and end in scenes
                if is_scene and end != name and end not in links:
                    site.refuse(
                        part,
                        f"only the page's script knows how {name!r} leads to {end!r}",
                        "Write the link in hotSpots, with a sceneId and a yaw",
                    )


def _with_opening_scene(
    top: dict[str, object], scenes: dict[str, object], file: Path | None = None
) -> dict[str, object]:
    """A picture at the top level is the scene that the viewer opens with."""
    if (
        not _has(top, _PICTURE_KEYS)
        or value_of(top, "firstscene")
        or value_of(value_of(top, "default"), "firstscene")
    ):
        return top | {"scenes": scenes}
    photo = value_of(top, "panorama")
    name = PurePosixPath(unquote(photo)).stem[:100] if isinstance(photo, str) else ""
    name = name or (file.stem if file else "start")
    return {"default": value_of(top, "default"), "scenes": {name: top} | scenes}


def _read(site: Site, given: dict[str, Any], added_hotspots: list[list[object]]) -> Tour:
    check_size(site.file, len(given["scenes"]))
    for scene in (*given["scenes"].values(), value_of(given, "default")):
        own_picture = () if _has(scene, _PICTURE_KEYS) else _OWN_PICTURE_KEYS
        site.require(scene, {*_PICTURE_KEYS, *_PLACING_KEYS, *own_picture})
        site.require(value_of(scene, "hotspots", "hotspot"))
    written = {name: s for name, s in given["scenes"].items() if not isinstance(s, Unknown)}
    config = checked(site.file, given | {"scenes": written}, TypeAdapter(_Config), _EXPECTED)
    start = config.over(config.default).first_scene
    shape, named = TypeAdapter(_HotSpot), []
    spelled = by_folded_name(config.scenes) | {name: name for name in config.scenes}
    added = _by_scene(site, added_hotspots, spelled, len(config.scenes))
    for name, scene in config.scenes.items():
        options = config.over(scene.over(config.default))
        hotspots = [
            (_target(site, name, hotspot, config.scenes, spelled), _hotspot(hotspot))
            for listed in (options.hot_spots, added.get(name))
            for hotspot in site.hotspots(name, listed, shape, "sceneid", *_OWN_TARGET_KEYS)
        ]
        picture = partial(_picture, site, options)
        named.append((name, make_viewpoint(picture, hotspots, scene.title, scene.floor)))
    return make_tour(site, site.title, named, start)


def _by_scene(
    site: Site, calls: list[list[object]], spelled: dict[str, str], count: int
) -> dict[str, list[object]]:
    """`addHotSpot` with no scene adds to the one on show, which is plain only if there is one."""
    added: dict[str, list[object]] = {}
    for hotspot, *rest in filter(None, calls):
        given = rest[0] if rest else next(iter(spelled)) if count == 1 else None
        if scene := _scene_called(given, spelled):
            added.setdefault(scene, []).append(hotspot)
        elif isinstance(hotspot, Unknown) or value_of(hotspot, "sceneid"):
            site.refuse(
                hotspot,
                "a script adds or changes a hotspot, and only running it would show in which scene",
                "Write it in its scene's hotSpots",
            )
    return added


def _scene_called(given: object, spelled: dict[str, str]) -> str | None:
    if type(given) not in (str, int):
        return None
    return spelled.get(str(given)) or spelled.get(folded(str(given)))


def _hotspot(given: _HotSpot) -> LinkHotspot:
    arrival = given.target_yaw if isinstance(given.target_yaw, float) else None
    return LinkHotspot(given.yaw, given.pitch, arrival, given.text or given.create_tooltip_args)


def _target(
    site: Site, name: str, hotspot: _HotSpot, scenes: dict[str, _Options], spelled: dict[str, str]
) -> str | None:
    """Pages also change scene in a click handler, or by opening the next scene's own page."""
    if hotspot.scene_id:
        return hotspot.scene_id
    arguments, handler = hotspot.click_handler_args, hotspot.click_handler_func
    code = handler.source if isinstance(handler, Function) else ""
    named = [
        # Only a key that is meant for a scene may spell it another way. A text may name a room.
        _scene_called(hotspot.leads_to, spelled),
        *(members(arguments) or [arguments]),
        *re.findall(r"""\(\s*["'`]([^"'`]+)["'`]""", code),
    ]
    scene = next((str(n) for n in named if type(n) in (str, int) and str(n) in scenes), None)
    if scene and hotspot.yaw is not None:
        return scene
    if scene or "loadScene" in code:
        problem = "a hotspot changes the scene, but its yaw or its scene is not written out"
        site.refuse(handler, problem, "Give it a sceneId and a yaw")
    is_page = isinstance(hotspot.url, str) and re.fullmatch(r"[^:#?]+\.(html?|php)", hotspot.url)
    if is_page and len(scenes) == 1 and hotspot.yaw is not None:
        return PurePosixPath(unquote(hotspot.url)).name
    if not hotspot.url and folded(str(hotspot.type)) == "scene":
        site.warn(f"a link from {name[:60]!r} names no scene of the tour, so it is left out.")
    return None


def _picture(site: Site, scene: _Options) -> Viewpoint:
    kind = scene.type.lower()
    photo = scene.panorama or (scene.own_picture if isinstance(scene.own_picture, str) else None)
    cube: Panorama | None = None
    tags = PhotoTags()
    if scene.multi_res and (kind == "multires" or not photo):
        cube = from_levels(site, _levels(scene, scene.multi_res), is_cube=True)
    elif scene.cube_map and any(scene.cube_map) and (kind == "cubemap" or not photo):
        urls = (scene.cube_map[face] for face in _SKYBOX_ORDER)
        files = tuple(site.photo(scene.address(url)) if url else None for url in urls)
        cube = Panorama(files, "skybox")
    elif photo:
        path = site.photo(scene.address(photo))
        tags = viewed_tags(read_tags(path))
        tags = PhotoTags() if scene.ignore_gpano_xmp and not tags.assumed else tags
    else:
        raise BadPhoto("it names no photo. Give it a panorama, a cubeMap or a multiRes.")
    pitch = tags.pitch if scene.horizon_pitch is None else scene.horizon_pitch
    roll = tags.roll if scene.horizon_roll is None else scene.horizon_roll
    levelling = turned(0, pitch, roll)
    if cube:
        panorama = replace(cube, rotation=as_rotation(levelling))
    else:
        panorama = photo_panorama(path, _with_given_coverage(scene, tags), levelling)
    if scene.north_offset is not None:
        return Viewpoint(panorama, north=scene.north_offset, north_from="tour")
    return Viewpoint(panorama, north=tags.heading, north_from="gpano")


def _with_given_coverage(scene: _Options, tags: PhotoTags) -> PhotoTags:
    height = scene.vaov and min(scene.vaov, 180.0)
    given = {"width": scene.haov, "height": height, "centre_pitch": scene.v_offset}
    if changes := {key: value for key, value in given.items() if value is not None}:
        recorded = None if tags.cylindrical else tags.coverage
        return replace(tags, coverage=replace(recorded or Coverage(), **changes), cylindrical=False)
    return tags


def _levels(scene: _Options, tiles: _MultiRes) -> list[Level]:
    base = tiles.base_path if "//" in tiles.base_path else scene.base_path + tiles.base_path

    def url(pattern: str, level: int, face: str, row: int, column: int) -> str:
        values = {"%l0": level - 1, "%l": level, "%s": face.lower(), "%y": row, "%x": column}
        path = re.sub("%l0|%[lsxy]", lambda found: str(values[found[0]]), pattern)
        return f"{base}{path}.{tiles.extension}"

    levels = []
    for level in range(1, tiles.max_level + 1) if tiles.path else ():
        # Each level is half of the next, rounded down.
        side, tile = tiles.cube_resolution >> (tiles.max_level - level), tiles.tile_resolution
        levels.append(Level(partial(url, tiles.path, level), Tiling.square(side, tile)))
    return levels + ([Level(partial(url, tiles.fallback_path, 0))] if tiles.fallback_path else [])
