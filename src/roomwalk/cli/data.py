"""`roomwalk data`"""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roomwalk.cli import options
from roomwalk.cli.output import say
from roomwalk.errors import InputError

if TYPE_CHECKING:
    from roomwalk.api.data import Checked

app = typer.Typer(
    no_args_is_help=True, help="Download R2R and REVERIE, build R4R, or check a data folder."
)


@app.command()
def fetch(
    accept_terms: Annotated[
        bool, typer.Option("--accept-terms", "--yes", "-y", help="Accept Matterport3D's terms.")
    ] = False,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Download from here, not the public hosts.")
    ] = None,
    archive: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Install from a zip or tar file. May be repeated."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="[default: where later commands look by themselves]"),
    ] = None,
) -> None:
    """Install R2R, its text observations, and REVERIE. The same command resumes."""
    from roomwalk.data.fetch import fetch_data
    from roomwalk.data.folder import default_location

    def accepts(terms: str) -> bool:
        say(f"{terms}\n", err=True)
        if accept_terms:
            return True
        say("Do you accept these terms? [y/N]", err=True)
        return bool(sys.stdin) and sys.stdin.readline().strip().lower() in ("y", "yes")

    try:
        folder = fetch_data(accepts=accepts, out=out, mirror=mirror, archives=archive or ())
    except KeyboardInterrupt:
        say("Stopped. The same command goes on.", err=True)
        raise typer.Exit(1) from None
    say(f"R2R is in {folder}")
    if Path(default_location()).expanduser().resolve() == folder:
        say("Commands will use it with no flag. Try: roomwalk run --limit 10")
    else:
        say("To use it, pass that folder as --data, or set ROOMWALK_DATA to it.")


@app.command()
def r4r(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write R4R_SPLIT.json.")],
    data: options.Data = None,
    split: Annotated[
        str | None, typer.Option(metavar="NAME", help="[default: train, val_seen and val_unseen]")
    ] = None,
) -> None:
    """Build R4R, whose long routes each join two of R2R's."""
    from roomwalk.data.folder import DataFolder
    from roomwalk.data.r4r import write_r4r

    for file, paths in write_r4r(DataFolder(data), out.expanduser(), split):
        say(f"{file}: {paths:,} paths")
    say("To run one, pass it as --episodes.")


@app.command()
def check(
    folder: Annotated[str | None, typer.Argument(metavar="[DIR]", help="As --data.")] = None,
    data: options.Data = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Say what a data folder holds and supports. Exits with 2 if something is damaged."""
    from roomwalk.api.data import check_data

    if folder and data:
        raise InputError("DIR and --data both name the folder. Give one of them.")
    checked = check_data(folder or data)
    if as_json:
        say(json.dumps(checked.contents.model_dump(mode="json") | {"agents": checked.agents}))
    else:
        _print(checked)
    if checked.contents.problems:
        raise typer.Exit(2)


def _print(checked: "Checked") -> None:
    found = checked.contents
    say(str(found.root), bold=True)
    say(
        f"Buildings: {found.buildings}, with {found.viewpoints:,} viewpoints. With text: "
        f"{found.with_text}. With objects: {found.with_objects}. With pictures: "
        f"{found.with_pictures}."
    )
    if found.splits:
        width = max(len("Split"), *(len(split.name) for split in found.splits))
        wider = max(len("Benchmark"), *(len(split.benchmark) for split in found.splits))
        row = f"{{:<{width}}}  {{:<{wider}}}  {{:>9}}  {{:>8}}  {{:>10}}  {{:>9}}  {{}}".format
        titles = ("Split", "Benchmark", "Buildings", "Episodes", "With graph", "With text", "Goals")
        say("\n" + row(*titles), dim=True)
        for split in found.splits:
            counts = (split.buildings, split.episodes, split.with_graph, split.with_text)
            goals = "yes" if split.has_goals else "withheld"
            say(row(split.name, split.benchmark, *(f"{count:,}" for count in counts), goals))
    agents = [f"{names}: {support}" for names, support in checked.agents.items()]
    for title, lines in (("Agents", agents), ("Missing", found.gaps), ("Damaged", found.problems)):
        if lines:
            say(f"\n{title}", bold=True)
            for line in lines:
                say(f"  {line}")
    if not found.problems:
        say("\nNothing is damaged.")
