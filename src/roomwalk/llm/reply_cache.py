"""Replies kept in SQLite, so that a repeated or interrupted episode is not paid for twice."""

import hashlib
import json
import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from time import monotonic

from pydantic import TypeAdapter, ValidationError

from roomwalk.llm.chat import ChatModel, Reply, Request
from roomwalk.sqlite_cache import SqliteCache
from roomwalk.storage import cache_folder

FORMAT_VERSION = 1
_REPLY = TypeAdapter(Reply)
_REMEMBERED = 256


class CachedModel(ChatModel):
    def __init__(self, model: ChatModel, identity: str) -> None:
        """`identity` is all that shapes a reply besides the request: model, server, settings."""
        self._model, self._identity = model, identity
        self.revision, self.concurrency = model.revision, model.concurrency
        path = cache_folder("replies") / f"replies.v{FORMAT_VERSION}.sqlite"
        self._replies = SqliteCache(path, "replies", "reply")
        self._free_texts: deque[tuple[bytes, str]] = deque(maxlen=_REMEMBERED)
        self._non_answers: deque[str] = deque(maxlen=_REMEMBERED)

    def complete(self, request: Request) -> Reply:
        key = self._key(request)
        reply = self._stored(key)
        if reply is None or not self._is_usable(request, reply):
            started = monotonic()
            reply = self._model.complete(request)
            if not self._is_usable(request, reply):
                return reply
            usage = replace(reply.usage, saved_seconds=monotonic() - started)
            self._replies.put({key: _REPLY.dump_json(replace(reply, usage=usage))})
        if not request.choices:
            self._free_texts.append((key, reply.text))
        return reply

    def _stored(self, key: bytes) -> Reply | None:
        with suppress(ValidationError):
            return replace(_REPLY.validate_json(self._replies.get(key) or b""), from_cache=True)
        return None

    def _is_usable(self, request: Request, reply: Reply) -> bool:
        """A gateway may answer every request with its own error text. That must not be kept.

        Only a request with choices can show it, so the same text is then removed as the reply to
        other requests too.
        """
        if reply.cut_short or _names_a_choice(reply.text, request.choices):
            return True
        if not request.choices:
            return bool(reply.text) and reply.text not in list(self._non_answers)
        self._non_answers.append(reply.text)
        self._replies.delete([key for key, text in list(self._free_texts) if text == reply.text])
        return False

    def _key(self, request: Request) -> bytes:
        messages = [
            (
                message.role,
                message.text,
                [hashlib.sha256(image).hexdigest() for image in message.images],
            )
            for message in request.messages
        ]
        asked: list[object] = [request.choices, request.fields, request.max_tokens, request.seed]
        if request.temperature is not None:
            asked.append(request.temperature)
        return hashlib.sha256(json.dumps([self._identity, messages, asked]).encode()).digest()


def _names_a_choice(text: str, choices: Sequence[str]) -> bool:
    """Looser than the agents' parser. The "A" of "A server error" is no choice."""
    patterns = (rf"(?<!\w){re.escape(choice)}(?! ?\w)" for choice in choices)
    return any(re.search(pattern, text, re.IGNORECASE) for pattern in patterns)
