"""Typed, frozen settings. Each part of roomwalk declares its own beside its code."""

import re
from collections.abc import Mapping
from types import UnionType
from typing import Any, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from roomwalk.errors import InputError, suggest
from roomwalk.numbers import to_amount


class NotInIdentity:
    """Marks a field, in `Annotated`, that may change between two tries at one run.

    It is for an address, or for the path of a file whose contents are fingerprinted.
    """


class Settings(BaseModel):
    """Subclass this and add fields with defaults; `--set KEY=VALUE` then reaches them."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        protected_namespaces=(),
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _typed_numbers(cls, values: Any) -> Any:
        """Only a number's field reads "0,5" as a half: to any other it is the user's text."""
        if not isinstance(values, Mapping):
            return values
        return {
            key: _number(key, value, cls.model_fields[key].annotation)
            if isinstance(value, str | bool) and key in cls.model_fields
            else value
            for key, value in values.items()
        }

    @classmethod
    def parse(cls, values: Mapping[str, object], kind: str = "Setting") -> Self:
        """Build from values as a user gave them, or raise a one-line `InputError`."""
        for key in values:
            if key not in cls.model_fields:
                raise InputError(f"Unknown setting {key!r}. {suggest(key, cls.model_fields)}")
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
            if not problem["loc"]:
                raise InputError(f"{reason}.") from None
            key = str(problem["loc"][0])
            raise InputError(f"{kind} {key}={values.get(key)!r}: {reason}.") from None


def _number(key: str, given: str | bool, annotation: object) -> object:
    is_union = get_origin(annotation) in (Union, UnionType)
    kinds = {*(get_args(annotation) if is_union else [annotation])} - {type(None)}
    if not kinds <= {int, float}:
        return given
    if isinstance(given, bool):
        raise ValueError(f"{key}: is a yes or a no. Give a number")
    # 1.000 is a plain 1 to a fraction, and to a count may be a thousand.
    if not re.search("," if float in kinds else "[,.]", given):
        return given
    try:
        return to_amount(given)
    except ValueError as problem:
        raise ValueError(f"{key}: {problem}") from None
