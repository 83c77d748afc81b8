"""JSON and JSON Lines, with the causes of their usual faults."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from roomwalk.errors import InputError
from roomwalk.world.limits import MOST_NESTING

_DECODER = json.JSONDecoder(strict=False)  # Allows a tab or a line break typed inside a string.
# Files that were joined keep their byte-order marks.
_GAP = re.compile(r"[\s\ufeff]*")
_ESCAPE = re.compile(rb"\\.", re.DOTALL)
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_DEEPER = dict(zip(b"[{]}", (1, 1, -1, -1), strict=True))


def parse_json(path: Path, text: str) -> object:
    values = json_values(path, text)
    _, first = next(values)
    for line, _ in values:
        raise InputError(f"{path}, line {line}: goes on after its JSON has ended. Remove the rest.")
    return first


def json_values(path: Path, text: str) -> Iterator[tuple[int, object]]:
    """Each of the values that follow one another, with the line where it starts. At least one."""
    refuse_empty_or_web_page(path, text)
    line, counted, start = 1, 0, _skip_gap(text, 0)
    while start < len(text):
        line, counted = line + text.count("\n", counted, start), start
        where = f"{path}, line {line}"
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(_describe(path, error)) from None
        except RecursionError:
            raise too_deep(where) from None
        except ValueError:
            raise InputError(f"{where}: has a number with thousands of digits. Mend it.") from None
        _check_value(where, text[start:end], value)
        yield line, value
        start = _skip_gap(text, end)


def refuse_empty_or_web_page(path: Path, text: str) -> None:
    start = _skip_gap(text, 0)
    if start == len(text):
        raise InputError(f"{path}: is empty. Save it or download it again.")
    if text[start : start + 14].lower().startswith(("<!doctype html", "<html")):
        raise InputError(f"{path}: is a web page, not the data. Download the raw file.")


def too_deep(where: str) -> InputError:
    return InputError(f"{where}: nests deeper than the limit of {MOST_NESTING} levels. Flatten it.")


def _skip_gap(text: str, start: int) -> int:
    gap = _GAP.match(text, start)
    return gap.end() if gap else start


def _check_value(where: str, source: str, value: object) -> None:
    # On the text, which is many times faster than a walk over the value.
    marks = _ESCAPE.sub(b"", source.encode(errors="replace")).translate(None, _NOT_STRUCTURE)
    brackets = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    if max(accumulate(map(_DEEPER.__getitem__, brackets)), default=0) > MOST_NESTING:
        raise too_deep(where)
    if _SURROGATE.search(source):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start])
            raise InputError(
                f"{where}: has {half}, which is half a character. Remove it."
            ) from None


def _describe(path: Path, error: json.JSONDecodeError) -> str:
    where = f"{path}, line {error.lineno}, column {error.colno}"
    rest = error.doc[error.pos :]
    if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.+\\-]{0,6}\s*", rest):
        return f"{where}: ends in the middle of its JSON, so it is cut short. Download it again."
    if rest.startswith(("]", "}")) and error.doc[: error.pos].rstrip().endswith(","):
        return f"{where}: JSON allows no comma before {rest[0]}. Remove it."
    if rest.startswith(("//", "/*", "#")):
        return f"{where}: JSON allows no comments. Remove it."
    if rest.startswith(("'", "\u201c", "\u201d", "\u201e")):
        return f'{where}: JSON needs straight double quotes. Write " for {rest[0]}.'
    return f"{where}: is not valid JSON ({error.msg}, at {rest[:20]!r}). Mend that line."
