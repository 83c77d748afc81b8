"""Where caches live, and writing files so that a crash never leaves half of one."""

import hashlib
import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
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


@contextmanager
def locked(lock_file: Path, refusal: str) -> Iterator[None]:
    """Hold the lock for the block. If another process has it, refuse with these words."""
    import filelock

    try:
        held = filelock.FileLock(lock_file).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(refusal) from None
    with held:
        yield


def check_output(path: Path, command: str) -> None:
    """Refuse to replace a file, unless it is empty or just as this command wrote it."""
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(f"{path}: is not a file. Give the name of a file to write.")
    with suppress(InputError, OSError):
        if not path.stat().st_size or _receipt(path, command).read_text() == _digest(path):
            return
    raise InputError(
        f"{path}: already exists, and is not a file as `roomwalk {command}` left it, so it is "
        "kept. Delete it, or give another name."
    )


@contextmanager
def writing_output(path: Path, command: str) -> Iterator[Path]:
    """Like `replacing`, for a file that the user named. The same command may replace it later."""
    check_output(path, command)
    with replacing(path) as scratch:
        yield scratch
    with suppress(InputError, OSError):  # Without the receipt, the next try is merely refused.
        _receipt(path, command).write_text(_digest(path))


def _receipt(path: Path, command: str) -> Path:
    """Holds the hash of what was written. It is in the cache: few formats have room for it."""
    return cache_folder("outputs") / fingerprint(command, bytes(path.resolve()))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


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
