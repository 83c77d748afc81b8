"""Installing the data, from its public homes, from a mirror or from archives."""

import logging
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import httpx2
import tenacity

from roomwalk.data import limits
from roomwalk.data.archives import extract
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.bounding_boxes import BOXES_FILE, BOXES_FOLDER, merged_boxes
from roomwalk.data.formats.episodes import read_episodes
from roomwalk.data.formats.files import read_text
from roomwalk.data.formats.matterport import read_connectivity
from roomwalk.data.inspection import Contents, inspect_folder
from roomwalk.data.layout import DATA_FOLDERS, RECORD_FILE, find_scans, installed_folder
from roomwalk.errors import InputError, RoomwalkError, first_line
from roomwalk.progress import Progress
from roomwalk.storage import fingerprint, locked, replacing, write_json, write_text

log = logging.getLogger(__name__)

TERMS = """\
R2R's instructions and graphs, NavGPT's text observations and REVERIE derive from Matterport3D.
The Matterport3D Terms of Use apply to them:

    http://kaldir.vc.in.tum.de/matterport/MP_TOS.pdf

In short, and not in their place: use the data only for non-commercial academic work, pass the
terms on with anything made from it, and do not try to identify the homes or their owners."""

_DROPBOX = "https://www.dropbox.com"
_SIMULATOR = (
    "https://raw.githubusercontent.com/peteanderson80/Matterport3DSimulator/"
    "589d091b111333f9e9f9d6cfd021b2eb68435925"
)
_SCAN_LIST = "connectivity/scans.txt"
_ANNOTATIONS = {
    "annotations/R2R_train.json": f"{_DROPBOX}/s/hh5qec8o5urcztn/R2R_train.json?dl=1",
    "annotations/R2R_val_seen.json": f"{_DROPBOX}/s/8ye4gqce7v8yzdm/R2R_val_seen.json?dl=1",
    "annotations/R2R_val_unseen.json": f"{_DROPBOX}/s/p6hlckr70a07wka/R2R_val_unseen.json?dl=1",
    "annotations/R2R_test.json": f"{_DROPBOX}/s/w4pnbwqamwzdwd1/R2R_test.json?dl=1",
}
"""The public address of each file, by its path in a mirror and in a data folder."""
_OBSERVATIONS = {"navgpt.zip": f"{_DROPBOX}/sh/i8ng3iq5kpa68nu/AAB53bvCFY_ihYx1mkLlOB-ea?dl=1"}
_REVERIE = (
    "https://github.com/YuankaiQi/REVERIE/archive/0fe0955705c4c998729c33f59b1a4e965ab86e27.zip"
)

PUBLISHED_EPISODES = {"train": 14039, "val_seen": 1021, "val_unseen": 2349, "test": 4173}
PUBLISHED_GRAPHS = "56b80379d33033f0"
"""The `fingerprint` of the 90 connectivity files, in order of name."""

_RECEIPT = "fetched.json"
_FORMAT_VERSION = 1
_ATTEMPTS = 4
_WAIT = tenacity.wait_incrementing(1, 1)
_OTHER_WAYS = "or use --mirror or --archive"


def fetch_data(
    *,
    accepts: Callable[[str], bool],
    out: str | Path | None = None,
    mirror: str | None = None,
    archives: Sequence[str | Path] = (),
) -> Path:
    """Install R2R, as `roomwalk data fetch` does, once `accepts` has said yes to the terms."""
    files = [Path(archive).expanduser().resolve() for archive in archives]
    _check_sources(mirror, files)
    target = Path(out).expanduser().resolve() if out else installed_folder()
    if _is_installed(target):
        log.info("R2R was fetched before. To fetch it afresh, delete the folder.")
        _add_reverie(target, mirror, files)
        return target
    if not accepts(TERMS):
        raise InputError("The terms were not accepted. Answer yes, or pass --accept-terms.")
    with _staging_folder(target) as staging:
        staged = staging / "unpacked"
        for archive in files:
            log.info(f"Unpacking {archive.name}")
            _unpack(archive, staged)
        if not files:
            try:
                # Kept apart by origin, so that no file is pieced together from two servers.
                _download_all(staging / fingerprint(mirror or ""), staged, mirror)
            except RoomwalkError as error:
                raise type(error)(f"{error} Nothing was installed.") from None
        try:
            _merge_boxes(staged)
            _verify(staged, is_download=not files)
        except InputError as error:
            shutil.rmtree(staging / fingerprint(mirror or ""), ignore_errors=True)
            origin = ", ".join(map(str, files)) or mirror or "The download"
            problem = str(error).replace(str(staged), ".")
            raise InputError(f"{origin} was not installed. {problem}") from None
        write_text(staged / "TERMS.txt", TERMS + "\n")
        origins = [file.name for file in files] or [mirror or "the public hosts"]
        write_json(staged / _RECEIPT, {"format_version": _FORMAT_VERSION, "from": origins})
        if target.exists():
            target.rmdir()
        staged.rename(target)
    if not files:
        _add_reverie(target, mirror, files)
    return target


def _add_reverie(target: Path, mirror: str | None, archives: Sequence[Path]) -> None:
    """R2R is of use without it, so a download that fails is only warned of."""
    if (target / "annotations" / BOXES_FILE).exists():
        return
    with _staging_folder(target) as staging:
        staged = staging / "unpacked"
        try:
            for archive in archives or [_download_reverie(staged, mirror)]:
                _unpack(archive, staged)
            _merge_boxes(staged)
            splits = sorted(staged.glob("annotations/REVERIE_*"))
            for file in splits:
                read_episodes(file)
        except RoomwalkError as error:
            if archives:
                raise
            problem = str(error).replace(str(staged), ".")
            log.warning(f"REVERIE was not installed. {problem}")
            return
        (target / "annotations").mkdir(exist_ok=True)
        # The boxes go last, since they mark it as done.
        for file in (*splits, *staged.glob(f"annotations/{BOXES_FILE}")):
            if not (target / "annotations" / file.name).exists():
                file.rename(target / "annotations" / file.name)
                log.info(f"Added {file.name}")


def _download_reverie(folder: Path, mirror: str | None) -> Path:
    log.info("Downloading REVERIE")
    url = f"{mirror.rstrip('/')}/reverie.zip" if mirror else _REVERIE
    with Progress("REVERIE", 1) as progress:
        return _download(url, folder / "reverie.zip", progress)


def _merge_boxes(staged: Path) -> None:
    """One file is read many times faster than REVERIE's 10,567."""
    if (folder := staged / "annotations" / BOXES_FOLDER).is_dir():
        write_json(folder.with_name(BOXES_FILE), merged_boxes(folder), indent=None)
        shutil.rmtree(folder)


def _check_sources(mirror: str | None, archives: Sequence[Path]) -> None:
    if mirror is not None and archives:
        raise InputError("--mirror and --archive both say where the data is. Give one of them.")
    if mirror is not None:
        _check_mirror(mirror)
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
def _staging_folder(target: Path) -> Iterator[Path]:
    """A hidden folder beside the target, so that one rename installs. Only downloads outlast it."""
    folder = target.with_name(f".{target.name}.partial")
    folder.mkdir(parents=True, exist_ok=True)
    refusal = f"{target}: another roomwalk is fetching into it. Wait for it."
    with ExitStack() as held:
        held.enter_context(locked(folder / ".lock", refusal))
        try:
            shutil.rmtree(folder / "unpacked", ignore_errors=True)
            yield folder
        finally:
            shutil.rmtree(folder / "unpacked", ignore_errors=True)
            held.close()  # Windows cannot delete the file of a lock that is held.
            kept = any(file.stat().st_size for file in folder.glob("*/*"))
            if (target / _RECEIPT).exists() or not kept:
                shutil.rmtree(folder, ignore_errors=True)


def _check_mirror(mirror: str) -> None:
    """The address is not quoted back, since it may hold a password."""
    try:
        parts = urlsplit(mirror)
        is_plain = parts.port != 0 and not (parts.username or parts.query or parts.fragment)
        is_web = parts.scheme in ("http", "https") and bool(parts.hostname)
    except ValueError:
        is_plain = is_web = False
    if not (
        is_plain and is_web and mirror.isascii() and mirror.isprintable() and " " not in mirror
    ):
        raise InputError(
            "--mirror is no plain web address. Give http(s)://HOST/FOLDER, with no password, "
            "query or space. For a file on this machine, use --archive."
        )


def _download_all(downloads: Path, staged: Path, mirror: str | None) -> None:
    def get(title: str, homes: dict[str, str], use: Callable[[Path], object]) -> None:
        log.info(f"Downloading {title}")
        with Progress(title, len(homes)) as progress:
            for name, home in homes.items():
                url = f"{mirror.rstrip('/')}/{name}" if mirror else home
                file = _download(url, downloads / Path(name).name, progress)
                try:
                    use(file)
                except InputError as error:
                    file.unlink()
                    raise InputError(str(error).replace(str(file), url)) from None
                if file.suffix != ".zip":
                    (staged / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, staged / name)
                progress.advance()

    get("the instructions", _ANNOTATIONS, read_episodes)
    get("the list of buildings", {_SCAN_LIST: f"{_SIMULATOR}/{_SCAN_LIST}"}, _read_scan_list)
    scans = _read_scan_list(staged / _SCAN_LIST)
    graphs = [f"connectivity/{scan}_connectivity.json" for scan in scans]
    get("the graphs", {name: f"{_SIMULATOR}/{name}" for name in graphs}, read_connectivity)
    get("the text observations", _OBSERVATIONS, partial(_unpack, folder=staged))


def _download(url: str, file: Path, progress: Progress) -> Path:
    """`file` appears only when it is whole, and is not downloaded a second time."""
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(httpx2.HTTPError),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=_WAIT,
        reraise=True,
    )
    try:
        if not file.exists():
            retrying(_download_once, url, file, progress)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise RoomwalkError(
            f"{url}: cannot be downloaded ({first_line(error):.120}). "
            f"Run the same command to go on, {_OTHER_WAYS}."
        ) from None
    return file


def _download_once(url: str, file: Path, progress: Progress) -> None:
    with httpx2.stream("GET", url, follow_redirects=True, timeout=60) as response:
        if response.is_client_error and response.status_code not in (408, 429):
            raise RoomwalkError(
                f"{url}: the server answered {response.status_code}, so the file has moved or is "
                f"not public. Check the address, {_OTHER_WAYS}."
            )
        response.raise_for_status()
        with replacing(file) as scratch, scratch.open("wb") as copy:
            for piece in response.iter_bytes():
                copy.write(piece)
                if copy.tell() > limits.MOST_ARCHIVE_BYTES:
                    raise InputError(
                        f"{url}: is over the limit of {limits.MOST_ARCHIVE_BYTES / 10**9:g} GB, "
                        f"so it is not the data. Check the address, {_OTHER_WAYS}."
                    )
                progress.advance(0, f"{copy.tell() / 1e6:.1f} MB")


def _unpack(archive: Path, folder: Path) -> None:
    if not extract(archive, folder, _place_in_data_folder):
        raise InputError(
            f"{archive}: has no files under {', '.join(DATA_FOLDERS)}. "
            "Give an archive of NavGPT's datasets folder."
        )


def _place_in_data_folder(path: PurePosixPath) -> str | None:
    """Where a file of an archive belongs, if it is data. It may lie at any depth."""
    if not (RECORD_FILE.fullmatch(path.name) and path.name.isprintable()) or ":" in path.name:
        return None
    if path.match("REVERIE/data/REVERIE_*.json"):
        return f"annotations/{path.name}"
    if path.match(f"REVERIE/data/{BOXES_FOLDER}/*.json"):
        return f"annotations/{BOXES_FOLDER}/{path.name}"
    return f"{kind}/{path.name}" if (kind := path.parent.name.lower()) in DATA_FOLDERS else None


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
    contents = inspect_folder(DataFolder(staged))
    splits = contents.split_problems
    in_extras = [splits[name] for name in splits if name not in PUBLISHED_EPISODES]
    for problem in contents.problems:
        if problem not in in_extras:
            raise InputError(problem)
        log.warning(f"An extra split is unusable. {problem.replace(str(staged), '.')}")
    if is_download and not contents.with_text:
        raise InputError("It has no text observations. Use another --mirror, or --archive.")
    for warning in (*contents.gaps, *_departures(contents)):
        log.warning(warning.replace(str(staged), "."))


def _departures(contents: Contents) -> Iterator[str]:
    for split in contents.splits:
        published = PUBLISHED_EPISODES.get(split.name, split.episodes)
        if split.episodes != published:
            yield f"{split.name} has {split.episodes} episodes, and R2R's has {published}."
    graphs = sorted(contents.root.glob("connectivity/*_connectivity.json"))
    if fingerprint(*graphs) != PUBLISHED_GRAPHS:
        yield "The graphs are not, byte for byte, the 90 that the simulator publishes."
