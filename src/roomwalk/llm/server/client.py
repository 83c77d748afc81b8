"""Posting to a server: telling its failures apart, and trying again where that can help."""

import json
import math
import re
import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from time import sleep
from typing import Any, Literal

import httpx2
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    wait_exponential,
    wait_random,
)

from roomwalk.errors import first_line
from roomwalk.llm.chat import Reply, Request, Usage
from roomwalk.llm.server.protocol import (
    Completion,
    dig,
    estimate_usage,
    read_completion,
    read_usage,
)
from roomwalk.llm.server.providers import Endpoint, public_url
from roomwalk.llm.settings import ModelSettings

Kind = Literal[
    "down",
    "overloaded",
    "transient",
    "empty",
    "too_long",
    "cap_too_large",
    "daily_quota",
    "moved",
    "over_rate",
    "capped",
    "oversized",
    "moderated",
    "bad_key",
    "no_credit",
    "no_model",
    "not_pulled",
    "refused",
]
# Each kind's statuses, and the words that mark it under any status. The first match counts.
_SIGNS: list[tuple[Kind, tuple[int, ...], str]] = [
    # OpenRouter's is a 403, and Azure's a 400. Both may quote the prompt, so they come first.
    ("moderated", (), "requires moderation|flagged_input|was flagged|content_filter"),
    ("no_credit", (402,), "insufficient_quota|balance_exhausted|(spend|usage)_limit_exceeded"),
    ("no_credit", (), "credit balance is too low|specified API usage limits"),  # Anthropic's 400.
    ("daily_quota", (), r"quotaId\W+\w*PerDay|free-models-per-day"),  # Gemini and OpenRouter.
    ("over_rate", (), "request too large for"),  # OpenAI's 429, which no wait will end.
    # llama.cpp's slots share one context, so its message speaks of the load, not of this prompt.
    ("overloaded", (429, 503, 529), "context size has been exceeded"),
    ("capped", (), "model output limit was reached"),  # A 400 from OpenAI's reasoning models.
    ("cap_too_large", (), "cannot be greater than max_(model_len|total_tokens)"),  # vLLM.
    ("too_long", (413,), "context_length_exceeded|exceed_context_size_error|n_keep"),
    ("too_long", (), "context (length|window)|prompt is too long|maximum model length"),
    ("too_long", (), r"input token count (\(\d+\) )?exceeds"),  # Gemini.
    ("bad_key", (401, 403), "API_KEY_INVALID|(a valid|incorrect) API key|API key (not v|expired)"),
    ("not_pulled", (), r"model \\?['\"]\S+['\"] not found"),
    ("no_model", (404, 405), r"model_not_found|(unknown|invalid|not a valid) model\b"),
    ("transient", (408, 409, *range(500, 600)), ""),
]
_RETRIED = ("transient", "empty", "overloaded")
_MAY_BE_BILLED = ("transient", "empty", "capped", "oversized")
_WAIT_IN_BODY = re.compile(r"(?:retry in |retryDelay\W+)(\d+(?:\.\d+)?)(m?)s")  # Gemini's.
LARGEST_REPLY = 4_000_000  # Bytes: about a million tokens.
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
    """On httpx2: the openai package is slower, and bounds neither a reply's time nor its size."""

    def __init__(self, endpoint: Endpoint, settings: ModelSettings) -> None:
        self._retries, self._timeout = (
            settings.retries,
            min(settings.timeout, threading.TIMEOUT_MAX),
        )
        self._url = endpoint.address("/chat/completions")
        self._http = httpx2.Client(
            headers=endpoint.headers,
            timeout=httpx2.Timeout(self._timeout, connect=min(self._timeout / 2, 10)),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100),
        )
        weakref.finalize(self, self._http.close)
        self._throttle = Throttle()
        self.has_answered = False

    def complete(self, request: Request, body: dict[str, Any]) -> Completion:
        """Each try that is followed by another is reported to `request.before_retry`."""
        retrying = Retrying(
            sleep=sleep,
            stop=self._gives_up,
            wait=self._pause,
            retry=retry_if_exception_type(ServerError),
            before_sleep=lambda state: request.before_retry(_error_of(state).usage),
            reraise=True,
        )
        for attempt in retrying:
            with attempt, self._throttle.slot():
                if attempt.retry_state.attempt_number > 1:
                    request.before_retry(Usage())  # Others may have spent the rest meanwhile.
                answer = self._post(request, body)
        self.has_answered = True
        self._throttle.succeeded()
        return answer

    def _post(self, request: Request, body: dict[str, Any]) -> Completion:
        try:
            return _completion_in(self._fetch("POST", self._url, body))
        except ServerError as error:
            if error.usage.uncounted_calls or (
                error.kind in _MAY_BE_BILLED and not error.usage.calls
            ):
                error.usage = estimate_usage(request, body)
            if error.kind != "capped":
                raise
            return Completion(Reply("", usage=error.usage, cut_short=True))

    def get(self, url: str) -> object:
        """The JSON at an address that the server may not have."""
        try:
            return self._fetch("GET", url, None)
        except ServerError:
            return None

    def _fetch(self, method: str, url: str, body: object) -> object:
        """httpx2 times each read alone, so a reply that drips is waited for from outside."""
        result: Future[object] = Future()
        deadline = time.monotonic() + self._timeout

        def read() -> None:
            try:
                content = bytearray()
                with self._http.stream(method, url, json=body) as response:
                    for chunk in response.iter_bytes():
                        content += chunk
                        if len(content) > LARGEST_REPLY:
                            limit = f"{LARGEST_REPLY // 10**6} MB"
                            raise ServerError("oversized", f"a reply over the limit of {limit}")
                        if time.monotonic() > deadline:
                            raise TimeoutError
                if response.has_redirect_location:
                    # Following it would send the prompt and the keys where the user did not say.
                    raise ServerError("moved", public_url(response.headers["location"]))
                if response.is_error:
                    text = content.decode(errors="replace")
                    raise _http_error(response.status_code, text, response.headers)
                result.set_result(json.loads(content))
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=read, daemon=True).start()
        try:
            return result.result(self._timeout)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise ServerError("down", first_line(error)) from None
        except (TimeoutError, httpx2.TimeoutException):
            raise ServerError(
                "transient", f"no whole reply in timeout={self._timeout:g} s"
            ) from None
        except httpx2.RequestError as error:
            raise ServerError("transient", first_line(error)) from None
        except (ValueError, RecursionError):
            raise ServerError("transient", "a reply that is not valid JSON") from None

    def _gives_up(self, state: RetryCallState) -> bool:
        kind = _error_of(state).kind
        if kind == "down":
            # One that answered before may be restarting; one that never did is not there.
            return not self.has_answered or state.attempt_number > min(self._retries, 4)
        return kind not in _RETRIED or state.attempt_number > self._retries

    def _pause(self, state: RetryCallState) -> float:
        error = _error_of(state)
        if error.kind == "overloaded":
            self._throttle.overloaded()
        return _BACKOFF(state) if error.retry_after is None else error.retry_after


def _completion_in(body: object) -> Completion:
    reason = dig(body, "choices", 0, "finish_reason")
    # OpenRouter and LM Studio send errors under status 200.
    if inside := dig(body, "error") or dig(body, "choices", 0, "error"):
        code = 404 if "unexpected endpoint" in str(inside).lower() else dig(inside, "code")
        error = _http_error(code if isinstance(code, int) else 502, json.dumps(inside), {})
        error.usage = read_usage(body) if dig(body, "usage") else Usage()
        raise error
    if str(reason).startswith("content_filter"):  # Gemini adds a colon and its reason.
        raise ServerError("moderated", f"finish_reason {reason!a}", usage=read_usage(body))
    if completion := read_completion(body):
        return completion
    detail = f"a reply with no answer in it, and finish_reason {reason!a}"
    raise ServerError("empty" if reason == "stop" else "transient", detail, usage=read_usage(body))


def _error_of(state: RetryCallState) -> Any:
    return state.outcome and state.outcome.exception()


def _http_error(status: int, text: str, headers: Mapping[str, str]) -> ServerError:
    kinds = (
        kind
        for kind, statuses, words in _SIGNS
        if status in statuses or (words and re.search(words, text, re.IGNORECASE))
    )
    detail = "".join(filter(str.isprintable, " ".join(text.split())))
    return ServerError(next(kinds, "refused"), f"{status} {detail}", _retry_after(headers, text))


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    try:
        if "retry-after-ms" in headers:
            seconds = float(headers["retry-after-ms"]) / 1000
        elif headers["retry-after"][:1].isdigit():
            seconds = float(headers["retry-after"])
        else:
            seconds = parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    except (KeyError, ValueError):
        if not (wait := _WAIT_IN_BODY.search(text)):
            return None
        seconds = float(wait[1]) / (1000 if wait[2] else 1)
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
