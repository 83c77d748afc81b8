"""The page on which photos are linked by hand, and OUT/tour.yaml, which holds what it shows.

A page that is opened from the disk can neither read nor replace a file by itself. So each
`perceive` writes the tour into the page, and takes in the copy that the browser saved.
"""

import base64
import filecmp
import logging
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined

from roomwalk.data.formats.fields import by_folded_name, folded
from roomwalk.data.formats.files import quoted, yaml_text
from roomwalk.errors import InputError
from roomwalk.perception.output_folder import OutputFolder
from roomwalk.perception.pictures import require_a_photo, store_pictures
from roomwalk.progress import Progress
from roomwalk.storage import write_text
from roomwalk.tours import read_tour
from roomwalk.tours.camera import angles_of, turned
from roomwalk.tours.finding import is_yaml
from roomwalk.tours.photos import BadPhoto, to_jpeg
from roomwalk.tours.short_yaml import VERSION, read_tour_file
from roomwalk.tours.sphere import read_sphere
from roomwalk.tours.tour import Tour, Viewpoint, free_name, is_name, tidy_name
from roomwalk.world.geometry import wrap
from roomwalk.world.observation import Coverage

log = logging.getLogger(__name__)

TOUR_FILE = "tour.yaml"
_PAGE = "link.html"
_PREVIEW_WIDTH = 1600
_ADVICE = """\
# Say where each photo leads: click in link.html and save, or write the links here, as in
#     links: {kitchen: 75, hall: -120}
# A number is degrees right of the photo's centre: -180 at its left edge, 180 at its right.
# Links are one-way, so give the way back too.
"""

_Content = dict[str, Any]
"""A tour file, or one of its viewpoints, as plain values."""


@dataclass(frozen=True)
class LinkPage:
    path: Path
    name: str
    rooms: tuple[str, ...]
    left_out: Mapping[str, str]


def prepare(tour: Tour, folder: OutputFolder, shown: bool) -> LinkPage:
    """Put the tour's photos into the tour file, which keeps its links, and write the page."""
    tour_file = folder.root / TOUR_FILE
    left_out: dict[str, str] = {}
    if tour.file != tour_file:
        content, left_out = _as_content(tour, folder, shown)
        if tour_file.exists():
            _add_photos(content, tour, folder)
        else:
            folder.claim()
            write_text(tour_file, _ADVICE + yaml_text(content))
    page = write_page(folder, shown)
    return LinkPage(page.path, page.name, page.rooms, {**left_out, **page.left_out})


def take_in_saved_tour(source: Path, folder: OutputFolder) -> Path:
    """Make a file that the page saved elsewhere the folder's tour file. Returns the one to read.

    Such a file has the name of the folder's tour and some of its photos, and no photos of its own.
    """
    tour_file = folder.root / TOUR_FILE
    if source == tour_file or not is_yaml(source) or not tour_file.exists():
        return source
    try:
        saved, current = _read(source), _read(tour_file)
    except InputError:
        return source  # Reading it as a tour names its fault, if it has one.
    own, ours = _photos(saved, source.parent), _photos(current, folder.root)
    shared = own.keys() & ours.keys()
    has_other_photos = any(own[name].is_file() and own[name] != ours[name] for name in shared)
    if saved.get("name") != current.get("name") or not shared or has_other_photos:
        return source
    saved["folder"] = current.get("folder", ".")
    if _with_start(saved) != _with_start(current):
        _replace_tour_file(folder, saved, f"now holds the tour that was saved as {source}")
    return tour_file


def write_page(folder: OutputFolder, shown: bool) -> LinkPage:
    """From the tour file alone. The page holds no absolute path, since it may be passed on."""
    tour_file = folder.root / TOUR_FILE
    tour, header = read_tour(tour_file, link_page=True), _read(tour_file)
    previews, left_out = _previews(tour, shown)
    require_a_photo(tour, left_out)
    photos = (folder.root / header.get("folder", ".")).resolve()
    header["folder"] = _relative(photos, folder.root)
    viewpoints = header.pop("viewpoints")
    spellings = by_folded_name(viewpoints)
    if start := header.get("start"):
        header["start"] = spellings.get(folded(start), start)
    for viewpoint in viewpoints.values():
        links = viewpoint.get("links", {})
        viewpoint["links"] = {spellings.get(folded(end), end): links[end] for end in links}
        for key in viewpoint.keys() & {"photo", "depth"}:
            viewpoint[key] = _relative(viewpoint[key], photos)
        if "skybox" in viewpoint:
            viewpoint["skybox"] = [_relative(face, photos) for face in viewpoint["skybox"]]
    # A list, since a browser would put the viewpoints whose names are numbers out of order.
    rooms = [
        {"name": name, "fields": fields, "preview": previews.get(name)}
        for name, fields in viewpoints.items()
    ]
    source = files("roomwalk.perception").joinpath("link_page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(source)
    page = template.render(
        name=tour.title,
        script=files("roomwalk.perception").joinpath("link_page.js").read_text(encoding="utf-8"),
        tour={"id": folder.link_page_id(), "header": header, "rooms": rooms},
    )
    write_text(folder.root / _PAGE, page)
    return LinkPage(folder.root / _PAGE, tour.name, tuple(viewpoints), left_out)


def _read(tour_file: Path) -> _Content:
    return {"version": VERSION} | read_tour_file(tour_file).model_dump(
        exclude_defaults=True, exclude={"version"}
    )


def _with_start(content: _Content) -> _Content:
    return {"start": next(iter(content["viewpoints"]))} | content


def _photos(content: _Content, base: Path) -> dict[str, Path]:
    """Where each viewpoint's photo should be, by its file's name."""
    photos = (
        Path(base, content.get("folder", "."), viewpoint.get("photo") or viewpoint["skybox"][0])
        for viewpoint in content["viewpoints"].values()
    )
    return {folded(photo.name): photo.resolve() for photo in photos}


def _as_content(tour: Tour, folder: OutputFolder, shown: bool) -> tuple[_Content, dict[str, str]]:
    """A tour file for the output folder, and why each photo that it lacks cannot be used."""
    header = {"version": VERSION, "name": tour.name}
    if is_yaml(tour.file):
        content = _read(tour.file)
        photos = (tour.file.parent / content.get("folder", ".")).resolve()
        return content | header | {"folder": _relative(photos, folder.root)}, {}
    is_album = all(
        viewpoint.panorama.files == (tour.file / key,) for key, viewpoint in tour.viewpoints.items()
    )
    if is_album:
        photos, left_out = tour.file, _unusable(tour, shown)
        usable = {key: tour.file / key for key in tour.viewpoints if key not in left_out}
    else:  # Tiles, and photos in a zip, are no files that a tour can name, so they are copied.
        photos = folder.root / "photos" / tour.name
        usable, left_out = store_pictures(tour, folder, photos, shown)
    tour = tour.without(left_out)
    names: dict[str, str] = {}
    for key, viewpoint in tour.viewpoints.items():
        names[key] = free_name(viewpoint.title or key, names.values())
    viewpoints = {
        names[key]: {"photo": usable[key].name} | _placing(viewpoint, names)
        for key, viewpoint in tour.viewpoints.items()
    }
    return header | {"folder": _relative(photos, folder.root), "viewpoints": viewpoints}, left_out


def _placing(viewpoint: Viewpoint, names: Mapping[str, str]) -> _Content:
    """A tour file gives angles on the photo as it is, where a published tour may turn it."""
    to_photo = np.array(viewpoint.panorama.rotation).T
    links = {}
    for end, link in viewpoint.links.items():
        if end in names and link.yaw is not None:
            yaw, pitch = angles_of(to_photo @ turned(link.yaw, link.pitch)[:, 1])
            links[names[end]] = {"yaw": round(wrap(yaw), 1), "pitch": round(pitch, 1)}
    floor = {} if viewpoint.floor is None else {"floor": viewpoint.floor}
    return floor | {"links": links}


def _add_photos(offered: _Content, tour: Tour, folder: OutputFolder) -> None:
    """The tour file follows its photos to another folder, and gains those that are new."""
    tour_file = folder.root / TOUR_FILE
    content = _read(tour_file)
    old, new = _photos(content, folder.root), _photos(offered, folder.root)
    if not any(_is_same_photo(old[name], new[name]) for name in old.keys() & new.keys()):
        raise InputError(
            f"{tour_file}: has none of the photos of {tour.file}. Give --out a new folder."
        )
    changes = []
    if any(old[name] != new[name] for name in old.keys() & new.keys()):
        content["folder"] = offered["folder"]
        changes.append(f"finds its photos in {(folder.root / offered['folder']).resolve()}")
    added = []
    for name, viewpoint in offered["viewpoints"].items():
        if not _photos({"viewpoints": {name: viewpoint}}, folder.root).keys() & old.keys():
            added.append(free_name(name, content["viewpoints"]))
            content["viewpoints"][added[-1]] = viewpoint | {"links": {}}
    if added:
        changes.append(f"has {quoted(added)}")
    if changes:
        _replace_tour_file(folder, content, "now " + " and ".join(changes))


def _is_same_photo(old: Path, new: Path) -> bool:
    """Of two files with one name. The old one is gone if the photos were moved."""
    return not old.is_file() or (new.is_file() and filecmp.cmp(old, new, shallow=False))


def _replace_tour_file(folder: OutputFolder, content: _Content, change: str) -> None:
    tour_file = folder.root / TOUR_FILE
    copy = folder.keep_copy(tour_file)
    write_text(tour_file, _ADVICE + yaml_text(content))
    log.info(f"{tour_file} {change}. The earlier version is kept as {copy}.")


def _relative(path: str | Path, base: Path) -> str:
    if Path(path).is_absolute():
        with suppress(ValueError):  # On Windows, no relative path leads to another drive.
            path = os.path.relpath(path, base)
    return Path(path).as_posix()


def _unusable(tour: Tour, shown: bool) -> dict[str, str]:
    left_out = _previews(tour, shown, width=64)[1]
    for key in tour.viewpoints.keys() - left_out.keys():
        if not is_name(tidy_name(key)):
            left_out[key] = f"{key!r}: has a name that cannot be written in a tour. Rename it."
    require_a_photo(tour, left_out)
    return left_out


def _previews(
    tour: Tour, shown: bool, width: int = _PREVIEW_WIDTH
) -> tuple[dict[str, _Content], dict[str, str]]:
    """By viewpoint: what the page shows of each photo, and why it cannot show the others."""
    previews, problems = {}, {}
    with Progress("Reading photos", len(tour.viewpoints), shown=shown) as progress:
        for name, viewpoint in tour.viewpoints.items():
            try:
                previews[name] = _preview(viewpoint, width)
            except BadPhoto as error:
                problems[name] = str(error)
            progress.advance()
    return previews, problems


def _preview(viewpoint: Viewpoint, sphere_width: int) -> _Content:
    """The part of the sphere that the photo covers, so that a click's angles are linear."""
    if viewpoint.problem:
        raise BadPhoto(viewpoint.problem)
    sphere = read_sphere(viewpoint.panorama, sphere_width)
    coverage = viewpoint.panorama.coverage or Coverage()
    per_degree = len(sphere) / 180
    top = max(0, round((90 - coverage.centre_pitch - coverage.height / 2) * per_degree))
    left = round((180 - coverage.width / 2) * per_degree)
    height, width = (max(1, round(side * per_degree)) for side in (coverage.height, coverage.width))
    jpeg = to_jpeg(
        sphere[min(top, len(sphere) - 1) : top + height, left : left + width], quality=70
    )
    return {
        "source": "data:image/jpeg;base64," + base64.b64encode(jpeg).decode(),
        "across": coverage.width,
        "down": coverage.height,
        "centrePitch": coverage.centre_pitch,
    }
