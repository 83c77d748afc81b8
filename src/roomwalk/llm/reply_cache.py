"""Replies kept in SQLite, so that a repeated or interrupted episode is not paid for twice."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from pydantic import TypeAdapter, ValidationError

from roomwalk.llm.chat import ChatModel, Reply, Request
from roomwalk.sqlite_cache import SqliteCache
from roomwalk.storage import cache_folder

FORMAT_VERSION = 1
_REPLY = TypeAdapter(Reply)


class CachedModel(ChatModel):
    def __init__(self, model: ChatModel, identity: str) -> None:
        """`identity` is all that shapes a reply besides the request: model, server, settings."""
        self._model, self._identity = model, identity
        self.revision, self.concurrency = model.revision, model.concurrency
        path = cache_folder("replies") / f"replies.v{FORMAT_VERSION}.sqlite"
        self._replies = SqliteCache(path, "replies", "reply")

    def complete(self, request: Request) -> Reply:
        key = self._key(request)
        if stored := self._replies.get(key):
            with suppress(ValidationError):
                reply = _REPLY.validate_json(stored)
                # Release 0.1 stored whatever counts a server gave.
                if all(0 <= count < 2**32 for count in reply.usage.counts()):
                    return replace(reply, from_cache=True)
        started = monotonic()
        reply = self._model.complete(request)
        if reply.text or reply.cut_short:
            usage = replace(reply.usage, saved_seconds=monotonic() - started)
            self._replies.put({key: _REPLY.dump_json(replace(reply, usage=usage))})
        return reply

    def _key(self, request: Request) -> bytes:
        messages = [
            (each.role, each.text, [hashlib.sha256(image).hexdigest() for image in each.images])
            for each in request.messages
        ]
        asked: list[object] = [request.choices, request.fields, request.max_tokens, request.seed]
        if request.temperature is not None:
            asked.append(request.temperature)
        return hashlib.sha256(json.dumps([self._identity, messages, asked]).encode()).digest()
