"""For a folder of photos: a tour with no links yet, and a page on which to click them in."""

import base64
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import yaml
from jinja2 import Environment, StrictUndefined

from roomwalk.errors import InputError
from roomwalk.perception.output_folder import OutputFolder
from roomwalk.perception.photos import PHOTO_SUFFIXES, BadPhoto, read_gpano, read_photo, to_jpeg
from roomwalk.perception.sphere import require_whole_sphere
from roomwalk.perception.tours.short_yaml import VERSION, TourFile, read_tour_file
from roomwalk.perception.tours.tour import LONGEST_NAME, check_size, file_safe, tidy_name
from roomwalk.progress import Progress
from roomwalk.storage import write_text

_PREVIEW_WIDTH = 1600
_UNREADABLE_SUFFIXES = (".heic", ".heif", ".insp", ".dng", ".360")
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


def write_starter(photos: Path, folder: OutputFolder, shown: bool) -> Starter:
    """A tour that is already there is left as it is, and the page starts from it."""
    previews, left_out = _read_previews(photos, shown)
    tour_file, page = folder.root / "tour.yaml", folder.root / "link.html"
    earlier = read_tour_file(tour_file) if tour_file.exists() else None
    if earlier and (folder.root / earlier.folder).resolve() != photos:
        raise InputError(f"{tour_file}: is a tour of other photos. Give --out a new folder.")
    listed = earlier.model_dump(exclude_defaults=True) if earlier else {}
    viewpoints = listed.pop("viewpoints", {})
    header = {"version": VERSION, "name": file_safe(photos.name)} | listed | {"folder": str(photos)}
    known = {each.get("photo") for each in viewpoints.values()}
    for photo in previews:
        if photo not in known:
            viewpoints[_free_name(photo, viewpoints)] = {"photo": photo, "links": {}}
    folder.claim()
    if not earlier:
        content = header | {"viewpoints": viewpoints}
        write_text(
            tour_file, _ADVICE + yaml.safe_dump(content, allow_unicode=True, sort_keys=False)
        )
    write_text(page, _page(header, TourFile.model_validate({"viewpoints": viewpoints}), previews))
    return Starter(str(header["name"]), tuple(viewpoints), left_out, page)


def _read_previews(photos: Path, shown: bool) -> tuple[dict[str, str], dict[str, str]]:
    paths = [
        path
        for path in sorted(photos.iterdir())
        if path.suffix.lower() in PHOTO_SUFFIXES + _UNREADABLE_SUFFIXES and path.name[0] != "."
    ]
    check_size(photos, len(paths))
    previews, left_out = {}, {}
    with Progress("Reading photos", len(paths), shown=shown) as progress:
        for path in paths:
            try:
                previews[path.name] = _preview(path)
            except BadPhoto as error:
                left_out[path.name] = str(error)
            progress.advance()
    if not previews:
        cause = next(iter(left_out.values()), "Give a folder of JPEG or PNG files, or a tour file.")
        raise InputError(f"{photos}: holds no 360° photo that can be used. {cause}")
    return previews, left_out


def _preview(path: Path) -> str:
    if not " ".join(str(path).split()).isprintable():
        raise BadPhoto(f"{str(path)!r}: has a name that cannot be written in a tour. Rename it.")
    pixels = read_photo(path, _PREVIEW_WIDTH)
    if read_gpano(path).coverage is None:
        require_whole_sphere(path, *pixels.shape[:2])
    return "data:image/jpeg;base64," + base64.b64encode(to_jpeg(pixels, quality=70)).decode()


def _free_name(photo: str, taken: dict[str, object]) -> str:
    name = stem = tidy_name(Path(photo).stem)[: LONGEST_NAME - 10] or "photo"
    count = 1
    while name in taken:
        count += 1
        name = f"{stem} {count}"
    return name


def _page(header: dict[str, object], tour: TourFile, previews: dict[str, str]) -> str:
    # Lists, not maps: a browser would put viewpoints with numbers for names out of order.
    places = []
    for name, viewpoint in tour.viewpoints.items():
        photo = viewpoint.photo if viewpoint.photo in previews else None
        coverage = read_gpano(Path(str(header["folder"]), photo)).coverage if photo else None
        places.append(
            {
                "name": name,
                "preview": photo and previews[photo],
                "span": (coverage.width, coverage.height) if coverage else (360, 180),
                "centrePitch": coverage.centre_pitch if coverage else 0,
                "links": [{"to": end, **at.model_dump()} for end, at in viewpoint.links.items()],
                "kept": viewpoint.model_dump(exclude_defaults=True, exclude={"links"}),
            }
        )
    source = files("roomwalk.perception").joinpath("link_page.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(source)
    return template.render(tour={"header": header, "places": places})
