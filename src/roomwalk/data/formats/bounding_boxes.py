"""REVERIE's bounding boxes, which say what objects are in sight at each viewpoint.

Its repository has a folder, BBox, with a file for each viewpoint. DUET merges them into one.
"""

from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from roomwalk.data.formats.files import checked, read_json

BOXES_FILE = "BBoxes.json"
BOXES_FOLDER = "BBox"


class _Object(BaseModel):
    visible_pos: list[int]


def find_boxes(folders: Iterable[Path]) -> Path | None:
    names = (BOXES_FILE, f"{BOXES_FILE}.gz", BOXES_FOLDER)
    return next((home / name for home in folders for name in names if (home / name).exists()), None)


def merged_boxes(folder: Path) -> dict[str, object]:
    """The files of a BBox folder, as BBoxes.json holds them."""
    shape, merged = TypeAdapter(dict[str, object]), {}
    for file in sorted(folder.glob("[!.]*.json")):
        by_viewpoint = checked(file, read_json(file), shape, "a viewpoint with its objects")
        merged[file.stem] = next(iter(by_viewpoint.values()), {})
    return merged


def read_object_viewpoints(path: Path) -> dict[tuple[str, str], tuple[str, ...]]:
    """The viewpoints from which an object is in sight, by its building and its id."""
    content = merged_boxes(path) if path.is_dir() else read_json(path)
    expected = "SCAN_VIEWPOINT keys, each with its objects by id"
    boxes = checked(path, content, TypeAdapter(dict[str, dict[str, _Object]]), expected)
    found: dict[tuple[str, str], tuple[str, ...]] = {}
    for place, objects in boxes.items():
        scan, _, viewpoint = place.partition("_")
        for object_id, seen in objects.items():
            if seen.visible_pos:
                found[scan, object_id] = (*found.get((scan, object_id), ()), viewpoint)
    return found
