"""`roomwalk report`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from roomwalk.cli import options
from roomwalk.cli.output import say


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
    from roomwalk.api.reporting import write_report

    page = write_report(source, data=data, split=split, episodes=episodes, out=out, photos=photos)
    say(str(page))
