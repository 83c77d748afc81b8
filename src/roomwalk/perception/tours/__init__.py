"""Telling which kind of tour a path is."""

from pathlib import Path

from roomwalk.data.formats.matterport import SKYBOX_FOLDER
from roomwalk.errors import InputError
from roomwalk.perception.tours.layout import laid_out
from roomwalk.perception.tours.matterport import CONNECTIVITY_SUFFIX, read_scan_folder, read_scan_of
from roomwalk.perception.tours.pannellum import read_pannellum
from roomwalk.perception.tours.short_yaml import read_short_yaml
from roomwalk.perception.tours.tour import Tour

_MOST_BYTES = 50_000_000


def read_tour(path: Path) -> Tour | None:
    """The laid-out tour, or None for a folder that is no Matterport scan."""
    if path.is_dir():
        scan = path.parent if path.name == SKYBOX_FOLDER else path
        return laid_out(read_scan_folder(scan)) if (scan / SKYBOX_FOLDER).is_dir() else None
    if not path.is_file():
        raise InputError(f"{path}: is not a file or folder. Check the path.")
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if not suffixes & {".json", ".yaml", ".yml"}:
        raise InputError(
            f"{path}: is not a tour. Give a Pannellum .json, a .yaml, a Matterport scan's folder, "
            "or the folder that holds your photos."
        )
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(f"{path}: is over {_MOST_BYTES // 10**6} MB, so no tour. Check the path.")
    if path.name.endswith(CONNECTIVITY_SUFFIX):
        return laid_out(read_scan_of(path))
    return laid_out(read_pannellum(path) if ".json" in suffixes else read_short_yaml(path))
