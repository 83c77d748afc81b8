"""`roomwalk sweep`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from roomwalk.cli import options, tabulating
from roomwalk.cli.arguments import merged
from roomwalk.cli.output import say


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
    style: tabulating.Format = tabulating.Style.text,
    as_json: tabulating.Json = False,
    chart: tabulating.Chart = None,
) -> None:
    """Run a grid of settings and print the table. The same command resumes."""
    from roomwalk.api import sweeping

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
    tabulating.print_table(table, style, as_json, chart)
    if not table.is_complete:
        say("The sweep is incomplete. The table says which rows, and why.", err=True)
        raise Exit(1)
