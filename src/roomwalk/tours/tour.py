"""A building as its owner describes it: photos, and where each one leads."""

import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar

import numpy as np
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator

from roomwalk.data.formats.fields import by_folded_name, folded
from roomwalk.data.formats.perceived import NorthSource
from roomwalk.data.limits import MOST_VIEWPOINTS
from roomwalk.errors import InputError
from roomwalk.tours.camera import Floats, angles_of, turned
from roomwalk.tours.photos import BadPhoto, DepthImage
from roomwalk.tours.site import Site
from roomwalk.world.geometry import Position
from roomwalk.world.observation import Panorama, Rotation

if TYPE_CHECKING:
    from lxml.html import HtmlElement

LONGEST_NAME = 200
_LONGEST_TEXT = 500
_INLINE_TAGS = {"a", "b", "em", "font", "i", "mark", "small", "strong", "sub", "sup", "u"}


@dataclass(frozen=True, slots=True)
class LinkHotspot:
    """Where a link is drawn on its photo, in degrees right of the centre and above the horizon."""

    yaw: float | None = None
    pitch: float = 0.0
    arrival_yaw: float | None = None
    """Where a walker faces in the next photo, if the tour says."""
    text: str = ""


@dataclass(frozen=True, slots=True)
class InfoHotspot:
    """What the tour says about something in a photo, at angles as for a link."""

    text: str
    yaw: float
    pitch: float = 0.0


@dataclass(frozen=True, slots=True)
class Viewpoint:
    panorama: Panorama
    """Its rotation takes the photo to the frame of the tour's yaws and pitches."""
    links: dict[str, LinkHotspot] = field(default_factory=dict)
    north: float | None = None
    """The heading of yaw 0, which is the photo's centre unless the tour turns the photo."""
    north_from: NorthSource = "arbitrary"
    position: Position | None = None
    depth: DepthImage | None = None
    camera_height: float | None = None
    problem: str | None = None
    """Why its photo cannot be used, where the tour alone shows that."""
    title: str = ""
    info: tuple[InfoHotspot, ...] = ()
    floor: int | None = None
    """Where the tour states it. 0 is the ground floor, and -1 the basement."""

    def heading_of(self, yaw: float) -> float:
        return ((self.north or 0.0) + yaw) % 360

    @property
    def rotation(self) -> Rotation:
        return as_rotation(turned(self.north or 0.0) @ np.array(self.panorama.rotation))


@dataclass(frozen=True)
class Tour:
    file: Path
    name: str
    viewpoints: dict[str, Viewpoint]
    """The start comes first."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    title: str = ""
    """What `name` was made from."""
    needs_links: bool = False
    """There are photos but no ways between them, so the link page comes next."""

    @property
    def has_links(self) -> bool:
        return any(
            end in self.viewpoints for each in self.viewpoints.values() for end in each.links
        )

    def without(self, names: Container[str]) -> "Tour":
        viewpoints = {
            name: replace(
                viewpoint,
                links={end: link for end, link in viewpoint.links.items() if end not in names},
            )
            for name, viewpoint in self.viewpoints.items()
            if name not in names
        }
        return replace(self, viewpoints=viewpoints)


def check_size(file: Path, viewpoints: int) -> None:
    if viewpoints > MOST_VIEWPOINTS:
        raise InputError(
            f"{file}: has {viewpoints} viewpoints, and the limit is {MOST_VIEWPOINTS}. "
            "Split it into several buildings."
        )


def make_tour(
    site: Site, title: str, named: Sequence[tuple[str, Viewpoint]], start: str | None = None
) -> Tour:
    """The start first, and names in another letter case spelled as the viewpoints are."""
    check_size(site.file, len(named))
    viewpoints: dict[str, Viewpoint] = {}
    for key, viewpoint in named:
        if not is_name(name := tidy_name(key)):
            raise InputError(
                f"{site.file}: {name[:60]!r} cannot name a viewpoint. "
                f"Use 1 to {LONGEST_NAME} printable characters."
            )
        if name in viewpoints:
            raise InputError(f"{site.file}: two scenes are called {name!r}. Rename one.")
        viewpoints[name] = viewpoint
    spelled = by_folded_name(viewpoints)
    for name, viewpoint in viewpoints.items():
        links = {spelled.get(folded(end), end): link for end, link in viewpoint.links.items()}
        if links.pop(name, None):
            site.warn(f"{name!r} links to itself, so that link is left out. Name where it leads.")
        viewpoints[name] = replace(viewpoint, links=links)
    start = start and spelled.get(folded(start), start)
    if start in viewpoints:
        viewpoints = {start: viewpoints[start]} | viewpoints
    elif start:
        site.warn(f"starts at {start[:60]!r}, which it lacks, so its first scene is the start.")
    return Tour(site.file, file_safe(title), viewpoints, site.notes(), tuple(site.warnings), title)


def make_viewpoint(
    picture: Callable[[], Viewpoint],
    hotspots: Iterable[tuple[str | None, LinkHotspot]],
    title: str = "",
) -> Viewpoint:
    """Each hotspot comes with the scene that it leads to, or with None if it only informs."""
    try:
        viewpoint = picture()
    except BadPhoto as error:
        viewpoint = Viewpoint(Panorama(()), problem=str(error))
    links: dict[str, LinkHotspot] = {}
    info = []
    for end, hotspot in hotspots:
        if hotspot.yaw is not None and abs(hotspot.pitch) > 90:
            yaw, pitch = angles_of(turned(hotspot.yaw, hotspot.pitch)[:, 1])
            hotspot = replace(hotspot, yaw=yaw, pitch=pitch)
        if end:
            links.setdefault(tidy_name(end), hotspot)
        elif hotspot.text and hotspot.yaw is not None:
            info.append(InfoHotspot(hotspot.text, hotspot.yaw, hotspot.pitch))
    return replace(viewpoint, links=links, title=title, info=tuple(info))


def as_rotation(matrix: Floats) -> Rotation:
    # Rounded so that the last bits, which differ between machines, do not undo finished work.
    x, y, z = ((a, b, c) for a, b, c in (matrix.round(9) + 0.0).tolist())
    return x, y, z


def file_safe(name: str) -> str:
    """Combining marks stay: in many scripts they are the vowels."""
    name = tidy_name(name)
    marks = "".join({each for each in name if unicodedata.category(each).startswith("M")})
    return re.sub(rf"[^\w{marks}-]+", "_", name)[:50].strip("_") or "building"


def is_name(name: str) -> bool:
    # Persian and the scripts of India are spelled with joiners.
    visible = re.sub("[\u200c\u200d]", "", name)
    return bool(visible) and len(name) <= LONGEST_NAME and visible.isprintable()


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def parse_html(text: str) -> "HtmlElement":
    import lxml.html

    # A browser goes on past the end of the page, where lxml would stop.
    whole = "<html>" + re.sub(r"(?i)</(body|html)>", "", text)
    parser = lxml.html.HTMLParser(encoding="utf-8", no_network=True)
    return lxml.html.document_fromstring(whole.encode(), parser)


def plain_text(markup: object) -> str:
    """One line of what a browser would show. Anything that is no text gives nothing."""
    text = str(markup)[: 20 * _LONGEST_TEXT] if type(markup) in (str, int) else ""
    text = re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", " ", text)
    if re.search("[<&]", text):
        page = parse_html(f"<body>{text}")
        for element in page.iter():
            if element.tag in ("script", "style"):
                element.text = ""
            elif isinstance(element.tag, str) and element.tag not in _INLINE_TAGS:
                element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
        # Character references may stand for control characters.
        text = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", page.text_content())
    return tidy_name(text)[:_LONGEST_TEXT]


def joined(*texts: str) -> str:
    """A heading and its text as one."""
    return ": ".join(dict.fromkeys(filter(None, texts)))[:_LONGEST_TEXT]


Name = Annotated[str, AfterValidator(tidy_name)]
Text = Annotated[str, BeforeValidator(plain_text)]


class Entry(BaseModel):
    """Keys match in any letter case, and an empty value is the same as none."""

    model_config = ConfigDict(
        allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )

    synonyms: ClassVar[dict[str, str]] = {}
    """Other keys for a field, in lower case. Its own key wins."""

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        known = {key.replace("_", ""): key for key in cls.model_fields}
        own, borrowed = {}, {}
        for key, value in given.items():
            if value not in (None, "", "~", "null"):
                plain = str(key).strip().lower().replace("_", "")
                own[known.get(plain, key)] = value
                if plain in cls.synonyms:
                    borrowed[cls.synonyms[plain]] = value
        return borrowed | own
