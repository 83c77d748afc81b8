"""The files around a tour: finding those that it names, and reading no others."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from pydantic import TypeAdapter

from roomwalk.data.formats.fields import folded, key_of
from roomwalk.data.formats.files import checked
from roomwalk.errors import InputError
from roomwalk.tours.entries import UNKNOWN_KEYS, Unknown, containers_in, members, value_of
from roomwalk.tours.photos import BadPhoto

T = TypeVar("T")

MOST_BYTES = 50_000_000
LINK_PAGE = "add --link-page to link the photos by hand"

_WEB_ADDRESS = re.compile(r"(\w+:)?//[^/]*|data:|blob:")
_MOST_FOLDERS_KEPT = 3
_PLACING_KEYS = {"yaw", "pitch", "position", "gps", "longitude", "latitude", "x", "y"}
# Names that exporters and bundlers give, which say nothing about the building.
_STOCK_NAME = re.compile(
    r"index|data|v?tour|main|app(-files)?|(java)?scripts?(_general)?|config|nodes|scenes|pano|js|src|public"
    r"|pannellum|components",
    re.IGNORECASE,
)


def is_inside(path: Path, folder: Path) -> bool:
    """After following every symbolic link in `path`. `folder` must be resolved already."""
    with suppress(ValueError):
        return Path(os.path.realpath(path)).is_relative_to(folder)
    return False


class IncompleteTour(InputError):
    """A tour is there, but part of it cannot be read. No other file may stand in for it."""


@dataclass
class Site:
    file: Path
    """The one that holds the tour."""
    root: Path | None = None
    """Nothing outside it is read. None for a YAML or JSON tour that the user named."""
    page: Path | None = None
    """The page that loads `file`, from which a browser would count its addresses."""
    link_page: bool = False
    """The user will make the links by hand, so those that cannot be read are passed over."""
    viewer_version: str | None = None
    """As the user gave it."""
    _warnings: list[str] = field(default_factory=list, init=False)
    _listings: dict[Path, dict[str, str]] = field(default_factory=dict, init=False)
    _moved_to: set[Path] = field(default_factory=set, init=False)

    @property
    def title(self) -> str:
        if self.file.suffix.lower() == ".json":
            return self.file.stem
        names = [self.file.stem, *(folder.name for folder in self.file.parents)]
        return next(name for name in names if not _STOCK_NAME.fullmatch(name))

    @property
    def warnings(self) -> tuple[str, ...]:
        folders = ", ".join(map(str, sorted(self._moved_to)[:3]))
        moved = f"{self.file}: some photos are not where it says. They were found in {folders}."
        return (*dict.fromkeys(self._warnings), *([moved] if folders else []))

    def warn(self, text: str) -> None:
        self._warnings.append(f"{self.file}: {text}")

    def refuse(self, where: object, problem: str, fix: str) -> None:
        """Refuse a link or a scene. `where` is a file and line, or a value from a script."""
        if not self.link_page:
            place = where if isinstance(where, str) else getattr(where, "where", self.file)
            raise IncompleteTour(f"{place}: {problem}. {fix}, or {LINK_PAGE}.")

    def require(self, value: object, keys: Collection[str] = ()) -> None:
        """Refuse if only running a script would give `value`, or any part of one of its `keys`."""
        entries = value.items() if isinstance(value, dict) else ()
        needed = [part for key, part in entries if key == UNKNOWN_KEYS or key_of(key) in keys]
        for part in [value, *(part for inner in containers_in(needed) for part in members(inner))]:
            if isinstance(part, Unknown):
                problem = f"the tour depends on {part.code[:60]!r}, and roomwalk runs no scripts"
                self.refuse(part, problem, "Write the values out")

    def hotspots(
        self, scene: str, listed: object, shape: TypeAdapter[T], *target_keys: str
    ) -> Iterator[T]:
        """A link that cannot be read is refused. Any other such hotspot costs only a warning."""
        self.require(listed)
        for number, entry in enumerate(members(listed), 1):
            is_link = value_of(entry, *target_keys) is not None
            if is_link or isinstance(entry, Unknown):
                self.require(entry, {*target_keys, *_PLACING_KEYS})
            if entry is None or isinstance(entry, Unknown):
                continue
            where = f"{getattr(entry, 'where', self.file)}, hotspot {number} of {scene[:60]!r}"
            try:
                yield checked(where, entry, shape, "a plain number for each angle")
            except InputError as error:
                if is_link and not self.link_page:
                    raise IncompleteTour(f"{error} Correct it, or {LINK_PAGE}.") from None
                self._warnings.append(f"{error} The hotspot is left out.")

    def holds(self, path: Path) -> bool:
        return not self.root or is_inside(path, self.root)

    def find(self, reference: str) -> Path:
        """Where the file is, after the tour has moved, or else where the tour says that it is."""
        written = Path(reference.replace("\\", "/"))
        written = written if self.root else Path(os.path.expanduser(written))  # noqa: PTH111
        for base in self._bases:
            if found := self._follow(base, written.parts):
                return found
        names = [part for part in written.parts if part not in ("..", written.anchor)]
        for count in range(
            len(names) if self.root else min(len(names), _MOST_FOLDERS_KEPT + 1), 0, -1
        ):
            # A bare file name in the parent folder is too likely to be another tour's photo.
            for home in self._homes if self.root else self._homes[:count]:
                if found := self._follow(home, names[-count:]):
                    # A script's addresses count from its page, which may lie in any folder above.
                    if count < len(names) or not self.root:
                        self._moved_to.add(found.parent)
                    return found
        expected = Path(
            os.path.normpath(
                self._bases[0] / (Path(*names) if self.root and written.anchor else written)
            )
        )
        if not self.holds(expected):
            raise BadPhoto(
                f"{reference[:200]!r} lies outside the tour's folder, {self.root}. "
                "Give perceive the folder that holds both."
            )
        return expected

    def photo(self, url: str) -> Path:
        """As `find`, for an address. One on the web is looked for among the tour's own files."""
        if web := _WEB_ADDRESS.match(url):
            if found := web[0] not in ("data:", "blob:") and self.existing(url[web.end() :]):
                return found
            raise BadPhoto(
                "its photo is a web address. Download it, and give the path of the file."
            )
        # People also write plain file names, in which % and # mean nothing.
        spellings = dict.fromkeys([unquote(re.split(r"[?#]", url)[0]), url])
        paths = [self.find(spelling) for spelling in spellings]
        return next(filter(os.path.isfile, paths), paths[0])

    def existing(self, url: str) -> Path | None:
        with suppress(BadPhoto):
            return next(filter(os.path.isfile, [self.photo(url)]), None)
        return None

    @cached_property
    def _bases(self) -> list[Path]:
        return list(dict.fromkeys(file.parent for file in (self.page, self.file) if file))

    @cached_property
    def _homes(self) -> list[Path]:
        if not self.root:
            return [self.file.parent, self.file.parent.parent]
        above = [folder for folder in self.file.parents if folder.is_relative_to(self.root)]
        served = [folder / name for folder in above for name in ("public", "static")]
        return list(dict.fromkeys([*self._bases, *above, *filter(os.path.isdir, served)]))

    def _follow(self, path: Path, parts: Sequence[str]) -> Path | None:
        with suppress(OSError, ValueError, KeyError):
            for part in parts:
                path /= part if (path / part).exists() else self._names(path)[folded(part)]
            if path.is_file() and self.holds(path):
                return path.resolve()
        return None

    def _names(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            listed = folder.iterdir() if self.holds(folder) else ()
            self._listings[folder] = {folded(path.name): path.name for path in listed}
        return self._listings[folder]
