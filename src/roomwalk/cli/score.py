"""`roomwalk score`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from roomwalk.cli import options
from roomwalk.cli.output import say


def score(
    file: Annotated[Path, Argument(help="Predictions, in a leaderboard's or NavGPT's format.")],
    data: options.Data = None,
    split: options.Split = None,
    episodes: options.Episodes = None,
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a file of predictions, by default on val_unseen."""
    from roomwalk.api import score as scoring
    from roomwalk.cli.score_table import print_scores

    scores = scoring.score(file, data=data, split=split, episodes=episodes)
    if as_json:
        say(scores.model_dump_json(exclude_none=True))
    else:
        say(f"{file.name}: {scores.episodes} scored, {scores.absent} absent", bold=True)
        print_scores(scores)
