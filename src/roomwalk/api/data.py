"""What a data folder holds, and which agents it supports."""

import logging
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import filelock

from roomwalk.data.fetching import sources
from roomwalk.data.fetching.archives import unpack
from roomwalk.data.fetching.download import download
from roomwalk.data.fetching.sources import Source
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.connectivity import read_connectivity
from roomwalk.data.formats.episodes import read_episodes
from roomwalk.data.formats.files import read_text
from roomwalk.data.inspection import Contents, inspect_folder
from roomwalk.data.layout import CONNECTIVITY_SUFFIX, find_scans, installed_folder
from roomwalk.errors import InputError
from roomwalk.progress import Progress
from roomwalk.storage import fingerprint, write_json, write_text


@dataclass(frozen=True)
class Checked:
    contents: Contents
    agents: dict[str, str]
    """For each group of agents, whether it can run here."""


def check_data(data: str | Path | None = None) -> Checked:
    """Read every file of a data folder, as `roomwalk data check` does."""
    contents = inspect(DataFolder(data))
    return Checked(contents, _support(contents))


def inspect(data: DataFolder) -> Contents:
    with Progress("Checking", len(data.scans()) + len(data.splits())) as progress:
        return inspect_folder(data, progress.advance)


def _support(contents: Contents) -> dict[str, str]:
    blind = {"stay, random, reference": "yes" if contents.viewpoints else "no: they need a graph"}
    if not contents.with_text:
        return blind | {"navgpt, retrieval, tina, planner, scout, guided": "no: they need text"}
    count = contents.with_text
    yes = "yes" if count == contents.buildings else f"in {count} of {contents.buildings} buildings"
    has_train = any(each.name == "train" and each.with_text for each in contents.splits)
    answers = "pictures" if contents.with_pictures else "stored text, as there are no pictures"
    return blind | {
        "navgpt, planner, scout, guided": yes,
        "retrieval": yes
        if has_train
        else f"{yes}, with --set exemplar_file=FILE or exemplars=0, as there is no train split",
        "tina": f"{yes}, answering from {answers}",
    }


log = logging.getLogger(__name__)

_RECEIPT = "fetched.json"
_FORMAT_VERSION = 1


def fetch_data(
    *,
    accepts: Callable[[str], bool],
    out: str | Path | None = None,
    mirror: str | None = None,
    archives: Sequence[str | Path] = (),
) -> Path:
    """Install R2R, as `roomwalk data fetch` does, once `accepts` has said yes to the terms."""
    files = [Path(each).expanduser().resolve() for each in archives]
    _check_sources(mirror, files)
    target = Path(out).expanduser().resolve() if out else installed_folder()
    if _is_installed(target):
        log.info("This was fetched before. To fetch it afresh, delete the folder.")
        return target
    if not accepts(sources.TERMS):
        raise InputError("The terms were not accepted. Answer yes, or pass --accept-terms.")
    with _workshop(target) as workshop:
        staged = workshop / "unpacked"
        for archive in files:
            log.info(f"Unpacking {archive.name}")
            unpack(archive, staged)
        if not files:
            # Kept apart by origin, so that no file is pieced together from two servers.
            _download_all(workshop / fingerprint(mirror or ""), staged, mirror)
        try:
            _verify(staged, is_download=not files)
        except InputError as error:
            shutil.rmtree(workshop / fingerprint(mirror or ""), ignore_errors=True)
            origin = ", ".join(map(str, files)) or mirror or "The download"
            problem = str(error).replace(str(staged), ".")
            raise InputError(f"{origin} was not installed. {problem}") from None
        write_text(staged / "TERMS.txt", sources.TERMS + "\n")
        origins = [file.name for file in files] or [mirror or "the public hosts"]
        write_json(staged / _RECEIPT, {"format_version": _FORMAT_VERSION, "from": origins})
        if target.exists():
            target.rmdir()
        staged.rename(target)
    return target


def _check_sources(mirror: str | None, archives: Sequence[Path]) -> None:
    if mirror is not None and archives:
        raise InputError("--mirror and --archive both say where the data is. Give one of them.")
    if mirror is not None:
        sources.check_mirror(mirror)
    for archive in archives:
        if archive.is_dir():
            raise InputError(f"{archive}: is a folder. It needs no fetching: pass it as --data.")
        if not archive.is_file():
            raise InputError(f"{archive}: no such file. Give --archive a zip or tar file.")


def _is_installed(target: Path) -> bool:
    if (target / _RECEIPT).exists():
        return True
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target}: holds other files. Give --out a new or empty folder.")
    return False


@contextmanager
def _workshop(target: Path) -> Iterator[Path]:
    """A hidden folder beside the target, so that one rename installs. Only downloads outlast it."""
    folder = target.with_name(f".{target.name}.partial")
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{target}: another roomwalk is fetching into it. Wait for it.") from None
    try:
        shutil.rmtree(folder / "unpacked", ignore_errors=True)
        yield folder
    finally:
        shutil.rmtree(folder / "unpacked", ignore_errors=True)
        lock.release()
        kept = any(file.stat().st_size for file in folder.glob("*/*"))
        if (target / _RECEIPT).exists() or not kept:
            shutil.rmtree(folder, ignore_errors=True)


def _download_all(downloads: Path, staged: Path, mirror: str | None) -> None:
    def get(title: str, wanted: Sequence[Source], use: Callable[[Path], object]) -> None:
        log.info(f"Downloading {title}")
        with Progress(title, len(wanted)) as progress:
            for source in wanted:
                file, url = downloads / Path(source.name).name, source.url(mirror)
                download(url, file, lambda size: progress.advance(0, f"{size / 1e6:.1f} MB"))
                try:
                    use(file)
                except InputError as error:
                    file.unlink()
                    problem = str(error).replace(str(file), url)
                    raise InputError(f"{problem} Nothing was installed.") from None
                if source != sources.OBSERVATIONS:
                    (staged / source.name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, staged / source.name)
                progress.advance()

    get("the instructions", sources.ANNOTATIONS, read_episodes)
    get("the list of buildings", [sources.SCAN_LIST], _read_scan_list)
    scans = _read_scan_list(staged / sources.SCAN_LIST.name)
    get("the graphs", [sources.graph_source(scan) for scan in scans], read_connectivity)
    get("the text observations", [sources.OBSERVATIONS], partial(unpack, folder=staged))


def _read_scan_list(file: Path) -> list[str]:
    scans = read_text(file).split()
    # These become file names.
    if not scans or not all(re.fullmatch(r"\w{1,100}", scan, re.ASCII) for scan in scans):
        raise InputError(f"{file}: is no list of buildings. Check the address.")
    return list(dict.fromkeys(scans))


def _verify(staged: Path, is_download: bool) -> None:
    if not find_scans(staged):
        raise InputError("It has no graphs under connectivity/. Add an --archive that has them.")
    log.info("Checking what arrived")
    contents = inspect(DataFolder(staged))
    if contents.problems:
        raise InputError(contents.problems[0])
    if is_download and not contents.with_text:
        raise InputError("It has no text observations. Use another --mirror, or --archive.")
    for warning in (*contents.gaps, *_departures(contents)):
        log.warning(warning.replace(str(staged), "."))


def _departures(contents: Contents) -> Iterator[str]:
    for split in contents.splits:
        published = sources.PUBLISHED_EPISODES.get(split.name, split.episodes)
        if split.episodes != published:
            yield f"{split.name} has {split.episodes} episodes, and R2R's has {published}."
    graphs = sorted((contents.root / "connectivity").glob(f"*{CONNECTIVITY_SUFFIX}"))
    if fingerprint(*graphs) != sources.PUBLISHED_GRAPHS:
        yield "The graphs are not, byte for byte, the 90 that the simulator publishes."
