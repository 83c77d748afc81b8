"""A tour, or photos, in a zip."""

import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from roomwalk.data.limits import MOST_ARCHIVE_BYTES
from roomwalk.errors import InputError, first_line

_MOST_ZIPPED_FILES = 500_000


def unzip(archive: Path, folder: Path, wanted: tuple[str, ...]) -> Path:
    """Takes out the files with those suffixes, and gives the folder that holds them all."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = [
                each
                for each in opened.infolist()
                if each.filename.lower().endswith(wanted)
                and not each.filename.startswith("__MACOSX")
            ]
            size = sum(each.file_size for each in members)
            if size > MOST_ARCHIVE_BYTES or len(members) > _MOST_ZIPPED_FILES:
                raise InputError(
                    f"{archive}: holds more than the limit of {MOST_ARCHIVE_BYTES // 10**9} GB or "
                    f"{_MOST_ZIPPED_FILES:,} files. Unpack it, and give the tour's folder."
                )
            folder.mkdir()
            for member in members:
                if not member.flag_bits & 0x800:
                    # macOS writes names in UTF-8 without setting the flag that says so.
                    with suppress(UnicodeError):
                        member.filename = member.filename.encode("cp437").decode()
                member.filename = member.filename.replace("\\", "/")
                opened.extract(member, folder)  # It drops any .. and makes no links.
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        reason = "it needs a password" if "password" in str(error) else first_line(error)
        raise InputError(
            f"{archive}: cannot be unpacked ({reason}). Unpack it yourself, or download it again."
        ) from None
    while len(inside := list(folder.iterdir())) == 1 and inside[0].is_dir():
        folder = inside[0]
    return folder
