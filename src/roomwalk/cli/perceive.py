"""`roomwalk perceive` and `roomwalk places`"""

import shlex
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from roomwalk.cli import options
from roomwalk.cli.options import merged
from roomwalk.cli.output import say
from roomwalk.errors import InputError

_THINGS_LISTED = 5


def perceive(
    source: Annotated[
        Path,
        Argument(
            metavar="TOUR|FOLDER",
            help="A tour (its file, page, folder or zip), a Matterport scan, or 360° photos.",
        ),
    ],
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The data folder to write or go on with.")
    ] = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    assignments: options.Set = None,
    config: options.Config = None,
    engine: options.Engine = None,
) -> None:
    """Turn 360° photos into a building that agents can walk."""
    from roomwalk.api import perceive as perceiving
    from roomwalk.data.folder import DataFolder

    arguments = merged(config, assignments, out=out, model=model, base_url=base_url, engine=engine)
    if "out" not in arguments:
        raise InputError("perceive needs a folder to write to. Add --out DIR.")
    done = perceiving.perceive(source, **arguments)
    folder, count = shlex.quote(str(done.folder)), len(done.viewpoints)
    if done.link_page:
        say(f"Found {count} panorama{'s' * (count != 1)}. Next:")
        say(f"1. Open {done.link_page} and click where each photo leads.")
        say(f"2. Save the tour as {done.folder / 'tour.yaml'}, or edit that file yourself.")
        say(f"3. roomwalk perceive {shlex.quote(str(done.folder / 'tour.yaml'))} --out {folder}")
    else:
        lengths = "in metres" if done.has_scale else "in hops, since the tour has no scale"
        say(f"{done.scan}: {count} viewpoint{'s' * (count != 1)}. Lengths are {lengths}. Next:")
        start = f"{done.scan}/" * (len(DataFolder(done.folder).scans()) > 1) + done.viewpoints[0]
        say(f'roomwalk go "INSTRUCTION" --data {folder} --from {shlex.quote(start)}')
    if done.left_out:
        say(
            f"Photos left out: {len(done.left_out)}. Mend them and run the same command again; "
            "finished work is kept.",
            err=True,
        )
        raise Exit(1)


def places(
    data: options.Data = None,
    building: Annotated[
        str | None, Option(metavar="NAME", help="Only this building. [default: all]")
    ] = None,
) -> None:
    """List each place: its name, room type and main things."""
    from tabulate import tabulate

    from roomwalk.api import perceive as perceiving

    for scan, listed in groupby(perceiving.places(data, building), lambda each: each.building):
        rows = [
            (
                each.name,
                each.title * (each.title != each.name),
                each.room,
                ", ".join(each.things[:_THINGS_LISTED]),
            )
            for each in listed
        ]
        headers = ("Place", "Title", "Room", "Things")
        columns = zip(headers, zip(*rows, strict=True), strict=True)
        say(scan, bold=True)
        filled = {header: column for header, column in columns if any(column)}
        say(tabulate(filled, "keys", disable_numparse=True) + "\n")
