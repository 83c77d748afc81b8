"""A Pano2VR export (ggnome.com). Angles are degrees, `pan` is leftwards, and `tilt` upwards."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from lxml.etree import _Element as Element

from roomwalk.tours.camera import mean_angles, turned
from roomwalk.tours.entries import joined, plain_text
from roomwalk.tours.photos import BadPhoto, Tiling
from roomwalk.tours.pictures import Level, from_levels
from roomwalk.tours.scenes import Hotspot, make_tour, make_viewpoint
from roomwalk.tours.site import Site
from roomwalk.tours.tour import LinkHotspot, Tour, Viewpoint, as_rotation, check_size
from roomwalk.tours.xml_files import number_in, read_xml

SIGN = re.compile(r"<input\b[^>]*\b(leveltileurl|tile0url)=")

_FACE_NUMBERS = {face: number for number, face in enumerate("FRBLUD")}
_MOST_LEVELS = 20


def read_pano2vr(site: Site) -> Tour:
    root = read_xml(site.file)
    nodes = list(root.iter("panorama"))
    check_size(site.file, len(nodes))
    # An export of one panorama has no tour element, and its hotspots open other exports' files.
    is_alone = root.tag == "panorama"
    names = [site.file.stem if is_alone else node.get("id", "") for node in nodes]
    custom_ids = (_child(node, "userdata").get("customnodeid", "") for node in nodes)
    name_of = dict(zip(custom_ids, names, strict=True)) | {name: name for name in names}
    named = [
        (name, _viewpoint(site, node, list(_hotspots(site, node, name_of, is_alone))))
        for name, node in zip(names, nodes, strict=True)
    ]
    return make_tour(site, site.title, named, root.get("start"))


def _child(node: Element, tag: str) -> Element:
    found = node.find(tag)
    return node.makeelement(tag) if found is None else found


def _number(site: Site, element: Element, key: str, default: float = 0.0) -> float:
    return number_in(dict(element.attrib), key, f"{site.file}, line {element.sourceline}", default)


def _viewpoint(site: Site, node: Element, hotspots: list[Hotspot]) -> Viewpoint | None:
    source = _child(node, "input")
    if source.get("flat") == "1":
        return None
    pitch, roll = (_number(site, source, key) for key in ("levelingpitch", "levelingroll"))
    # Pano2VR writes 0 where north was never set.
    north = _number(site, _child(node, "view"), "pannorth") or None

    def picture() -> Viewpoint:
        if not (levels := list(_levels(site, source))):
            raise BadPhoto("it has no still picture. It may be a video.")
        cube = from_levels(site, levels, is_cube=True)
        panorama = replace(cube, rotation=as_rotation(turned(0, pitch, roll)))
        return Viewpoint(panorama, north=north, north_from="tour")

    return make_viewpoint(picture, hotspots, plain_text(_child(node, "userdata").get("title")))


def _levels(site: Site, source: Element) -> Iterator[Level]:
    if pattern := source.get("leveltileurl"):
        tile = int(_number(site, source, "leveltilesize", 512))
        overlap = int(_number(site, source, "overlap", 1))
        sides = [int(_number(site, level, "width")) for level in source.iter("level")]
        for index, side in enumerate(sides[:_MOST_LEVELS]):
            # The file lists the largest level first. %r counts from it, and %l from the smallest.
            numbers = {"r": index, "l": len(sides) - 1 - index}
            yield Level(partial(_tile_url, pattern, numbers), Tiling.square(side, tile, overlap))
    elif source.get("tile0url"):
        side = int(_number(site, source, "tilesize"))
        border = round(side * (_number(site, source, "tilescale", 1) - 1) / 2)
        yield Level(
            lambda face, _row, _column: source.get(f"tile{_FACE_NUMBERS[face]}url"),
            Tiling.square(side, side, border) if side else None,
        )


def _tile_url(pattern: str, level: dict[str, int], face: str, row: int, column: int) -> str:
    numbers = level | {"c": _FACE_NUMBERS[face], "x": column, "h": column, "y": row, "v": row}

    def filled(placeholder: re.Match[str]) -> str:
        zeros, letter = placeholder.groups()
        if letter == "s":
            return face.lower()
        # A capital letter counts from 1, and each 0 is one more digit.
        return str(numbers[letter.lower()] + letter.isupper()).zfill(len(zeros) + 1)

    return re.sub(r"%(0{0,5})([scrlxyhvCRLXYHV])", filled, pattern)


def _hotspots(
    site: Site, node: Element, name_of: dict[str, str], is_alone: bool
) -> Iterator[Hotspot]:
    for hotspot in node.iter("hotspot", "polyhotspot"):
        url, end = hotspot.get("url", "").strip(), None
        if target := re.fullmatch(r"\{(.+)\}", url):
            end = name_of.get(target[1], target[1])
        elif is_alone and re.fullmatch(r"(?i)[^:#?]+\.(xml|html?|swf)", url):
            end = PurePosixPath(url).stem
        yaw, pitch = mean_angles(
            (-_number(site, point, "pan"), _number(site, point, "tilt"))
            for point in hotspot.findall("vertex") or [hotspot]
        )
        # The view on arrival is written as pan/tilt/field of view.
        view = re.match(r"(-?\d{1,9}(\.\d+)?)/", hotspot.get("target", ""))
        text = joined(*(plain_text(hotspot.get(key)) for key in ("title", "description")))
        arrival = -float(view[1]) if view else None
        yield end, LinkHotspot(round(yaw, 9), round(pitch, 9), arrival, text)
