"""Scores as a table. Apart from `results`, so that `roomwalk score` need not import the agents."""

from roomwalk.cli.output import say
from roomwalk.evaluation.statistics import Scores
from roomwalk.report.naming import metric_titles


def print_scores(scores: Scores) -> None:
    say(f"{'':<18}{'mean':>7}   {'95% interval' if scores.intervals else ''}".rstrip(), dim=True)
    for name, title in metric_titles(scores.length_unit).items():
        if (value := getattr(scores, name)) is not None:
            interval = scores.intervals.get(name)
            spread = f"{interval[0]:.1f} to {interval[1]:.1f}" if interval else ""
            say(f"{title:<18}{value:>7.2f}   {spread}".rstrip())
