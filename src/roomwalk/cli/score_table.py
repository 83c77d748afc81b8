"""Scores as a table. Apart from `results`, so that `roomwalk score` need not import the agents."""

from typing import TYPE_CHECKING

from roomwalk.cli.output import say

if TYPE_CHECKING:
    from roomwalk.evaluation.statistics import Scores


def print_scores(scores: "Scores") -> None:
    from roomwalk.report.naming import metric_titles

    say(f"{'':<18}{'mean':>7}   {'95% interval' if scores.intervals else ''}".rstrip(), dim=True)
    for name, title in metric_titles(scores.length_unit).items():
        if (value := getattr(scores, name)) is not None:
            interval = scores.intervals.get(name)
            spread = f"{interval[0]:.1f} to {interval[1]:.1f}" if interval else ""
            say(f"{title:<18}{value:>7.2f}   {spread}".rstrip())
