"""The data folder that `perceive` writes. Nothing that a user put there is lost."""

import json
import logging
import re
import secrets
import shutil
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from pydantic import BaseModel, Field, TypeAdapter

from roomwalk.data.formats.fields import folded
from roomwalk.data.formats.files import checked, read_json
from roomwalk.data.formats.perceived import (
    BUILDINGS,
    EMBEDDINGS,
    Findings,
    FoundObject,
    StoredBuilding,
    building_file,
    read_building,
)
from roomwalk.data.formats.places import PLACES_FILE
from roomwalk.data.formats.scenes import SceneFiles
from roomwalk.errors import InputError
from roomwalk.perception.places_template import places_template
from roomwalk.storage import fingerprint, locked, require_version, write_json, write_text
from roomwalk.world.geometry import SECTOR_COUNT, sector_of
from roomwalk.world.observation import NEARBY_METRES

log = logging.getLogger(__name__)

_MARKER = "perceive.json"
_VERSION = 1
_LOCK = ".perceive.lock"
_EARLIER = "earlier"
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini", _LOCK}
_HASHED_NAME = re.compile(r"[0-9a-f]{16}(\.jpg|-[0-9a-f]{16}\.safetensors)")


class _Marker(BaseModel):
    version: int = _VERSION
    written: dict[str, str] = Field(default_factory=dict)
    """The hash of each text file as `perceive` left it, by its path in the folder."""
    link_page_id: str = ""
    """Browsers keep the link page's unsaved work under this, wherever the folder moves."""


class OutputFolder:
    """Open one with `output_folder`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._marker = _Marker()
        if (path := root / _MARKER).is_file():
            stored = read_json(path)
            require_version(path, isinstance(stored, dict) and stored.get("version"), _VERSION)
            expected = "the file as roomwalk perceive wrote it"
            self._marker = checked(path, stored, TypeAdapter(_Marker), expected)

    def claim(self) -> None:
        """Call before the first file is written, so that a later run may go on here."""
        if not (self.root / _MARKER).is_file():
            self._save_marker()

    def link_page_id(self) -> str:
        if not self._marker.link_page_id:
            self._marker.link_page_id = secrets.token_hex(8)
            self._save_marker()
        return self._marker.link_page_id

    def pictures(self, scan: str) -> Path:
        return self.root / "pictures" / scan

    def find_building(self, name: str) -> str | None:
        """As the folder spells it, since some disks ignore letter case."""
        return next((scan for scan in self._scans() if folded(scan) == folded(name)), None)

    def stored_building(self, scan: str) -> StoredBuilding | None:
        """None for a damaged one too: writing it again keeps a copy."""
        with suppress(InputError):
            return read_building(building_file(self.root, scan))
        return None

    def name_is_taken(self, scan: str, reason: str) -> InputError:
        return InputError(
            f"{self.root}: already holds a building called {scan}, and {reason}. To keep both, "
            f"add --name NAME. To replace it, delete {building_file(self.root, scan)}."
        )

    def write(self, scan: str, building: StoredBuilding, found: Mapping[str, Findings]) -> None:
        """Store the building, and remove the pictures and embeddings that it no longer has."""
        files = SceneFiles.of(self.root, scan)
        view_captions = {
            name: [f"down: {down}\nmiddle: {level}\ntop: {up}" for down, level, up in seen.views]
            for name, seen in found.items()
            if seen.views
        }
        contents: dict[Path, object] = {
            files.captions: {name: seen.sectors for name, seen in found.items()},
            files.summaries: {name: seen.summary for name, seen in found.items()},
            files.objects: {name: _by_sector(seen.objects) for name, seen in found.items()},
            files.view_captions: view_captions,
            # Last, because this is the file that makes it a building.
            building_file(self.root, scan): building.model_dump(mode="json"),
        }
        self.claim()
        for path, content in contents.items():
            self._replace_json(path, content)
        self._write_places_once(scan, building)
        in_use = {
            self.root / file
            for viewpoint in building.viewpoints.values()
            for file in (viewpoint.picture, viewpoint.embeddings)
        }
        for folder in (self.pictures(scan), self.root / EMBEDDINGS / scan):
            _remove_others(folder, in_use)

    def keep_copy(self, path: Path) -> Path:
        """Copy a file of this folder to earlier/1/, or to the first number that lacks one."""
        inside = path.relative_to(self.root)
        copies = (self.root / _EARLIER / str(number) / inside for number in count(1))
        copy = next(copy for copy in copies if not copy.exists())
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
        return copy

    def _replace_json(self, path: Path, content: object) -> None:
        as_written = self._marker.written.get(self._key(path))
        if path.is_file() and fingerprint(path) != as_written and not _holds(path, content):
            copy = self.keep_copy(path)
            # An earlier release recorded no hashes.
            cause = "was edited" if as_written else "may have been edited"
            log.warning(
                f"{path}: {cause}, and is now written afresh. That version is kept as {copy}. "
                f"To make edits last, put them in {self.root / PLACES_FILE}."
            )
        write_json(path, content)
        self._record(path)

    def _write_places_once(self, scan: str, building: StoredBuilding) -> None:
        path = self.root / PLACES_FILE
        if not path.exists() and self._key(path) not in self._marker.written:
            prefix = f"{scan}/" if len(self._scans()) > 1 else ""
            write_text(path, places_template(building, prefix))
            self._record(path)

    def _record(self, path: Path) -> None:
        self._marker.written[self._key(path)] = fingerprint(path)
        self._save_marker()

    def _key(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def _save_marker(self) -> None:
        write_json(self.root / _MARKER, self._marker.model_dump())

    def _scans(self) -> list[str]:
        return sorted(path.stem for path in self.root.glob(f"{BUILDINGS}/*.json"))


@contextmanager
def output_folder(root: Path) -> Iterator[OutputFolder]:
    """The folder, for this process alone. One that stays unused is left as it was found."""
    is_new = not root.exists()
    if not (is_new or (root / _MARKER).is_file() or _is_empty(root)):
        raise InputError(
            f"{root}: holds things that roomwalk perceive did not write. "
            "Give --out a new or empty folder."
        )
    root.mkdir(parents=True, exist_ok=True)
    refusal = f"{root}: another roomwalk perceive is writing here. Wait until it has ended."
    with ExitStack() as held:
        held.enter_context(locked(root / _LOCK, refusal))
        try:
            yield OutputFolder(root)
        finally:
            held.close()  # Windows cannot delete the file of a lock that is held.
            if not (root / _MARKER).is_file():
                with suppress(OSError):
                    (root / _LOCK).unlink(missing_ok=True)
                    if is_new:
                        root.rmdir()


def _is_empty(root: Path) -> bool:
    return root.is_dir() and {entry.name for entry in root.iterdir()} <= _CLUTTER


def _holds(path: Path, content: object) -> bool:
    with suppress(InputError):
        return bool(read_json(path) == json.loads(json.dumps(content)))
    return False


def _remove_others(folder: Path, in_use: Collection[Path]) -> None:
    for path in folder.glob("*"):
        if _HASHED_NAME.fullmatch(path.name) and path not in in_use:
            path.unlink()


def _by_sector(objects: Sequence[FoundObject]) -> list[dict[str, object]]:
    sectors: list[dict[str, object]] = [{} for _ in range(SECTOR_COUNT)]
    repeats: Counter[tuple[int, str]] = Counter()
    for thing in objects:
        if thing.distance is not None and thing.distance > NEARBY_METRES:
            continue
        sector = sector_of(thing.heading)
        earlier = repeats[sector, thing.name]
        repeats[sector, thing.name] += 1
        source = thing.distance_from if thing.distance else None
        sectors[sector][f"{thing.name}_{earlier}" if earlier else thing.name] = {
            "heading": round(thing.heading, 1),
            "elevation": round(thing.elevation, 1),
            "distance": thing.distance and round(thing.distance, 2),
            "centre_distance": thing.centre_distance and round(thing.centre_distance, 2),
            "distance_from": source,
            "estimated": source not in (None, "depth_image"),
            "mask_from": thing.mask_from,
        } | ({"confidence": thing.confidence} if thing.confidence else {})
    return sectors
