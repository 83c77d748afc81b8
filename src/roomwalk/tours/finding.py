"""Finding the tour in a page, a script or a folder, or saying what is there in its place."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from roomwalk.data.formats.fields import folded
from roomwalk.data.formats.files import decode
from roomwalk.errors import InputError, suggest
from roomwalk.tours import pano2vr
from roomwalk.tours.entries import value_of
from roomwalk.tours.krpano import read_krpano
from roomwalk.tours.marzipano import find_marzipano
from roomwalk.tours.pages import LIBRARY_BYTES, PAGE_SUFFIXES, SCRIPT_SUFFIXES, Document
from roomwalk.tours.pannellum import find_pannellum
from roomwalk.tours.photo_sphere_viewer import find_photo_sphere_viewer
from roomwalk.tours.short_yaml import read_short_yaml
from roomwalk.tours.site import LINK_PAGE, MOST_BYTES, IncompleteTour, Site
from roomwalk.tours.three_d_vista import find_3dvista
from roomwalk.tours.tour import Tour, Viewpoint, file_safe, free_name
from roomwalk.tours.xml_files import EncryptedXml

_YAML_SUFFIXES = (".yaml", ".yml", ".yaml.txt", ".yml.txt")  # Notepad adds .txt.
TOUR_SUFFIXES = (*PAGE_SUFFIXES, ".json", *SCRIPT_SUFFIXES, ".xml", *_YAML_SUFFIXES)

_DEEPEST, _MOST_FILES = 4, 2000
_SKIPPED_FOLDER = re.compile(r"\..*|node_modules|__MACOSX|.*\.tiles|tiles|panorama_[\dA-F_]{36,}")
_MAY_HOLD_A_TOUR = re.compile(
    r"(?i)pannellum|panorama|cubeMap|multiRes|hotspots|marzipano|embedpano|<krpano|<encrypted"
    r"|pano2vr|tdvplayer"
)
_OWN_KEY = re.compile(r"(?i)\bviewpoints?\W?\s*:")
_HAS_LINKS = re.compile(r"(?i)linkedscene|(sceneId|nodeId|viewpoints)\W?\s*:")
_KRPANO = re.compile("(?i)<krpano|<encrypted|^KENC")
_OTHER_VIEWERS = {"Panolens": r"panolens", "WebXR (A-Frame)": r"<a-sky\b"}
_HOSTS = {
    "Matterport": r"matterport\.com/(show|models|discover)|mpembed\.com",
    "Kuula": r"kuula\.co",
    "CloudPano": r"cloudpano\.com",
    "Panoee": r"panoee\.(com|net)",
    "Theasys": r"theasys\.io",
    "iGUIDE": r"youriguide\.com",
    "Zillow 3D Home": r"zillow\.com/view-",
    "RICOH360": r"(ricoh|theta)360\.(com|biz)",
    "Google Street View": r"StreetViewPanorama|google\.[\w.]+/maps/(embed\?pb=\S*!6m8|@)",
}
_KNOWN_VIEWERS = {
    "Pannellum": "pannellum",
    "Marzipano": "marzipano",
    "Photo Sphere Viewer": "photo-sphere-viewer",
    "krpano": "embedpano",
    "Pano2VR": r"pano2vr|\.p2vr\b|\.ggpkg\b",
    "3DVista": r"tdvplayer|3dvista|\.vtp\b",
}


def is_yaml(file: Path) -> bool:
    return any(suffix.lower() in _YAML_SUFFIXES for suffix in file.suffixes[-2:])


def find_tour(files: Iterable[Path], source: Site, wanted: str | None) -> Tour | None:
    """The one tour in these files and those that they load. None if there is no sign of one.

    `source` has the path that the user gave. `wanted` names the tour, if there are several.
    """
    found: list[Tour] = []
    problems: list[InputError] = []
    read: set[Path] = set()
    homes: list[Path] = []
    for file in (files := list(files)):
        # A site shows what its pages load, so the other files beside such a page are not read.
        is_page = file.suffix.lower() in PAGE_SUFFIXES
        is_unused = not is_page and not is_yaml(file) and any(map(file.is_relative_to, homes))
        if file in read or is_unused:
            continue
        try:
            found += (tours := _tours_from(replace(source, file=file), read, problems))
        except InputError as error:
            # Skins and plugins are often encrypted too. One that no page loads does not matter.
            is_stray = isinstance(error, EncryptedXml) and not is_page and file.stem != "tour"
            holds_a_tour = isinstance(error, IncompleteTour) or _HAS_LINKS.search(_opening(file))
            if holds_a_tour and not is_stray:
                raise IncompleteTour(f"{error}{_other_files(files, read | {file})}") from None
            problems.append(error)
            continue
        if is_page and any(map(_is_whole, tours)):
            homes.append(file.parent)
    if problems and not any(tour.has_links for tour in found):
        raise problems[0]
    if not found:
        return None
    tour = _choose(found, source.file, wanted)
    return replace(tour, warnings=(*dict.fromkeys(map(str, problems)), *tour.warnings))


def files_to_search(folder: Path) -> list[Path]:
    """Pages first, and within each kind the nearest first."""
    files = []
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        folders[:] = [
            name
            for name in sorted(folders)
            if len(here.relative_to(folder).parts) < _DEEPEST
            and not _SKIPPED_FOLDER.fullmatch(name)
            and not os.path.exists(here / name / "perceive.json")  # noqa: PTH110
        ]
        files += [
            here / name
            for name in sorted(names)
            if name.lower().endswith(TOUR_SUFFIXES)
            and name[0] != "."
            and not (here / name).is_symlink()
        ]
        if len(files) > _MOST_FILES:
            raise InputError(
                f"{folder}: holds over {_MOST_FILES} pages and scripts. Name the tour's own."
            )
    return sorted(
        filter(_may_hold_a_tour, files),
        key=lambda file: (
            file.suffix.lower() not in PAGE_SUFFIXES,
            len(file.parts),
            file.stem.lower() not in ("index", "tour"),
        ),
    )


def name_other_format(source: Path) -> str | None:
    """Why a file, a folder or a web address cannot be read, if it shows what made it."""
    files = [source]
    if os.path.isdir(source):  # noqa: PTH112
        files = [file for pattern in ("*", "*/*") for file in islice(source.glob(pattern), 200)]
    texts = [*(file.name for file in files), *re.findall("https?:/.*", source.as_posix())]
    for file in files:
        text = _opening(file, 10**6) if file.suffix.lower() in TOUR_SUFFIXES else ""
        # A library names other viewers that it can work with.
        if file.suffix.lower() not in SCRIPT_SUFFIXES or len(text) < LIBRARY_BYTES:
            texts.append(text)
    causes = (
        (_OTHER_VIEWERS, f"is a {{}} tour, which roomwalk cannot read. You can {LINK_PAGE}."),
        (
            _HOSTS,
            "is a {} tour, which roomwalk cannot read. Export its 360° photos into a folder, "
            f"give perceive that, and {LINK_PAGE}.",
        ),
        (
            _KNOWN_VIEWERS,
            "uses {}, but its scenes are not written out in these files, and roomwalk runs no "
            f"scripts. Give the folder of the whole published tour, or {LINK_PAGE}.",
        ),
    )
    for patterns, cause in causes:
        for name, pattern in patterns.items():
            if any(re.search(pattern, text, re.IGNORECASE) for text in texts):
                return cause.format(name)
    return None


def _may_hold_a_tour(file: Path) -> bool:
    return bool((_OWN_KEY if is_yaml(file) else _MAY_HOLD_A_TOUR).search(_opening(file)))


def _opening(file: Path, size: int = MOST_BYTES) -> str:
    with suppress(OSError, ValueError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as opened:
                return decode(opened.read(size), "replace")
    return ""


def _other_files(files: list[Path], read: set[Path]) -> str:
    """The end of a refusal, which names the files that the user could give instead."""
    others = (
        file
        for file in files
        if file not in read and file.parent.name != "skin" and _HAS_LINKS.search(_opening(file))
    )
    if names := ", ".join(map(str, islice(others, 3))):
        return f" To read another file here instead, give perceive that file: {names}"
    return ""


def _tours_from(site: Site, read: set[Path], problems: list[InputError]) -> list[Tour]:
    if is_yaml(site.file):
        return [read_short_yaml(site)]
    document = Document(site)
    read |= {*document.texts, *document.xml_files}
    if site.file not in read and document.problems:
        raise document.problems[0]
    problems += document.problems
    for find in (find_3dvista, find_marzipano, find_photo_sphere_viewer, find_pannellum):
        if tours := list(find(document)):
            break
    objects = [value for _, value in document.containers if isinstance(value, dict)]
    starts = (value.get("startscene") for value in objects)
    start = next((str(given) for given in starts if type(given) in (str, int)), "")
    for file in document.xml_files:
        opening = _opening(file, 10**5)
        if pano2vr.SIGN.search(opening):
            tours.append(pano2vr.read_pano2vr(replace(site, file=file)))
        elif _KRPANO.search(opening):
            tours += filter(None, [read_krpano(replace(site, file=file), read, start)])
    try:
        for value in objects if not tours else ():
            if value_of(value, "hotspots", "links") is not None:
                site.require(value, ("panorama",))
    except IncompleteTour as error:
        # It may be a mere template, for a tour that another file holds.
        problems.append(error)
    return tours


def _photos(tour: Tour) -> set[Path]:
    files = (file for place in tour.viewpoints.values() for file in place.panorama.files[:2])
    return {file for file in files if file and os.path.isfile(file)}  # noqa: PTH113


def _is_whole(tour: Tour) -> bool:
    """A page with one photo may be only the cover of a tour, unless it loads an export."""
    return tour.file.suffix == ".xml" or (len(tour.viewpoints) > 1 and bool(_photos(tour)))


def _layout(tour: Tour) -> object:
    """What copies and translations of a tour have in common."""
    places = tour.viewpoints.items()
    return (
        {name: (place.panorama, place.north, place.position) for name, place in places},
        {(name, end): link.yaw for name, place in places for end, link in place.links.items()},
    )


def _choose(found: list[Tour], source: Path, wanted: str | None) -> Tour:
    """A tour with no photos or no links gives way to one with both, if it has other scenes."""
    if len(found) > 1 and all(len(tour.viewpoints) == 1 for tour in found):
        found = [_joined_pages(found, source)]
    ranks = [(bool(_photos(tour)), tour.has_links, len(tour.viewpoints) > 1) for tour in found]
    best_scenes = found[ranks.index(max(ranks))].viewpoints.keys()
    distinct: list[Tour] = []
    for tour, rank in zip(found, ranks, strict=True):
        is_a_version = len(best_scenes & tour.viewpoints.keys()) > 1
        if (wanted or rank == max(ranks) or is_a_version) and _layout(tour) not in map(
            _layout, distinct
        ):
            distinct.append(tour)
    folder = source if source.is_dir() else source.parent
    in_file = Counter(tour.file for tour in distinct)
    choices: dict[str, Tour] = {}
    for tour in distinct:
        if in_file[tour.file] > 1:
            name = free_name(tour.label or next(iter(tour.viewpoints)), choices)
            choices[name] = replace(tour, name=file_safe(name), title=name)
        else:
            choices[Path(os.path.relpath(tour.file, folder)).as_posix()] = tour
    if wanted:
        for name, tour in choices.items():
            if folded(wanted) in (folded(name), folded(tour.label), folded(tour.name)):
                return tour
        raise InputError(f"{source}: has no tour {wanted[:60]!r}. {suggest(wanted, choices)}")
    if len(choices) > 1:
        raise InputError(
            f"{source}: holds {len(choices)} tours ({', '.join(islice(choices, 12))}). "
            "Choose one with --tour NAME."
        )
    return distinct[0]


def _joined_pages(found: list[Tour], source: Path) -> Tour:
    """A site with a page for each panorama, whose hotspots open one another."""
    viewpoints: dict[str, Viewpoint] = {}
    name_of = {}
    for tour in found:
        ((name, viewpoint),) = tour.viewpoints.items()
        if name in viewpoints and viewpoints[name].panorama != viewpoint.panorama:
            name = free_name(name, viewpoints)
        viewpoints.setdefault(name, viewpoint)
        name_of[tour.file.name] = name
    for name, viewpoint in viewpoints.items():
        links = {name_of.get(end, end): link for end, link in viewpoint.links.items()}
        links.pop(name, None)
        viewpoints[name] = replace(viewpoint, links=links)
    warnings = tuple(warning for tour in found for warning in tour.warnings)
    return Tour(source, file_safe(source.stem), viewpoints, warnings, source.stem)
