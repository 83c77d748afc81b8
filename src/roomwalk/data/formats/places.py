"""`places.yaml`, in which a building's owner adds to what perception found."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, TypeAdapter

from roomwalk.data.formats.fields import (
    OnlyKnownKeys,
    by_folded_name,
    folded,
    is_blank,
    tidy,
)
from roomwalk.data.formats.files import checked, parse_yaml, read_text
from roomwalk.errors import InputError, suggest
from roomwalk.numbers import to_number
from roomwalk.world.building import Scene

PLACES_FILE = "places.yaml"

_EXPECTED = "each place's name, with its title, floor, also or note indented below it"


def _names(given: object) -> object:
    return given.split(",") if isinstance(given, str) else given


class OwnersEntry(OnlyKnownKeys):
    title: str | None = None
    floor: Annotated[int, BeforeValidator(to_number), Field(ge=-200, le=200)] | None = None
    """0 is the ground floor, and -1 the basement."""
    also: Annotated[tuple[str, ...], BeforeValidator(_names)] = ()
    """Other things that visitors call the place."""
    note: str = ""

    def applied_to(self, scene: Scene) -> Scene:
        return replace(
            scene,
            title=tidy(self.title or scene.title),
            floor=scene.floor if self.floor is None else self.floor,
            also=tuple(filter(None, map(tidy, self.also))),
            note=tidy(self.note),
        )


def read_places(
    file: Path, scans: Collection[str], viewpoints_of: Callable[[str], Collection[str]]
) -> dict[tuple[str, str], OwnersEntry]:
    """The entries by building and viewpoint. A key is `PLACE` or `BUILDING/PLACE`."""
    # perceive writes comments for each place, which the parser is slow to skip.
    text = re.sub(r"(?m)^#.*", "", read_text(file)) if file.exists() else ""
    content = parse_yaml(file, text, as_text=True) if text.strip() else None
    if is_blank(content):
        return {}
    shape = TypeAdapter(dict[str, Annotated[OwnersEntry, BeforeValidator(lambda v: v or {})]])
    entries = checked(file, content, shape, _EXPECTED)
    places: dict[str, list[tuple[str, str]]] = {}
    for scan in scans:
        for viewpoint in viewpoints_of(scan):
            for key in (viewpoint, f"{scan}/{viewpoint}"):
                places.setdefault(key, []).append((scan, viewpoint))
    spellings, found = by_folded_name(places), {}
    for key, entry in entries.items():
        matches = places.get(key) or places.get(spellings.get(folded(key), ""))
        if not matches:
            raise InputError(
                f"{file}: there is no place {key!r}. {suggest(key, places, 3)} "
                "If the place is gone, delete its entry."
            )
        if len(matches) > 1:
            raise InputError(
                f"{file}: {len(matches)} buildings have a place {key!r}. "
                f"Say which, as in {'/'.join(matches[0])!r}."
            )
        if matches[0] in found:
            raise InputError(f"{file}: has two entries for {key!r}. Join them into one.")
        found[matches[0]] = entry
    return found
