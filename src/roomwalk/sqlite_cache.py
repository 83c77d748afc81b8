"""Values by key in a SQLite file that threads and processes share."""

import logging
import sqlite3
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)

_WAIT_SECONDS = 2.0  # Our own writes hold the lock for far less.


class SqliteCache:
    """A cache that fails is done without, after one warning: it must never cost a run."""

    def __init__(self, path: Path, table: str, column: str) -> None:
        self._path, self._table, self._column = path, table, column
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._wait = _WAIT_SECONDS
        self._is_broken = False

    def get(self, key: bytes) -> bytes | None:
        rows = self._execute(f"SELECT {self._column} FROM {self._table} WHERE key = ?", [(key,)])
        return rows[0][0] if rows else None

    def put(self, values: Mapping[bytes, bytes]) -> None:
        self._execute(f"INSERT OR REPLACE INTO {self._table} VALUES (?, ?)", values.items())

    def delete(self, keys: Iterable[bytes]) -> None:
        self._execute(f"DELETE FROM {self._table} WHERE key = ?", [(key,) for key in keys])

    def _execute(self, statement: str, uses: Iterable[tuple[bytes, ...]]) -> list[tuple[bytes]]:
        with self._lock:
            if self._is_broken:
                return []
            try:
                self._database = self._database or self._connect()
                with self._database as database:
                    return [row for values in uses for row in database.execute(statement, values)]
            except sqlite3.Error as error:
                self._note(error)
                return []

    def _connect(self) -> sqlite3.Connection:
        _make_private(self._path)
        database = sqlite3.connect(self._path, self._wait, check_same_thread=False)
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute(
            f"CREATE TABLE IF NOT EXISTS {self._table} (key BLOB PRIMARY KEY, {self._column} BLOB)"
        )
        return database

    def _note(self, error: sqlite3.Error) -> None:
        name = getattr(error, "sqlite_errorname", "")
        if not name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            self._is_broken = True
            is_damaged = name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR"))
            fix = "Delete the file" if is_damaged else "Check the disk, or set ROOMWALK_CACHE"
            log.warning(f"{self._path}: {error}, so {self._table} are not cached. {fix}.")
        elif self._wait:
            log.warning(
                f"{self._path}: another program has locked it. The file is sound, and "
                f"{self._table} are cached again once that program lets go."
            )
            self._database, self._wait = None, 0  # From now on it is tried without waiting.


def _make_private(path: Path) -> None:
    """Replies describe people's homes. SQLite gives new side files the mode of the main one."""
    with suppress(OSError):  # It exists, or SQLite will say what is wrong.
        path.touch(0o600, exist_ok=False)
    for ending in ("", "-wal", "-shm"):
        with suppress(OSError):
            Path(f"{path}{ending}").chmod(0o600)
