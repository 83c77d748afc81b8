"""Tables as terminal text, Markdown, LaTeX and CSV. In each, text stays text."""

import csv
import io
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rich.cells import cell_len

_NOTE_WIDTH = 100
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# `:` and `@` would start a link in GitHub's Markdown, and `$` a formula.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&#$@]|:(?=//)|(?<=www)\.")
_LATEX_SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, either would be read as an argument of the `\\` before it.
    "[": "{[}",
    "*": "{*}",
}


@dataclass(frozen=True)
class Column:
    title: str
    is_number: bool = True


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = field(default_factory=list)

    def text(self) -> str:
        lines = [[printable(cell) for cell in row] for row in (self._titles, *self.rows)]
        widths = [max(map(cell_len, cells)) for cells in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])

        def padded(cell: str, width: int, column: Column) -> str:
            gap = " " * (width - cell_len(cell))
            return gap + cell if column.is_number else cell + gap

        return "\n".join(
            [
                printable(self.title),
                *("  ".join(map(padded, line, widths, self.columns)).rstrip() for line in lines),
                *(textwrap.fill(printable(note), _NOTE_WIDTH) for note in self.notes),
            ]
        )

    def markdown(self) -> str:
        lines = [" | ".join(map(_markdown, row)) for row in (self._titles, *self.rows)]
        lines.insert(1, " | ".join("--:" if each.is_number else ":--" for each in self.columns))
        grid = "\n".join(f"| {line} |" for line in lines)
        return "\n\n".join([f"**{_markdown(self.title)}**", grid, *map(_markdown, self.notes)])

    def latex(self) -> str:
        heading, *lines = (
            " & ".join(map(_latex, row)) + r" \\" for row in (self._titles, *self.rows)
        )
        alignment = "".join("r" if each.is_number else "l" for each in self.columns)
        return "\n".join(
            [
                r"\begin{table} % Needs \usepackage{booktabs}.",
                r"\centering\small",
                rf"\caption{{{_latex(' '.join([f'{self.title}.', *self.notes]))}}}",
                rf"\begin{{tabular}}{{{alignment}}}",
                r"\toprule",
                heading,
                r"\midrule",
                *lines,
                r"\bottomrule",
                r"\end{tabular}",
                r"\end{table}",
            ]
        )

    @property
    def _titles(self) -> list[str]:
        return [column.title for column in self.columns]


def to_csv(records: Sequence[Mapping[str, object]]) -> str:
    file = io.StringIO()
    names = dict.fromkeys(name for record in records for name in record)
    writer = csv.DictWriter(file, names, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _csv_cell(each) for name, each in row.items()} for row in records)
    return file.getvalue().removesuffix("\n")


def printable(text: str) -> str:
    """One line, with nothing in it that a terminal would obey."""
    return _UNPRINTABLE.sub("\ufffd", " ".join(text.split()))


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    # A spreadsheet would run it as a formula.
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text))


def _latex(text: str) -> str:
    return printable(text).translate(str.maketrans(_LATEX_SPECIAL))
