"""`roomwalk run`"""

from typing import Annotated

from typer import Option

from roomwalk.cli import options
from roomwalk.cli.arguments import merged


def run(
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
    agent: options.Agent = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    assignments: options.Set = None,
    config: options.Config = None,
    limit: options.Limit = None,
    sample: options.Sample = None,
    seed: options.Seed = None,
    max_steps: options.MaxSteps = None,
    concurrency: options.Concurrency = None,
    budget: options.Budget = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate calls, tokens and cost, and spend nothing.")
    ] = False,
    engine: options.Engine = None,
    out: options.RunFolder = None,
    watch: Annotated[bool, Option("--watch", help="Print each step as it happens.")] = False,
) -> None:
    """Evaluate an agent, by default on val_unseen. The same command resumes."""
    from roomwalk.api import run as running
    from roomwalk.cli.narration import Narrator
    from roomwalk.cli.results import print_estimate, run_and_print

    arguments = merged(
        config,
        assignments,
        data=data,
        split=split,
        episodes=episodes,
        agent=agent,
        model=model,
        base_url=base_url,
        limit=limit,
        sample=sample,
        seed=seed,
        max_steps=max_steps,
        concurrency=concurrency,
        budget=budget,
        engine=engine,
        out=out,
    )
    if dry_run:
        for name in ("concurrency", "budget", "engine", "out"):
            arguments.pop(name, None)
        print_estimate(running.estimate(**arguments))
        return
    run_and_print(lambda: running.run(**arguments, on_step=Narrator() if watch else None))
