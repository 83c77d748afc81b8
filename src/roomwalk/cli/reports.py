"""`roomwalk report`, `compare` and `sweep`"""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from roomwalk.cli import options
from roomwalk.cli.options import merged
from roomwalk.cli.output import say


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


def report(
    source: Annotated[
        Path, Argument(metavar="RUN", help="A run's folder, or another tool's file of predictions.")
    ],
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="[default: RUN/report.html, or beside the file]")
    ] = None,
    photos: Annotated[
        int | None, Option(metavar="N", help="The most panoramas to add. [default: 60]")
    ] = None,
) -> None:
    """Build the HTML report of a run again, or that of a file of predictions."""
    from roomwalk.api.report import write_report

    page = write_report(source, data=data, split=split, episodes=episodes, out=out, photos=photos)
    say(str(page))


def compare(
    runs: Annotated[
        list[Path],
        Argument(metavar="RUN...", help="Run folders or files of predictions, the baseline first."),
    ],
    names: Annotated[
        list[str] | None,
        Option("--name", metavar="NAME", help="What to call each run. Give it once for each."),
    ] = None,
    flips: Annotated[
        int, Option(metavar="N", min=0, help="How many gained and lost episodes to list.")
    ] = 10,
    style: Format = Style.text,
    as_json: Json = False,
    chart: Chart = None,
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
) -> None:
    """Compare runs on their common episodes, with a paired test."""
    from roomwalk.api import compare as comparing

    comparison = comparing.compare(*runs, names=names, data=data, split=split, episodes=episodes)
    comparison.flips_shown = flips
    print_table(comparison, style, as_json, chart)


def sweep(
    file: Annotated[
        str,
        Argument(
            help="A sweep file, or a shipped one: retrieval-main, retrieval-ablations, "
            "retrieval-thinking, retrieval-backbones, tina-main, tina-ablations."
        ),
    ],
    rows: Annotated[
        list[str] | None, Option("--row", metavar="NAME", help="Only this row. May be repeated.")
    ] = None,
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    assignments: options.Set = None,
    limit: options.Limit = None,
    sample: Annotated[
        int | None,
        Option(metavar="N", help="The same N episodes for every row, seeded and spread."),
    ] = None,
    seed: options.Seed = None,
    max_steps: Annotated[int | None, Option(metavar="N", help="Decisions per episode.")] = None,
    concurrency: Annotated[int | None, Option(metavar="N", help="Episodes at once.")] = None,
    budget: Annotated[
        float | None, Option(metavar="DOLLARS", help="Stop a row when it has cost this much.")
    ] = None,
    engine: options.Engine = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Holds a run for each row. [default: runs/NAME]")
    ] = None,
    style: Format = Style.text,
    as_json: Json = False,
    chart: Chart = None,
) -> None:
    """Run a grid of settings and print the table. The same command resumes."""
    from roomwalk.api import sweep as sweeping

    flags = {"data": data, "split": split, "episodes": episodes, "limit": limit, "sample": sample}
    pace = {
        "seed": seed,
        "max_steps": max_steps,
        "concurrency": concurrency,
        "budget": budget,
        "engine": engine,
    }
    arguments = merged(None, assignments, model=model, base_url=base_url, **flags, **pace)
    try:
        table = sweeping.sweep(file, rows=rows or (), out=out, **arguments)
    except KeyboardInterrupt:
        say("Stopped. Finished rows and episodes are kept; the same command goes on.", err=True)
        raise Exit(1) from None
    print_table(table, style, as_json, chart)
    if not table.is_complete:
        say("The sweep is incomplete. The table says which rows, and why.", err=True)
        raise Exit(1)


if TYPE_CHECKING:
    from roomwalk.report.tables import Tabulated
