"""Lists that were written into one cell of a table."""

import ast
import json
import re
import warnings
from contextlib import suppress

from roomwalk.data.formats.fields import tidy

_SEPARATOR = re.compile(r"[,;|\n\u2192]|-?>")


def list_literal(cell: str) -> list[object] | None:
    """A list as JSON or pandas writes it, or None if the cell is something else."""
    cell = cell.strip()
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            if isinstance(value := parse(cell), list):
                return value
    return None


def listed_viewpoints(value: object) -> object:
    """Spaces separate the names only where nothing else does, since a name may hold one."""
    if not isinstance(value, str):
        return value
    # numpy prints a list without commas, which Python would read as one joined string.
    if not re.search(r"'\s+'", value) and (literal := list_literal(value)) is not None:
        return literal
    cell = value.strip().removeprefix("[").removesuffix("]")
    names = _SEPARATOR.split(cell) if _SEPARATOR.search(tidy(cell)) else cell.split()
    return [name for each in names if (name := tidy(each).strip("'\""))]
