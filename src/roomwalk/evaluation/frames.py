"""Rows as a pandas DataFrame. roomwalk does not depend on pandas."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from roomwalk.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame


def to_dataframe(rows: Iterable[Mapping[str, object]]) -> "DataFrame":
    try:
        from pandas import DataFrame
    except ImportError:
        raise InputError("A DataFrame needs pandas. Install it with: pip install pandas") from None
    return DataFrame(list(rows))
