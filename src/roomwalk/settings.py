"""Typed, frozen settings. Each part of roomwalk declares its own beside its code."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from types import UnionType
from typing import Any, Self, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from roomwalk.errors import InputError, suggest
from roomwalk.numbers import to_amount


class NotInIdentity:
    """Marks a field, in `Annotated`, that may change between two tries at one run.

    It is for an address, or for the path of a file whose contents are fingerprinted.
    """


@dataclass(frozen=True)
class Needs:
    """Marks a field, in `Annotated`, that does nothing while another setting is off."""

    other: str
    off: tuple[object, ...] = (0, None, "none")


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
            key: _number(key, each, cls.model_fields[key].annotation)
            if isinstance(each, str) and key in cls.model_fields
            else each
            for key, each in values.items()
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


def without_effect(settings: Settings) -> dict[str, str]:
    """Those that were changed but do nothing, each with the reason."""
    return {
        name: f"{mark.other} is {str(other).lower()}"
        for name, field in type(settings).model_fields.items()
        for mark in field.metadata
        if isinstance(mark, Needs)
        and getattr(settings, name) != field.default
        and (other := getattr(settings, mark.other)) in mark.off
    }


def _number(key: str, text: str, annotation: object) -> object:
    is_union = get_origin(annotation) in (Union, UnionType)
    kinds = {*(get_args(annotation) if is_union else [annotation])} - {type(None)}
    # 1.000 is a plain 1 to a fraction, and to a count may be a thousand.
    unclear = "," if float in kinds else "[,.]"
    if not kinds <= {int, float} or not re.search(unclear, text):
        return text
    try:
        return to_amount(text)
    except ValueError as problem:
        raise ValueError(f"{key}: {problem}") from None
