"""Scores and runs as text for the terminal."""

from collections.abc import Callable

import typer

from roomwalk.cli.output import say
from roomwalk.cli.score_table import print_scores
from roomwalk.evaluation.estimate import Estimate
from roomwalk.evaluation.run_folder import Run
from roomwalk.llm.chat import Usage
from roomwalk.llm.settings import dollars
from roomwalk.report.naming import marks_of, run_title
from roomwalk.report.page import REPORT


def run_and_print(start: Callable[[], Run]) -> None:
    """Exits with status 1 unless every episode ended properly."""
    try:
        run = start()
    except KeyboardInterrupt:
        say(
            "Stopped. Episodes that ended are kept, and `run` goes on from them if repeated.",
            err=True,
        )
        raise typer.Exit(1) from None
    config, summary = run.config, run.metrics
    if summary.episodes:
        marks = f" ({'; '.join(marks_of(config))})" if marks_of(config) else ""
        source = config.split or config.episodes_file
        say(f"\n{run_title(config)}{marks}, {source}: {summary.episodes} scored", bold=True)
        print_scores(summary)
    say("\nEnded: " + ", ".join(f"{count} {end}" for end, count in summary.ends.items() if count))
    if summary.paid_usage.calls:
        say(f"Model: {_describe(summary.paid_usage)}; cost {dollars(summary.cost)}")
    if summary.cached_usage.calls:
        say(f"From the reply cache: {_describe(summary.cached_usage)}")
    say(f"Saved in {run.folder}. To see why, open {run.folder / REPORT}")
    if not summary.is_complete:
        say(
            "The run is incomplete: errors are not scored. The same command retries them.", err=True
        )
        raise typer.Exit(1)


def print_estimate(estimate: Estimate) -> None:
    say(f"Estimate for {estimate.episodes:,} episodes. Nothing was sent or written.", bold=True)
    for case, usage, cost in (
        ("each walks as far as its route", estimate.direct, estimate.direct_cost),
        ("none ever stops", estimate.longest, estimate.longest_cost),
    ):
        say(f"If {case}: {_describe(usage)}; cost {dollars(cost)}")
    if estimate.longest_cost is None:
        say("For a cost, add --set price_in=N --set price_out=N (dollars for a million tokens).")


def _describe(usage: Usage) -> str:
    prefix = f" ({usage.prefix_tokens:,} in a reused prefix)" if usage.prefix_tokens else ""
    uncounted = f" ({usage.uncounted_calls:,} reported no tokens)" if usage.uncounted_calls else ""
    return (
        f"{usage.calls:,} calls{uncounted}, {usage.prompt_tokens:,} prompt tokens{prefix}, "
        f"{usage.completion_tokens:,} written"
    )
