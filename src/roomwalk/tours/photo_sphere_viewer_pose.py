"""How each version of Photo Sphere Viewer turns a photo, and which version a tour uses.

The signs are those of `setPanoramaPose` and `setSphereCorrection` in its Renderer.ts.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from roomwalk.data.formats.files import read_text
from roomwalk.errors import InputError
from roomwalk.tours.camera import Floats, turned
from roomwalk.tours.pages import Document
from roomwalk.tours.site import MOST_BYTES, Site

_Version = tuple[int, ...]

_NUMBER = r"(\d{1,3}(?:\.\d{1,3}){0,2})"
_PACKAGE = r"(?<!react-)photo-sphere-viewer(?:/core)?"
_IN_A_PAGE = re.compile(rf"{_PACKAGE}[@/]v?([~^]?){_NUMBER}|Photo Sphere Viewer ()(\d\.\d+\.\d+)")
# In the forms of npm, yarn and pnpm.
_IN_A_LOCK_FILE = re.compile(
    rf'{_PACKAGE}(?:": {{\s*"version": "|@.*:\n\s*version:? "?|@)(){_NUMBER}'
)
_PACKAGE_FILES = {
    "package-lock.json": _IN_A_LOCK_FILE,
    "yarn.lock": _IN_A_LOCK_FILE,
    "pnpm-lock.yaml": _IN_A_LOCK_FILE,
    "package.json": re.compile(rf'{_PACKAGE}": *"([~^]?){_NUMBER}'),
}
_LAST = 999


@dataclass(frozen=True)
class Convention:
    """The signs that a version gives to a pose's angles. 1 is the sense of the GPano tags."""

    heading: int
    pitch: int
    roll: int
    rolls_last: bool = False
    """It turns by heading, then pitch, then roll, all about the viewer's own axes."""

    def pose(self, heading: float, pitch: float, roll: float) -> Floats:
        return self._turn(self.heading * heading, self.pitch * pitch, self.roll * roll)

    def correction(self, pan: float, tilt: float, roll: float) -> Floats:
        return self._turn(-pan, -tilt, roll)

    def _turn(self, heading: float, pitch: float, roll: float) -> Floats:
        if self.rolls_last:
            return turned(0, 0, roll) @ turned(0, pitch) @ turned(heading)
        return turned(heading, pitch, roll)


_SINCE: dict[_Version, Convention] = {
    (0, 0, 0): Convention(1, 1, -1, rolls_last=True),
    (5, 11, 0): Convention(-1, -1, 1),
    (5, 14, 1): Convention(-1, 1, 1),
    (5, 15, 0): Convention(1, 1, -1),
    (5, 15, 1): Convention(1, 1, 1),
}


def possible_conventions(document: Document, site: Site) -> list[Convention]:
    """Those of every version that may show this tour."""
    if site.viewer_version:
        if not (given := re.fullmatch(rf"v?{_NUMBER}", site.viewer_version.strip())):
            raise InputError(
                f"--viewer-version is {site.viewer_version[:60]!r}. Write it as in 5.14.1."
            )
        first, last = _range("", given[1])
    else:
        first, last = next(_stated_versions(document, site), ((0,), (_LAST,)))
    # 5.10 and 5.11 have a switch between the old angles and the new.
    if first < (5, 12) and last >= (5, 10):
        if document.search(r"useNewAnglesOrder\s*=\s*true"):
            first = last = (5, 11, 0)
        elif document.search(r"useNewAnglesOrder\s*=\s*false"):
            first = last = (5, 10, 0)
    ends = [*list(_SINCE)[1:], (_LAST + 1,)]
    return [
        convention
        for (since, convention), end in zip(_SINCE.items(), ends, strict=True)
        if since <= last and first < end
    ]


def _stated_versions(document: Document, site: Site) -> Iterator[tuple[_Version, _Version]]:
    for text in (*document.library_headers, *document.texts.values()):
        if found := _IN_A_PAGE.search(text):
            yield _range(found[1] or "", found[2] or found[4])
    root = site.root or site.file.parent
    for folder in (folder for folder in site.file.parents if folder.is_relative_to(root)):
        for name, pattern in _PACKAGE_FILES.items():
            file = folder / name
            is_usable = file.is_file() and site.holds(file) and file.stat().st_size < MOST_BYTES
            if is_usable and (found := pattern.search(read_text(file, "replace"))):
                yield _range(found[1], found[2])
    # Version 5 has other names for these.
    has_old_names = document.search(r"\b(longitude|defaultLong)\W?\s*:")
    if has_old_names and not document.search(r"\byaw\b|@photo-sphere-viewer/"):
        yield _range("", "4")


def _range(sign: str, number: str) -> tuple[_Version, _Version]:
    """The first and last version that a package's range allows, such as 5, 5.7.4 or ^5.7."""
    parts = tuple(map(int, number.split(".")))
    fixed = parts[: {"^": 1, "~": 2}.get(sign, 3)]
    return (*parts, 0, 0)[:3], (*fixed, _LAST, _LAST)[:3]
