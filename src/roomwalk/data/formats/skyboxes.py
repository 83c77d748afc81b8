"""Matterport3D's skybox pictures, for those who have signed for them."""

import os
from collections.abc import Sequence
from pathlib import Path

from roomwalk.data.formats.connectivity import read_poses
from roomwalk.world.observation import Panorama, Rotation

SKYBOX_FOLDER = "matterport_skybox_images"


def find_skybox_folder(root: Path, scan: str) -> Path | None:
    """Looks in the data folder, then in $ROOMWALK_MATTERPORT, as Matterport's script lays out."""
    homes = [root]
    if elsewhere := os.environ.get("ROOMWALK_MATTERPORT"):
        homes.append(Path(elsewhere).expanduser().resolve())
    folders = (
        home / inner / scan / SKYBOX_FOLDER for home in homes for inner in ("", "scans", "v1/scans")
    )
    return next((folder for folder in folders if folder.is_dir()), None)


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
