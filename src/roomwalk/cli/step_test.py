"""`roomwalk steptest`"""

import typer

from roomwalk.cli.options import with_flags
from roomwalk.cli.output import say
from roomwalk.evaluation.options import StepTestOptions


@with_flags(
    StepTestOptions,
    without=("map",),
    help={"sample": "Test every step of N random episodes. By default 40."},
)
def steptest(options: StepTestOptions) -> None:
    """Test quickly how often a model chooses the right move.

    The agent is led along each reference path and asked what it would do. If the test is
    interrupted, the same command takes the replies so far from the cache.
    """
    from roomwalk.api.step_test import step_test
    from roomwalk.cli.score import print_marks
    from roomwalk.llm.settings import dollars
    from roomwalk.report.tables import Column, Table

    try:
        test = step_test(**options.given())
    except KeyboardInterrupt:
        say("Stopped. The same command takes the replies so far from the cache.", err=True)
        raise typer.Exit(1) from None
    names = {"agent": "The agent", "frontal": "The most frontal option", "chance": "Chance"}
    columns = [Column("% right (95% interval)", is_number=False)]
    columns += [
        Column(f"{kind.title()} ({cell.steps})") for kind, cell in test.accuracy["agent"].items()
    ]
    rows = [[names[name], *map(str, row.values())] for name, row in test.accuracy.items()]
    say(f"\n{Table(f'{test.title}: {test.episodes} episodes', columns, rows).text()}")
    print_marks(test.marks)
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
