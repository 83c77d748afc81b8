"""REVERIE's BBoxes.json, which says what objects are in sight at each viewpoint."""

from pathlib import Path

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from roomwalk.data.formats.files import checked, read_json


class _Object(TypedDict):
    visible_pos: list[int]


def read_object_viewpoints(path: Path) -> dict[tuple[str, str], tuple[str, ...]]:
    """The viewpoints from which an object is in sight, by its building and its id."""
    expected = "SCAN_VIEWPOINT keys, each with its objects by id"
    boxes = checked(path, read_json(path), TypeAdapter(dict[str, dict[str, _Object]]), expected)
    found: dict[tuple[str, str], tuple[str, ...]] = {}
    for place, objects in boxes.items():
        scan, _, viewpoint = place.partition("_")
        for object_id, seen in objects.items():
            if seen["visible_pos"]:
                found[scan, object_id] = (*found.get((scan, object_id), ()), viewpoint)
    return found
