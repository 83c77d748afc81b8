"""A file of records, be it JSON, JSON Lines or a table. Its content decides, not its name."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from pathlib import Path

from roomwalk.data.formats.fields import is_blank, key_of
from roomwalk.data.formats.files import json_values, read_text, refuse_empty_or_web_page
from roomwalk.data.formats.tables import find_header, table_rows
from roomwalk.errors import InputError

Record = dict[str, object]

_OPENS_AS_JSON = re.compile(r'\s*(\[\s*([\[\]{"]|\Z)|\{)')
_NUMBERED = re.compile(r"(instruction|path|trajectory)s?\[?(\d{1,5})\]?")
_key_of = lru_cache(maxsize=1024)(key_of)


def read_records(
    path: Path, needed: Collection[Collection[str]], expected: str
) -> Iterator[tuple[str, Record]]:
    """Each record with its place, such as "line 3". Keys are by `key_of`; blanks are left out.

    A table's header is the first line with a key from each group of `needed`.
    """
    text = read_text(path)
    refuse_empty_or_web_page(path, text)
    found: Iterable[tuple[str, object]]
    if _OPENS_AS_JSON.match(text):
        found = _json_records(path, text, needed)
    elif header := find_header(text, needed):
        found = ((f"line {line}", row) for line, row in table_rows(path, text, *header))
    elif re.search(r"\.json", path.name, re.IGNORECASE):
        found = _json_records(path, text, needed)
    else:
        raise InputError(
            f"{path}: is not JSON, and no row of it is a header with every column that is needed. "
            f"Expected {expected}."
        )
    is_empty = True
    for place, record in found:
        if not isinstance(record, dict):
            raise InputError(f"{path}, {place}: is not a record. Expected {expected}.")
        is_empty = False
        yield place, _by_key(f"{path}, {place}", record)
    if is_empty:
        raise InputError(f"{path}: has no records. Expected {expected}.")


def _json_records(
    path: Path, text: str, needed: Collection[Collection[str]]
) -> Iterator[tuple[str, object]]:
    values, count = json_values(path, text), 0
    first = next(values)
    for line, value in chain([(first[0], _unwrapped(first[1], needed))], values):
        if isinstance(value, list):
            yield from ((f"record {number}", each) for number, each in enumerate(value, count + 1))
            count += len(value)
        else:
            yield f"line {line}", value


def _unwrapped(value: object, needed: Collection[Collection[str]]) -> object:
    """The list in {"episodes": [...]}."""
    if isinstance(value, dict) and set(map(_key_of, value)).isdisjoint(chain(*needed)):
        lists = [each for each in value.values() if isinstance(each, list)]
        if len(lists) == 1:
            return lists[0]
    return value


def _by_key(where: str, given: Record) -> Record:
    """Numbered columns, such as `instruction 1` and `instruction 2`, become one list."""
    record: Record = {}
    numbered: dict[str, dict[int, object]] = {}
    for title, value in given.items():
        key = _key_of(title)
        if key in record:
            raise InputError(f"{where}: has {title!r} twice, spelled in two ways. Keep one.")
        if match := _NUMBERED.fullmatch(key):
            name = "instructions" if match[1] == "instruction" else match[1]
            numbered.setdefault(name, {})[int(match[2])] = value
        elif not is_blank(value):
            record[key] = value
    for name, by_number in numbered.items():
        values = [by_number[number] for number in sorted(by_number)]
        while values and is_blank(values[-1]):
            values.pop()
        record.setdefault(name, values)
    return record
