"""What the scout learns from beside R2R: REVERIE's goals, and Matterport3D's room types."""

import logging
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.bounding_boxes import read_object_viewpoints
from roomwalk.data.formats.episodes import read_episodes
from roomwalk.data.formats.files import checked, read_json
from roomwalk.errors import InputError
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)

_MATTERPORT_ROOMS = (
    "bathroom, bedroom, closet, dining room, entryway, living room, garage, hallway, library, "
    "laundry room, kitchen, living room, meeting room, living room, office, terrace, game room, "
    "stairs, bathroom, laundry room, living room, gym, terrace, balcony, , , meeting room, "
    "dining room, spa"
)
"""Our type for each of Matterport3D's, in the order by which house_pano_info.json numbers them."""


@dataclass(frozen=True)
class Labels:
    goals: list[Episode]
    rooms: dict[str, dict[str, str]]
    """By building and viewpoint."""


def read_room_numbers(file: Path) -> dict[str, dict[str, int]]:
    """From house_pano_info.json, by building and viewpoint."""
    expected = "for each building, a room type's number for each viewpoint"
    return checked(file, read_json(file), TypeAdapter(dict[str, dict[str, int]]), expected)


def read_labels(data: DataFolder, folder: Path | None, scans: Collection[str]) -> Labels:
    """Those of the buildings `scans`. It trains without a file that is missing, and says so."""
    if folder and not folder.is_dir():
        raise InputError(f"{folder}: is not a folder. Set labels to the one with REVERIE's files.")
    folders = [folder] if folder else [data.root, data.root / "annotations"]

    def find(pattern: str, loss: str) -> Path | None:
        found = [file for parent in folders for file in sorted(parent.glob(pattern))]
        if not found:
            log.warning(f"{folders[0]} has no {pattern}, so the scout will {loss}.")
        return found[-1] if found else None

    goals, rooms = [], {}
    if file := find("REVERIE_train*.json", "learn goals from made-up commands alone"):
        boxes = find("BBoxes.json", "count only the end of a REVERIE path as its goal")
        in_sight = read_object_viewpoints(boxes) if boxes else {}
        for episode in data.located(file, read_episodes(file, to_score=False), scans):
            right = in_sight.get((episode.scan, episode.instr_id.split("_")[1]), ())
            goals.append(
                replace(episode, goal_viewpoints=tuple(sorted({*right, episode.path[-1]})))
            )
    if file := find("house_pano_info.json", "not learn the types of room"):
        numbers = read_room_numbers(file)
        names = dict(enumerate(_MATTERPORT_ROOMS.split(", ")))
        rooms = {
            scan: {
                viewpoint: names.get(numbers[scan].get(viewpoint, -1), "")
                for viewpoint in data.graph(scan).links
            }
            for scan in sorted(scans)
            if scan in numbers
        }
    return Labels(goals, rooms)
