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

from roomwalk.data.formats.fields import tidy
from roomwalk.data.formats.files import read_text
from roomwalk.errors import InputError
from roomwalk.numbers import to_number
from roomwalk.tours.camera import angles_of, mean_angles, turned
from roomwalk.tours.photos import BadPhoto, Tiling, cylinder_coverage, read_tags
from roomwalk.tours.pictures import Level, cube_sheet, from_levels
from roomwalk.tours.site import Site
from roomwalk.tours.tour import (
    LinkHotspot,
    Tour,
    Viewpoint,
    as_rotation,
    check_size,
    joined,
    make_tour,
    make_viewpoint,
    plain_text,
)
from roomwalk.world.observation import Coverage

_MOST_FILES = 5000
_SIDES = {"L": "left", "F": "front", "R": "right", "B": "back", "U": "up", "D": "down"}
_SOURCES = ("cube", "sphere", "cylinder", "cubestrip", "flat", "front")
_FOLDER_PLACEHOLDER = re.compile(
    r"(?i)%(VIEWER|SWFPATH|FIRSTXML|CURRENTXML|HTMLPATH|BASEDIR|ROOT)%/?"
)
_LOADS = re.compile(r"(?i)load(scene|pano)\(")
_NEXT_SCENE = re.compile(r"(?i)skin_nextscene(_loop)?\(\s*([+-]?\d{1,4})\s*\)")
_ADDS_A_HOTSPOT = re.compile(r"(?i)addhotspot\(")
_ABOUT_THE_DEVICE = re.compile(r"(?i)vr|device|browser|mobile|tablet|desktop|webgl|html5|flash")
# Skins and plugins hold no scenes, and are often not published with the tour.
_STOCK_FOLDERS = {"skin", "plugins"}
_NARROWEST_PANORAMA = 30

_Attributes = dict[str, str]


@dataclass
class _Scene:
    attributes: _Attributes
    elements: list[tuple[Element, Path]] = field(default_factory=list)
    """Each with the file that it is written in."""

    def all(self, tag: str) -> list[tuple[Element, Path]]:
        return [each for each in self.elements if each[0].tag == tag]

    @property
    def source(self) -> list[bytes]:
        return [etree.tostring(element, with_tail=False) for element, _ in self.elements]


@dataclass
class _Hotspot:
    attributes: _Attributes
    points: list[_Attributes]
    file: Path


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
        self._including: list[Path] = []
        self._files_read = 0
        self._loaded: dict[Path, str | None] = {}
        self._add_file_as_scene(site.file)

    def tour(self, start_in_page: str) -> Tour | None:
        site, named, seen = self._site, [], set()
        # A hotspot that loads another file adds its scenes.
        while waiting := [key for key in self._scenes if key not in seen]:
            check_size(site.file, len(self._scenes))
            seen |= set(waiting)
            named += [self._viewpoint(self._scenes[key]) for key in waiting]
        flat = [name for name, viewpoint in named if viewpoint is None]
        places = [(name, viewpoint) for name, viewpoint in named if viewpoint]
        if flat and not places:
            raise InputError(
                f"{site.file}: has no 360° scene, only flat pictures. Give another tour."
            )
        if not places:
            return None
        start = self._start(start_in_page)
        tour = make_tour(site, site.title, places, None if start in flat else start).without(flat)
        notes = [f"Scene {name!r} is dropped: it is no panorama." for name in flat]
        return replace(tour, notes=(*tour.notes, *notes))

    def _start(self, in_page: str) -> str | None:
        given = in_page or self._settings.get("startscene", "")
        if given.lower() in self._scenes or given.isdecimal():
            return self._name(given)
        onstart = self._settings.get("onstart", "")
        scripts = [onstart, self._texts.get(("action", onstart.lower().rstrip("();")), "")]
        for script in (*scripts, *self._run_at_start):
            # krpano's own template has the start's number in it.
            numbered = re.search(r"(?i)startscene\s*,\s*(?:get\()?scene\[(\d+)\]", script)
            if start := self._scene_in(script) or (numbered and self._name(numbered[1])):
                return start
        return given or None

    def _add_file_as_scene(self, file: Path) -> str | None:
        """Older tours have a file for each panorama, and no scene elements."""
        if file not in self._loaded:
            top = _Scene(
                {"name": file.parent.name if file.stem.lower() in self._scenes else file.stem}
            )
            self._include(file, top)
            self._loaded[file] = top.attributes["name"] if top.all("image") else None
            if top.all("image"):
                self._scenes.setdefault(top.attributes["name"].lower(), top)
        return self._loaded[file]

    def _include(self, file: Path, scene: _Scene) -> None:
        self._files_read += 1
        if self._files_read > _MOST_FILES:
            raise InputError(
                f"{self._site.file}: includes over {_MOST_FILES} files. Split the tour."
            )
        if file not in self._including:
            self._read.add(file)
            root = _parse(file, self._site.warnings)
            self._including.append(file)
            if root.tag == "krpano":
                self._settings = _attributes(root) | self._settings
                self._collect(root, file, scene)
            self._including.pop()

    def _collect(self, parent: Element, file: Path, scene: _Scene) -> None:
        for element in parent.iterchildren(etree.Element):
            attributes = _attributes(element)
            name = attributes.get("name", "").lower()
            if attributes.get("if", "").lower() in ("0", "false"):
                continue
            self._warn_of_scripted_hotspots(element, file)
            match element.tag:
                case "include":
                    self._follow_include(attributes.get("url", ""), file, scene)
                case "krpano":
                    self._collect(element, file, scene)
                case "scene" if name:
                    earlier, self._scenes[name] = self._scenes.get(name), _Scene(attributes)
                    self._collect(element, file, self._scenes[name])
                    if earlier and earlier.source != self._scenes[name].source:
                        self._site.warn(
                            f"two scenes are called {name!r}, and the last is read. Rename one."
                        )
                case "scene":
                    self._site.warn("a scene has no name, so it is left out. Give it one.")
                case "style":
                    self._styles[name] = self._styles.get(name, {}) | attributes
                case "action" | "data":
                    self._texts[element.tag, name] = element.text or ""
                    if attributes.get("autorun", "").lower() == "onstart":
                        self._run_at_start.append(element.text or "")
                case _:
                    scene.elements.append((element, file))

    def _warn_of_scripted_hotspots(self, element: Element, file: Path) -> None:
        script = " ".join(map(str, [element.text, *element.attrib.values()]))
        if _ADDS_A_HOTSPOT.search(script) and not _is_stock(
            Path(os.path.relpath(file, self._site.file.parent)).as_posix()
        ):
            self._site.warnings.append(
                f"{file}, line {element.sourceline}: adds a hotspot by script, and no script is "
                "run. If it is a link, write it as a hotspot element."
            )

    def _follow_include(self, url: str, file: Path, scene: _Scene) -> None:
        is_stock = _is_stock(url)
        try:
            if found := self._site.existing(self._address(url, file)):
                self._include(found, scene)
            elif not is_stock:
                self._site.warn(f"includes {url[:200]!r}, which is not in the tour's folder.")
        except InputError as error:
            if self._files_read > _MOST_FILES:
                raise
            self._site.warnings += [] if is_stock else [str(error)]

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
        images = [(each, file) for each, file in scene.all("image") if _sources(each)]
        if not images and not scene.all("preview"):
            return name, None
        images = self._unconditional(name, images)
        image = self._styled(_attributes(images[0][0])) if images else {}
        if images and (
            _sources(images[0][0])[0].tag == "flat"
            or _number(image, "hfov", 360) < _NARROWEST_PANORAMA
        ):
            return name, None
        self._check_angles(name, scene.attributes | image)
        found = (self._hotspot(name, each, image) for each in self._merged_hotspots(scene))
        hotspots = list(filter(None, found))
        title = _text(scene.attributes.get("title", ""))
        viewpoint = make_viewpoint(partial(self._picture, scene, images), hotspots, title)
        # The signs of x and z are not documented. These are the ones that level published tours.
        x, y, z = (
            _number({"": part}, "") for part in [*image.get("prealign", "").split("|"), "", ""][:3]
        )
        panorama = replace(viewpoint.panorama, rotation=as_rotation(turned(y, x, -z)))
        # krpano's tools write heading="0.0" where the photo has none.
        north = _number(scene.attributes, "heading") or None
        return name, replace(viewpoint, panorama=panorama, north=north, north_from="tour")

    def _unconditional(
        self, scene: str, images: list[tuple[Element, Path]]
    ) -> list[tuple[Element, Path]]:
        """Only the first, where a script chooses among different pictures."""
        conditions = filter(None, (_attributes(each).get("if") for each, _ in images))
        if len(images) < 2 or all(map(_ABOUT_THE_DEVICE.search, conditions)):
            return images
        self._site.warn(
            f"{scene!r} chooses its image by an if, and no script is run, so the first is read. "
            "Keep only the one that you mean."
        )
        return images[:1]

    def _merged_hotspots(self, scene: _Scene) -> list[_Hotspot]:
        """A later element with the same name changes the earlier one."""
        merged, by_name = [], dict[str, _Hotspot]()
        for element, file in scene.all("hotspot"):
            given = _attributes(element)
            points = [_attributes(each) for each in element.iterchildren("point")]
            name = given.get("name", "").lower()
            if name and (earlier := by_name.get(name)):
                ends = {"linkedscene", "onclick"} & given.keys() & earlier.attributes.keys()
                if all(earlier.attributes[key] == given[key] for key in ends):
                    earlier.attributes |= given
                    earlier.points = points or earlier.points
                    continue
                self._site.warn(
                    f"two hotspots of {scene.attributes['name']!r} are called {name!r}. Both are "
                    "read, though krpano shows only the last. Rename or delete one."
                )
            by_name[name] = _Hotspot(given, points, file)
            merged.append(by_name[name])
        return merged

    def _check_angles(self, scene: str, given: _Attributes) -> None:
        for key in ("heading", "hfov", "vfov", "voffset", "prealign"):
            try:
                for part in filter(None, given.get(key, "").split("|")):
                    to_number(part)
            except ValueError as error:
                self._site.warn(f"the {key} of {scene!r} {error}, so it is left out. Mend it.")

    def _hotspot(
        self, scene: str, hotspot: _Hotspot, image: _Attributes
    ) -> tuple[str | None, LinkHotspot] | None:
        given = self._styled(hotspot.attributes)
        pressed = (given.get(key, "") for key in ("ondown", "onup"))
        script = ";".join([given.get("onclick", ""), *filter(_LOADS.search, pressed)])
        end = (
            given.get("linkedscene")
            or self._next_scene(scene, script)
            or self._clicked(script, hotspot.file)
        )
        if not end and _LOADS.search(self._with_actions(script)):
            self._site.warn_of_aimless_link(scene, "linkedscene")
        if end and "false" in (given.get(key, "").lower() for key in ("visible", "enabled")):
            # An action may show it later.
            self._site.warn(
                f"the link from {scene!r} to {end[:60]!r} is read, though it starts hidden or "
                "disabled. Delete it if there is no such way."
            )
        texts = (given.get(key, "") for key in ("title", "tooltip", "text", "html"))
        shown = re.findall(r"(?i)showtext\(\s*([^,)]+)", given.get("onhover", ""))
        text = joined(*(self._shown(each.strip("'\" ")) for each in (*texts, *shown)))
        points = hotspot.points or [given]
        try:
            if "tx" in given and (_number(given, "depth", 1) == 0 or "ath" not in given):
                # In a 3D tour the hotspot has a place in the room: x right, y down, z forward.
                origin = {} if given.get("torigin") == "image" else image
                x, y, z = (_number(given, f"t{a}") - _number(origin, f"o{a}") for a in "xyz")
                yaw, pitch = angles_of(np.array([x, z, -y]))
            else:
                yaw, pitch = mean_angles(
                    (to_number(p["ath"]), -to_number(p.get("atv") or 0)) for p in points
                )
        except (KeyError, ValueError):
            if end:
                self._site.warn(
                    f"the link from {scene!r} to {end[:60]!r} has no plain ath, so it is left out."
                )
            return None
        arrival = None
        with suppress(ValueError):
            arrival = to_number(given.get("linkedscene_lookat", "").split(",")[0])
        return end, LinkHotspot(round(yaw, 9), round(pitch, 9), arrival, text)

    def _next_scene(self, scene: str, script: str) -> str | None:
        """Where the stock skin's next and previous buttons lead."""
        if not (call := _NEXT_SCENE.search(script)):
            return None
        keys = list(self._scenes)
        index = keys.index(scene.lower()) + int(call[2])
        return self._name(keys[index % len(keys)]) if call[1] or 0 <= index < len(keys) else None

    def _shown(self, text: str) -> str:
        if text.startswith("data:"):
            text = self._texts.get(("data", text.removeprefix("data:").lower()), "")
        return "" if re.match(r"(get|calc)[:(]", text) else _text(text)

    def _clicked(self, script: str, file: Path) -> str | None:
        """The scene that an action loads. Actions are searched for its name, never run."""
        for url in re.findall(r"""(?i)loadpano\(\s*['"]?([^,'")]+\.xml)""", script):
            if found := self._site.existing(self._address(url, file)):
                return self._add_file_as_scene(found) or self._scene_in(script)
        return self._scene_in(script)

    def _scene_in(self, script: str) -> str | None:
        # A name may itself hold brackets.
        loaded = re.search(r"""(?i)loadscene\(\s*['"]?([^,'"]+)""", script)
        if loaded and loaded[1].strip().lower() in self._scenes:
            return self._name(loaded[1].strip())
        if loaded := re.search(r"""(?i)loadscene\(\s*['"]?([^,'"()]+)['"]?\s*[,)]""", script):
            return self._name(loaded[1].strip())
        called = (
            self._texts.get(("action", each.lower()), "") for each in re.findall(r"\w+", script)
        )
        for text in (script, *called):
            arguments = re.findall(r"""[(,]\s*['"]?([^,'"();]+?)['"]?\s*(?=[,)])""", text)
            names = {
                each.lower() for each in arguments if not each.isdecimal()
            } & self._scenes.keys()
            if len(names) == 1:
                return self._name(names.pop())
        return self._loaded_in_the_end(script)

    def _loaded_in_the_end(self, script: str) -> str | None:
        """The one scene that is loaded by a script, with the actions that it calls."""
        loaded = re.findall(r"""(?i)loadscene\(\s*['"]?([^,'"()]+)""", self._with_actions(script))
        names = {each.strip().lower() for each in loaded}
        return self._name(names.pop()) if len(names) == 1 and names <= {*self._scenes} else None

    def _with_actions(self, script: str) -> str:
        """With the text of the actions that it calls, and of those they call."""
        texts, seen = [script], set[str]()
        for text in texts:
            fresh = {each.lower() for each in re.findall(r"(\w+)\(", text)} - seen
            seen |= fresh
            texts += filter(None, (self._texts.get(("action", each)) for each in fresh))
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
        alike = [each for each in images if _sources(each[0])[0].tag == source.tag]
        levels = [level for each in alike for level in self._levels(*each)]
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
            sides = {str(each.tag): each.get("url", "") for each in holder}
            url = partial(self._tile_url, given, sides, file)
            tile = int(_number(given, "tilesize"))
            if re.fullmatch(
                r"\d{1,6}(,\d{1,6}(x\d{1,6}){0,2}){1,20}",
                sizes := given.get("multires", "").replace(" ", ""),
            ):
                # The tile size, then each level's width, height and own tile size.
                common, *listed = (list(map(int, each.split("x"))) for each in sizes.split(","))
                for number, (width, *rest) in enumerate(listed, 1):
                    height, side = [*rest, width][0], [*rest[1:], *common][0]
                    yield Level(partial(url, number), Tiling(width, height, side, side))
            elif "tiledimagewidth" in given:
                width, height = (
                    int(_number(given, f"tiledimage{each}")) for each in ("width", "height")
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


def _parse(file: Path, warnings: list[str]) -> Element:
    text = re.sub(r"^\s*<\?xml[^>]*>", "", read_text(file))
    if "<!ENTITY" in text:
        raise InputError(f"{file}: defines XML entities, which are never expanded. Write them out.")
    if text.lstrip().startswith(("<encrypted", "KENC")):
        raise InputError(
            f"{file}: is an encrypted krpano file. Give the tour as it was before it was protected."
        )
    try:
        root = etree.fromstring(text.encode(), _parser(recover=False))
    except etree.XMLSyntaxError as error:
        problem = InputError(
            f"{file}, line {error.lineno}: is cut short, or is not XML. Mend that line."
        )
        if not re.search(r"(?i)</krpano\s*>", text):
            raise problem from None
        # krpano takes a bare & or < in a value, and -- in a comment.
        text = re.sub(r"(?s)<!--.*?-->", lambda found: "\n" * found[0].count("\n"), text)
        text = re.sub(r'(?<=\w=)"[^"]*"', lambda value: value[0].replace("<", "&lt;"), text)
        text = re.sub(r"&(?!(amp|lt|gt|quot|apos|#\w+);)", "&amp;", text)
        root = etree.fromstring(text.encode(), parser := _parser(recover=True))
        if root is None or len(root.findall(".//scene")) < len(re.findall(r"<scene\s", text)):
            raise problem from None
        # Past any other slip lxml guesses, and drops or moves whole hotspots.
        if slips := parser.error_log.filter_from_fatals():
            warnings.append(
                f"{file}, line {slips[0].line}: is not XML ({tidy(slips[0].message)}), so links "
                "may be missing. Mend that line."
            )
    for element in root.iter(etree.Element):
        element.tag = (
            etree.QName(element).localname.lower() if ":" not in str(element.tag) else "other"
        )
    return root


def _is_stock(address: str) -> bool:
    return not _STOCK_FOLDERS.isdisjoint(address.lower().split("/")[:-1])


def _parser(recover: bool) -> etree.XMLParser:
    return etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, recover=recover)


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
