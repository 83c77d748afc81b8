"""Values as people type them into a tour."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, model_validator


def tidy_name(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _decimal_point(value: object) -> object:
    return value.strip().replace(",", ".") if isinstance(value, str) else value


Name = Annotated[str, AfterValidator(tidy_name)]
Number = Annotated[float, BeforeValidator(_decimal_point)]


class Entry(BaseModel):
    """Keys match in any letter case, and an empty value is the same as none."""

    model_config = ConfigDict(
        allow_inf_nan=False, coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        known = {key.replace("_", ""): key for key in cls.model_fields}
        return {
            known.get(str(key).strip().lower().replace("_", ""), key): value
            for key, value in given.items()
            if value not in (None, "", "~", "null")
        }
