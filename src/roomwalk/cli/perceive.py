"""`roomwalk perceive`"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from roomwalk.cli import options
from roomwalk.cli.options import merged
from roomwalk.cli.output import say
from roomwalk.errors import InputError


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
        say(f'roomwalk go "INSTRUCTION" --data {folder} --from {shlex.quote(done.viewpoints[0])}')
    if done.left_out:
        say(
            f"Photos left out: {len(done.left_out)}. Mend them and run the same command again; "
            "finished work is kept.",
            err=True,
        )
        raise Exit(1)
