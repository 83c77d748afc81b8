"""`roomwalk perceive` and `roomwalk places`"""

import shlex
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from roomwalk.api import perceive as api
from roomwalk.cli.options import Data, with_flags
from roomwalk.cli.output import say
from roomwalk.errors import InputError

_THINGS_LISTED = 5


@with_flags(api.PerceiveOptions, without=("data",))
def perceive(
    source: Annotated[
        Path,
        Argument(
            metavar="SOURCE",
            help="A 360° tour (its file, page, folder or zip), a folder of 360° photos, a "
            "Matterport scan, or a robot's map (its YAML file).",
        ),
    ],
    options: api.PerceiveOptions,
) -> None:
    """Turn 360° photos or a robot's map into a building that agents can walk."""
    from roomwalk.data.folder import DataFolder

    if not options.out:
        raise InputError("perceive needs a folder to write to. Add --out DIR.")
    done = api.perceive(source, **options.given())
    folder, count = shlex.quote(str(done.folder)), len(done.viewpoints)
    if done.link_page:
        say(f"Found {count} panorama{'s' * (count != 1)}. Next:")
        say(f"1. Open {done.link_page} in a browser, and click where each photo leads.")
        say("2. Press Save. Your browser puts tour.yaml with your downloads.")
        say(f"3. Give that file to perceive: roomwalk perceive THAT_FILE --out {folder}")
    else:
        lengths = "in metres" if done.has_scale else "in hops, since the tour has no scale"
        say(f"{done.scan}: {count} viewpoint{'s' * (count != 1)}. Lengths are {lengths}. Next:")
        start = f"{done.scan}/" * (len(DataFolder(done.folder).scans()) > 1) + done.viewpoints[0]
        where = f"--from {shlex.quote(start)}"
        if DataFolder(done.folder).building(done.scan).grid:
            where = "--pose X Y YAW"
        say(f'roomwalk go "INSTRUCTION" --data {folder} {where}')
    if done.left_out:
        say(
            f"Photos left out: {len(done.left_out)}. Correct them and run the same command again; "
            "finished work is kept.",
            err=True,
        )
        raise Exit(1)


def places(
    data: Data = None,
    building: Annotated[
        str | None, Option(metavar="NAME", help="List only this building. By default all.")
    ] = None,
) -> None:
    """List each place: its name, title, floor, type of room and main things."""
    from roomwalk.report.tables import Column, Table

    for scan, listed in groupby(api.places(data, building), lambda place: place.building):
        rows = [
            {
                "Place": place.name,
                "Title": place.title * (place.title != place.name),
                "Floor": "" if place.floor is None else str(place.floor),
                "Room": place.room,
                "Things": ", ".join(place.things[:_THINGS_LISTED]),
            }
            for place in listed
        ]
        filled = [header for header in rows[0] if any(row[header] for row in rows)]
        columns = [Column(header, is_number=False) for header in filled]
        say(scan, bold=True)
        say(Table("", columns, [[row[header] for header in filled] for row in rows]).text() + "\n")
