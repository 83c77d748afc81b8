"""roomwalk's own tour file: a few lines of YAML for each photo."""

import os
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, TypeAdapter, field_validator, model_validator

from roomwalk.data.formats.fields import by_folded_name, folded
from roomwalk.data.formats.files import checked, read_text, read_yaml
from roomwalk.errors import InputError, suggest
from roomwalk.numbers import Amount, Number
from roomwalk.storage import require_version
from roomwalk.tours.camera import angles_of, turned
from roomwalk.tours.entries import Entry, Name
from roomwalk.tours.photos import BadPhoto, DepthImage, PhotoTags, read_tags
from roomwalk.tours.pictures import photo_panorama
from roomwalk.tours.scenes import make_tour
from roomwalk.tours.site import IncompleteTour, Site
from roomwalk.tours.tour import (
    LONGEST_NAME,
    MOST_FLOORS,
    LinkHotspot,
    Tour,
    Viewpoint,
    check_size,
    is_name,
)
from roomwalk.world.observation import Panorama

VERSION = 1

_EXPECTED = "viewpoints, each with a photo and its links or its position"
_Height = Annotated[Number, Field(gt=0, le=20)]
_Metres = Annotated[Number, Field(ge=-1e7, le=1e7)]


class _Strict(Entry):
    model_config = ConfigDict(extra="allow")

    @model_validator(mode="after")
    def _knows_every_key(self) -> Self:
        for key in self.model_extra or ():
            hint = suggest(key, type(self).model_fields).rstrip("?.")
            raise ValueError(f"has an unknown key {key!r} ({hint[0].lower()}{hint[1:]})")
        return self


class _Link(_Strict):
    yaw: Number | None = None
    pitch: Annotated[Number, Field(ge=-90, le=90)] = 0.0


class _Viewpoint(_Strict):
    photo: str | None = None
    skybox: list[str] | None = None
    title: Name = ""
    floor: Annotated[int, Field(ge=-MOST_FLOORS, le=MOST_FLOORS)] | None = None
    links: dict[Name, _Link] = Field(default_factory=dict)
    position: Annotated[list[_Metres], Field(min_length=2, max_length=3)] | None = None
    heading: Number | None = None
    cylinder_degrees: Annotated[Number, Field(ge=10, le=360)] | None = None
    depth: str | None = None
    camera_height: _Height | None = None

    @field_validator("title")
    @classmethod
    def _is_printable(cls, title: str) -> str:
        if not is_name(title):
            raise ValueError(f"needs 1 to {LONGEST_NAME} printable characters")
        return title

    @field_validator("skybox", mode="before")
    @classmethod
    def _strip_or_faces(cls, given: object) -> object:
        if isinstance(given, list) and len(given) not in (1, 6):
            raise ValueError("needs one strip or six faces")
        return [given] if isinstance(given, str) else given

    @field_validator("links", mode="before")
    @classmethod
    def _short_forms(cls, given: object) -> object:
        names = [given] if isinstance(given, str) else given
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            return {name: {} for name in names}
        if isinstance(given, dict):
            return {end: {"yaw": at} if isinstance(at, str) else at for end, at in given.items()}
        return given

    @model_validator(mode="after")
    def _has_one_picture(self) -> Self:
        if bool(self.photo) == bool(self.skybox):
            raise ValueError("needs either a photo or a skybox")
        return self


class TourFile(_Strict):
    version: str = str(VERSION)
    name: str | None = None
    folder: str = "."
    start: Name | None = None
    camera_height: _Height | None = None
    depth_units_per_metre: Annotated[Amount, Field(ge=1e-6)] = 1000.0
    depth_along: Literal["ray", "axis"] = "ray"
    viewpoints: dict[Name, _Viewpoint] = Field(min_length=1)


def read_tour_file(file: Path) -> TourFile:
    _refuse_decimal_commas(file)
    content = read_yaml(file, as_text=True)
    if isinstance(content, dict):
        require_version(file, content.get("version", VERSION), VERSION)
    return checked(file, content, TypeAdapter(TourFile), _EXPECTED)


def read_short_yaml(site: Site) -> Tour:
    file, stored = site.file, read_tour_file(site.file)
    check_size(file, len(stored.viewpoints))
    if stored.depth_along == "axis" and any(
        v.depth and v.photo for v in stored.viewpoints.values()
    ):
        raise InputError(
            f"{file}: depth_along: axis fits only a skybox, since an equirectangular image has "
            "no axis. Use depth_along: ray."
        )
    if stored.start and folded(stored.start) not in map(folded, stored.viewpoints):
        hint = suggest(stored.start, stored.viewpoints)
        raise InputError(f"{file}: starts at {stored.start!r}, which it lacks. {hint}")
    spelled = by_folded_name(stored.viewpoints)
    for name, viewpoint in stored.viewpoints.items():
        ends = Counter(spelled.get(folded(end), end) for end in viewpoint.links)
        for end in (end for end in ends if ends[end] > 1):
            raise InputError(f"{file}, {name}: links to {end!r} twice. Keep one.")
        for end in ends:
            if (end == name or end not in stored.viewpoints) and not site.link_page:
                others = [other for other in stored.viewpoints if other != name]
                hint = suggest(end[:LONGEST_NAME], others, 6)
                raise InputError(
                    f"{file}, {name}: links to {end[:60]!r}, which is no other viewpoint. {hint}"
                )
    named = [(name, _viewpoint(name, stored, site)) for name in stored.viewpoints]
    return make_tour(site, stored.name or file.stem, named, stored.start)


def _refuse_decimal_commas(file: Path) -> None:
    """Inside brackets YAML splits 0,5 in two. That is plain only if no comma has a space after."""
    bare = re.sub(
        r"""(?im)(?<!\w)(?:["'](position)["']|"[^"\n]*"|'[^'\n]*')|(?:^|[ \t])#.*""",
        lambda found: found[1] or "",
        read_text(file),
    )
    splits = [
        re.compile(r"(-?\d+,\d+)").search(bare, *listed.span(1))
        for listed in re.finditer(r"(?i)position\s*:\s*(\[[^][]*\])", bare)
        if re.search(r"[,;]\s", listed[1])
    ]
    for split in filter(None, [*splits, re.search(r"(?<=:) +(-?\d+,\d+)(?= *[,}])", bare)]):
        raise _ambiguous(file, bare.count("\n", 0, split.start()) + 1, split[1])


def _ambiguous(file: Path, line: int, text: str) -> InputError:
    return InputError(
        f"{file}, line {line}: {text} is ambiguous, since it could be one number or two. "
        f"Write {text.replace(',', '.')} for one, or {text.replace(',', ', ')} for two."
    )


def _find(site: Site, reference: Path) -> Path:
    with suppress(BadPhoto):
        found = site.find(str(reference))
        written = site.file.parent / os.path.expanduser(reference)  # noqa: PTH111
        if site.holds(written) or os.path.isfile(found):  # noqa: PTH113
            return found
    raise IncompleteTour(
        f"{site.file}: names {str(reference)[:200]!r}, which is outside the tour's folder. "
        "If you trust this file, give perceive the file itself instead of its folder."
    )


def _viewpoint(name: str, tour: TourFile, site: Site) -> Viewpoint:
    def find(reference: str) -> Path:
        return _find(site, Path(tour.folder, reference))

    given = tour.viewpoints[name]
    files = tuple(map(find, given.skybox or [given.photo or ""]))
    tags = PhotoTags() if given.skybox else read_tags(files[0], given.cylinder_degrees)
    if tags.assumed and tags.coverage:
        site.warn(
            f"{name} is taken for a phone's panorama, {tags.coverage.width:.0f}° across. "
            "If that is wrong, give it cylinder_degrees."
        )
    problem = None
    if tags.stale:
        problem = (
            f"{files[0]}: has another shape than its GPano tags say, so its angles are unknown. "
            "Use the original, or remove the tags."
        )
    # The tags give the pose of the whole sphere, and a crop may lie off its centre.
    levelling = (
        turned(-tags.off_centre) @ turned(0, tags.pitch, tags.roll) @ turned(tags.off_centre)
    )
    compass = None if tags.heading is None else tags.heading + tags.off_centre

    def hotspot(link: _Link) -> LinkHotspot:
        if link.yaw is None:
            return LinkHotspot()
        # The link was read off the photo as it is, before levelling.
        return LinkHotspot(*angles_of(levelling @ turned(link.yaw, link.pitch)[:, 1]))

    depth = None
    if given.depth:
        depth = DepthImage(
            find(given.depth), tour.depth_units_per_metre, tour.depth_along == "axis"
        )
    x, y, z, *_ = [*(given.position or [0.0, 0.0]), 0.0]
    return Viewpoint(
        Panorama(files, "skybox") if given.skybox else photo_panorama(files[0], tags, levelling),
        {end: hotspot(link) for end, link in given.links.items()},
        north=compass if given.heading is None else given.heading,
        north_from="gpano" if given.heading is None else "tour",
        position=(x, y, z) if given.position else None,
        depth=depth,
        camera_height=given.camera_height or tour.camera_height,
        problem=problem,
        title=given.title,
        floor=given.floor,
    )
