"""`roomwalk report`, `compare`, `sweep` and `export`"""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from roomwalk.cli import options
from roomwalk.cli.options import settings_in
from roomwalk.cli.output import say
from roomwalk.errors import InputError


class Style(StrEnum):
    text = "text"
    markdown = "markdown"
    csv = "csv"
    latex = "latex"
    json = "json"


Format = Annotated[
    Style | None,
    Option("--format", case_sensitive=False, help="How to print the table. [default: text]"),
]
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


def _one_style(style: Style | None, as_json: bool) -> Style:
    if as_json and style not in (None, Style.json):
        raise InputError(f"--json and --format {style} ask for two formats. Give one of them.")
    return Style.json if as_json else style or Style.text


def _print_table(table: "Tabulated", style: Style, chart: Path | None) -> None:
    say(table.render(style.value))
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
        int | None, Option(metavar="N", help="The most panoramas to show. [default: 60]")
    ] = None,
) -> None:
    """Build the HTML report of a run again, or that of a file of predictions."""
    from roomwalk.api.report import write_report

    page = write_report(source, data=data, split=split, episodes=episodes, out=out, photos=photos)
    say(str(page))


def compare(
    runs: Annotated[
        list[Path],
        Argument(
            metavar="RUN...",
            help="Runs, folders of repeats or files of predictions, the baseline first.",
        ),
    ],
    names: Annotated[
        list[str] | None,
        Option("--name", metavar="NAME", help="What to call each run. Give it once for each."),
    ] = None,
    flips: Annotated[
        int | None,
        Option(metavar="N", min=0, help="Gained and lost episodes to list. [default: 10]"),
    ] = None,
    style: Format = None,
    as_json: Json = False,
    chart: Chart = None,
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
) -> None:
    """Tabulate runs on their common episodes, with a paired test against the first."""
    from roomwalk.api import compare as comparing

    style = _one_style(style, as_json)
    comparison = comparing.compare(*runs, names=names, data=data, split=split, episodes=episodes)
    if flips is not None:
        comparison.flips_shown = flips
        if len(runs) == 1 or style not in (Style.text, Style.markdown):
            say("--flips changes nothing here: it is for two runs, in text or markdown.", err=True)
    _print_table(comparison, style, chart)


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
    buildings: options.Buildings = None,
    ids: options.Ids = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    settings: options.Set = None,
    map: options.Map = None,
    limit: options.Limit = None,
    sample: Annotated[
        int | None,
        Option(metavar="N", help="The same N episodes for every row, seeded and spread."),
    ] = None,
    seed: options.Seed = None,
    max_steps: options.MaxSteps = None,
    repeats: options.Repeats = None,
    concurrency: options.Concurrency = None,
    budget: Annotated[
        float | None, Option(metavar="DOLLARS", help="Stop a row when it has cost this much.")
    ] = None,
    engine: options.Engine = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Holds a run for each row. [default: runs/NAME]")
    ] = None,
    resume_anyway: options.ResumeAnyway = None,
    style: Format = None,
    as_json: Json = False,
    chart: Chart = None,
) -> None:
    """Run a grid of settings and print the table. The same command resumes."""
    flags: dict[str, Any] = locals() | {"settings": settings_in(settings), "rows": rows or ()}
    from roomwalk.api import sweep as sweeping

    style, chart = _one_style(flags.pop("style"), flags.pop("as_json")), flags.pop("chart")
    try:
        table = sweeping.sweep(**flags)
    except KeyboardInterrupt:
        say("Stopped. Finished rows and episodes are kept; the same command goes on.", err=True)
        raise Exit(1) from None
    _print_table(table, style, chart)
    if not table.is_complete:
        say("The sweep is incomplete. The table says which rows, and why.", err=True)
        raise Exit(1)


def export(
    source: Annotated[
        Path | None,
        Argument(metavar="[RUN]", help="A run or predictions. With none, the reference paths."),
    ] = None,
    *,
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    format: Annotated[
        str | None,
        Option(
            metavar="chat|csv|svg|pdf|png",
            help="Chats as JSON Lines, steps as CSV, or an episode's map. [default: by --out]",
        ),
    ] = None,
    episode: Annotated[str | None, Option(metavar="ID", help="Only this episode.")] = None,
    successes: Annotated[
        bool, Option("--successes", help="Only the episodes that succeeded.")
    ] = False,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="With no RUN: whose prompts the chats have.")
    ] = None,
    settings: options.Set = None,
    data: options.Data = None,
    split: Annotated[
        str | None,
        Option(metavar="NAME", help="A split of the data. [default: train, with no RUN]"),
    ] = None,
    episodes: options.Episodes = None,
    limit: options.Limit = None,
) -> None:
    """Write chats for fine-tuning, a table of steps, or the map of an episode."""
    flags: dict[str, Any] = locals() | {"settings": settings_in(settings)}
    from roomwalk.api import export as exporting

    say(str(exporting.export(**flags)))


if TYPE_CHECKING:
    from roomwalk.report.tables import Tabulated
