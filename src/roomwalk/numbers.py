"""Numbers as people type them, in any file or flag: with a decimal comma, say."""

import math
import re
import reprlib
import unicodedata
from typing import Annotated

from pydantic import BeforeValidator

_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3}|\.000)")


def to_number(value: object) -> float:
    """A comma is a decimal point, so this suits only numbers that never reach a thousand."""
    try:
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise ValueError
        if isinstance(value, str):
            shown = "".join(letter for letter in value if unicodedata.category(letter) != "Cf")
            plain = unicodedata.normalize("NFKC", shown).strip().lstrip("'")
            number = float(plain.replace(",", ".").replace("\u2212", "-"))
        else:
            number = float(value)
    except (ValueError, OverflowError):
        raise ValueError(f"is {reprlib.repr(value)}, not a number") from None
    if not math.isfinite(number):
        raise ValueError(f"is {'NaN' if math.isnan(number) else 'infinite'}, not a finite number")
    return number


def to_amount(value: object) -> float:
    """For a number that may reach a thousand, such as a budget: 1,500 could mean two things."""
    if isinstance(value, str) and _THOUSANDS_OR_DECIMAL.fullmatch(text := value.strip()):
        whole, decimal = re.sub("[,.]", "", text), to_number(text)
        raise ValueError(f"{text} could mean {whole} or {decimal:g}; write one of those")
    return to_number(value)


Number = Annotated[float, BeforeValidator(to_number)]
Amount = Annotated[float, BeforeValidator(to_amount)]
