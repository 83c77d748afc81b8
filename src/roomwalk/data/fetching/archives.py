"""Taking the data out of a zip or tar archive, and nothing else."""

import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

from roomwalk.data import limits
from roomwalk.data.formats.files import refuse_empty_or_web_page
from roomwalk.data.layout import DATA_FOLDERS, RECORD_FILE
from roomwalk.errors import InputError, first_line

_PIECE_BYTES = 1 << 20
_DAMAGE = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,  # A password, or an unknown compression.
    OverflowError,
)


@dataclass(frozen=True)
class _Member:
    name: str
    size: int
    is_link: bool
    """Or anything else that is neither a file nor a folder."""
    open: Callable[[], IO[bytes] | None]

    @property
    def path(self) -> PureWindowsPath:
        """Read by Windows' rules, which know both kinds of slash."""
        return PureWindowsPath(self.name)


def unpack(archive: Path, folder: Path) -> None:
    """Copy each data file to `folder`/KIND/NAME, from whatever depth. Files there are kept."""
    with _reading(archive):
        opened = _open(archive)
    with opened:
        with _reading(archive):
            members = _members(opened)
        for target, member in _plan(archive, members, folder).items():
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as written:
                written.writelines(_pieces(archive, member))


@contextmanager
def _reading(archive: Path) -> Iterator[None]:
    """Only round reads, so that a full disk is not blamed on the archive."""
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            f"{archive}: is cut short or damaged ({first_line(error)}). Download it again."
        ) from None


def _open(archive: Path) -> zipfile.ZipFile | tarfile.TarFile:
    with archive.open("rb") as file:
        opening = file.read(200)
    if opening.startswith(b"PK"):
        return zipfile.ZipFile(archive)
    if opening.startswith(b"version https://git-lfs"):
        raise InputError(f"{archive}: is a Git LFS pointer, not the archive. Run git lfs pull.")
    refuse_empty_or_web_page(archive, opening.decode("latin-1"))
    if not tarfile.is_tarfile(archive):
        raise InputError(f"{archive}: is no zip or tar archive, or is damaged. Download it again.")
    return tarfile.open(archive)


def _members(opened: zipfile.ZipFile | tarfile.TarFile) -> list[_Member]:
    if isinstance(opened, zipfile.ZipFile):
        return [
            _Member(
                each.filename,
                each.file_size,
                stat.S_ISLNK(each.external_attr >> 16),
                partial(opened.open, each),
            )
            for each in opened.infolist()
            if each.filename.strip("/")  # Dropbox lists the top folder as "/".
        ]
    members = [
        _Member(
            each.name + "/" * each.isdir(),
            each.size,
            not (each.isfile() or each.isdir()),
            partial(opened.extractfile, each),
        )
        for each in opened
    ]
    # tarfile takes a damaged header for the end, and stops short of gzip's checksum.
    opened.fileobj.seek(opened.offset)
    padding = 0
    while piece := opened.fileobj.read(_PIECE_BYTES):
        if piece.strip(b"\0"):
            raise ValueError("an entry cannot be read")
        padding += len(piece)
    if not padding:
        raise EOFError("its end is missing")
    return members


def _plan(archive: Path, members: list[_Member], folder: Path) -> dict[Path, _Member]:
    for member in members:
        if member.path.anchor or ".." in member.path.parts:
            raise InputError(
                f"{archive}: holds {member.name!r}, a path outside its own folder. "
                "Get the archive from a source that you trust."
            )
    chosen: dict[Path, _Member] = {}
    # Of two files with one name, the less deeply buried is the one that the code beside it uses.
    for member in sorted(members, key=lambda each: -len(each.path.parts)):
        kind, name = member.path.parent.name.lower(), member.path.name
        if member.is_link and (kind in DATA_FOLDERS or name.lower() in DATA_FOLDERS):
            raise InputError(
                f"{archive}: holds {member.name!r} as a link, which could lead outside its own "
                "folder. Pack the file itself (tar -h)."
            )
        is_data = kind in DATA_FOLDERS and RECORD_FILE.fullmatch(name) and ":" not in name
        if is_data and name.isprintable() and not member.name.endswith("/"):
            chosen[folder / kind / name] = member
    if not chosen:
        raise InputError(
            f"{archive}: has no files under {', '.join(DATA_FOLDERS)}. "
            "Give an archive of NavGPT's datasets folder."
        )
    if sum(member.size for member in chosen.values()) > limits.MOST_ARCHIVE_BYTES:
        raise InputError(
            f"{archive}: unpacks to more than the limit of {limits.MOST_ARCHIVE_BYTES / 10**9:g} "
            "GB. Give an archive of NavGPT's datasets folder."
        )
    # In the archive's order: to go back, a compressed tar must be read again from its start.
    targets = {id(member): target for target, member in chosen.items() if not target.exists()}
    return {targets[id(member)]: member for member in members if id(member) in targets}


def _pieces(archive: Path, member: _Member) -> Iterator[bytes]:
    with _reading(archive):
        source = member.open()
    while source:
        with _reading(archive):
            piece = source.read(_PIECE_BYTES)
        if not piece:
            return
        yield piece
