"""What comparisons and sweeps share: each can be printed, exported and drawn."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from pydantic import BaseModel

from roomwalk.errors import InputError, suggest
from roomwalk.evaluation.results import to_dataframe
from roomwalk.evaluation.statistics import Difference
from roomwalk.report.chart import Bars, draw_chart
from roomwalk.report.tables import Table, to_csv

if TYPE_CHECKING:
    from pandas import DataFrame

Format = Literal["text", "markdown", "csv", "latex", "json"]


class Tabulated(BaseModel, ABC):
    format_version: int = 1

    @abstractmethod
    def _tables(self, format: Format) -> list[Table]: ...

    @abstractmethod
    def _records(self) -> list[dict[str, object]]:
        """Unrounded, with one value in each field."""

    @abstractmethod
    def _bars(self) -> tuple[str, list[Bars]]:
        """The chart's title and content."""

    def render(self, format: Format = "text") -> str:
        if format == "json":
            return self.model_dump_json(indent=2)
        if format == "csv":
            return to_csv(self._records())
        styles = {"text": Table.text, "markdown": Table.markdown, "latex": Table.latex}
        if format not in styles:
            raise InputError(f"Unknown format {format!r}. {suggest(format, get_args(Format))}")
        return "\n\n".join(map(styles[format], self._tables(format)))

    def to_dataframe(self) -> "DataFrame":
        return to_dataframe(self._records())

    def chart(self, file: str | Path) -> Path:
        """Draw SR, OSR and SPL into a .png, .svg or .pdf."""
        return draw_chart(Path(file), *self._bars())

    def __str__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        """What a notebook shows."""
        return self.render("markdown")


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def signed_interval(difference: Difference) -> str:
    return "{:+.1f} to {:+.1f}".format(*difference.interval) if difference.interval else ""


def marked(name: str, marks: list[str]) -> str:
    return f"{name} ({'; '.join(marks)})" if marks else name
