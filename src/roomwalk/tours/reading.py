"""From a tour file, a page, a folder or a zip to one `Tour`."""

import logging
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from roomwalk.data.formats.matterport import SKYBOX_FOLDER
from roomwalk.errors import InputError
from roomwalk.tours import photo_folder
from roomwalk.tours.archives import unzip
from roomwalk.tours.finding import (
    TOUR_SUFFIXES,
    YAML_SUFFIXES,
    files_to_search,
    find_tour,
    name_other_format,
)
from roomwalk.tours.layout import (
    MOST_WARNINGS,
    laid_out,
    without_dead_links,
    without_openers,
)
from roomwalk.tours.matterport import CONNECTIVITY_SUFFIX, read_scan_folder, read_scan_of
from roomwalk.tours.scripts import MOST_BYTES, SCRIPT_SUFFIXES
from roomwalk.tours.tour import Tour

log = logging.getLogger(__name__)

_WHAT_TO_GIVE = (
    "Give a Pannellum, Marzipano, krpano or Photo Sphere Viewer tour, a .yaml, a Matterport "
    "scan's folder, or the folder that holds your photos."
)
_SCRIPT_FOLDERS = ("js", "javascript", "scripts", "src", "assets", "static", "data", "components")


@contextmanager
def open_tour(source: Path) -> Iterator[Tour]:
    """As `read_tour`, and logs its warnings. A zip is unpacked until the block ends."""
    with tempfile.TemporaryDirectory(prefix="roomwalk-") as scratch:
        is_zip = source.suffix.lower() == ".zip" and source.is_file()
        tour = _read_zip(source, Path(scratch).resolve()) if is_zip else read_tour(source)
        for warning in tour.warnings[:MOST_WARNINGS]:
            log.warning(warning)
        if more := len(tour.warnings[MOST_WARNINGS:]):
            log.warning(f"{tour.file}: has {more} more such faults.")
        yield tour


def read_tour(path: Path) -> Tour:
    """The laid-out tour; or, where nothing links the photos, a tour that `needs_links`."""
    path = path.resolve()
    return _finished(_read_folder(path, path) if path.is_dir() else _read_file(path))


def _is_own(tour: Tour) -> bool:
    return any(each.lower() in YAML_SUFFIXES for each in tour.file.suffixes)


def _finished(found: Tour) -> Tour:
    tour = without_dead_links(found)
    is_own = _is_own(tour)
    has_positions = any(each.position for each in tour.viewpoints.values())
    if len(tour.viewpoints) > 1 and not tour.has_links and not has_positions and not is_own:
        return replace(tour, needs_links=True)
    if is_own and not tour.has_links and tour.warnings != found.warnings:
        raise InputError(tour.warnings[-1].replace("The link is left out. ", ""))
    if tour.needs_links:
        return tour
    return laid_out(tour if is_own or has_positions else without_openers(tour))


def _read_file(path: Path) -> Tour:
    if not path.is_file():
        if address := re.search(r"https?:/.*", path.as_posix()):
            cause = (
                name_other_format(path)
                or "is a web address. Download the tour, and give its folder."
            )
            raise InputError(f"{address[0].replace(':/', '://', 1)}: {cause}")
        raise InputError(f"{path}: is not a file or folder. Check the path.")
    suffixes = {suffix.lower() for suffix in path.suffixes}
    tour = None
    if suffixes & set(TOUR_SUFFIXES):
        if path.stat().st_size > MOST_BYTES:
            raise InputError(
                f"{path}: is over {MOST_BYTES // 10**6} MB, so no tour. Check the path."
            )
        if path.name.endswith(CONNECTIVITY_SUFFIX):
            return read_scan_of(path)
        root = path.parent
        while path.suffix.lower() in SCRIPT_SUFFIXES and root.name.lower() in _SCRIPT_FOLDERS:
            root = root.parent
        tour = find_tour([path], None if suffixes & {".json", *YAML_SUFFIXES} else root, path)
    if tour is None and not path.stat().st_size:
        raise InputError(f"{path}: is empty. Save it or download it again.")
    if tour is None:
        raise InputError(f"{path}: {name_other_format(path) or f'is not a tour. {_WHAT_TO_GIVE}'}")
    return tour


def _read_folder(folder: Path, source: Path) -> Tour:
    for scan in (folder.parent if folder.name == SKYBOX_FOLDER else folder, folder / folder.name):
        if (scan / SKYBOX_FOLDER).is_dir():
            return read_scan_folder(scan)
    tour = find_tour(files_to_search(folder), folder, source)
    if tour and (len(tour.viewpoints) > 1 or _is_own(tour)):
        return tour
    photos = photo_folder.read_photo_folder(folder)
    if tour:
        # A page that shows one of many photos is no tour of them.
        return photos if photo_folder.count_panoramas(photos) > 1 else _naming_album(tour, folder)
    cause = name_other_format(folder)
    if not cause and not photo_folder.count_panoramas(photos):
        albums = list(photo_folder.albums_in(folder, 1)) or list(photo_folder.albums_in(folder))
        if len(albums) > 1:
            raise InputError(
                f"{folder}: has 360° photos in several folders. Give one, such as {albums[0]}."
            )
        photos = photo_folder.read_photo_folder(albums[0]) if albums else photos
    if cause and not photo_folder.count_panoramas(photos):
        raise InputError(f"{folder}: {cause}")
    if not photos.viewpoints:
        raise InputError(f"{folder}: holds no 360° photo and no tour. {_WHAT_TO_GIVE}")
    warning = cause and f"{folder}: {cause.partition('. ')[0]}. Only its photos are taken."
    others = (each for top in (folder, photos.file) for each in photo_folder.albums_in(top))
    left_out = (
        f"{other}: its 360° photos are left out. Move them into {photos.file}."
        for other in dict.fromkeys(others)
        if other != photos.file
    )
    return replace(photos, warnings=(warning,) if warning else tuple(left_out))


def _naming_album(tour: Tour, folder: Path) -> Tour:
    for album in photo_folder.albums_in(folder):
        if photo_folder.count_panoramas(photo_folder.read_photo_folder(album)) > 1:
            warning = f"{tour.file}: shows one photo. For those in {album}, give that folder."
            return replace(tour, warnings=(*tour.warnings, warning))
    return tour


def _read_zip(archive: Path, scratch: Path) -> Tour:
    unpacked = scratch / (archive.stem.strip(". ") or "tour")

    def naming_zip(message: str) -> str:
        return message.replace(str(unpacked), str(archive))

    top = unzip(archive, unpacked, (*TOUR_SUFFIXES, *photo_folder.SUFFIXES))
    try:
        tour = _finished(_read_folder(top, archive))
    except InputError as error:
        raise InputError(naming_zip(str(error))) from None
    notes, warnings = (tuple(map(naming_zip, each)) for each in (tour.notes, tour.warnings))
    return replace(tour, file=archive, notes=notes, warnings=warnings)
