"""`roomwalk go`"""

from typing import Annotated

from typer import Argument, Option

from roomwalk.cli import options
from roomwalk.cli.arguments import merged


def go(
    instruction: Annotated[str, Argument(help="Where to go, as you would tell a person.")],
    data: options.Data = None,
    start: Annotated[
        str | None, Option("--from", metavar="VIEWPOINT", help="[default: the building's first]")
    ] = None,
    heading: Annotated[
        float, Option(metavar="DEGREES", help="Where to face, clockwise from north.")
    ] = 0.0,
    agent: options.Agent = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    assignments: options.Set = None,
    config: options.Config = None,
    seed: options.Seed = None,
    max_steps: options.MaxSteps = None,
    out: options.RunFolder = None,
) -> None:
    """Follow one instruction, printing each step as it happens."""
    from roomwalk.api import run as running
    from roomwalk.cli.narration import Narrator
    from roomwalk.cli.results import run_and_print

    arguments = merged(
        config,
        assignments,
        data=data,
        start=start,
        heading=heading,
        agent=agent,
        model=model,
        base_url=base_url,
        seed=seed,
        max_steps=max_steps,
        out=out,
    )
    run_and_print(lambda: running.go(instruction, **arguments, on_step=Narrator()))
