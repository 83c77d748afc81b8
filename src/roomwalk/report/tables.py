"""A table as terminal text, Markdown, LaTeX or CSV. In each, text stays text."""

import csv
import io
import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from string import ascii_lowercase
from typing import NamedTuple

from roomwalk.report import latex
from roomwalk.report.naming import marked, printable

_NOTE_WIDTH = 100
_LONGEST_MARKED_NAME = 50
# `:` and `@` would start a link in GitHub's Markdown, and `$` a formula.
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|~&#$@]|:(?=//)|(?<=www)\.")
# rich's notation for a table whose only line is under its header.
_HEADER_LINE = "    \n    \n -  \n    \n    \n    \n    \n    \n"


class Column(NamedTuple):
    title: str
    is_number: bool = True
    group: str = ""
    """A heading over neighbouring columns, such as their split."""


class Row(NamedTuple):
    cells: Sequence[str]
    marks: Sequence[str] = ()
    """What a reader must know of this row. They are shown with its first cell."""
    section: str = ""
    """A heading over neighbouring rows."""
    is_indented: bool = False
    """It belongs to the row above."""


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Row | Sequence[str]]
    notes: Sequence[str] = ()
    label: str = ""
    """For LaTeX's \\ref. By default it is made from the title."""

    def text(self) -> str:
        from rich import box, console, table, text

        grid = table.Table(
            box=box.Box(_HEADER_LINE, ascii=True), show_edge=False, padding=(0, 1, 0, 0)
        )
        for column, group in zip(self.columns, self._group_starts(), strict=True):
            heading = "\n".join(filter(None, [printable(group), printable(column.title)]))
            grid.add_column(text.Text(heading), justify="right" if column.is_number else "left")
        lines, notes = self._plain(printable, "{}:", "  ")
        for line in lines:
            grid.add_row(*map(text.Text, line))
        output = io.StringIO()
        console.Console(file=output, width=10**6, color_system=None, force_jupyter=False).print(
            grid
        )
        body = (line.rstrip() for line in output.getvalue().splitlines())
        wrapped = (textwrap.fill(note, _NOTE_WIDTH) for note in notes)
        return "\n".join(filter(None, [printable(self.title), *body, *wrapped]))

    def markdown(self) -> str:
        lines, notes = self._plain(_markdown, "*{}*", "… ")
        titles = [
            _markdown(f"{group}: {column.title}" if group else column.title)
            for column, group in zip(self.columns, self._group_starts(), strict=True)
        ]
        rules = ["--:" if column.is_number else ":--" for column in self.columns]
        grid = "\n".join(f"| {' | '.join(cells)} |" for cells in [titles, rules, *lines])
        return "\n\n".join([f"**{_markdown(self.title)}**", grid, *notes])

    def latex(self) -> str:
        footnotes = self._footnotes()
        notes = [
            latex.superscript(letter) + latex.escape(footnote)
            for letter, (footnote, _) in footnotes.items()
        ]
        return latex.table(
            caption=latex.escape(self.title),
            label=self.label or self.title,
            alignments="".join("r" if column.is_number else "l" for column in self.columns),
            head=self._latex_head(),
            body=list(self._latex_body(footnotes)),
            notes=[*notes, *[r"\par"] * bool(notes and self.notes), *map(latex.escape, self.notes)],
        )

    @property
    def whole_rows(self) -> list[Row]:
        return [row if isinstance(row, Row) else Row(row) for row in self.rows]

    def _group_starts(self) -> list[str]:
        """For each column, its group's heading if it is the first under it."""
        groups = [column.group for column in self.columns]
        return [group * (group != last) for last, group in zip(["", *groups], groups, strict=False)]

    def _footnotes(self) -> dict[str, tuple[str, set[int]]]:
        """By letter, a text and its rows. Marks that are on the same rows share a letter."""
        rows_by_mark: dict[str, list[int]] = {}
        for number, row in enumerate(self.whole_rows):
            for mark in row.marks:
                rows_by_mark.setdefault(mark, []).append(number)
        marks_by_rows: dict[frozenset[int], list[str]] = {}
        for mark, numbers in rows_by_mark.items():
            marks_by_rows.setdefault(frozenset(numbers), []).append(mark)
        return {
            _letter(index): ("; ".join(marks).rstrip(".") + ".", set(numbers))
            for index, (numbers, marks) in enumerate(marks_by_rows.items())
        }

    def _plain(
        self, escape: Callable[[str], str], section_style: str, indent: str
    ) -> tuple[list[list[str]], list[str]]:
        """The lines and the notes. Marks stand beside the names, unless that is too wide."""
        rows = self.whole_rows
        fits = all(len(marked(row.cells[0], row.marks)) <= _LONGEST_MARKED_NAME for row in rows)
        footnotes = {} if fits else self._footnotes()
        lines, section = [], ""
        for number, row in enumerate(rows):
            if row.section and row.section != section:
                blanks = [""] * (len(self.columns) - 1)
                lines.append([section_style.format(escape(row.section)), *blanks])
            section, letters = row.section, _letters_of(number, footnotes)
            name = marked(row.cells[0], row.marks if fits else [letters] if letters else [])
            lines.append([indent * row.is_indented + escape(name), *map(escape, row.cells[1:])])
        notes = [f"({letter}) {footnote}" for letter, (footnote, _) in footnotes.items()]
        return lines, [escape(note) for note in (*notes, *self.notes)]

    def _latex_head(self) -> list[str]:
        titles = latex.row([latex.escape(column.title) for column in self.columns])
        groups = [(name, len(list(run))) for name, run in groupby(c.group for c in self.columns)]
        return [*latex.group_headings(groups), titles]

    def _latex_body(self, footnotes: Mapping[str, tuple[str, set[int]]]) -> Iterator[str]:
        section = ""
        for number, row in enumerate(self.whole_rows):
            if row.section != section:
                yield from [r"\midrule"] * (number > 0)
                yield from [latex.section(row.section, len(self.columns))] * bool(row.section)
            section = row.section
            name, *others = (
                latex.number(cell) if column.is_number else latex.escape(cell)
                for cell, column in zip(row.cells, self.columns, strict=True)
            )
            letters = latex.superscript(_letters_of(number, footnotes))
            yield latex.row([r"\quad " * row.is_indented + name + letters, *others])


def _letter(index: int) -> str:
    lap, letter = divmod(index, len(ascii_lowercase))
    return f"{ascii_lowercase[letter]}{lap + 1 if lap else ''}"


def _letters_of(row: int, footnotes: Mapping[str, tuple[str, set[int]]]) -> str:
    return ",".join(letter for letter, (_, rows) in footnotes.items() if row in rows)


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", printable(text))


def to_csv(records: Sequence[Mapping[str, object]]) -> str:
    file = io.StringIO()
    names = dict.fromkeys(name for record in records for name in record)
    writer = csv.DictWriter(file, names, lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: _csv_cell(value) for name, value in row.items()} for row in records)
    return file.getvalue().removesuffix("\n")


def _csv_cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = printable(value)
    # A spreadsheet would run it as a formula.
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text
