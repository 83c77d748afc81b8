"""Values as JSON, a spreadsheet or a person's typing leaves them."""

import ast
import json
import re
import reprlib
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from typing import Annotated

from pydantic import PlainValidator

from roomwalk.data.limits import MOST_NAME_CHARACTERS

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c\u2060"))
_NO_VALUE = {"nan", "null", "none", "n/a", "#n/a", "na", "-", "\\n"}
_NO_VALUE |= {"#name?", "#ref!", "#value!", "#error!"}  # A formula that failed.
_QUOTED_BEFORE_ANOTHER = re.compile(r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")(\s+(?=['"]))?""")
_SEPARATOR = re.compile(r"[,;|\n\u2192]|-?>")
_REFORMATTED = re.compile(r"\d{1,3}([,.' ]\d{3})+([.,]\d+)?|\d([.,]\d+)?E\+\d+")


def tidy(text: str) -> str:
    """One line, with single spaces and nothing invisible."""
    return " ".join((text if text.isascii() else text.translate(_INVISIBLE)).split())


def folded(name: str) -> str:
    """Equal for names that differ only in letter case, spacing or how an accent is stored."""
    return unicodedata.normalize("NFC", tidy(name)).casefold()


def by_folded_name(names: Collection[str]) -> dict[str, str]:
    """Names that differ only in letter case are left out, since those must be given exactly."""
    counts = Counter(map(folded, names))
    return {folded(name): name for name in names if counts[folded(name)] == 1}


@lru_cache(maxsize=1024)
def key_of(title: str) -> str:
    """`Path ID`, `path-id` and `pathId` are all `pathid`."""
    return re.sub(r"[\s_./()-]", "", folded(title))


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not tidy(value))


def stands_for_nothing(text: str) -> bool:
    """What pandas, R and spreadsheets write into an empty cell."""
    return text.lower() in _NO_VALUE


def to_name(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError(f"is {reprlib.repr(value)}, not a name or a whole number")
    name = tidy(str(value))
    if not name:
        raise ValueError("is empty")
    if len(name) > MOST_NAME_CHARACTERS:
        raise ValueError(f"is longer than the limit of {MOST_NAME_CHARACTERS} characters")
    if not name.isascii():
        return unicodedata.normalize("NFC", name)
    if not name.isprintable():
        raise ValueError(f"is {name!r}, which has control characters")
    return name


def to_id(value: object) -> str:
    name = to_name(value)
    if stands_for_nothing(name):
        raise ValueError(f"is {name!r}, which stands for no value")
    if _REFORMATTED.fullmatch(name):
        raise ValueError(f"is {name!r}, as a spreadsheet shows a number; format the column as text")
    # A spreadsheet marks text with an apostrophe or a formula, and pandas makes 7 into 7.0.
    plain = re.fullmatch(r"""'?(\d+)(?:[.,]0+)?|="(.+)\"""", name)
    return plain[1] or plain[2] if plain else name


def list_literal(cell: str) -> list[object] | None:
    """A list as JSON, pandas, NumPy or R writes it, or None if the cell is something else."""
    cell = re.sub(r"(?s)^c\((.*)\)$", r"[\1]", cell.strip())
    if cell[:1] + cell[-1:] not in ("[]", "()"):
        return None
    # NumPy prints no commas, and Python would read its texts as one.
    cell = _QUOTED_BEFORE_ANOTHER.sub(lambda each: each[1] + "," * bool(each[2]), cell)
    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            if isinstance(value := parse(cell), list | tuple):
                return list(value)
    return None


def listed_viewpoints(value: object) -> object:
    """Spaces separate the names only where nothing else does, since a name may hold one."""
    if not isinstance(value, str):
        return value
    if (literal := list_literal(value)) is not None:
        return literal
    cell = value.strip().removeprefix("[").removesuffix("]")
    names = _SEPARATOR.split(cell) if _SEPARATOR.search(tidy(cell)) else cell.split()
    return [name for each in names if (name := tidy(each).strip("'\""))]


Name = Annotated[str, PlainValidator(to_name)]
Id = Annotated[str, PlainValidator(to_id)]
