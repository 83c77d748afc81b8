"""Scoring a file of predictions."""

from pathlib import Path

from roomwalk.evaluation.predictions import Walks, predictions_file
from roomwalk.evaluation.statistics import Scores


def score(
    predictions: str | Path,
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
) -> Scores:
    """Score a file in a leaderboard's or NavGPT's format, or a run's folder.

    If the file lacks some of the episodes, the scores cover the others, and `marks` says so.
    """
    return Walks.read(predictions_file(predictions), data, split, episodes).scores()
