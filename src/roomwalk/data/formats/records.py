"""A file of records, be it JSON, JSON Lines or a table. Its content decides, not its name."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from roomwalk.data.formats.fields import is_blank, key_of
from roomwalk.data.formats.files import (
    json_values,
    quoted,
    read_text,
    refuse_repeated_keys,
    refuse_stand_in,
)
from roomwalk.errors import InputError

Record = dict[str, object]

_OPENS_AS_JSON = re.compile(r'\s*(\[\s*([\[\]{"]|\Z)|\{)')
_NUMBERED_INSTRUCTION = re.compile(r"instructions?\[?(\d{1,3})\]?")
_UNTITLED = re.compile(r"|unnamed:\d+|(column)?\d+")  # As pandas, Excel and R fill them in.
_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 50
_MOST_HEADER_CHARACTERS = 50_000


class Row(NamedTuple):
    place: str
    """Such as "line 3"."""
    values: Record
    """Keys are by `key_of`, and blanks are left out."""
    titles: Collection[str]
    """The keys as the file spells them."""


def read_records(path: Path, needed: Collection[Collection[str]], expected: str) -> Iterator[Row]:
    """A table's header is the first line with a key from each group of `needed`."""
    text = read_text(path)
    refuse_stand_in(path, text)
    found: Iterable[tuple[str, object]]
    if _OPENS_AS_JSON.match(text):
        found = _json_records(path, text, needed)
    elif header := _find_header(text, needed):
        found = ((f"line {line}", row) for line, row in _table_rows(path, text, *header))
    elif re.search(r"\.json", path.name, re.IGNORECASE):
        found = _json_records(path, text, needed)
    else:
        raise InputError(
            f"{path}: is not JSON, and no row of it is a header with every column that is needed. "
            f"It begins {text.lstrip().splitlines()[0][:100]!r}. Expected {expected}."
        )
    is_empty = True
    for place, record in found:
        if not isinstance(record, dict):
            raise InputError(f"{path}, {place}: is not a record. Expected {expected}.")
        is_empty = False
        yield Row(place, _by_key(f"{path}, {place}", record), record.keys())
    if is_empty:
        raise InputError(f"{path}: has no records. Expected {expected}.")


def _json_records(
    path: Path, text: str, needed: Collection[Collection[str]]
) -> Iterator[tuple[str, object]]:
    values, count = json_values(path, text, refuse_repeated_keys(path)), 0
    first = next(values)
    for line, value in chain([(first[0], _unwrapped(path, first[1], needed))], values):
        if isinstance(value, list):
            yield from ((f"record {number}", item) for number, item in enumerate(value, count + 1))
            count += len(value)
        else:
            yield f"line {line}", value


def _unwrapped(path: Path, value: object, needed: Collection[Collection[str]]) -> object:
    """The list in {"episodes": [...]}."""
    if isinstance(value, dict) and set(map(key_of, value)).isdisjoint(chain(*needed)):
        lists = [item for item in value.values() if isinstance(item, list)]
        if len(lists) == 1 and all(isinstance(record, dict) for record in lists[0][:1]):
            others = (key for key in value if value[key] is not lists[0])
            if shared := [key for key in others if re.search("heading|goal", key_of(key))]:
                raise InputError(
                    f"{path}: has {quoted(shared)} outside the list of records, where it would "
                    "not be read. Put it in each record."
                )
            return lists[0]
    return value


def _by_key(where: str, given: Record) -> Record:
    """The columns `instruction 1`, `instruction 2` and so on become one list."""
    record: Record = {}
    numbered: dict[int, object] = {}
    for title, value in given.items():
        key = key_of(title)
        if key in record:
            raise InputError(f"{where}: has {title!r} twice, spelled in two ways. Keep one.")
        if match := _NUMBERED_INSTRUCTION.fullmatch(key):
            numbered[int(match[1])] = None if is_blank(value) else value
        elif not is_blank(value):
            record[key] = value
    if any(numbered.values()):
        if "instructions" in record:
            raise InputError(f"{where}: has both instructions and numbered ones. Keep one form.")
        first = [record.pop("instruction")] if "instruction" in record else []
        record["instructions"] = [*first, *(numbered[number] for number in sorted(numbered))]
    return record


def _find_header(text: str, needed: Collection[Collection[str]]) -> tuple[int, str] | None:
    """The number of lines above the header, and the separator.

    csv.Sniffer goes by counting characters, which a title above the header misleads.
    """
    lines = islice(re.finditer(r".*\n?", text), _MOST_LINES_ABOVE_HEADER + 1)
    for above, line in enumerate(lines):
        start = text[line.start() : min(line.end(), line.start() + _MOST_HEADER_CHARACTERS)]
        for separator in _SEPARATORS:
            keys = {key_of(cell.strip().strip('"')) for cell in start.split(separator)}
            keys |= {key.rstrip("0123456789") for key in keys}
            if all(keys.intersection(group) for group in needed):
                return above, separator
    return None


def _table_rows(
    path: Path, text: str, above: int, separator: str
) -> Iterator[tuple[int, dict[str, object]]]:
    """Each row by the titles of its columns, with the line where it starts."""
    rows = _rows(path, text, above, separator)
    line, titles = next(rows)
    keys = [key_of(title) for title in titles]
    seen = set()
    for key, title in zip(keys, titles, strict=True):
        if key and key in seen:
            raise InputError(f"{path}, line {line}: has two columns {title!r}. Rename one.")
        seen.add(key)
    _refuse_records_above(path, text, above, separator, len(titles))
    titled = [index for index, key in enumerate(keys) if not _UNTITLED.fullmatch(key)]
    # Those before the first title are row numbers.
    untitled = [index for index in range(titled[0], len(keys)) if index not in titled]
    for line, cells in rows:
        if all(map(is_blank, cells)) or cells == titles:
            continue
        if not all(map(is_blank, cells[len(keys) :])):
            raise InputError(
                f"{path}, line {line}: has {len(cells)} cells under {len(keys)} titles. "
                f"Put double quotes round a cell that holds {separator!r}."
            )
        if len(cells) < len(keys) and any(keys[len(cells) :]):
            raise InputError(
                f"{path}, line {line}: has {len(cells)} of {len(keys)} cells, so it is cut short "
                "or is no record. Complete it, or delete it."
            )
        if spilt := [cells[at] for at in untitled if at < len(cells) and not is_blank(cells[at])]:
            raise InputError(
                f"{path}, line {line}: {quoted(spilt, 1)} is in a column with no title. "
                "Give the column a title, or move the value into the cell that it belongs to."
            )
        yield line, {titles[index]: cells[index] for index in titled}


def _refuse_records_above(path: Path, text: str, above: int, separator: str, columns: int) -> None:
    """Sorting a sheet with its header moves records above it, where only a title is expected."""
    for line, content in enumerate(islice(io.StringIO(text), above), 1):
        cells = next(csv.reader([content[:_MOST_HEADER_CHARACTERS]], delimiter=separator), [])
        if len(cells) >= columns and sum(not is_blank(cell) for cell in cells) >= min(3, columns):
            raise InputError(
                f"{path}, line {line}: is as wide as a record, but stands above the header (line "
                f"{above + 1}). Move it below the header, or delete it."
            )


def _rows(path: Path, text: str, above: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    # Strict, or an unclosed quote would swallow rows unseen. That forbids spaces after a quote.
    padding = re.compile(rf'(?<!")("(?:"")*) +(?=[{re.escape(separator)}\n]|\Z)')
    opening = re.compile(rf'(?:^|[{re.escape(separator)}]) *"$')

    def unpadded(found: re.Match[str]) -> str:
        before = found.string[max(0, found.start() - 40) : found.start() + 1]
        return found[0] if found[1] == '"' and opening.search(before) else found[1]

    lines = (padding.sub(unpadded, content) for content in islice(io.StringIO(text), above, None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for cells in reader:
            yield line, cells
            line = above + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{path}, line {line}: has a quote that is never closed, text after a closing quote, "
            f"or a cell of over {csv.field_size_limit():,} characters. Inside a quoted cell, "
            'write a quote as "".'
        ) from None
