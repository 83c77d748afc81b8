"""Taking the data out of a zip or tar archive, and nothing else."""

import errno
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from roomwalk.data import limits
from roomwalk.data.formats.bounding_boxes import BOXES_FOLDER
from roomwalk.data.formats.files import refuse_stand_in
from roomwalk.data.layout import DATA_FOLDERS, RECORD_FILE
from roomwalk.errors import InputError, first_line

# A RuntimeError is a password, or an unknown compression.
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_ODDITIES = (ValueError, RuntimeError, OverflowError)


class _Member(NamedTuple):
    name: str
    size: int
    is_link: bool
    """Or anything else that is neither a file nor a folder."""


def unpack(archive: Path, folder: Path) -> None:
    """Copy each data file to `folder`/KIND/NAME, from whatever depth. Files there are kept."""
    with archive.open("rb") as file:
        opening = file.read(200)
    refuse_stand_in(archive, opening.decode("latin-1"))
    try:
        (_unzip if opening.startswith(b"PK") else _untar)(archive, folder)
    except (*_DAMAGE, *_ODDITIES) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise  # A full disk is not the archive's fault.
        raise InputError(
            f"{archive}: is cut short or damaged ({first_line(error)}). Get a fresh copy."
        ) from None


def _unzip(archive: Path, folder: Path) -> None:
    with zipfile.ZipFile(archive) as opened:
        # Dropbox lists the top folder as "/".
        entries = [each for each in opened.infolist() if each.filename.strip("/")]
        members = [
            _Member(each.filename, each.file_size, stat.S_ISLNK(each.external_attr >> 16))
            for each in entries
        ]
        for index, name in _targets(archive, members, folder):
            entries[index].filename = name
            opened.extract(entries[index], folder)


def _untar(archive: Path, folder: Path) -> None:
    if not tarfile.is_tarfile(archive):
        raise InputError(f"{archive}: is no zip or tar archive, or is damaged. Get a fresh copy.")
    with tarfile.open(archive) as opened:
        opened.extraction_filter = getattr(tarfile, "data_filter", None)  # Since Python 3.11.4.
        entries = opened.getmembers()
        # tarfile takes a damaged header for the end, and stops short of gzip's checksum.
        opened.fileobj.seek(opened.offset)
        rest = iter(lambda: opened.fileobj.read(1 << 20), b"")
        if {bool(piece.strip(b"\0")) for piece in rest} != {False}:
            raise EOFError("its end is missing or cannot be read")
        members = [
            _Member(each.name + "/" * each.isdir(), each.size, not (each.isfile() or each.isdir()))
            for each in entries
        ]
        for index, name in _targets(archive, members, folder):
            entries[index].name = name
            opened.extract(entries[index], folder, set_attrs=False)


def _targets(archive: Path, members: Sequence[_Member], folder: Path) -> list[tuple[int, str]]:
    """Which members to extract, and as what. In order, since a compressed tar cannot go back."""
    paths = [PureWindowsPath(each.name) for each in members]  # It knows both kinds of slash.
    chosen: dict[str, int] = {}
    # Of two files with one name, the less deeply buried is the one that the code beside it uses.
    for index, path in sorted(enumerate(paths), key=lambda each: -len(each[1].parts)):
        member, kind, name = members[index], _kind(path), path.name
        if path.anchor or ".." in path.parts:
            raise InputError(
                f"{archive}: holds {member.name!r}, a path outside its own folder. "
                "Get the archive from a source that you trust."
            )
        if member.is_link and (kind or name.lower() in DATA_FOLDERS):
            raise InputError(
                f"{archive}: holds {member.name!r} as a link, which could lead outside its own "
                "folder. Pack the file itself (tar -h)."
            )
        is_data = kind and RECORD_FILE.fullmatch(name) and ":" not in name
        if is_data and name.isprintable() and not member.name.endswith("/"):
            chosen[f"{kind}/{name}"] = index
    if not chosen:
        raise InputError(
            f"{archive}: has no files under {', '.join(DATA_FOLDERS)}. "
            "Give an archive of NavGPT's datasets folder."
        )
    if sum(members[index].size for index in chosen.values()) > limits.MOST_ARCHIVE_BYTES:
        raise InputError(
            f"{archive}: unpacks to more than the limit of {limits.MOST_ARCHIVE_BYTES / 10**9:g} "
            "GB. Give an archive of NavGPT's datasets folder."
        )
    return sorted((index, name) for name, index in chosen.items() if not (folder / name).exists())


def _kind(path: PureWindowsPath) -> str | None:
    """The folder that a file belongs in, if it is data."""
    if path.match("REVERIE/data/REVERIE_*.json"):
        return "annotations"
    if path.match(f"REVERIE/data/{BOXES_FOLDER}/*.json"):
        return f"annotations/{BOXES_FOLDER}"
    return kind if (kind := path.parent.name.lower()) in DATA_FOLDERS else None
