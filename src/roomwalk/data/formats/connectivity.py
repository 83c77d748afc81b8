"""The Matterport3D simulator's `<scan>_connectivity.json`."""

from itertools import compress
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, TypeAdapter

from roomwalk.data.formats.fields import Name
from roomwalk.data.formats.files import checked, read_json
from roomwalk.data.limits import MOST_METRES, MOST_VIEWPOINTS
from roomwalk.errors import InputError
from roomwalk.world.geometry import bearing
from roomwalk.world.graph import Graph, Link

_Bounded = Annotated[float, Field(allow_inf_nan=False, ge=-MOST_METRES, le=MOST_METRES)]


class _Viewpoint(BaseModel):
    image_id: Name
    pose: list[_Bounded] = Field(min_length=16, max_length=16)
    included: bool
    unobstructed: list[bool]


_FILE = TypeAdapter(list[_Viewpoint])


def _read_viewpoints(path: Path) -> list[_Viewpoint]:
    expected = "a list of viewpoints with image_id, pose, included and unobstructed"
    content = read_json(path)
    if isinstance(content, list) and len(content) > MOST_VIEWPOINTS:
        raise InputError(
            f"{path}: has {len(content)} viewpoints, and the limit is {MOST_VIEWPOINTS}. "
            "Split it into several buildings."
        )
    viewpoints = checked(path, content, _FILE, expected)
    if not any(each.included for each in viewpoints):
        raise InputError(f"{path}: has no viewpoint that is included. Download it again.")
    return viewpoints


def read_poses(path: Path) -> dict[str, list[float]]:
    """Each viewpoint's 4 x 4 camera-to-world matrix, row by row."""
    return {each.image_id: each.pose for each in _read_viewpoints(path) if each.included}


def read_connectivity(path: Path) -> Graph:
    viewpoints = _read_viewpoints(path)
    positions = {
        each.image_id: (each.pose[3], each.pose[7], each.pose[11])
        for each in viewpoints
        if each.included
    }
    links: dict[str, dict[str, Link]] = {}
    for start in viewpoints:
        if len(start.unobstructed) != len(viewpoints):
            raise InputError(
                f"{path}, {start.image_id}: unobstructed has {len(start.unobstructed)} entries "
                f"for {len(viewpoints)} viewpoints. Give it one for each."
            )
        if not start.included:
            continue
        if start.image_id in links:
            raise InputError(f"{path}: viewpoint {start.image_id} is listed twice. Remove one.")
        links[start.image_id] = {
            end.image_id: Link(*bearing(positions[start.image_id], positions[end.image_id]))
            for end in compress(viewpoints, start.unobstructed)
            if end.included and end is not start
        }
    return Graph(links, positions)
