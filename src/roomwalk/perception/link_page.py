"""For photos that nothing links: a tour with no links yet, and a page on which to click them in."""

import base64
import logging
import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import yaml
from jinja2 import Environment, StrictUndefined

from roomwalk.data.formats.files import quoted
from roomwalk.errors import InputError
from roomwalk.perception.output_folder import OutputFolder
from roomwalk.progress import Progress
from roomwalk.storage import fingerprint, write_text
from roomwalk.tours.camera import turned
from roomwalk.tours.photos import BadPhoto, read_tags, to_jpeg
from roomwalk.tours.pictures import photo_panorama
from roomwalk.tours.short_yaml import VERSION, TourFile, read_tour_file
from roomwalk.tours.sphere import read_sphere
from roomwalk.tours.tour import LONGEST_NAME, Tour, is_name, tidy_name
from roomwalk.world.observation import Coverage

log = logging.getLogger(__name__)

_PREVIEW_WIDTH = 1600
_ADVICE = """\
# Say where each photo leads: click in link.html and save, or write the links here, as in
#     links: {kitchen: 75, hall: -120}
# A number is degrees right of the photo's centre: -180 at its left edge, 180 at its right.
# Links are one-way, so give the way back too.
"""


@dataclass(frozen=True)
class Starter:
    name: str
    viewpoints: tuple[str, ...]
    left_out: dict[str, str]
    page: Path


def write_starter(tour: Tour, folder: OutputFolder, shown: bool) -> Starter:
    """A tour.yaml that is already there is left as it is, and the page starts from it."""
    # Tiles, and photos in a zip, are no files that a tour can name, so those are copied out.
    in_place = all(
        each.panorama.files == (tour.file / key,) for key, each in tour.viewpoints.items()
    )
    photos = tour.file if in_place else folder.root / "photos" / tour.name
    tour_file, page = folder.root / "tour.yaml", folder.root / "link.html"
    earlier = read_tour_file(tour_file) if tour_file.exists() else None
    if earlier and (folder.root / earlier.folder).resolve() != photos:
        raise InputError(f"{tour_file}: is a tour of other photos. Give --out a new folder.")
    listed = earlier.model_dump(exclude_defaults=True) if earlier else {}
    viewpoints = listed.pop("viewpoints", {})
    header = {"version": VERSION, "name": tour.name} | listed | {"folder": str(photos)}
    known = {each.get("photo"): each.get("cylinder_degrees") for each in viewpoints.values()}
    previews, left_out = {}, {}
    with Progress("Reading photos", len(tour.viewpoints), shown=shown) as progress:
        for key, viewpoint in tour.viewpoints.items():
            try:
                path = photos / key if in_place else folder.add_sphere(photos, viewpoint)
                previews[path.name] = _preview(path, known.get(path.name))
                if path.name not in known:
                    name = _free_name(viewpoint.title or key, viewpoints)
                    viewpoints[name] = {"photo": path.name, "links": {}}
            except BadPhoto as error:
                left_out[key] = str(error)
            progress.advance()
    if not previews:
        cause = next(iter(left_out.values()))
        raise InputError(f"{tour.file}: holds no 360° photo that can be used. {cause}")
    folder.claim()
    if not earlier:
        content = header | {"viewpoints": viewpoints}
        write_text(
            tour_file, _ADVICE + yaml.safe_dump(content, allow_unicode=True, sort_keys=False)
        )
    elif added := [each["photo"] for each in viewpoints.values() if each.get("photo") not in known]:
        log.warning(
            f"{tour_file}: is left as it was, so it lacks {quoted(added)}. Save it again from "
            f"{page.name}, or add them."
        )
    # The browser keeps unsaved work under this key, until tour.yaml itself has changed.
    draft_key = fingerprint(str(folder.root), tour_file)
    write_text(
        page,
        _page(header, TourFile.model_validate({"viewpoints": viewpoints}), previews, draft_key),
    )
    return Starter(str(header["name"]), tuple(viewpoints), left_out, page)


def _preview(path: Path, cylinder_degrees: float | None) -> dict[str, object]:
    """The part of the sphere that the photo covers, so that a click's angles are linear."""
    if not re.sub("[\u200c\u200d]", "", " ".join(str(path).split())).isprintable():
        raise BadPhoto(f"{str(path)!r}: has a name that cannot be written in a tour. Rename it.")
    panorama = photo_panorama(path, read_tags(path, cylinder_degrees), turned(0))
    sphere, coverage = read_sphere(panorama, _PREVIEW_WIDTH), panorama.coverage or Coverage()
    per_degree = len(sphere) / 180
    top = max(0, round((90 - coverage.centre_pitch - coverage.height / 2) * per_degree))
    left = round((180 - coverage.width / 2) * per_degree)
    height, width = (max(1, round(each * per_degree)) for each in (coverage.height, coverage.width))
    jpeg = to_jpeg(
        sphere[min(top, len(sphere) - 1) : top + height, left : left + width], quality=70
    )
    return {
        "preview": "data:image/jpeg;base64," + base64.b64encode(jpeg).decode(),
        "span": (coverage.width, coverage.height),
        "centrePitch": coverage.centre_pitch,
    }


def _free_name(wanted: str, taken: dict[str, object]) -> str:
    stem = tidy_name(wanted)[: LONGEST_NAME - 10].strip()
    name = stem = stem if is_name(stem) else "photo"
    count = 1
    while name in taken:
        count += 1
        name = f"{stem} {count}"
    return name


def _page(
    header: dict[str, object],
    tour: TourFile,
    previews: dict[str, dict[str, object]],
    draft_key: str,
) -> str:
    # Lists, not maps: a browser would put viewpoints with numbers for names out of order.
    places = [
        {
            "name": name,
            "links": [{"to": end, **at.model_dump()} for end, at in viewpoint.links.items()],
            "kept": viewpoint.model_dump(exclude_defaults=True, exclude={"links"}),
            **previews.get(viewpoint.photo or "", {"span": (360, 180), "centrePitch": 0}),
        }
        for name, viewpoint in tour.viewpoints.items()
    ]
    source = files("roomwalk.perception").joinpath("link_page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(source)
    return template.render(tour={"header": header, "places": places, "draftKey": draft_key})
