"""Taking chosen files out of a zip or tar archive."""

import errno
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, NamedTuple

from roomwalk.data import limits
from roomwalk.data.formats.files import refuse_stand_in
from roomwalk.errors import InputError, first_line

# zipfile raises RuntimeError for a password, or for a compression that it does not know.
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError)
_ODDITIES = (ValueError, RuntimeError, OverflowError)
_UTF8_FLAG, _PASSWORD_FLAG = 0x800, 0x1


class _Member(NamedTuple):
    name: str
    size: int
    is_link: bool
    open: Callable[[], IO[bytes] | None]


def extract(archive: Path, folder: Path, target_of: Callable[[PurePosixPath], str | None]) -> int:
    """Copy files out of an archive, and return how many were chosen.

    `target_of` is given each file's path in the archive. It returns the file's path within
    `folder`, or None to leave it out. A file that is already there is kept.
    """
    try:
        with _members(archive) as members:
            chosen = _choose(archive, members, target_of)
            for name, member in chosen:
                if not (target := folder / name).exists() and (source := member.open()):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with source, target.open("wb") as copy:
                        shutil.copyfileobj(source, copy)
    except (*_DAMAGE, *_ODDITIES) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise  # A full disk is not the archive's fault.
        raise InputError(
            f"{archive}: cannot be unpacked, so it is cut short or damaged ({first_line(error)}). "
            "Download it again."
        ) from None
    return len(chosen)


@contextmanager
def _members(archive: Path) -> Iterator[list[_Member]]:
    with archive.open("rb") as file:
        opening = file.read(200)
    refuse_stand_in(archive, opening.decode("latin-1"))
    if opening.startswith(b"PK"):
        with zipfile.ZipFile(archive) as zipped:
            if any(entry.flag_bits & _PASSWORD_FLAG for entry in zipped.infolist()):
                raise InputError(f"{archive}: needs a password. Unpack it, and give the folder.")
            yield [_zip_member(zipped, entry) for entry in zipped.infolist() if not entry.is_dir()]
    elif tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tarred:
            entries = [entry for entry in tarred.getmembers() if not entry.isdir()]
            # tarfile takes a damaged header for the end, and stops short of gzip's checksum.
            tarred.fileobj.seek(tarred.offset)
            rest = iter(lambda: tarred.fileobj.read(1 << 20), b"")
            if {bool(piece.strip(b"\0")) for piece in rest} != {False}:
                raise EOFError("its end is missing or cannot be read")
            yield [
                _Member(
                    entry.name, entry.size, not entry.isfile(), partial(tarred.extractfile, entry)
                )
                for entry in entries
            ]
    else:
        raise InputError(f"{archive}: is no zip or tar archive, or is damaged. Download it again.")


def _zip_member(zipped: zipfile.ZipFile, entry: zipfile.ZipInfo) -> _Member:
    name = entry.filename
    if not entry.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):  # macOS writes names in UTF-8 without setting the flag.
            name = name.encode("cp437").decode()
    is_link = stat.S_ISLNK(entry.external_attr >> 16)
    return _Member(name, entry.file_size, is_link, partial(zipped.open, entry))


def _choose(
    archive: Path, members: list[_Member], target_of: Callable[[PurePosixPath], str | None]
) -> list[tuple[str, _Member]]:
    """In the archive's order, since a compressed tar is slow to go back in."""
    paths = [PureWindowsPath(member.name) for member in members]  # It knows both kinds of slash.
    indexes: dict[str, int] = {}
    # Of two files with one target, the one in fewer folders wins.
    for index, path in sorted(enumerate(paths), key=lambda item: -len(item[1].parts)):
        if path.anchor or ".." in path.parts:
            raise InputError(
                f"{archive}: holds {members[index].name!r}, a path outside its own folder. "
                "Get the archive from a source that you trust."
            )
        if "__MACOSX" in path.parts or not (name := target_of(PurePosixPath(*path.parts))):
            continue
        if members[index].is_link:
            raise InputError(
                f"{archive}: holds {members[index].name!r} as a link, which could lead outside "
                "its own folder. Pack the file itself (tar -h)."
            )
        indexes[name] = index
    size = sum(members[index].size for index in indexes.values())
    if size > limits.MOST_ARCHIVE_BYTES or len(indexes) > limits.MOST_ARCHIVE_FILES:
        raise InputError(
            f"{archive}: unpacks to more than the limit of {limits.MOST_ARCHIVE_BYTES / 10**9:g} "
            f"GB or {limits.MOST_ARCHIVE_FILES:,} files. Unpack it, and give the folder."
        )
    return [(name, members[indexes[name]]) for name in sorted(indexes, key=indexes.__getitem__)]
