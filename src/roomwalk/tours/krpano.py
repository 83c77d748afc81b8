"""A krpano tour (krpano.com). Angles are degrees, `atv` is downwards, and names have no case."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
from lxml import etree
from lxml.etree import _Element as Element

from roomwalk.numbers import to_number
from roomwalk.tours.camera import angles_of, mean_angles, turned
from roomwalk.tours.entries import floor_number, joined, plain_text
from roomwalk.tours.photos import BadPhoto, Tiling, cylinder_coverage, read_tags
from roomwalk.tours.pictures import Level, cube_sheet, from_levels
from roomwalk.tours.scenes import Hotspot, make_tour, make_viewpoint
from roomwalk.tours.site import MOST_BYTES, IncompleteTour, Site
from roomwalk.tours.tour import LinkHotspot, Tour, Viewpoint, as_rotation, check_size
from roomwalk.tours.xml_files import EncryptedXml, number_in, read_xml
from roomwalk.world.observation import Coverage

_MOST_FILES, _DEEPEST = 5000, 50
_SIDES = {"L": "left", "F": "front", "R": "right", "B": "back", "U": "up", "D": "down"}
_SOURCES = ("cube", "sphere", "cylinder", "cubestrip", "flat", "front")
_FOLDER_PLACEHOLDER = re.compile(
    r"(?i)%(VIEWER|SWFPATH|FIRSTXML|CURRENTXML|HTMLPATH|BASEDIR|ROOT)%/?"
)
_CHANGES_SCENE = re.compile(r"(?i)(loadscene|loadpano|nextscene)\w*\(")
_ADDS_A_HOTSPOT = re.compile(r"(?i)addhotspot\(")
# Skins and plugins hold no scenes, and are often not published with the tour.
_STOCK_FOLDERS = {"skin", "plugins"}
_NARROWEST_PANORAMA = 30

_Attributes = dict[str, str]


@dataclass
class _Scene:
    attributes: _Attributes
    where: str
    elements: list[tuple[Element, Path]] = field(default_factory=list)
    """Each with the file that it is written in."""

    def all(self, tag: str) -> list[tuple[Element, Path]]:
        return [(element, file) for element, file in self.elements if element.tag == tag]


@dataclass
class _Hotspot:
    attributes: _Attributes
    points: list[_Attributes]
    file: Path
    where: str


def read_krpano(site: Site, read: set[Path], start: str = "") -> Tour | None:
    """None for a skin, a plugin or other XML with no panorama. Its files are added to `read`."""
    return _Reader(site, read).tour(start)


class _Reader:
    def __init__(self, site: Site, read: set[Path]) -> None:
        self._site, self._read = site, read
        self._scenes: dict[str, _Scene] = {}
        self._styles: dict[str, _Attributes] = {}
        self._texts: dict[tuple[str, str], str] = {}
        """Of actions and data elements, by tag and name."""
        self._settings: _Attributes = {}
        self._run_at_start: list[str] = []
        self._scripted_links: list[str] = []
        self._unread_includes: list[tuple[str, str]] = []
        """The file and line of each, and what is wrong."""
        self._including: list[Path] = []
        self._files_read = self._bytes_read = 0
        self._loaded: dict[Path, str | None] = {}
        self._add_file_as_scene(site.file)

    def tour(self, start_in_page: str) -> Tour | None:
        site, named, seen = self._site, [], set()
        # A hotspot that loads another file adds its scenes.
        while waiting := [key for key in self._scenes if key not in seen]:
            check_size(site.file, len(self._scenes))
            seen |= set(waiting)
            named += [self._viewpoint(self._scenes[key]) for key in waiting]
        ends = {end.lower() for _, scene in named if scene for end in scene.links}
        for where, problem in self._unread_includes:
            # An include is usually a plugin. It held part of the tour if a scene is missing.
            if not ends <= seen or (not named and site.file.stem == "tour"):
                site.refuse(where, problem, "Put a readable copy there")
            site.warn(f"{problem}, so the tour is read without it.")
        if not named:
            return None
        for where in self._scripted_links:
            problem = "a script adds links, and roomwalk runs no scripts"
            site.refuse(where, problem, "Write them as hotspot elements")
        return make_tour(site, site.title, named, self._start(start_in_page))

    def _start(self, in_page: str) -> str | None:
        given = in_page or self._settings.get("startscene", "")
        if given.lower() in self._scenes or given.isdecimal():
            return self._name(given)
        for script in (self._with_actions(self._settings.get("onstart", "")), *self._run_at_start):
            # krpano's own template has the start's number in it.
            numbered = re.search(r"(?i)startscene\s*,\s*(?:get\()?scene\[(\d+)\]", script)
            if start := (numbered and self._name(numbered[1])) or self._scene_in(script):
                return start
        return given or None

    def _add_file_as_scene(self, file: Path) -> str | None:
        """Older tours have a file for each panorama, and no scene elements."""
        if file not in self._loaded:
            name = file.parent.name if file.stem.lower() in self._scenes else file.stem
            self._include(file, read_xml(file), top := _Scene({"name": name}, str(file)))
            self._loaded[file] = name if top.all("image") else None
            if top.all("image"):
                self._scenes.setdefault(name.lower(), top)
        return self._loaded[file]

    def _include(self, file: Path, root: Element, scene: _Scene) -> None:
        self._read.add(file)
        self._including.append(file)
        if root.tag == "krpano":
            self._settings = _attributes(root) | self._settings
            self._collect(root, file, scene)
        self._including.pop()

    def _collect(self, parent: Element, file: Path, scene: _Scene) -> None:
        is_stock = _is_stock(Path(os.path.relpath(file, self._site.file.parent)).as_posix())
        for element in parent.iter(etree.Element) if not is_stock else ():
            script = " ".join(map(str, [element.text, *element.attrib.values()]))
            if _ADDS_A_HOTSPOT.search(script) and re.search("(?i)linkedscene|loadscene", script):
                self._scripted_links.append(f"{file}, line {element.sourceline}")
        waiting = [
            (element, scene) for element in parent.iterchildren(etree.Element, reversed=True)
        ]
        while waiting:
            element, scene = waiting.pop()
            attributes, where = _attributes(element), f"{file}, line {element.sourceline}"
            name = attributes.get("name", "").lower()
            if attributes.get("if", "").lower() in ("0", "false"):
                continue
            match element.tag:
                case "include":
                    self._follow_include(attributes.get("url", ""), file, where, scene)
                case "krpano" | "scene":
                    if element.tag == "scene":
                        # As in krpano, a scene with no name gets one, and a later one replaces it.
                        attributes["name"] = attributes.get("name") or f"n{len(self._scenes)}"
                        scene = self._scenes[attributes["name"].lower()] = _Scene(attributes, where)
                    inner = element.iterchildren(etree.Element, reversed=True)
                    waiting += [(child, scene) for child in inner]
                case "style":
                    self._styles[name] = self._styles.get(name, {}) | attributes
                case "action" | "data" if not name.startswith("skin_"):  # Not the stock skin's.
                    self._texts[element.tag, name] = element.text or ""
                    if attributes.get("autorun", "").lower() == "onstart":
                        self._run_at_start.append(element.text or "")
                case _:
                    scene.elements.append((element, file))

    def _follow_include(self, url: str, file: Path, where: str, scene: _Scene) -> None:
        found, root = self._site.existing(self._address(url, file)), None
        if found in self._including:
            return
        problem = f"the included file {url[:200]!r} is not in the tour's folder"
        if found:
            self._check_limits(found)
            problem = f"the included file {url[:200]!r} is encrypted"
            try:
                root = read_xml(found)
            except IncompleteTour as error:
                if not isinstance(error, EncryptedXml) and not _is_stock(url):
                    raise
        if found and root is not None:
            self._include(found, root, scene)
        elif scene is self._scenes.get(scene.attributes["name"].lower()) and not _is_stock(url):
            self._site.refuse(where, problem, "Put a readable copy there")
        elif not _is_stock(url):
            self._unread_includes.append((where, problem))

    def _check_limits(self, file: Path) -> None:
        self._files_read += 1
        self._bytes_read += file.stat().st_size
        is_too_deep = len(self._including) >= _DEEPEST
        if is_too_deep or self._files_read > _MOST_FILES or self._bytes_read > MOST_BYTES:
            raise IncompleteTour(
                f"{self._site.file}: its includes pass the limit of {_DEEPEST} in a chain, "
                f"{_MOST_FILES} files or {MOST_BYTES // 10**6} MB. Put its scenes in fewer files."
            )

    def _address(self, url: str, file: Path) -> str:
        """From the first file's folder. A plain address counts from the file that it is in."""
        url = re.sub(r"%\$(\w+)%", lambda name: self._settings.get(name[1].lower(), ""), url)
        if placeholder := _FOLDER_PLACEHOLDER.match(url):
            url = url[placeholder.end() :]
            if placeholder[1].upper() != "CURRENTXML":
                return url
        if re.match(r"/|\w+:", url):
            return url
        return f"{os.path.relpath(file.parent, self._site.file.parent)}/{url}"

    def _styled(self, own: _Attributes) -> _Attributes:
        merged: _Attributes = {}
        for style in own.get("style", "").lower().split("|"):
            merged |= self._styles.get(style.strip(), {})
        return merged | own

    def _viewpoint(self, scene: _Scene) -> tuple[str, Viewpoint | None]:
        name = scene.attributes["name"]
        images = [(image, file) for image, file in scene.all("image") if _sources(image)]
        if not images and not scene.all("preview"):
            return name, None
        image = self._styled(_attributes(images[0][0])) if images else {}
        is_narrow = number_in(image, "hfov", scene.where, 360) < _NARROWEST_PANORAMA
        if images and (_sources(images[0][0])[0].tag == "flat" or is_narrow):
            return name, None
        hotspots = (self._hotspot(hotspot, image) for hotspot in self._merged_hotspots(scene))
        viewpoint = make_viewpoint(
            partial(self._picture, scene, images),
            filter(None, hotspots),
            _text(scene.attributes.get("title", "")),
            floor_number(scene.attributes.get("floor")),
        )
        # The signs of x and z are not documented. These are the ones that level published tours.
        parts = [*image.get("prealign", "").split("|"), "", ""][:3]
        x, y, z = (number_in({"prealign": part}, "prealign", scene.where) for part in parts)
        panorama = replace(viewpoint.panorama, rotation=as_rotation(turned(y, x, -z)))
        # krpano's tools write heading="0.0" where the photo has none.
        north = number_in(scene.attributes, "heading", scene.where) or None
        return name, replace(viewpoint, panorama=panorama, north=north, north_from="tour")

    def _merged_hotspots(self, scene: _Scene) -> list[_Hotspot]:
        """As in krpano, a later element with the same name changes the earlier one."""
        merged: dict[object, _Hotspot] = {}
        for element, file in scene.all("hotspot"):
            given = _attributes(element)
            new = _Hotspot({}, [], file, f"{file}, line {element.sourceline}")
            hotspot = merged.setdefault(given.get("name", "").lower() or len(merged), new)
            hotspot.attributes |= given
            hotspot.points = list(map(_attributes, element.iterchildren("point"))) or hotspot.points
        return list(merged.values())

    def _hotspot(self, hotspot: _Hotspot, image: _Attributes) -> Hotspot | None:
        given = self._styled(hotspot.attributes)
        pressed = (given.get(key, "") for key in ("ondown", "onup"))
        script = ";".join([given.get("onclick", ""), *filter(_CHANGES_SCENE.search, pressed)])
        end = given.get("linkedscene") or self._clicked(script, hotspot.file)
        if not end and _CHANGES_SCENE.search(self._with_actions(script)):
            problem = "only running its script would show where this hotspot leads"
            self._site.refuse(hotspot.where, problem, "Give it a linkedscene")
        texts = (given.get(key, "") for key in ("title", "tooltip", "text", "html"))
        shown = re.findall(r"(?i)showtext\(\s*([^,)]+)", given.get("onhover", ""))
        text = joined(*(self._shown(written.strip("'\" ")) for written in (*texts, *shown)))
        try:
            if "tx" in given and (_number(given, "depth", 1) == 0 or "ath" not in given):
                # In a 3D tour the hotspot has a place in the room: x right, y down, z forward.
                origin = {} if given.get("torigin") == "image" else image
                x, y, z = (_number(given, f"t{a}") - _number(origin, f"o{a}") for a in "xyz")
                yaw, pitch = angles_of(np.array([x, z, -y]))
            else:
                yaw, pitch = mean_angles(
                    (to_number(point["ath"]), -to_number(point.get("atv") or 0))
                    for point in hotspot.points or [given]
                )
        except (KeyError, ValueError):
            if end:
                problem = f"the link to {end[:60]!r} has no plain number for its direction"
                self._site.refuse(hotspot.where, problem, "Give it an ath and an atv")
            return None
        arrival = None
        with suppress(ValueError):
            arrival = to_number(given.get("linkedscene_lookat", "").split(",")[0])
        return end, LinkHotspot(round(yaw, 9), round(pitch, 9), arrival, text)

    def _shown(self, text: str) -> str:
        if text.startswith("data:"):
            text = self._texts.get(("data", text.removeprefix("data:").lower()), "")
        return "" if re.match(r"(get|calc)[:(]", text) else _text(text)

    def _clicked(self, script: str, file: Path) -> str | None:
        """The scene or file that a click names, itself or in an action of the tour's."""
        for url in re.findall(r"""(?i)loadpano(?:scene)?\(\s*['"]?([^,'")]+\.xml)""", script):
            if found := self._site.existing(self._address(url, file)):
                return self._add_file_as_scene(found) or self._scene_in(script)
        loaded = re.search(r"""(?i)loadscene\(\s*['"]?([^,'"()%]+)['"]?\s*[,)]""", script)
        if loaded and not loaded[1].startswith(("get:", "calc:")):
            return self._name(loaded[1].strip())
        if _CHANGES_SCENE.search(actions := self._with_actions(script)):
            return self._scene_in(script) or self._scene_in(actions)
        return self._scene_in(script)

    def _scene_in(self, script: str) -> str | None:
        """The one scene whose name is an argument in a script."""
        words = re.findall(r"""[(,]\s*['"]?([^,'"();]+?)['"]?\s*(?=[,)])""", script)
        # A name may itself hold brackets.
        words += re.findall(r"""(?i)loadscene\(\s*['"]?([^,'"]+)""", script)
        names = {word.strip().lower() for word in words if not word.isdecimal()} & {*self._scenes}
        return self._name(names.pop()) if len(names) == 1 else None

    def _with_actions(self, script: str) -> str:
        """With the text of the actions that it calls, and of those they call."""
        texts, seen = [script], set[str]()
        for text in texts:
            called = dict.fromkeys(re.findall(r"(\w+)\s*(?:[(;]|$)", text.lower()))
            texts += [self._texts.get(("action", name), "") for name in called if name not in seen]
            seen |= {*called}
        return " ".join(texts)

    def _name(self, written: str) -> str:
        """A number is a scene's place in the tour."""
        scenes = list(self._scenes.values())
        scene = self._scenes.get(written.lower())
        if not scene and written.isdecimal() and len(written) < 5 and int(written) < len(scenes):
            scene = scenes[int(written)]
        return scene.attributes["name"] if scene else written

    def _picture(self, scene: _Scene, images: list[tuple[Element, Path]]) -> Viewpoint:
        preview = None
        for element, file in scene.all("preview"):
            given = _attributes(element)
            strip = self._site.existing(self._address(given.get("url", ""), file))
            width, height = (strip and read_tags(strip).size) or (1, 1)
            if strip and 6 in (width / height, height / width):
                preview = cube_sheet(strip, given.get("striporder", "LFRBUD").upper())
        if not images and preview:
            return Viewpoint(preview)
        if not images:
            raise BadPhoto("it has no image. Export the tour again.")
        first, file = images[0]
        image, source = self._styled(_attributes(first)), _sources(first)[0]
        if image.get("stereo") == "true" and image.get("stereoformat"):
            raise BadPhoto("its image holds both eyes' views. Export the tour without stereo.")
        if source.tag == "cubestrip":
            path = self._site.photo(self._address(source.get("url", ""), file))
            return Viewpoint(cube_sheet(path, source.get("striporder", "LFRBUD").upper()))
        # Further images are the same picture for phones and headsets.
        alike = [pair for pair in images if _sources(pair[0])[0].tag == source.tag]
        levels = [level for pair in alike for level in self._levels(*pair)]
        panorama = from_levels(self._site, levels, source.tag in ("cube", "front"), preview)
        if panorama.layout == "skybox":
            return Viewpoint(panorama)
        tiling, path = panorama.packing.tiling, next(filter(None, panorama.files))
        size = (tiling.width, tiling.height) if tiling else read_tags(path).size or (2, 1)
        is_cylinder = source.tag == "cylinder"
        coverage = _coverage(image | _attributes(source), *size, is_cylinder)
        packing = replace(panorama.packing, cylindrical=is_cylinder)
        return Viewpoint(replace(panorama, coverage=coverage, packing=packing))

    def _levels(self, image: Element, file: Path) -> Iterator[Level]:
        for source in _sources(image):
            parent = source.getparent()
            holder = image if parent is None else parent
            given = self._styled(_attributes(image)) | _attributes(holder) | _attributes(source)
            sides = {str(side.tag): side.get("url", "") for side in holder}
            url = partial(self._tile_url, given, sides, file)
            tile = int(_number(given, "tilesize"))
            if re.fullmatch(
                r"\d{1,6}(,\d{1,6}(x\d{1,6}){0,2}){1,20}",
                sizes := given.get("multires", "").replace(" ", ""),
            ):
                # The tile size, then each level's width, height and own tile size.
                common, *listed = (list(map(int, size.split("x"))) for size in sizes.split(","))
                for number, (width, *rest) in enumerate(listed, 1):
                    height, side = [*rest, width][0], [*rest[1:], *common][0]
                    yield Level(partial(url, number), Tiling(width, height, side, side))
            elif "tiledimagewidth" in given:
                width, height = (
                    int(_number(given, f"tiledimage{side}")) for side in ("width", "height")
                )
                yield Level(partial(url, 1), Tiling(width, height or width, tile, tile))
            else:
                yield Level(partial(url, 1))

    def _tile_url(
        self,
        given: _Attributes,
        sides: _Attributes,
        file: Path,
        level: int,
        face: str,
        row: int,
        column: int,
    ) -> str:
        first = int(_number(given, "baseindex", 1))
        labels = dict(zip(_SIDES, given.get("cubelabels", "l|f|r|b|u|d").split("|"), strict=False))
        values = {
            "s": labels.get(face, ""),
            "t": given.get("stereolabels", "1").split("|")[0],
            "l": level,
        }
        values |= dict.fromkeys("vyr", row + first) | dict.fromkeys("hxuc", column + first)
        url = self._address(sides.get(_SIDES.get(face, "")) or given.get("url", ""), file)
        # Each 0 after the % is one more digit. %20 and %c3 are no placeholders.
        return re.sub(
            r"%(?!c[0-9a-f]%)(0{0,5})([stlvyrhxuc])",
            lambda found: str(values[found[2]]).zfill(len(found[1]) + 1),
            url,
        )


def _is_stock(address: str) -> bool:
    return not _STOCK_FOLDERS.isdisjoint(address.lower().split("/")[:-1])


def _attributes(element: Element) -> _Attributes:
    """An attribute for some devices only, such as `ath.desktop`, stands in for a missing one."""
    given = {str(key).lower(): str(value).strip() for key, value in element.attrib.items()}
    return {key.partition(".")[0]: value for key, value in given.items()} | given


def _sources(image: Element) -> list[Element]:
    return list(image.iter(*_SOURCES))


def _number(attributes: _Attributes, key: str, default: float = 0.0) -> float:
    with suppress(KeyError, ValueError):
        return to_number(attributes[key])
    return default


def _text(markup: str) -> str:
    """krpano writes HTML with square brackets."""
    tags = r"(?i)\[(/?(?:a|b|br|center|div|em|font|h\d|i|img|li|p|span|strong|u|ul)\b[^\]]*)\]"
    return plain_text(re.sub(tags, r"<\1>", markup[:10_000]))


def _coverage(given: _Attributes, width: int, height: int, is_cylinder: bool) -> Coverage:
    across, offset = min(max(_number(given, "hfov", 360), 1), 360), _number(given, "voffset")
    natural = (
        cylinder_coverage(across, width, height).height if is_cylinder else across * height / width
    )
    tall = min(max(_number(given, "vfov") or natural, 1), 179 if is_cylinder else 180)
    limit = (179 if is_cylinder else 180) / 2 - tall / 2
    return Coverage(across, tall, min(max(-offset, -limit), limit))
