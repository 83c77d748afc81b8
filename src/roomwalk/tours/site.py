"""The files around a tour: finding those that it names, and reading no others."""

import math
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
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
from roomwalk.numbers import to_number
from roomwalk.tours.photos import BadPhoto

T = TypeVar("T")

_WEB_ADDRESS = re.compile(r"(\w+:)?//[^/]*|data:|blob:")
_MOST_FOLDERS_KEPT = 3
_FULL_TURN = math.tau + 0.02  # Rounding can take an angle just past it.
# Names that exporters and bundlers give, which say nothing about the building.
_STOCK_NAME = re.compile(
    r"index|data|v?tour|main|app(-files)?|(java)?scripts?|config|nodes|scenes|pano|js|src|public"
    r"|pannellum|components",
    re.IGNORECASE,
)


@dataclass
class Site:
    file: Path
    """The one that holds the tour."""
    root: Path | None = None
    """Nothing outside it is read. None for a YAML or JSON tour that the user named."""
    page: Path | None = None
    """The page that loads `file`, from which a browser would count its addresses."""
    warnings: list[str] = field(default_factory=list)
    _listings: dict[Path, dict[str, str]] = field(default_factory=dict)
    _moved_to: set[Path] = field(default_factory=set)

    @property
    def title(self) -> str:
        if self.file.suffix.lower() == ".json":
            return self.file.stem
        names = [self.file.stem, *(folder.name for folder in self.file.parents)]
        return next(name for name in names if not _STOCK_NAME.fullmatch(name))

    def warn(self, text: str) -> None:
        self.warnings.append(f"{self.file}: {text}")

    def warn_of_unknown(self, scene: str, given: object, keys: Collection[str]) -> None:
        """A value that only running the script would give is None, as if it had been left out."""
        if isinstance(given, dict) and self.file.suffix.lower() != ".json":
            for key in given:
                if given[key] is None and key_of(key) in keys:
                    self.warn(
                        f"{scene[:60]!r} is read without its {key}, as no script is run. "
                        "Write the value out."
                    )

    def warn_of_aimless_link(self, scene: str, key: str) -> None:
        self.warn(f"a link from {scene[:60]!r} is left out: it names no scene. Give it a {key}.")

    def warn_of_degrees(self, scene: str, angles: Iterable[object], fix: str) -> None:
        """For a viewer that takes a bare number as radians."""
        for angle in angles:
            with suppress(ValueError):
                if abs(number := to_number(angle)) > _FULL_TURN:
                    self.warn(
                        f"{scene[:60]!r} has the angle {number:g}, which looks like degrees. It is "
                        f"read as radians, as the viewer does. {fix}"
                    )
                    return

    def notes(self) -> tuple[str, ...]:
        moved = ", ".join(map(str, sorted(self._moved_to)[:3]))
        return (f"Photos that are not where the tour says were found in {moved}.",) if moved else ()

    def hotspots(self, scene: str, listed: object, shape: TypeAdapter[T]) -> Iterator[T]:
        """One that cannot be read costs a warning, not the tour."""
        entries = list(listed.values()) if isinstance(listed, dict) else listed
        for number, entry in enumerate(entries if isinstance(entries, list) else [], 1):
            try:
                where = f"{self.file}, {scene[:60]!r}, hotspot {number} is left out"
                yield checked(where, entry, shape, "a plain number for each angle")
            except InputError as error:
                self.warnings.append(str(error))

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
                    self._moved_to.add(found.parent)
                    return found
        expected = Path(
            os.path.normpath(
                self._bases[0] / (Path(*names) if self.root and written.anchor else written)
            )
        )
        if not self._holds(expected):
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
        paths = [self.find(each) for each in spellings]
        return next(filter(os.path.isfile, paths), paths[0])

    def existing(self, url: str) -> Path | None:
        with suppress(BadPhoto):
            return next(filter(os.path.isfile, [self.photo(url)]), None)
        return None

    @cached_property
    def _bases(self) -> list[Path]:
        return list(dict.fromkeys(each.parent for each in (self.page, self.file) if each))

    @cached_property
    def _homes(self) -> list[Path]:
        if not self.root:
            return [self.file.parent, self.file.parent.parent]
        above = [each for each in self.file.parents if each.is_relative_to(self.root)]
        served = [each / name for each in above for name in ("public", "static")]
        return list(dict.fromkeys([*self._bases, *above, *filter(os.path.isdir, served)]))

    def _holds(self, path: Path) -> bool:
        with suppress(ValueError):
            return not self.root or Path(os.path.realpath(path)).is_relative_to(self.root)
        return False

    def _follow(self, path: Path, parts: Sequence[str]) -> Path | None:
        with suppress(OSError, ValueError, KeyError):
            for part in parts:
                path /= part if (path / part).exists() else self._names(path)[folded(part)]
            if path.is_file() and self._holds(path):
                return path.resolve()
        return None

    def _names(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            listed = folder.iterdir() if self._holds(folder) else ()
            self._listings[folder] = {folded(each.name): each.name for each in listed}
        return self._listings[folder]
