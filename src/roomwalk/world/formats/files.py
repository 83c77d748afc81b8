"""From bytes on disk to checked values. Every reader of a user's file starts here."""

import json
from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import TypeAdapter, ValidationError

from roomwalk.errors import InputError, first_line

T = TypeVar("T")


def read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    try:
        # JSON's own detection covers byte-order marks, UTF-16 and UTF-32.
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise InputError(f"{path}: is not UTF-8 text. Save it as UTF-8.") from None


def read_json(path: Path) -> object:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: is not valid JSON ({first_line(error)}). Mend it or download it again."
        ) from None


def read_yaml(path: Path) -> object:
    try:
        return yaml.safe_load(read_text(path))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        reason = " ".join(str(error).split())[:200]
        raise InputError(f"{path}: is not valid YAML ({reason}). Mend that line.") from None


def checked(path: Path, value: object, shape: TypeAdapter[T], expected: str) -> T:
    """`value` in the given shape, or an error that names the record and says what is `expected`."""
    try:
        return shape.validate_python(value)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ", ".join(
            f"record {key + 1}" if isinstance(key, int) and depth == 0 else str(key)
            for depth, key in enumerate(problem["loc"])
        )
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
        where = f"{path}, {place}" if place else str(path)
        raise InputError(f"{where}: {reason}. Expected {expected}.") from None
