"""Finding the data in the folders that people have: ours, NavGPT's, DUET's, the simulator's."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import platformdirs

from roomwalk.data.formats.matterport import find_skybox_folder, read_connectivity, read_skyboxes
from roomwalk.data.formats.perceived import BUILDINGS, read_building
from roomwalk.world.building import Building
from roomwalk.world.graph import Graph

DATA_FOLDERS = (
    "annotations",
    "connectivity",
    "navigable",
    "objects_list",
    "observations_list",
    "observations_list_summarized",
    "observations_summarized",
)
RECORD_FILE = re.compile(r"([^.~].*?)\.(jsonl?|ndjson|csv|tsv)(\.gz)?", re.IGNORECASE)
"""Not hidden, so neither macOS's `._` twins nor Excel's `~$` locks."""

_INNER_ROOTS = ("", "R2R", "r2r", "datasets/R2R", "datasets/r2r", "datasets")
_SIBLING_BENCHMARKS = ("R4R", "RxR", "REVERIE")
_NOT_EPISODES = re.compile(r"scanvp_.*|BBoxes.*|objpos.json")
_RESAVED = re.compile(r"_(enc|instr)$")


@dataclass(frozen=True)
class BuildingFormat:
    pattern: str
    """Its files within a data folder, with * for the building's name."""
    read_graph: Callable[[Path], Graph]
    complete: Callable[[Path, Path, Building], Building] = lambda root, file, building: building
    """Adds what it knows, such as pictures, to the building that the text observations gave."""

    def file(self, root: Path, scan: str) -> Path:
        return root / self.pattern.replace("*", scan)

    def scans(self, root: Path) -> list[str]:
        before, after = Path(self.pattern).name.split("*")
        names = (file.name for file in root.glob(self.pattern) if not file.name.startswith("."))
        return [name.removeprefix(before).removesuffix(after) for name in names]


def _with_skyboxes(root: Path, file: Path, building: Building) -> Building:
    if not (folder := find_skybox_folder(root, building.name)):
        return building
    skyboxes = read_skyboxes(folder, file)
    scenes = {name: replace(building.scenes[name], pictures=skyboxes[name]) for name in skyboxes}
    return replace(building, scenes=scenes)


PERCEIVED = BuildingFormat(
    f"{BUILDINGS}/*.json",
    lambda file: read_building(file).graph(),
    lambda root, file, building: read_building(file).completed(root, building),
)
MATTERPORT = BuildingFormat("connectivity/*_connectivity.json", read_connectivity, _with_skyboxes)
BUILDING_FORMATS = (PERCEIVED, MATTERPORT)
"""To add one, list it here. A building is read by the first that has a file for it."""


def installed_folder() -> Path:
    """Where `roomwalk data fetch` puts R2R."""
    home = os.environ.get("ROOMWALK_HOME") or platformdirs.user_data_dir("roomwalk")
    return Path(home).expanduser().resolve() / "R2R"


def find_root(given: Path) -> Path | None:
    """The folder with the graphs: `given`, one inside it, or the one that it is part of."""
    folders = [given / inner for inner in _INNER_ROOTS]
    if given.name in DATA_FOLDERS:
        folders.append(given.parent)
    if given.name in _SIBLING_BENCHMARKS:
        folders.append(given.parent / "R2R")
    return next((folder for folder in folders if find_scans(folder)), None)


def find_scans(root: Path) -> list[str]:
    return sorted({scan for kind in BUILDING_FORMATS for scan in kind.scans(root)})


def annotation_folders(root: Path) -> list[Path]:
    folders = [root / "annotations", root / "tasks/R2R/data", root / "tasks/REVERIE/data"]
    if root.name == "R2R":
        folders += [root.parent / name / "annotations" for name in _SIBLING_BENCHMARKS]
    return folders


def find_splits(root: Path) -> dict[str, Path]:
    """`val_unseen` names R2R_val_unseen.json or, failing that, its `_enc` or `_instr` form."""
    folders = annotation_folders(root)
    splits: dict[str, Path] = {}
    for file in (file for folder in folders for file in sorted(folder.glob("*"), key=_json_first)):
        match = RECORD_FILE.fullmatch(file.name)
        if match and not _NOT_EPISODES.fullmatch(file.name) and not file.is_dir():
            splits.setdefault(re.sub(r"(?i)^R2R_", "", match[1]), file)
    for name in sorted(splits):
        splits.setdefault(_RESAVED.sub("", name), splits[name])
    return dict(sorted(splits.items()))


def _json_first(file: Path) -> tuple[bool, str]:
    return file.suffix != ".json", file.name
