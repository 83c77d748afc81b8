"""`roomwalk run` and `roomwalk go`"""

from typing import Annotated, Any

from typer import Argument, Option

from roomwalk.cli import options
from roomwalk.cli.options import settings_in


def run(
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
    buildings: options.Buildings = None,
    ids: options.Ids = None,
    failed_in: options.FailedIn = None,
    agent: options.Agent = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    settings: options.Set = None,
    config: options.Config = None,
    map: options.Map = None,
    limit: options.Limit = None,
    sample: options.Sample = None,
    seed: options.Seed = None,
    max_steps: options.MaxSteps = None,
    repeats: options.Repeats = None,
    concurrency: options.Concurrency = None,
    budget: options.Budget = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show a prompt, estimate the cost, and spend nothing.")
    ] = False,
    engine: options.Engine = None,
    out: options.RunFolder = None,
    resume_anyway: options.ResumeAnyway = None,
    watch: Annotated[bool, Option("--watch", help="Print each step as it happens.")] = False,
) -> None:
    """Evaluate an agent, by default on val_unseen. The same command resumes."""
    flags = locals() | {"settings": settings_in(settings)}
    from roomwalk.api.options import RunOptions
    from roomwalk.api.run import estimate_with, run_with
    from roomwalk.cli.results import Narrator, print_estimate, print_runs, stopping_cleanly

    chosen = RunOptions.of(flags)
    if dry_run:
        print_estimate(estimate_with(chosen))
        return
    with stopping_cleanly():
        runs = run_with(chosen, Narrator() if watch else None)
    print_runs(runs)


def go(
    instruction: Annotated[str, Argument(help="Where to go, as you would tell a person.")],
    data: options.Data = None,
    start: Annotated[
        str | None,
        Option(
            "--from",
            metavar="VIEWPOINT",
            help="Or BUILDING/VIEWPOINT. [default: the building's first]",
        ),
    ] = None,
    heading: Annotated[
        float, Option(metavar="DEGREES", help="Where to face, clockwise from north.")
    ] = 0.0,
    agent: options.Agent = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    settings: options.Set = None,
    config: options.Config = None,
    map: options.Map = None,
    seed: options.Seed = None,
    max_steps: options.MaxSteps = None,
    out: options.RunFolder = None,
) -> None:
    """Follow one instruction, printing each step as it happens, and say where it ended."""
    flags: dict[str, Any] = locals() | {"settings": settings_in(settings)}
    from roomwalk.api import run as api
    from roomwalk.cli.results import Narrator, print_answer, stopping_cleanly

    with stopping_cleanly():
        walked = api.go(**flags, on_step=Narrator())
    print_answer(walked)
