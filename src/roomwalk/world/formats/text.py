"""From a file on disk to its text, however it was packed and encoded."""

import gzip
import json
import re
import stat
import zlib
from pathlib import Path

from roomwalk.errors import InputError, first_line
from roomwalk.world import limits

_GZIP = b"\x1f\x8b"
_PIECE_BYTES = 1 << 20
_OPENING_FENCE = re.compile(r"\s*```(jsonl?|ya?ml|csv|tsv)? *(?=\n)")
_EXPORT = "Unpack it, or save the sheet as CSV UTF-8."
_NOT_TEXT = {
    b"version https://git-lfs": "is a Git LFS pointer, not the file itself. Run git lfs pull.",
    b"PK\x03\x04": f"is a zip archive or a workbook. {_EXPORT}",
    b"\xd0\xcf\x11\xe0": "is an Office file. Save the sheet as CSV UTF-8.",
    b"\xfd7zXZ": "is an xz archive. Unpack it.",
    b"{\\rtf": "is rich text. Save it as plain text.",
}


def read_text(path: Path) -> str:
    """Gzip, byte-order marks, UTF-16 and UTF-32 are undone, and every line ends in a line feed."""
    content = _read_bytes(path)
    for opening, problem in _NOT_TEXT.items():
        if content.startswith(opening):
            raise InputError(f"{path}: {problem}")
    encoding = json.detect_encoding(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        if error.end == len(error.object) and error.reason != "invalid start byte":
            raise InputError(
                f"{path}, line {line}: ends in the middle of a character, so it is cut short or "
                "is not UTF-8. Copy it again, or save it as UTF-8."
            ) from None
        # Windows' code pages cannot be told apart, and a wrong guess would change the words.
        raise InputError(
            f"{path}, line {line}: is not UTF-8 text. Save it as UTF-8 (in Excel, as CSV UTF-8)."
        ) from None
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: has zero bytes, so it is no text. Copy it again.")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return _unfenced(text)


def _unfenced(text: str) -> str:
    """A file that was pasted from a chat or a README, with its lines still numbered as saved."""
    opening = _OPENING_FENCE.match(text)
    if opening and text.count("```") == 2 and text.rstrip().endswith("```"):
        return "\n" * opening[0].count("\n") + text[opening.end() :].rstrip().removesuffix("```")
    return text


def _read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()
        if stat.S_ISCHR(status.st_mode):
            raise InputError(f"{path}: is a device. Give a file.")
        _check_size(path, status.st_size)
        with path.open("rb") as stored:
            source = gzip.GzipFile(fileobj=stored) if stored.peek(2)[:2] == _GZIP else stored
            pieces, size = [], 0
            while piece := source.read(_PIECE_BYTES):
                pieces.append(piece)
                _check_size(path, size := size + len(piece))
        return b"".join(pieces)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"{path}: is a gzip file that is cut short or damaged ({first_line(error)}). "
            "Download it again."
        ) from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or first_line(error)
        raise InputError(f"{path}: cannot be read ({reason}). Check the path.") from None


def _check_size(path: Path, size: int) -> None:
    if size > limits.MOST_FILE_BYTES:
        raise InputError(
            f"{path}: holds more than the limit of {limits.MOST_FILE_BYTES / 10**9:g} GB. "
            "Split it into several files."
        )
