"""Tables as terminal text, Markdown, LaTeX and CSV. In each, text stays text."""

import csv
import io
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from pydantic import BaseModel

from roomwalk.errors import InputError, suggest
from roomwalk.evaluation.results import to_dataframe
from roomwalk.evaluation.statistics import Difference
from roomwalk.report.chart import Bars, draw_chart
from roomwalk.report.naming import printable

if TYPE_CHECKING:
    from pandas import DataFrame

Format = Literal["text", "markdown", "csv", "latex", "json"]

_NOTE_WIDTH = 100
# `:` and `@` would start a link in GitHub's Markdown, and `$` a formula.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&#$@]|:(?=//)|(?<=www)\.")


class Column(NamedTuple):
    title: str
    is_number: bool = True


class Table(NamedTuple):
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    def text(self) -> str:
        notes = (textwrap.fill(printable(note), _NOTE_WIDTH) for note in self.notes)
        return "\n".join([printable(self.title), self._grid("simple", printable), *notes])

    def markdown(self) -> str:
        grid = self._grid("pipe", _markdown)
        return "\n\n".join([f"**{_markdown(self.title)}**", grid, *map(_markdown, self.notes)])

    def latex(self) -> str:
        from tabulate import LATEX_ESCAPE_RULES

        caption = printable(" ".join([f"{self.title}.", *self.notes]))
        caption = caption.translate(str.maketrans(LATEX_ESCAPE_RULES))
        # At the start of a row, `[` or `*` would be read as an argument of the `\\` before it.
        grid = re.sub(r"(?m)^ ([\[*])", r" {\1}", self._grid("latex_booktabs", printable))
        table = (
            "\\begin{table} % Needs \\usepackage{booktabs}.\n\\centering\\small\n"
            f"\\caption{{{caption}}}\n{grid}\n\\end{{table}}"
        )
        return table.replace("|", r"\textbar{}").replace("±", r"$\pm$")

    def _grid(self, style: str, escape: Callable[[str], str]) -> str:
        from tabulate import tabulate

        return tabulate(
            [[escape(cell) for cell in row] for row in self.rows],
            [escape(column.title) for column in self.columns],
            style,
            colalign=["right" if column.is_number else "left" for column in self.columns],
            disable_numparse=True,
        )


def to_csv(records: Sequence[Mapping[str, object]]) -> str:
    file = io.StringIO()
    names = dict.fromkeys(name for record in records for name in record)
    writer = csv.DictWriter(file, names, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _csv_cell(each) for name, each in row.items()} for row in records)
    return file.getvalue().removesuffix("\n")


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    # A spreadsheet would run it as a formula.
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text))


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
        """Draw the benchmark's main metrics into a .png, .svg or .pdf."""
        return draw_chart(Path(file), *self._bars())

    def __str__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        """What a notebook shows."""
        return self.render("markdown")


def figure(value: float | None, deviation: float | None = None) -> str:
    return " ± ".join(f"{each:.2f}" for each in (value, deviation) if each is not None)


def signed_interval(difference: Difference) -> str:
    return "{:+.1f} to {:+.1f}".format(*difference.interval) if difference.interval else ""
