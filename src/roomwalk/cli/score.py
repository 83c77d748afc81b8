"""`roomwalk score`"""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from roomwalk.cli import options
from roomwalk.cli.output import say

if TYPE_CHECKING:
    from roomwalk.evaluation.marks import Mark
    from roomwalk.evaluation.statistics import Scores


def score(
    file: Annotated[
        Path,
        Argument(help="A file of walks in a leaderboard's or NavGPT's format, or a run's folder."),
    ],
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score the walks that another tool predicted.

    By default they are scored against the val_unseen split.
    """
    from roomwalk.api import score as scoring

    scores = scoring.score(file, data=data, split=split, episodes=episodes)
    if as_json:
        say(scores.model_dump_json(exclude_none=True))
    else:
        marks = f" ({'; '.join(mark.label for mark in scores.marks)})" if scores.marks else ""
        say(f"{file.name}{marks}: {scores.episodes} scored, {scores.absent} absent", bold=True)
        print_scores(scores)


def print_scores(scores: "Scores") -> None:
    from roomwalk.report.naming import metric_titles

    say(f"{'':<18}{'mean':>7}   {'95% interval' if scores.intervals else ''}".rstrip(), dim=True)
    titles = metric_titles(scores.length_unit)
    for name in dict.fromkeys([*scores.leading_metrics, *titles]):
        if (value := getattr(scores, name)) is not None:
            interval = scores.intervals.get(name)
            spread = f"{interval[0]:.1f} to {interval[1]:.1f}" if interval else ""
            say(f"{titles[name]:<18}{value:>7.2f}   {spread}".rstrip())
    print_marks(scores.marks)
    if scores.caveat:
        say(f"Note: {scores.caveat}")


def print_marks(marks: Iterable["Mark"]) -> None:
    for mark in marks:
        if mark.sentence:
            say(f"Note: {mark.sentence}")
