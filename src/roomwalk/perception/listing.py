"""What was found at each place of a data folder, in brief."""

from collections import Counter
from dataclasses import dataclass

from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError, suggest
from roomwalk.world.building import Scene


@dataclass(frozen=True)
class ListedPlace:
    building: str
    name: str
    title: str
    room: str
    things: tuple[str, ...]
    """Those seen in most directions come first."""
    floor: int | None = None
    """Where the tour or places.yaml states it."""


def list_places(folder: DataFolder, building: str | None) -> list[ListedPlace]:
    scans = folder.scans()
    if building is not None:
        if not (scan := folder.find_scan(building)):
            raise InputError(
                f"{folder.root}: has no building {building!r}. {suggest(building, scans)}"
            )
        scans = [scan]
    return [
        ListedPlace(scan, name, scene.title, scene.room, _main_things(scene), scene.floor)
        for scan in scans
        for name, scene in folder.building(scan).scenes.items()
    ]


def _main_things(scene: Scene) -> tuple[str, ...]:
    counts = Counter(thing.name for sector in scene.sectors for thing in sector.objects)
    # Nearly every place has these, so they come last.
    return tuple(sorted(counts, key=lambda name: (name in ("door", "window"), -counts[name])))
