"""Replies kept in SQLite, so that a repeated or interrupted episode is not paid for twice."""

import hashlib
import json
import logging
import sqlite3
import threading
from dataclasses import replace

from pydantic import TypeAdapter, ValidationError

from roomwalk.llm.chat import ChatModel, Reply, Request
from roomwalk.storage import cache_folder

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
_REPLY = TypeAdapter(Reply)


class CachedModel(ChatModel):
    def __init__(self, model: ChatModel, identity: str) -> None:
        """`identity` is all that shapes a reply besides the request: model, server, settings."""
        self._model, self._identity = model, identity
        self.revision = model.revision
        self._path = cache_folder("replies") / f"replies.v{FORMAT_VERSION}.sqlite"
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._is_broken = False

    def complete(self, request: Request) -> Reply:
        key = self._key(request)
        for (stored,) in self._execute("SELECT reply FROM replies WHERE key = ?", key):
            try:
                return replace(_REPLY.validate_json(stored), from_cache=True)
            except ValidationError:
                break
        reply = self._model.complete(request)
        if reply.text or reply.cut_short:  # An empty one may be the server's fault, soon mended.
            stored = _REPLY.dump_json(reply)
            self._execute("INSERT OR REPLACE INTO replies VALUES (?, ?)", key, stored)
        return reply

    def _key(self, request: Request) -> bytes:
        messages = [
            (each.role, each.text, [hashlib.sha256(image).hexdigest() for image in each.images])
            for each in request.messages
        ]
        asked = (request.choices, request.fields, request.max_tokens, request.seed)
        return hashlib.sha256(json.dumps([self._identity, messages, asked]).encode()).digest()

    def _execute(self, statement: str, *values: bytes) -> list[tuple[bytes]]:
        """A cache that fails is done without: it must never cost a run."""
        with self._lock:
            if self._is_broken:
                return []
            try:
                self._database = self._database or self._connect()
                return self._database.execute(statement, values).fetchall()
            except sqlite3.Error as error:
                self._is_broken = True
                log.warning(f"{self._path}: {error}, so replies are not cached. Delete the file.")
                return []

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, 60, isolation_level=None, check_same_thread=False)
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute(
            "CREATE TABLE IF NOT EXISTS replies (key BLOB PRIMARY KEY, reply BLOB) WITHOUT ROWID"
        )
        return database
