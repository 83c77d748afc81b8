"""Buildings for the ranker to learn from, each with phrases and the places that fit them."""

import random
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.files import read_json, read_yaml
from roomwalk.errors import InputError
from roomwalk.places.vocabulary import vocabulary
from roomwalk.training.scout.labels import read_room_numbers
from roomwalk.world.building import Building, Scene
from roomwalk.world.geometry import SECTOR_COUNT
from roomwalk.world.graph import Graph, Link
from roomwalk.world.observation import Sector

_FOLDER = Path(__file__).parent
_MATTERPORT_ROOMS = (
    "bathroom, bedroom, closet, dining room, entrance hall, living room, garage, hallway, library, "
    "laundry room, kitchen, living room, meeting room, living room, office, terrace, games room, "
    "staircase, bathroom, laundry room, living room, gym, outside, balcony, , bar, classroom, "
    "dining room, sauna"
)
"""The vocabulary's name for each of Matterport3D's, as house_pano_info.json numbers them."""
_ABSENT_FROM_HOMES = ("lecture hall", "laboratory", "church", "car park", "shop", "workshop")
_THINGS_A_BUILDING = 12


@dataclass(frozen=True)
class Lesson:
    group: str
    """Lessons of one real building share this, and are held out together."""
    building: Building
    asks: Mapping[str, Sequence[str]]
    weight: float = 1.0
    is_written: bool = False


def asked_phrases() -> list[str]:
    """Every phrase that the ranker learns from. They vary more than the vocabulary's do."""
    files = (_FOLDER / "buildings.yaml", _FOLDER / "tours.yaml")
    written: Any = [read_yaml(file, as_text=True) for file in files]
    return sorted({text for entries in written for entry in entries for text in entry["asks"]})


def written_buildings() -> Iterator[Lesson]:
    """Titles and summaries, with no pictures."""
    written: Any = read_yaml(_FOLDER / "buildings.yaml", as_text=True)
    for entry in written:
        # The ids are not the owner's words, so they must not read as names.
        ids = {place: str(number) for number, place in enumerate(entry["places"])}
        scenes = {
            ids[place]: Scene(
                fields.get("summary", ""),
                (Sector("", seen=False),) * SECTOR_COUNT,
                title=fields.get("title", ""),
                labels=tuple(fields.get("labels", ())),
            )
            for place, fields in entry["places"].items()
        }
        graph = Graph({place: {} for place in scenes})
        asks = {text: [ids[place] for place in places] for text, places in entry["asks"].items()}
        yield Lesson(entry["name"], Building(entry["name"], graph, scenes), asks, is_written=True)


def real_tours(folder: Path) -> Iterator[Lesson]:
    """Each as it is, with its names hidden, and with captions in place of its pictures."""
    labelled: Any = read_yaml(_FOLDER / "tours.yaml", as_text=True)
    for entry in labelled:
        name, asks = entry["tour"], entry["asks"]
        if not (folder / name).is_dir():
            raise InputError(
                f"{folder / name}: no such folder. Perceive the tours into {folder} first, "
                "as `python -m benchmarks.commands` does."
            )
        data = DataFolder(folder / name)
        building = data.building(data.scans()[0])
        yield Lesson(name, building, asks, 2.0)
        hidden = with_names_hidden(building)
        ids = dict(zip(building.scenes, hidden.scenes, strict=True))
        yield Lesson(name, hidden, {t: [ids[p] for p in right] for t, right in asks.items()}, 1.0)
        scenes = {place: replace(s, embeddings=None) for place, s in building.scenes.items()}
        yield Lesson(name, replace(building, scenes=scenes), asks, 0.3)


def with_names_hidden(building: Building, places: Collection[str] | None = None) -> Building:
    """As a tour whose owner did not name these places, or any. Each id becomes a number."""
    ids = {place: str(number) for number, place in enumerate(building.scenes)}
    links: dict[str, dict[str, Link]] = {
        ids[start]: {ids[end]: link for end, link in row.items()}
        for start, row in building.graph.links.items()
    }
    scenes = {
        ids[place]: replace(scene, title="", labels=(), summary="", link_captions={})
        if places is None or place in places
        else scene
        for place, scene in building.scenes.items()
    }
    return Building(building.name, Graph(links), scenes)


def captioned_buildings(
    data: DataFolder, scans: Sequence[str], labels: Path, rng: random.Random
) -> Iterator[Lesson]:
    """R2R's, with Matterport3D's room types and REVERIE's objects as the right answers."""
    entries = vocabulary().entries
    types = read_room_numbers(labels / "house_pano_info.json")
    boxes: Any = read_json(labels / "BBoxes.json")
    names = dict(enumerate(_MATTERPORT_ROOMS.split(", ")))
    for scan in scans:
        building = data.building(scan)
        rooms, things = defaultdict(list), defaultdict(list)
        for place in building.scenes:
            if room := names.get(types.get(scan, {}).get(place, -1)):
                for name in (room, *entries[room].kinds):
                    rooms[name].append(place)
            for thing in boxes.get(f"{scan}_{place}", {}).values():
                if thing["visible_pos"]:
                    things[thing["name"].replace("#", " ")].append(place)
        asks = {
            rng.choice(entries[room].english[:2]): rooms[room]
            for room in sorted({*filter(None, names.values()), *_ABSENT_FROM_HOMES})
        }
        # REVERIE labels only some of the things, so only large ones are surely all there.
        large = sorted(
            thing
            for thing in things
            if any(not entries[n].is_common for t in vocabulary().terms(thing) for n in t.names)
        )
        chosen = rng.sample(large, min(len(large), _THINGS_A_BUILDING))
        yield Lesson(scan, building, asks | {thing: things[thing] for thing in chosen})
