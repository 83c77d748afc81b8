"""What `compare` and `sweep` return: results that can be printed, saved and drawn."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from pydantic import BaseModel

from roomwalk.errors import InputError, suggest
from roomwalk.evaluation.results import to_dataframe
from roomwalk.report.chart import Bars, draw_chart
from roomwalk.report.tables import Table, to_csv

if TYPE_CHECKING:
    from pandas import DataFrame

Format = Literal["text", "markdown", "csv", "latex", "json"]
FORMAT_BY_SUFFIX: dict[str, Format] = {
    ".md": "markdown",
    ".csv": "csv",
    ".tex": "latex",
    ".json": "json",
}


class Tabulated(BaseModel, ABC):
    format_version: int = 1

    @abstractmethod
    def tables(self, format: Format) -> list[Table]: ...

    @abstractmethod
    def records(self) -> list[dict[str, object]]:
        """Unrounded, with one value in each field."""

    @abstractmethod
    def bars(self) -> tuple[str, list[Bars]]:
        """The chart's title and content."""

    def render(self, format: Format = "text") -> str:
        if format == "json":
            return self.model_dump_json(indent=2)
        if format == "csv":
            return to_csv(self.records())
        styles = {"text": Table.text, "markdown": Table.markdown, "latex": Table.latex}
        if format not in styles:
            raise InputError(f"Unknown format {format!r}. {suggest(format, get_args(Format))}")
        return "\n\n".join(map(styles[format], self.tables(format)))

    def to_dataframe(self) -> "DataFrame":
        return to_dataframe(self.records())

    def chart(self, file: str | Path) -> Path:
        """Draw the benchmark's main metrics into a .png, .svg or .pdf."""
        return draw_chart(Path(file).expanduser(), *self.bars())

    def __str__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        """What a notebook shows."""
        return self.render("markdown")
