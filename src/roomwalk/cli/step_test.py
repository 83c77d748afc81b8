"""`roomwalk steptest`"""

from typing import Annotated, Any

import typer

from roomwalk.cli import options
from roomwalk.cli.output import say


def steptest(
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
    agent: options.Agent = None,
    model: options.Model = None,
    base_url: options.BaseUrl = None,
    settings: options.Set = None,
    config: options.Config = None,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Test every step of N episodes. [default: 40]")
    ] = None,
    seed: options.Seed = None,
    concurrency: options.Concurrency = None,
) -> None:
    """Try a model in minutes: how often it chooses the reference move. The same command resumes."""
    flags: dict[str, Any] = locals() | {"settings": options.settings_in(settings)}
    from tabulate import tabulate

    from roomwalk.api.step_test import step_test
    from roomwalk.llm.settings import dollars

    try:
        test = step_test(**flags)
    except KeyboardInterrupt:
        say("Stopped. The same command takes the replies so far from the cache.", err=True)
        raise typer.Exit(1) from None
    names = {"agent": "The agent", "frontal": "The most frontal option", "chance": "Chance"}
    rows = [[names[name], *map(str, row.values())] for name, row in test.accuracy.items()]
    headers = [f"{kind.title()} ({each.steps})" for kind, each in test.accuracy["agent"].items()]
    say(f"\n{test.title}: {test.episodes} episodes", bold=True)
    say(tabulate(rows, ["% right (95% interval)", *headers], disable_numparse=True))
    if test.usage.calls:
        say(
            f"\n{test.usage.calls:,} calls, {test.cached_usage.calls:,} of them from the reply "
            f"cache; cost {dollars(test.cost)}. Steps with no valid reply: {test.invalid_replies}."
        )
    if test.errors:
        say(
            f"Episodes left out for an error: {len(test.errors)}. The same command retries them. "
            f"The last: {test.errors[-1]}",
            err=True,
        )
        raise typer.Exit(1)
