"""From bytes on disk to checked values. Every reader of a user's file starts here."""

import reprlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from roomwalk.errors import InputError
from roomwalk.world.formats.json_text import parse_json
from roomwalk.world.formats.text import read_text

__all__ = ["checked", "read_json", "read_text", "read_yaml"]

T = TypeVar("T")


def read_json(path: Path) -> object:
    return parse_json(path, read_text(path))


def read_yaml(path: Path) -> object:
    """JSON is taken too, with the tabs that YAML forbids."""
    from roomwalk.world.formats.yaml_text import parse_yaml

    text = read_text(path)
    if "\t" in text and text.lstrip().startswith("{"):
        with suppress(InputError):
            return parse_json(path, text)
    return parse_yaml(path, text)


def checked(path: Path | str, value: object, shape: TypeAdapter[T], expected: str) -> T:
    """`value` in the given shape, or an error that names the record and says what is `expected`."""
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ", ".join(_name(key, depth) for depth, key in enumerate(problem["loc"]))
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if problem["type"] == "model_type":  # Its own message names a private class.
            reason = "Input should be keys with values"
        where = f"{path}, {place}" if place else str(path)
        raise InputError(f"{where}: {reason}. Expected {expected}.") from None


def _name(key: str | int, depth: int) -> str:
    if isinstance(key, int):
        return str(key) if depth else f"record {key + 1}"
    return key if key.isprintable() and len(key) < 100 else reprlib.repr(key)
