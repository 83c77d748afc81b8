"""Finding the data in the folders that people have: ours, NavGPT's, DUET's, the simulator's."""

import os
import re
from pathlib import Path

import platformdirs

from roomwalk.data.formats.perceived import BUILDINGS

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
CONNECTIVITY_SUFFIX = "_connectivity.json"

_INNER_ROOTS = ("", "R2R", "r2r", "datasets/R2R", "datasets/r2r", "datasets")
_SIBLING_BENCHMARKS = ("R4R", "RxR", "REVERIE")
_NOT_EPISODES = re.compile(r"scanvp_.*|BBoxes.*")
_RESAVED = re.compile(r"_(enc|instr)$")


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
    names = [file.name for file in (root / "connectivity").glob(f"*{CONNECTIVITY_SUFFIX}")]
    scans = {name.removesuffix(CONNECTIVITY_SUFFIX) for name in names}
    scans |= {file.stem for file in (root / BUILDINGS).glob("*.json")}
    return sorted(scan for scan in scans if not scan.startswith("."))


def find_splits(root: Path) -> dict[str, Path]:
    """`val_unseen` names R2R_val_unseen.json or, failing that, its `_enc` or `_instr` form."""
    folders = [root / "annotations", root / "tasks/R2R/data"]
    if root.name == "R2R":
        folders += [root.parent / name / "annotations" for name in _SIBLING_BENCHMARKS]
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
