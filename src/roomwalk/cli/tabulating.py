"""The output flags that `compare` and `sweep` share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from roomwalk.cli.output import say

if TYPE_CHECKING:
    from roomwalk.report.tabulated import Tabulated


class Style(StrEnum):
    text = "text"
    markdown = "markdown"
    csv = "csv"
    latex = "latex"
    json = "json"


Format = Annotated[Style, Option("--format", case_sensitive=False, help="How to print the table.")]
Json = Annotated[bool, Option("--json", help="The same as --format json.")]


def _checked_chart(file: Path | None) -> Path | None:
    """Before a sweep's hours of work, not after."""
    if file:
        from roomwalk.report.chart import check_chart_file

        check_chart_file(file)
    return file


Chart = Annotated[
    Path | None,
    Option(metavar="FILE", callback=_checked_chart, help="Also draw bars: .png, .svg or .pdf."),
]


def print_table(table: "Tabulated", style: Style, as_json: bool, chart: Path | None) -> None:
    say(table.render("json" if as_json else style.value))
    if chart:
        say(f"The chart is in {table.chart(chart)}", err=True)
