"""`roomwalk report`, `compare`, `sweep` and `export`"""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from roomwalk.cli import options
from roomwalk.cli.options import settings_in, with_flags
from roomwalk.cli.output import say
from roomwalk.errors import InputError
from roomwalk.evaluation.options import RunOptions

if TYPE_CHECKING:
    from roomwalk.report.tabulated import Tabulated


class Style(StrEnum):
    text = "text"
    markdown = "markdown"
    csv = "csv"
    latex = "latex"
    json = "json"


Format = Annotated[
    Style | None,
    Option("--format", case_sensitive=False, help="How to print the table. By default text."),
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
    Option(
        metavar="FILE", callback=_checked_chart, help="Also draw a bar chart: .png, .svg or .pdf."
    ),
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
        Path | None,
        Option(
            metavar="FILE",
            help="Where to write the page. By default RUN/report.html, or beside the predictions.",
        ),
    ] = None,
    photos: Annotated[
        int | None, Option(metavar="N", help="The most photos to include. By default 60.")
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
    by: Annotated[
        list[str] | None,
        Option(
            metavar="failure|building|length",
            help="Add a table by kind of failure, building or path length. May be repeated.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="FILE",
            help="Also save a page with the flipped episodes' walks (.html), or the tables "
            "(.md, .tex, .csv or .json).",
        ),
    ] = None,
    flips: Annotated[
        int | None,
        Option(
            metavar="N", min=0, help="How many gained and lost episodes to list. By default 10."
        ),
    ] = None,
    style: Format = None,
    as_json: Json = False,
    chart: Chart = None,
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
) -> None:
    """Compare runs on the episodes that they share, with a paired test against the first."""
    from roomwalk.api import compare as comparing

    style = _one_style(style, as_json)
    comparison = comparing.compare(
        *runs, names=names, by=by, out=out, data=data, split=split, episodes=episodes
    )
    if flips is not None:
        comparison.flips_shown = flips
    _print_table(comparison, style, chart)
    if out:
        say(f"The comparison is in {out}", err=True)


@with_flags(
    RunOptions,
    without=("agent", "config", "failed_in"),
    help={
        "sample": "Take the same N episodes for every row, at random and spread over buildings.",
        "budget": "Stop calling paid models once all rows together have cost this much.",
        "out": "The folder for the table and each row's run. By default runs/NAME.",
    },
)
def sweep(
    file: Annotated[
        str,
        Argument(
            help="A sweep file, or the name of a shipped one: retrieval-main, retrieval-ablations, "
            "retrieval-thinking, retrieval-backbones, tina-main, tina-ablations or crossed."
        ),
    ],
    *,
    rows: Annotated[
        list[str] | None,
        Option("--row", metavar="NAME", help="Run only this row. May be repeated."),
    ] = None,
    options: RunOptions,
    style: Format = None,
    as_json: Json = False,
    chart: Chart = None,
) -> None:
    """Run an agent with each row of settings, and print the table. The same command resumes."""
    from roomwalk.api import sweep as sweeping

    style = _one_style(style, as_json)
    try:
        table = sweeping.sweep(file, rows=rows or (), **options.given())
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
        Argument(
            metavar="[RUN]",
            help="A run's folder, or a file of predictions. With none, --agent is led along the "
            "reference paths.",
        ),
    ] = None,
    *,
    out: Annotated[Path, Option(metavar="FILE", help="The file to write.")],
    format: Annotated[
        str | None,
        Option(
            metavar="chat|csv|svg|pdf|png",
            help="Chats as JSON Lines, steps as CSV, or a figure. By default the ending of --out "
            "decides.",
        ),
    ] = None,
    episode: Annotated[str | None, Option(metavar="ID", help="Export only this episode.")] = None,
    step: Annotated[
        int | None, Option(metavar="N", help="Draw this step of the episode instead of its map.")
    ] = None,
    successes: Annotated[
        bool, Option("--successes", help="Export only the episodes that succeeded.")
    ] = False,
    agent: Annotated[
        str | None, Option(metavar="NAME", help="With no RUN: the agent whose prompts to export.")
    ] = None,
    settings: options.Set = None,
    data: options.Data = None,
    split: Annotated[
        str | None,
        Option(metavar="NAME", help="A split of the data. With no RUN, by default train."),
    ] = None,
    episodes: options.Episodes = None,
    limit: options.Limit = None,
) -> None:
    """Write chats for fine-tuning, a table of steps, or a figure of an episode or of one step."""
    from roomwalk.api import export as exporting

    file = exporting.export(
        source,
        out=out,
        format=format,
        episode=episode,
        step=step,
        successes=successes,
        agent=agent,
        settings=settings_in(settings),
        data=data,
        split=split,
        episodes=episodes,
        limit=limit,
    )
    say(str(file))
