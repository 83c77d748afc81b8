"""The data folder that `perceive` writes: NavGPT's text files, the graph, and the pictures."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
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
from roomwalk.data.formats.scenes import SceneFiles
from roomwalk.errors import InputError
from roomwalk.storage import fingerprint, replacing, require_version, write_json
from roomwalk.tours.photos import BadPhoto, PackedPanorama, opened, to_jpeg
from roomwalk.tours.sphere import read_range_sphere, read_sphere
from roomwalk.tours.tour import Tour, Viewpoint
from roomwalk.world.geometry import SECTOR_COUNT, sector_of
from roomwalk.world.observation import NEARBY_METRES, Panorama

log = logging.getLogger(__name__)

_MARKER = "perceive.json"
_VERSION = 1
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


class _Source(BaseModel):
    file: str
    title: str


class _Marker(BaseModel):
    version: int = _VERSION
    tours: dict[str, _Source] = Field(default_factory=dict)
    """Where each building came from. The first release did not record that."""


class OutputFolder:
    def __init__(self, root: Path) -> None:
        """Refuses a folder with other things in it. Nothing is written yet."""
        self.root = root
        self._claimed = False
        self._picture_names: dict[Panorama, str] = {}
        self._sources: dict[str, _Source] = {}
        marker = root / _MARKER
        if marker.is_file():
            stored = read_json(marker)
            require_version(marker, isinstance(stored, dict) and stored.get("version"), _VERSION)
            expected = "the file as roomwalk perceive wrote it"
            self._sources = checked(marker, stored, TypeAdapter(_Marker), expected).tours
        elif root.is_file() or (root.is_dir() and {e.name for e in root.iterdir()} - _CLUTTER):
            raise InputError(
                f"{root}: holds things that roomwalk perceive did not write. "
                "Give --out a new or empty folder."
            )

    def claim(self) -> None:
        if not self._claimed:
            write_json(self.root / _MARKER, _Marker(tours=self._sources).model_dump())
            self._claimed = True

    def admit(self, tour: Tour) -> Tour:
        """The tour under a name that replaces no building but an earlier form of itself."""
        taken = {folded(each.stem): each for each in self.root.glob(f"{BUILDINGS}/*.json")}
        numbered = [f"{tour.name}-{number}" for number in range(2, len(taken) + 2)]
        # The first release dropped combining marks from a name.
        as_released = re.sub(r"[^\w-]+", "_", tour.title)[:50].strip("_") or "building"
        earlier = [
            taken[key]
            for each in (tour.name, as_released, *numbered)
            if (key := folded(each)) in taken
        ]
        name = next((each.stem for each in earlier if self._is_form_of(each, tour)), None)
        if name is None:
            name = next(each for each in (tour.name, *numbered) if folded(each) not in taken)
            if name != tour.name:
                log.warning(
                    f"{self.root} holds another building called {tour.name}, so this one is {name}."
                )
        self._sources[name], self._claimed = (
            _Source(file=os.fsencode(tour.file).decode(errors="replace"), title=tour.title),
            False,
        )
        return replace(tour, name=name)

    def add_picture(self, scan: str, viewpoint: Viewpoint) -> Path:
        return self.add_sphere(self._pictures(scan), viewpoint)

    def add_sphere(self, folder: Path, viewpoint: Viewpoint) -> Path:
        """Store the panorama as one whole sphere, without the photo's GPS and other tags."""
        path = folder / self._picture_name(viewpoint)
        if viewpoint.depth:
            read_range_sphere(viewpoint.depth, viewpoint.panorama)
        jpeg = None if path.exists() else to_jpeg(read_sphere(viewpoint.panorama), quality=95)
        self.claim()
        if jpeg:
            with replacing(path) as scratch:
                scratch.write_bytes(jpeg)
        return path

    def _picture_name(self, viewpoint: Viewpoint) -> str:
        if viewpoint.problem:
            raise BadPhoto(viewpoint.problem)
        panorama = viewpoint.panorama
        if panorama not in self._picture_names:
            for file in filter(None, panorama.files):
                with opened(file):
                    pass  # Its size is checked before the whole file is hashed.
            packing = [repr(panorama.packing)] if isinstance(panorama, PackedPanorama) else []
            files = (file or "" for file in panorama.files)
            self._picture_names[panorama] = fingerprint(repr(panorama.coverage), *files, *packing)
        return f"{self._picture_names[panorama]}.jpg"

    def _is_form_of(self, building: Path, tour: Tour) -> bool:
        """A wrong no costs only a second name, since finished work is kept by picture."""
        source = self._sources.get(building.stem)
        is_same_file = source is not None and Path(source.file) == tour.file
        try:
            old = read_building(building).viewpoints
        except InputError:
            return is_same_file
        pictures = {}
        for name, viewpoint in tour.viewpoints.items():
            with suppress(BadPhoto):
                pictures[name] = self._picture_name(viewpoint)
        old_pictures = {name: Path(each.picture).name for name, each in old.items()}
        kept, fewest = len(old_pictures.items() & pictures.items()), min(len(old), len(pictures))
        if source and source.title != tour.title and kept < len(old):
            return False
        if is_same_file:
            names_kept = len(old.keys() & tour.viewpoints.keys())
            return 2 * names_kept > fewest or bool({*old_pictures.values()} & {*pictures.values()})
        if source and Path(source.file).exists():
            # A copy, such as the link page saves, must hold all that the building does.
            return (
                source.title == tour.title
                and kept == len(old)
                and all(
                    each.links.keys() <= tour.viewpoints[name].links.keys()
                    for name, each in old.items()
                )
            )
        return 2 * kept >= max(fewest, 1)

    def write(self, scan: str, building: StoredBuilding, found: Mapping[str, Findings]) -> None:
        files = SceneFiles.of(self.root, scan)
        write_json(files.captions, {name: each.sectors for name, each in found.items()})
        write_json(files.summaries, {name: each.summary for name, each in found.items()})
        write_json(files.objects, {name: _by_sector(each.objects) for name, each in found.items()})
        write_json(
            files.view_captions,
            {
                name: [
                    f"down: {down}\nmiddle: {level}\ntop: {up}" for down, level, up in each.views
                ]
                for name, each in found.items()
                if each.views
            },
        )
        # Last, because this is the file that makes it a building.
        write_json(building_file(self.root, scan), building.model_dump(mode="json"))

    def remove_other_pictures(self, scan: str, in_use: Iterable[Path]) -> None:
        """A photo that was taken out of the tour should not be passed on with the folder."""
        for picture in set(self._pictures(scan).glob(f"{'[0-9a-f]' * 16}.jpg")) - set(in_use):
            for embeddings in (self.root / EMBEDDINGS / scan).glob(f"{picture.stem}-*"):
                embeddings.unlink()
            picture.unlink()

    def _pictures(self, scan: str) -> Path:
        return self.root / "pictures" / scan


def _by_sector(objects: Sequence[FoundObject]) -> list[dict[str, object]]:
    sectors: list[dict[str, object]] = [{} for _ in range(SECTOR_COUNT)]
    repeats: Counter[tuple[int, str]] = Counter()
    for each in objects:
        if each.distance is not None and each.distance > NEARBY_METRES:
            continue
        sector = sector_of(each.heading)
        count = repeats[sector, each.name]
        repeats[sector, each.name] += 1
        source = each.distance_from if each.distance else None
        sectors[sector][f"{each.name}_{count}" if count else each.name] = {
            "heading": round(each.heading, 1),
            "elevation": round(each.elevation, 1),
            "distance": each.distance and round(each.distance, 2),
            "centre_distance": each.centre_distance and round(each.centre_distance, 2),
            "distance_from": source,
            "estimated": source not in (None, "depth_image"),
            "mask_from": each.mask_from,
        } | ({"confidence": each.confidence} if each.confidence else {})
    return sectors
