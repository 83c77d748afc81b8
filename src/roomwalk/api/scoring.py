"""Scoring a file of predictions."""

import logging
from pathlib import Path

from roomwalk.api.selection import select
from roomwalk.errors import InputError
from roomwalk.evaluation.metrics import measure
from roomwalk.evaluation.run_folder import SUBMISSION
from roomwalk.evaluation.statistics import Scores
from roomwalk.evaluation.summary import score_episodes
from roomwalk.world.data_folder import DataFolder
from roomwalk.world.episode import Episode
from roomwalk.world.formats.predictions import read_predictions

log = logging.getLogger(__name__)


def score(
    predictions: str | Path,
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
) -> Scores:
    """Score a file in the leaderboard's or NavGPT's format, on the episodes that it has."""
    file = Path(predictions)
    file = file / SUBMISSION if file.is_dir() else file
    paths = read_predictions(file)
    chosen = select(data, split, episodes)
    present = [episode for episode in chosen.episodes if episode.instr_id in paths]
    if not present:
        raise InputError(
            f"{file}: has none of the episodes of {chosen.name} in {chosen.data.location}. "
            "Check --data, and --split or --episodes."
        )
    if not all(episode.has_goal for episode in present):
        raise InputError(f"{chosen.name} has no goals, so only its leaderboard can score {file}.")
    scored = []
    for episode in present:
        path = paths[episode.instr_id]
        _check_walk(chosen.data, episode, path, f"{file}, episode {episode.instr_id}")
        scored.append((episode, measure(chosen.data.graph(episode.scan), episode.path, path)))
    if unknown := len(paths) - len(present):
        log.warning(f"{unknown} predictions are not of {chosen.name}, and were skipped.")
    if absent := len(chosen.episodes) - len(present):
        log.warning(
            f"{absent} of the {len(chosen.episodes)} episodes of {chosen.name} are absent from "
            f"{file.name}. The scores cover the other {len(present)}."
        )
    return score_episodes(chosen.data, scored, absent)


def _check_walk(data: DataFolder, episode: Episode, path: tuple[str, ...], where: str) -> None:
    if path[:1] != (episode.start,):
        found = f"starts at {path[0]}" if path else "is empty"
        raise InputError(f"{where}: the path {found}. It must start at {episode.start}.")
    data.check_path(episode.scan, path, where)
