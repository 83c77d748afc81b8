"""Posting to a server: telling its failures apart, and trying again where that can help."""

import json
import math
import re
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from email.utils import parsedate_to_datetime
from time import sleep
from typing import Any, Literal

import httpx2
from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential, wait_random

from roomwalk.errors import first_line
from roomwalk.llm.chat import Reply, Usage
from roomwalk.llm.server.protocol import billed, dig, read_reply
from roomwalk.llm.server.providers import Endpoint
from roomwalk.llm.settings import ModelSettings

Kind = Literal[
    "down", "overloaded", "transient", "too_long", "bad_key", "no_credit", "no_model", "refused"
]
# Each kind's statuses, and the words that mark it under any status. The first match counts.
_SIGNS: list[tuple[Kind, tuple[int, ...], str]] = [
    ("no_credit", (402,), "insufficient_quota|balance_exhausted|(spend|usage)_limit_exceeded"),
    # llama.cpp's slots share one context, so its message speaks of the load, not of this prompt.
    ("overloaded", (429, 503), "context size has been exceeded"),
    ("too_long", (413,), "context_length_exceeded|exceed_context_size_error|n_keep"),
    ("too_long", (), "context (length|window)|prompt is too long|maximum model length"),
    ("bad_key", (401, 403), ""),
    ("no_model", (404, 405), r"model_not_found|(unknown|invalid|not a valid) model\b"),
    ("transient", (408, 409, *range(500, 600)), ""),
]
_BACKOFF = wait_exponential(multiplier=0.4, max=28) + wait_random(0, 0.3)
_LONGEST_WAIT = 900.0
_SECONDS_BETWEEN_CUTS = 2.0


@dataclass
class ServerError(Exception):
    kind: Kind
    detail: str
    retry_after: float | None = None
    usage: Usage = field(default_factory=Usage)


class Client:
    """On httpx2: the openai package takes longer to import and to call, and adds nothing here."""

    def __init__(self, endpoint: Endpoint, settings: ModelSettings) -> None:
        self._retries = settings.retries
        self._http = httpx2.Client(
            base_url=endpoint.url,
            headers=endpoint.headers,
            timeout=httpx2.Timeout(settings.timeout, connect=min(settings.timeout, 10)),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100),
            follow_redirects=True,
        )
        self._throttle = Throttle()
        self.has_answered = False

    def complete(self, body: Mapping[str, object]) -> Reply:
        """The usage of the reply, or of the last error, includes the tries that failed."""
        wasted = Usage()
        retry = retry_if_exception(lambda error: isinstance(error, ServerError))
        for attempt in Retrying(sleep, self._gives_up, self._pause, retry, reraise=True):
            with attempt:
                try:
                    reply = self._post(body)
                except ServerError as error:
                    error.usage = wasted = wasted + error.usage
                    raise
        return replace(reply, usage=reply.usage + wasted) if wasted.calls else reply

    def _post(self, body: Mapping[str, object]) -> Reply:
        try:
            with self._throttle.slot():
                response = self._http.post("chat/completions", json=body)
            if response.is_error:
                raise _http_error(response.status_code, response.text, response.headers)
            answer = response.json()
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise ServerError("down", first_line(error)) from None
        except httpx2.RequestError as error:
            raise ServerError("transient", first_line(error)) from None
        except ValueError:
            raise ServerError("transient", "a reply that is not valid JSON") from None
        # OpenRouter and LM Studio send errors under status 200.
        if inside := dig(answer, "error") or dig(answer, "choices", 0, "error"):
            code = 404 if "unexpected endpoint" in str(inside).lower() else dig(inside, "code")
            raise _http_error(code if isinstance(code, int) else 502, json.dumps(inside), {})
        if (reply := read_reply(answer)) is None:
            raise ServerError("transient", "a reply with no answer in it", usage=billed(answer))
        self.has_answered = True
        self._throttle.succeeded()
        return reply

    def _gives_up(self, state: RetryCallState) -> bool:
        kind = _error_of(state).kind
        if kind == "down":
            # One that answered before may be restarting; one that never did is not there.
            return not self.has_answered or state.attempt_number > min(self._retries, 4)
        return kind not in ("transient", "overloaded") or state.attempt_number > self._retries

    def _pause(self, state: RetryCallState) -> float:
        error = _error_of(state)
        if error.kind == "overloaded":
            self._throttle.overloaded()
        return _BACKOFF(state) if error.retry_after is None else error.retry_after


def _error_of(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _http_error(status: int, text: str, headers: Mapping[str, str]) -> ServerError:
    kinds = (
        kind
        for kind, statuses, words in _SIGNS
        if status in statuses or (words and re.search(words, text, re.IGNORECASE))
    )
    detail = f"{status} {' '.join(text.split())}"
    return ServerError(next(kinds, "refused"), detail, _retry_after(headers))


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif headers["retry-after"][:1].isdigit():
            seconds = float(headers["retry-after"])
        else:
            seconds = parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    except (KeyError, ValueError):
        return None
    return min(_LONGEST_WAIT, max(0.0, seconds))


class Throttle:
    """Halves the requests in flight on overload and lets them creep back, as TCP does."""

    def __init__(self) -> None:
        self._limit = math.inf
        self._in_flight = 0
        self._last_cut = -math.inf
        self._changed = threading.Condition()

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._in_flight + 1 <= self._limit)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify(2)  # One for this slot, one in case the limit has grown.

    def overloaded(self) -> None:
        with self._changed:
            # A burst of refusals is one event.
            if time.monotonic() - self._last_cut > _SECONDS_BETWEEN_CUTS:
                self._last_cut = time.monotonic()
                self._limit = max(1.0, min(self._limit, self._in_flight + 1) / 2)

    def succeeded(self) -> None:
        with self._changed:
            self._limit += 1 / self._limit
