"""Matterport3D's files: `<scan>_connectivity.json`, and skyboxes for those who signed for them."""

import logging
import os
import re
from collections.abc import Sequence
from functools import cache
from itertools import compress, product
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, TypeAdapter

from roomwalk.data.formats.fields import Name
from roomwalk.data.formats.files import checked, read_json, read_opening
from roomwalk.data.limits import MOST_METRES, MOST_VIEWPOINTS
from roomwalk.errors import InputError
from roomwalk.world.geometry import Position, bearing
from roomwalk.world.graph import Graph, Link
from roomwalk.world.observation import Panorama, Rotation

log = logging.getLogger(__name__)

SKYBOX_FOLDER = "matterport_skybox_images"
_SCAN_HOMES = ("", "scans", "v1/scans")
_CENTRE_FROM_CAMERA = (-0.0129, 0.0332, -0.0106)
"""Metres from a pose to the panorama's centre in Matterport's .house files, in the camera's axes.

It is a fixed part of the rig: in three buildings' files it varies by under 0.2 mm.
"""
_FIRST_ROW = re.compile(r'"unobstructed"\s*:\s*\[([^\]]*)')
_Bounded = Annotated[float, Field(allow_inf_nan=False, ge=-MOST_METRES, le=MOST_METRES)]


class _Viewpoint(BaseModel):
    image_id: Name
    pose: list[_Bounded] = Field(min_length=16, max_length=16)
    included: bool
    unobstructed: list[bool]


_FILE = TypeAdapter(list[_Viewpoint])


def _read_viewpoints(path: Path) -> list[_Viewpoint]:
    expected = "a list of viewpoints with image_id, pose, included and unobstructed"
    # The file grows with the square of the count, which its first viewpoint already tells.
    if row := _FIRST_ROW.search(read_opening(path)):
        _check_count(path, row[1].count(",") + 1)
    content = read_json(path)
    if isinstance(content, list):
        _check_count(path, len(content))
    viewpoints = checked(path, content, _FILE, expected)
    if not any(viewpoint.included for viewpoint in viewpoints):
        raise InputError(f"{path}: has no viewpoint that is included. Include at least one.")
    for viewpoint in viewpoints:
        # Read row by row, every viewpoint would lie at the origin, and every walk would succeed.
        if any(viewpoint.pose[12:15]) and not any(viewpoint.pose[3:12:4]):
            raise InputError(
                f"{path}, {viewpoint.image_id}: its pose is written column by column. Transpose it."
            )
    return viewpoints


def _check_count(path: Path, count: int) -> None:
    if count > MOST_VIEWPOINTS:
        raise InputError(
            f"{path}: has too many viewpoints, as the limit is {MOST_VIEWPOINTS}. "
            "Split it into several buildings."
        )


def read_poses(path: Path) -> dict[str, list[float]]:
    """Each viewpoint's 4 x 4 camera-to-world matrix, row by row."""
    return {
        viewpoint.image_id: viewpoint.pose
        for viewpoint in _read_viewpoints(path)
        if viewpoint.included
    }


def read_connectivity(path: Path) -> Graph:
    viewpoints = _read_viewpoints(path)
    positions = {
        viewpoint.image_id: (viewpoint.pose[3], viewpoint.pose[7], viewpoint.pose[11])
        for viewpoint in viewpoints
        if viewpoint.included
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
    centres = {
        viewpoint.image_id: _centre(viewpoint.pose)
        for viewpoint in viewpoints
        if viewpoint.included
    }
    return Graph(links, positions, centres)


def _centre(pose: Sequence[float]) -> Position:
    right, down, ahead = _CENTRE_FROM_CAMERA
    x, y, z = (
        pose[row + 3] + pose[row] * right + pose[row + 1] * down + pose[row + 2] * ahead
        for row in (0, 4, 8)
    )
    return x, y, z


def find_skybox_folder(root: Path, scan: str) -> Path | None:
    """Looks in the data folder, then in $ROOMWALK_MATTERPORT, as Matterport's script lays out."""
    homes = [root]
    if elsewhere := os.environ.get("ROOMWALK_MATTERPORT"):
        homes.append(Path(elsewhere).expanduser().resolve())
    # A scan's zip, unpacked where it lies, repeats the scan's name.
    for home, inner, name in product(homes, _SCAN_HOMES, (scan, f"{scan}/{scan}")):
        if (folder := home / inner / name / SKYBOX_FOLDER).is_dir():
            return folder
        if folder.with_suffix(".zip").is_file() and not (folder.parent / scan).is_dir():
            _warn_once(f"{home / inner}: a scan's {SKYBOX_FOLDER}.zip is not read. Unpack each.")
    if elsewhere and not _holds_scans(homes[-1]):
        _warn_once(
            f"ROOMWALK_MATTERPORT is {homes[-1]}, which has no SCAN/{SKYBOX_FOLDER}, so it gives "
            "no pictures. Set it to the folder of unpacked scans."
        )
    return None


def _holds_scans(home: Path) -> bool:
    scans = (scan for inner in _SCAN_HOMES for scan in (home / inner).glob("*"))
    return any(
        os.path.isdir(scan / name / SKYBOX_FOLDER)  # noqa: PTH112
        for scan in scans
        for name in ("", scan.name)
    )


@cache
def _warn_once(text: str) -> None:
    log.warning(text)


def read_skyboxes(folder: Path, connectivity: Path) -> dict[str, Panorama]:
    """A file that is missing is still listed, to be named by whoever opens it."""
    return {
        viewpoint: Panorama(_files(folder, viewpoint), "skybox", _rotation(pose))
        for viewpoint, pose in read_poses(connectivity).items()
    }


def _files(folder: Path, viewpoint: str) -> tuple[Path, ...]:
    strip = folder / f"{viewpoint}_skybox_small.jpg"
    if strip.exists():
        return (strip,)
    return tuple(folder / f"{viewpoint}_skybox{face}_sami.jpg" for face in range(6))


def _rotation(pose: Sequence[float]) -> Rotation:
    # The pose is of a camera with y down that faces face 3, and the picture's front is face 1.
    x, y, z = ((-pose[row], -pose[row + 2], -pose[row + 1]) for row in (0, 4, 8))
    return x, y, z
