"""Finding the tour in a page, a script or a folder, or saying what is there in its place."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from roomwalk.errors import InputError
from roomwalk.tours.krpano import read_krpano
from roomwalk.tours.marzipano import find_marzipano
from roomwalk.tours.pannellum import find_pannellum
from roomwalk.tours.photo_sphere_viewer import find_photo_sphere_viewer
from roomwalk.tours.scripts import MOST_BYTES, PAGE_SUFFIXES, SCRIPT_SUFFIXES, Document
from roomwalk.tours.short_yaml import read_short_yaml
from roomwalk.tours.site import Site
from roomwalk.tours.tour import Tour, Viewpoint, file_safe

YAML_SUFFIXES = (".yaml", ".yml")
_FROM_NOTEPAD = (".yaml.txt", ".yml.txt")
TOUR_SUFFIXES = (*PAGE_SUFFIXES, ".json", *SCRIPT_SUFFIXES, ".xml", *YAML_SUFFIXES, *_FROM_NOTEPAD)

_DEEPEST, _MOST_FILES = 4, 2000
_SKIPPED_FOLDER = re.compile(r"\..*|node_modules|__MACOSX|.*\.tiles|tiles")
_MAY_HOLD_A_TOUR = re.compile(
    r"(?i)pannellum|panorama|cubeMap|multiRes|hotspots|marzipano|embedpano|<krpano|<encrypted"
)
_OWN_KEY = re.compile(r"(?i)\bviewpoints?\W?\s*:")
_EXPORTED = "Export its 360° photos into a folder, and give perceive that."
_OTHER_FORMATS = {
    "Pano2VR": r"pano2vr|\.p2vr\b|\.ggpkg\b",
    "3DVista": r"tdvplayer|3dvista|TDV\.(PlayerAPI|Tour)|\.vtp\b",
    "Matterport": r"matterport\.com/(show|models|discover)|mpembed\.com",
    "Kuula": r"kuula\.co",
    "CloudPano": r"cloudpano\.com",
    "Panoee": r"panoee\.(com|net)",
    "Theasys": r"theasys\.io",
    "iGUIDE": r"youriguide\.com",
    "Zillow 3D Home": r"zillow\.com/view-",
    "RICOH360": r"(ricoh|theta)360\.(com|biz)",
    "Google Street View": r"StreetViewPanorama|google\.[\w.]+/maps/(embed\?pb=\S*!6m8|@)",
    "Panolens": r"panolens",
    "A-Frame": r"<a-sky\b",
}


def find_tour(files: Iterable[Path], root: Path | None, source: Path) -> Tour | None:
    """The one tour in these files and those that they load. None if there is no sign of one."""
    found: list[Tour] = []
    problems: list[InputError] = []
    read: set[Path] = set()
    homes: list[Path] = []
    for file in files:
        # What lies beside a page's tour, and no page loads, is a draft or a backup.
        is_spare = file.suffix.lower() not in PAGE_SUFFIXES and any(map(file.is_relative_to, homes))
        if file not in read and not is_spare:
            try:
                found += (tours := _tours_from(file, root, source, read, problems))
                if file.suffix.lower() in PAGE_SUFFIXES and _any_whole(tours):
                    homes.append(file.parent)
            except InputError as error:
                problems.append(error)
    if problems and not any(tour.has_links for tour in found):
        raise problems[0]
    if not found:
        return None
    tour = _choose(found, source)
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
    files = [file for file in files if _may_hold_a_tour(file)]
    return sorted(
        files,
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
        files = [each for pattern in ("*", "*/*") for each in islice(source.glob(pattern), 200)]
    pages = (_opening(each, 10**6) for each in files if each.suffix.lower() in TOUR_SUFFIXES)
    text = "\n".join(
        [*(each.name for each in files), *re.findall("https?:/.*", source.as_posix()), *pages]
    )
    for name, pattern in _OTHER_FORMATS.items():
        if re.search(pattern, text, re.IGNORECASE):
            return f"is a {name} tour, which roomwalk cannot read. {_EXPORTED}"
    if viewer := re.search(r"(?i)pannellum|marzipano|photo-sphere-viewer|embedpano", text):
        name = "krpano" if viewer[0].lower() == "embedpano" else viewer[0].title()
        return (
            f"uses {name}, but its scenes are not written out in these files, and no script is "
            "run. Give the folder with the tour's data, or a folder of its photos."
        )
    return None


def _is_yaml(file: Path) -> bool:
    return any(suffix.lower() in YAML_SUFFIXES for suffix in file.suffixes[-2:])


def _may_hold_a_tour(file: Path) -> bool:
    text = _opening(file, MOST_BYTES)
    return bool(_MAY_HOLD_A_TOUR.search(text) or (_is_yaml(file) and _OWN_KEY.search(text)))


def _opening(file: Path, size: int) -> str:
    """Enough to tell what a file is, in any encoding."""
    with suppress(OSError, ValueError):
        if file.is_file() and not file.is_symlink():
            with file.open("rb") as opened:
                content = opened.read(size).replace(b"\0", b"")
            return content.lstrip(b"\xef\xbb\xbf\xfe\xff").decode("latin-1")  # Byte-order marks.
    return ""


def _tours_from(
    file: Path, root: Path | None, source: Path, read: set[Path], problems: list[InputError]
) -> list[Tour]:
    if _is_yaml(file):
        # It is roomwalk's own file, which the link page points at photos anywhere.
        return [read_short_yaml(Site(file, root if source.suffix.lower() == ".zip" else None))]
    document = Document(file, root)
    read |= {*document.texts, *document.xml_files}
    problems += document.problems
    for find in (find_marzipano, find_photo_sphere_viewer, find_pannellum):
        if tours := list(find(document)):
            return tours
    is_krpano = re.compile("(?i)<krpano|<encrypted|^KENC").search
    xml_files = [each for each in document.xml_files if is_krpano(_opening(each, 10**5))]
    given = (each.get("startscene") for _, each in document.containers if isinstance(each, dict))
    start = next((str(each) for each in given if each), "")
    return list(filter(None, (read_krpano(Site(each, root), read, start) for each in xml_files)))


def _photos(tour: Tour) -> set[Path]:
    files = (file for each in tour.viewpoints.values() for file in each.panorama.files[:2])
    return {file for file in files if file and os.path.isfile(file)}  # noqa: PTH113


def _any_whole(tours: list[Tour]) -> bool:
    return any(tour.has_links and _photos(tour) for tour in tours)


def _yaws(tour: Tour) -> dict[tuple[str, str], float | None]:
    viewpoints = tour.viewpoints.items()
    return {(name, end): link.yaw for name, each in viewpoints for end, link in each.links.items()}


def _choose(found: list[Tour], source: Path) -> Tour:
    """Tours that show the same photo are copies or translations, and the fullest stands for all."""
    if all(len(tour.viewpoints) == 1 for tour in found) and len({tour.file for tour in found}) > 1:
        return _joined_pages(found, source)
    ranks = [(bool(_photos(tour)), tour.has_links) for tour in found]
    best = [tour for tour, rank in zip(found, ranks, strict=True) if rank == max(ranks)]
    distinct: list[Tour] = []
    for tour in sorted(
        best,
        key=lambda each: (
            -len(each.viewpoints),
            -sum(len(v.links) for v in each.viewpoints.values()),
            # A backup's name holds the original's, as in "flat - Copy".
            len({other.file.stem for other in best if other.file.stem in each.file.stem}),
        ),
    ):
        if not any(_photos(tour) & _photos(other) or not _photos(tour) for other in distinct):
            distinct.append(tour)
    tour, files = distinct[0], sorted({each.file for each in distinct})
    if len(files) > 1:
        listed = ", ".join(os.path.relpath(each, os.path.commonpath(files)) for each in files[:6])
        raise InputError(
            f"{source}: holds {len(files)} tours ({listed}). Give perceive one of them."
        )
    for other in best:
        if other.file != tour.file and other.viewpoints != tour.viewpoints:
            how = "has other links" if _yaws(other) != _yaws(tour) else "differs"
            note = f"{tour.file} is read. {other.file} {how}: name it to read that one."
            tour = replace(tour, notes=(*tour.notes, note))
        elif other.viewpoints.keys() == tour.viewpoints.keys() and _yaws(other) != _yaws(tour):
            warning = f"{tour.file}: has its tour twice, with other links. Delete the unused one."
            tour = replace(tour, warnings=(*tour.warnings, warning))
    if len(distinct) > 1:
        warning = f"{tour.file}: holds {len(distinct)} tours, and only the largest is read."
        return replace(tour, warnings=(*tour.warnings, warning))
    return tour


def _joined_pages(found: list[Tour], source: Path) -> Tour:
    """A site with a page for each panorama, whose hotspots open one another."""
    viewpoints: dict[str, Viewpoint] = {}
    name_of = {}
    for tour in found:
        ((name, viewpoint),) = tour.viewpoints.items()
        if name in viewpoints and viewpoints[name].panorama != viewpoint.panorama:
            name = f"{name[:190]} {len(viewpoints) + 1}"
        viewpoints.setdefault(name, viewpoint)
        name_of[tour.file.name] = name
    for name, each in viewpoints.items():
        links = {name_of.get(end, end): link for end, link in each.links.items()}
        viewpoints[name] = replace(each, links={end: links[end] for end in links if end != name})
    warnings = tuple(each for tour in found for each in tour.warnings)
    return Tour(source, file_safe(source.stem), viewpoints, (), warnings, source.stem)
