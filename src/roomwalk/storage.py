"""Where caches live, and writing files so that a crash never leaves half of one."""

import hashlib
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from roomwalk.errors import InputError


def cache_folder(name: str) -> Path:
    """A folder of the user's cache. Anything in it can be deleted and will be made again."""
    root = os.environ.get("ROOMWALK_CACHE") or platformdirs.user_cache_dir("roomwalk")
    folder = Path(root).expanduser() / name
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"{folder}: cannot be used as a cache ({error.strerror}). "
            "Set ROOMWALK_CACHE to a writable folder."
        ) from None
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is written whole."""
    scratch = path.with_name(f".{path.name}.{os.getpid()}-{threading.get_ident()}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def write_json(path: Path, value: object, indent: int | None = 2) -> None:
    write_text(path, json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False) + "\n")


def fingerprint(*parts: str | bytes | Path) -> str:
    """A short hash of texts and of files' contents."""
    digest = hashlib.sha256()
    for part in parts:
        content = part.read_bytes() if isinstance(part, Path) else part
        content = content.encode() if isinstance(content, str) else content
        digest.update(len(content).to_bytes(8) + content)
    return digest.hexdigest()[:16]


def require_version(path: Path, found: object, supported: int) -> None:
    """Refuse a stored file whose format this release does not know. Older ones are all read."""
    if str(found) not in map(str, range(1, supported + 1)):
        raise InputError(
            f"{path}: has format version {found!r}, and this roomwalk reads version {supported}. "
            "If a newer roomwalk wrote it, upgrade."
        )
