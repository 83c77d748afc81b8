"""`roomwalk compare`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from roomwalk.cli import options, tabulating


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
    style: tabulating.Format = tabulating.Style.text,
    as_json: tabulating.Json = False,
    chart: tabulating.Chart = None,
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
) -> None:
    """Compare runs on their common episodes, with a paired test."""
    from roomwalk.api import comparing

    comparison = comparing.compare(*runs, names=names, data=data, split=split, episodes=episodes)
    comparison.flips_shown = flips
    tabulating.print_table(comparison, style, as_json, chart)
