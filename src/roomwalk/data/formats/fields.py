"""Values as JSON, a spreadsheet or a person's typing leaves them."""

import ast
import json
import re
import reprlib
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, PlainValidator, model_validator

from roomwalk.data.limits import MOST_NAME_CHARACTERS
from roomwalk.errors import suggest

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u202a\u202b\u202c\u2060"))
_NO_VALUE = {"nan", "null", "none", "n/a", "#n/a", "na", "-", "\\n"}
_NO_VALUE |= {"#name?", "#ref!", "#value!", "#error!"}  # A formula that failed.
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


def fold_keys(given: Mapping[Any, Any], known: Iterable[str]) -> dict[Any, Any]:
    """`given` with each key that is one of `known`, in any case or spacing, spelled as it is there.

    Other keys stay as they are. Raises ValueError if two spellings of one key disagree.
    """
    spellings = {key_of(name): name for name in known}
    respelled: dict[Any, Any] = {}
    for written, value in given.items():
        key = spellings.get(key_of(str(written)), written)
        if respelled.setdefault(key, value) is not value and respelled[key] != value:
            raise ValueError(f"has {key!r} twice, spelled in two ways. Keep one")
    return respelled


class AnyKeyCase(BaseModel):
    """A model for what people type. Keys may be in any case, and a blank value is the default."""

    @model_validator(mode="before")
    @classmethod
    def _fold_keys(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        fields = {field.alias or name: field for name, field in cls.model_fields.items()}
        return {
            key: value
            for key, value in fold_keys(given, fields).items()
            if not (is_blank(value) and key in fields and not fields[key].is_required())
        }


class OnlyKnownKeys(AnyKeyCase):
    """A key that nothing would read is refused, with the nearest that would be."""

    model_config = ConfigDict(extra="allow", defer_build=True)

    @model_validator(mode="after")
    def _knows_every_key(self) -> Self:
        for key in self.model_extra or ():
            raise ValueError(f"has an unknown key {key!r}. {suggest(key, type(self).model_fields)}")
        return self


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
    return re.sub(r"^(\d+)[.,]0+$", r"\1", name)  # pandas makes 7 into 7.0.


def list_literal(cell: str) -> list[object] | None:
    """A list as JSON or pandas writes it, or None if the cell is something else."""
    cell = cell.strip()
    if cell[:1] + cell[-1:] not in ("[]", "()"):
        return None
    with suppress(ValueError, RecursionError):
        return list(json.loads(cell))
    with (
        suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        value = ast.literal_eval(cell)
        # Only as Python prints it, since it would also read ['a' 'b'], as one text.
        is_as_printed = repr(value).replace(" ", "") == cell.replace(" ", "")
        if is_as_printed and isinstance(value, list | tuple):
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
    return [name for written in names if (name := tidy(written).strip("'\""))]


Name = Annotated[str, PlainValidator(to_name)]
Id = Annotated[str, PlainValidator(to_id)]
