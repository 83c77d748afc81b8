"""Finding the photo that a tour names, after the tour has moved between folders or systems."""

import os
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

_MOST_FOLDERS_KEPT = 3


class PhotoFinder:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._listings: dict[Path, dict[str, str]] = {}
        self._moved_to: set[Path] = set()

    def find(self, reference: str) -> Path:
        """Where the photo is, or else where the tour says that it is."""
        written = Path(os.path.expanduser(reference.replace("\\", "/")))  # noqa: PTH111
        if found := self._follow(self._folder, written.parts):
            return found
        names = [part for part in written.parts if part not in ("..", written.anchor)]
        for count in range(min(len(names), _MOST_FOLDERS_KEPT + 1), 0, -1):
            # A bare file name in the parent folder is too likely to be another tour's photo.
            for home in (self._folder, self._folder.parent)[:count]:
                if found := self._follow(home, names[-count:]):
                    self._moved_to.add(found.parent)
                    return found
        return Path(os.path.normpath(self._folder / written))

    def notes(self) -> list[str]:
        return [
            f"Photos that are not where the tour says were found in {folder}."
            for folder in sorted(self._moved_to)
        ]

    def _follow(self, path: Path, parts: Sequence[str]) -> Path | None:
        with suppress(OSError, ValueError):
            for part in parts:
                path /= part if (path / part).exists() else self._names(path).get(_fold(part), part)
            if path.is_file():
                return path.resolve()
        return None

    def _names(self, folder: Path) -> dict[str, str]:
        if folder not in self._listings:
            self._listings[folder] = {_fold(each.name): each.name for each in folder.iterdir()}
        return self._listings[folder]


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
