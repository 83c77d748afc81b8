"""Telling a server's failures apart: each kind needs a different response."""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from roomwalk.llm.chat import Usage

_NO_CREDIT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|spend_limit_exceeded|usage_limit_exceeded"
)
_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size_error|context length|context window|n_keep"
    r"|prompt is too long|maximum model length",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(r"model_not_found|(?:unknown|invalid|not a valid) model\b", re.IGNORECASE)
_LONGEST_WAIT = 900.0


class Kind(Enum):
    UNREACHABLE = auto()
    OVERLOADED = auto()
    PASSING = auto()
    TOO_LONG = auto()
    BAD_KEY = auto()
    NO_CREDIT = auto()
    NOT_FOUND = auto()
    REFUSED = auto()


@dataclass
class Fault(Exception):
    kind: Kind
    detail: str
    retry_after: float | None = None
    usage: Usage = field(default_factory=Usage)


def http_fault(status: int, body: object, headers: Mapping[str, str]) -> Fault:
    text = body if isinstance(body, str) else json.dumps(body)
    return Fault(_kind(status, text), f"{status} {' '.join(text.split())}", _retry_after(headers))


def fault_inside(body: object) -> Fault | None:
    """The error in a reply whose status was 200, as OpenRouter and LM Studio send them."""
    if not isinstance(body, dict):
        return None
    choices = body.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices else None
    error = body.get("error") or (choice.get("error") if isinstance(choice, dict) else None)
    if not error:
        return None
    if isinstance(error, str) and "unexpected endpoint" in error.lower():
        return http_fault(404, error, {})
    code = error.get("code") if isinstance(error, dict) else None
    return http_fault(code if isinstance(code, int) else 502, error, {})


def _kind(status: int, text: str) -> Kind:
    if status == 402 or _NO_CREDIT.search(text):
        return Kind.NO_CREDIT
    # llama.cpp's slots share one context, so this speaks of the load and not of this prompt.
    if status in (429, 503) or "Context size has been exceeded" in text:
        return Kind.OVERLOADED
    if status == 413 or _TOO_LONG.search(text):
        return Kind.TOO_LONG
    if status in (401, 403):
        return Kind.BAD_KEY
    if status in (404, 405) or _NO_MODEL.search(text):
        return Kind.NOT_FOUND
    return Kind.PASSING if status >= 500 or status in (408, 409) else Kind.REFUSED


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
