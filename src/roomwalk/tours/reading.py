"""From a tour file, a page, a folder or a zip to one `Tour`."""

import logging
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from roomwalk.data.archives import extract
from roomwalk.data.formats.matterport import SKYBOX_FOLDER
from roomwalk.errors import InputError
from roomwalk.tours import photo_folder
from roomwalk.tours.finding import (
    TOUR_SUFFIXES,
    files_to_search,
    find_tour,
    is_yaml,
    name_other_format,
)
from roomwalk.tours.layout import MOST_WARNINGS, laid_out, without_dead_links, without_openers
from roomwalk.tours.matterport import CONNECTIVITY_SUFFIX, read_scan_folder, read_scan_of
from roomwalk.tours.pages import SCRIPT_SUFFIXES
from roomwalk.tours.site import MOST_BYTES, Site
from roomwalk.tours.tour import Tour, file_safe

log = logging.getLogger(__name__)

_WHAT_TO_GIVE = (
    "Give a Pano2VR, 3DVista, krpano, Pannellum, Marzipano or Photo Sphere Viewer tour, a .yaml, "
    "a Matterport scan's folder, or the folder that holds your photos."
)
_SCRIPT_FOLDERS = ("js", "javascript", "scripts", "src", "assets", "static", "data", "components")
# 3DVista's texts are in .txt files, and yarn's record of a viewer's version is a .lock file.
_UNPACKED_SUFFIXES = (*TOUR_SUFFIXES, *photo_folder.SUFFIXES, ".txt", ".lock")


@contextmanager
def open_tour(
    source: Path,
    *,
    tour: str | None = None,
    viewer_version: str | None = None,
    link_page: bool = False,
) -> Iterator[Tour]:
    """As `read_tour`, and logs its warnings. A zip is unpacked until the block ends."""
    site = Site(source.resolve(), link_page=link_page, viewer_version=viewer_version)
    with tempfile.TemporaryDirectory(prefix="roomwalk-") as scratch:
        if source.suffix.lower() == ".zip" and source.is_file():
            found = _read_zip(site, tour, Path(scratch).resolve())
        else:
            found = _read(site, tour)
        for warning in found.warnings[:MOST_WARNINGS]:
            log.warning(warning)
        if more := len(found.warnings[MOST_WARNINGS:]):
            log.warning(f"{found.file}: has {more} more such faults.")
        yield found


def read_tour(
    path: Path,
    *,
    tour: str | None = None,
    viewer_version: str | None = None,
    link_page: bool = False,
) -> Tour:
    """The laid-out tour; or, where nothing links the photos, a tour that `needs_links`.

    `tour` chooses among several. `viewer_version` is Photo Sphere Viewer's. With `link_page`, the
    tour always `needs_links`, and has as many of its photos and links as can be read.
    """
    return _read(Site(path.resolve(), link_page=link_page, viewer_version=viewer_version), tour)


def _read(source: Site, wanted: str | None) -> Tour:
    path = source.file
    try:
        found = _read_folder(source, wanted) if path.is_dir() else _read_file(source, wanted)
    except InputError:
        if not source.link_page or wanted or is_yaml(path) or not path.exists():
            raise
        found = photo_folder.find_photos(path if path.is_dir() else path.parent)
        if not photo_folder.count_panoramas(found):
            raise
    tour = without_dead_links(found)
    if source.link_page or tour.needs_links or (len(tour.viewpoints) > 1 and not tour.has_links):
        return replace(tour, needs_links=True)
    has_positions = any(viewpoint.position for viewpoint in tour.viewpoints.values())
    return laid_out(tour if is_yaml(tour.file) or has_positions else without_openers(tour))


def _read_file(source: Site, wanted: str | None) -> Tour:
    path = source.file
    if not path.is_file():
        if address := re.search(r"https?:/.*", path.as_posix()):
            cause = (
                name_other_format(path)
                or "is a web address. Download the tour, and give its folder."
            )
            raise InputError(f"{address[0].replace(':/', '://', 1)}: {cause}")
        raise InputError(f"{path}: is not a file or folder. Check the path.")
    if not path.stat().st_size:
        raise InputError(f"{path}: is empty. Save it or download it again.")
    suffixes = {suffix.lower() for suffix in path.suffixes}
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
        is_trusted = ".json" in suffixes or is_yaml(path)
        if tour := find_tour([path], replace(source, root=None if is_trusted else root), wanted):
            return tour
    raise InputError(f"{path}: {name_other_format(path) or f'is not a tour. {_WHAT_TO_GIVE}'}")


def _read_folder(source: Site, wanted: str | None) -> Tour:
    folder = source.file
    for scan in (folder.parent if folder.name == SKYBOX_FOLDER else folder, folder / folder.name):
        if (scan / SKYBOX_FOLDER).is_dir():
            return read_scan_folder(scan)
    tour = find_tour(files_to_search(folder), replace(source, root=folder), wanted)
    if tour and (wanted or len(tour.viewpoints) > 1 or is_yaml(tour.file)):
        return tour
    if tour and any(place.panorama.layout == "skybox" for place in tour.viewpoints.values()):
        return tour  # The photos beside an export are its thumbnails.
    if tour:
        # A page that shows one of many photos is no tour of them.
        photos = photo_folder.read_photo_folder(folder)
        return photos if photo_folder.count_panoramas(photos) > 1 else _naming_album(tour, folder)
    if cause := name_other_format(folder):
        raise InputError(f"{folder}: {cause}")
    if not (photos := photo_folder.find_photos(folder)).viewpoints:
        raise InputError(f"{folder}: holds no 360° photo and no tour. {_WHAT_TO_GIVE}")
    return photos


def _naming_album(tour: Tour, folder: Path) -> Tour:
    for album in photo_folder.albums_in(folder):
        if photo_folder.count_panoramas(photo_folder.read_photo_folder(album)) > 1:
            warning = f"{tour.file}: shows one photo. For those in {album}, give that folder."
            return replace(tour, warnings=(*tour.warnings, warning))
    return tour


def _read_zip(source: Site, wanted: str | None, scratch: Path) -> Tour:
    archive = source.file
    top = unpacked = scratch / (archive.stem.strip(". ") or "tour")

    def naming_zip(message: str) -> str:
        return message.replace(str(unpacked), str(archive))

    def target_of(path: PurePosixPath) -> str | None:
        return str(path) if path.name.lower().endswith(_UNPACKED_SUFFIXES) else None

    unpacked.mkdir()
    extract(archive, unpacked, target_of)
    while len(inside := list(top.iterdir())) == 1 and inside[0].is_dir():
        top = inside[0]
    try:
        tour = _read(replace(source, file=top), wanted)
    except InputError as error:
        raise InputError(naming_zip(str(error))) from None
    if tour.file == top and not tour.needs_links:  # Pages that were joined take the zip's name.
        tour = replace(tour, name=file_safe(archive.stem), title=archive.stem)
    return replace(tour, file=archive, warnings=tuple(map(naming_zip, tour.warnings)))
