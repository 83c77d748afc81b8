"""The data folder that `perceive` writes: NavGPT's text files, the graph, and the pictures."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from roomwalk.data.formats.files import read_json
from roomwalk.data.formats.perceived import Findings, FoundObject, StoredBuilding, building_file
from roomwalk.data.formats.scenes import SceneFiles
from roomwalk.errors import InputError
from roomwalk.perception.photos import BadPhoto, opened, to_jpeg
from roomwalk.perception.sphere import read_range_sphere, read_sphere
from roomwalk.perception.tours.tour import Viewpoint
from roomwalk.storage import fingerprint, replacing, require_version, write_json
from roomwalk.world.geometry import SECTOR_COUNT, sector_of
from roomwalk.world.observation import NEARBY_METRES

_MARKER = "perceive.json"
_VERSION = 1
_CLUTTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


class OutputFolder:
    def __init__(self, root: Path) -> None:
        """Refuses a folder with other things in it. Nothing is written yet."""
        self.root = root
        marker = root / _MARKER
        if marker.is_file():
            stored = read_json(marker)
            require_version(marker, isinstance(stored, dict) and stored.get("version"), _VERSION)
        elif root.is_file() or (root.is_dir() and {e.name for e in root.iterdir()} - _CLUTTER):
            raise InputError(
                f"{root}: holds things that roomwalk perceive did not write. "
                "Give --out a new or empty folder."
            )

    def claim(self) -> None:
        if not (self.root / _MARKER).exists():
            write_json(self.root / _MARKER, {"version": _VERSION})

    def add_picture(self, scan: str, viewpoint: Viewpoint) -> Path:
        """Store the panorama as one whole sphere, without the photo's GPS and other tags."""
        if viewpoint.problem:
            raise BadPhoto(viewpoint.problem)
        panorama = viewpoint.panorama
        for file in filter(None, panorama.files):
            with opened(file):
                pass  # Its size is checked before the whole file is hashed.
        if viewpoint.depth:
            read_range_sphere(viewpoint.depth, panorama)
        content = fingerprint(repr(panorama.coverage), *(file or "" for file in panorama.files))
        path = self._pictures(scan) / f"{content}.jpg"
        if not path.exists():
            jpeg = to_jpeg(read_sphere(panorama), quality=95)
            self.claim()
            with replacing(path) as scratch:
                scratch.write_bytes(jpeg)
        return path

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
            },
        )
        # Last, because this is the file that makes it a building.
        write_json(building_file(self.root, scan), building.model_dump(mode="json"))

    def remove_other_pictures(self, scan: str, in_use: Iterable[Path]) -> None:
        """A photo that was taken out of the tour should not be passed on with the folder."""
        for picture in set(self._pictures(scan).glob(f"{'[0-9a-f]' * 16}.jpg")) - set(in_use):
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
        }
    return sectors
