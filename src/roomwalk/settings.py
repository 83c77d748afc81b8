"""Typed, frozen settings. Each part of roomwalk declares its own beside its code."""

from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from roomwalk.errors import InputError, suggest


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

    @classmethod
    def parse(cls, values: Mapping[str, object]) -> Self:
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
            raise InputError(f"Setting {key}={values.get(key)!r}: {reason}.") from None
