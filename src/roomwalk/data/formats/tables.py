"""A spreadsheet's CSV or TSV, whatever its separator and whatever stands above its header."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from roomwalk.data.formats.fields import is_blank, key_of
from roomwalk.errors import InputError

_SEPARATORS = ",;\t|"
_MOST_LINES_ABOVE_HEADER = 50
_MOST_HEADER_CHARACTERS = 50_000


def find_header(text: str, needed: Collection[Collection[str]]) -> tuple[int, str] | None:
    """The number of lines above the header, and the separator. It has a key of each group."""
    lines = islice(re.finditer(r".*\n?", text), _MOST_LINES_ABOVE_HEADER + 1)
    for above, line in enumerate(lines):
        start = text[line.start() : min(line.end(), line.start() + _MOST_HEADER_CHARACTERS)]
        for separator in _SEPARATORS:
            keys = {key_of(cell.strip().strip('"')) for cell in start.split(separator)}
            keys |= {key.rstrip("0123456789") for key in keys}
            if all(keys.intersection(group) for group in needed):
                return above, separator
    return None


def table_rows(
    path: Path, text: str, above: int, separator: str
) -> Iterator[tuple[int, dict[str, object]]]:
    """Each row by the keys of its columns, with the line where it starts."""
    rows = _rows(path, text, above, separator)
    line, titles = next(rows)
    keys = [key_of(title) for title in titles]
    seen = set()
    for key, title in zip(keys, titles, strict=True):
        if key and key in seen:
            raise InputError(f"{path}, line {line}: has two columns {title!r}. Rename one.")
        seen.add(key)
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
        yield line, dict(zip(keys, cells, strict=False))


def _rows(path: Path, text: str, above: int, separator: str) -> Iterator[tuple[int, list[str]]]:
    # Strict, or an unclosed quote would swallow rows unseen. That forbids spaces after a quote.
    padding = re.compile(rf'(?<!")("(?:"")*) +(?=[{re.escape(separator)}\n]|\Z)')
    opening = re.compile(rf'(?:^|[{re.escape(separator)}]) *"$')

    def unpadded(found: re.Match[str]) -> str:
        before = found.string[max(0, found.start() - 40) : found.start() + 1]
        return found[0] if found[1] == '"' and opening.search(before) else found[1]

    lines = (padding.sub(unpadded, each) for each in islice(io.StringIO(text), above, None))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for cells in reader:
            yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            raise InputError(
                f"{path}, line {line}: has a cell over the limit of {csv.field_size_limit():,} "
                "characters. Close its quote, or save the file as JSON."
            ) from None
        raise InputError(
            f"{path}, line {line}: has a quote that is never closed, or text after one. If the "
            'file is whole, write a quote inside a quoted cell as "".'
        ) from None
