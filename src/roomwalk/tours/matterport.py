"""A Matterport3D scan: its skybox pictures, with the simulator's connectivity file."""

import os
from pathlib import Path

from roomwalk.data.formats.matterport import (
    SKYBOX_FOLDER,
    find_skybox_folder,
    read_connectivity,
    read_skyboxes,
)
from roomwalk.errors import InputError
from roomwalk.tours.photos import DepthImage
from roomwalk.tours.site import is_inside
from roomwalk.tours.tour import LinkHotspot, Tour, Viewpoint, check_size

CONNECTIVITY_SUFFIX = "_connectivity.json"

_DEPTH_UNITS_PER_METRE = 4000
_FOLDERS_UP = 4


def read_scan_folder(folder: Path) -> Tour:
    name = folder.name + CONNECTIVITY_SUFFIX
    homes = [folder, *folder.parents[:_FOLDERS_UP]]
    if data := os.environ.get("ROOMWALK_DATA"):
        homes.append(Path(data).expanduser())
    for home in homes:
        for file in (home / name, home / "connectivity" / name):
            if file.is_file():
                return _kept_inside(_read_scan(file, folder / SKYBOX_FOLDER), folder)
    raise InputError(
        f"{folder}: is a Matterport scan, but its graph {name} was not found. "
        "Copy that file into the folder, or set ROOMWALK_DATA to the R2R data."
    )


def _kept_inside(scan: Tour, folder: Path) -> Tour:
    """The folder of skyboxes may itself be a link to another disk, but not the files in it."""
    skyboxes = (folder / SKYBOX_FOLDER).resolve()
    for viewpoint in scan.viewpoints.values():
        for file in (*viewpoint.panorama.files, viewpoint.depth and viewpoint.depth.path):
            if file and not is_inside(file, skyboxes):
                raise InputError(
                    f"{file}: is a link to a file outside the scan's folder. If you trust the "
                    f"scan, give perceive {scan.file} instead."
                )
    return scan


def read_scan_of(connectivity: Path) -> Tour:
    scan = connectivity.name.removesuffix(CONNECTIVITY_SUFFIX)
    for home in connectivity.parents[:2]:
        if skyboxes := find_skybox_folder(home, scan):
            return _read_scan(connectivity, skyboxes)
    raise InputError(
        f"{connectivity}: the pictures, {scan}/{SKYBOX_FOLDER}, were not found. "
        "Set ROOMWALK_MATTERPORT to the folder of scans."
    )


def _read_scan(connectivity: Path, folder: Path) -> Tour:
    graph = read_connectivity(connectivity)
    check_size(connectivity, len(graph.links))
    if not graph.positions:
        raise InputError(f"{connectivity}: includes no viewpoint. Mend it, or get a new copy.")
    viewpoints = {}
    for name, panorama in read_skyboxes(folder, connectivity).items():
        depth = folder / f"{name}_skybox_depth_small.png"
        viewpoints[name] = Viewpoint(
            panorama,
            dict.fromkeys(graph.links[name], LinkHotspot()),
            north=0.0,
            north_from="pose",
            position=graph.positions[name],
            depth=DepthImage(depth, _DEPTH_UNITS_PER_METRE) if depth.exists() else None,
        )
    return Tour(connectivity, connectivity.name.removesuffix(CONNECTIVITY_SUFFIX), viewpoints)
