"""Scoring a file of predictions."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from roomwalk.api.selection import Selection, select
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.fields import folded
from roomwalk.data.formats.files import read_json
from roomwalk.data.formats.predictions import read_predictions
from roomwalk.errors import InputError
from roomwalk.evaluation.metrics import measure_episode
from roomwalk.evaluation.statistics import Scores, score_episodes
from roomwalk.world.episode import SUBMISSION, Episode

log = logging.getLogger(__name__)

_Walk = tuple[str, ...]


def score(
    predictions: str | Path,
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
) -> Scores:
    """Score a file in a leaderboard's or NavGPT's format, on the episodes that it has."""
    file = Path(predictions).expanduser()
    if file.is_dir():
        for seed in sorted(file.glob(f"seed-*/{SUBMISSION}")):
            raise InputError(f"{file}: holds several runs. Give one, such as {seed.parent}.")
        file /= SUBMISSION
    return Walks.read(file, data, split, episodes).scores()


@dataclass(frozen=True)
class Walks:
    """Predictions, matched to their episodes and checked against the graphs."""

    chosen: Selection
    pairs: list[tuple[Episode, _Walk]]

    @classmethod
    def read(
        cls, file: Path, data: str | Path | None, split: str | None, episodes: str | Path | None
    ) -> Self:
        run = _config_beside(file)
        if run.get("map") == "known":
            raise InputError(
                f"{file.parent}: was run with --map known, so it has no submission to score. "
                "Its scores are in its metrics.json and its report."
            )
        paths = read_predictions(file)
        if not (split or episodes):  # Other episodes may have the same ids, and other goals.
            split, episodes = run.get("split"), run.get("episodes_file")
        if not data and (own := run.get("data")) and (own == "sample" or Path(own).is_dir()):
            data = own
        chosen = select(data, split, episodes, needs_text=False)
        present = _matched(chosen.episodes, paths)
        if chosen.file and str(chosen.file) == run.get("episodes_file"):
            _warn_if_edited(chosen, file.parent)
        if not present:
            raise InputError(
                f"{file}: has none of the episodes of {chosen.name} in {chosen.data.location}. "
                f"Its ids look like {next(iter(paths))}, and those like "
                f"{chosen.episodes[0].instr_id}. Check --data, and --split or --episodes."
            )
        pairs = [
            (each, _walkable(chosen.data, each, path, f"{file}, episode {each.instr_id}"))
            for each, path in present
        ]
        if not any(each.has_goal for each, _ in pairs):
            raise InputError(
                f"{chosen.name} has no goals, so only its leaderboard can score {file}. Its walks "
                f"are valid, and cover {len(pairs)} of the {len(chosen.episodes)} episodes."
            )
        if unknown := len(paths) - len(pairs):
            log.warning(f"{unknown} predictions are not of {chosen.name}, and were skipped.")
        if absent := len(chosen.episodes) - len(pairs):
            log.warning(
                f"{absent} of the {len(chosen.episodes)} episodes of {chosen.name} are absent from "
                f"{file.name}. The scores cover the other {len(pairs)}."
            )
        if aimless := sum(not each.has_goal for each, _ in pairs):
            log.warning(f"{aimless} episodes have no goal, and are not scored.")
        return cls(chosen, pairs)

    def scores(self) -> Scores:
        data = self.chosen.data
        scored = [
            (episode, measure_episode(data.graph(episode.scan), episode, path))
            for episode, path in self.pairs
            if episode.has_goal
        ]
        scores = score_episodes(data, scored, len(self.chosen.episodes) - len(self.pairs))
        if scores.caveat:
            log.warning(scores.caveat)
        return scores


def _config_beside(file: Path) -> dict[str, Any]:
    """That of the run which wrote this file, or nothing."""
    if file.name in (SUBMISSION, "episodes.jsonl"):
        with suppress(InputError):
            if isinstance(config := read_json(file.with_name("config.json")), dict):
                return config
    return {}


def _warn_if_edited(chosen: Selection, folder: Path) -> None:
    from roomwalk.evaluation.run_folder import Run  # Slow to import.

    now = {each.instr_id: each for each in chosen.episodes}
    with suppress(InputError):
        for then in (record.episode() for record in Run(folder).episodes()):
            if now.get(then.instr_id, then) != then:
                log.warning(
                    f"{chosen.file}: episode {then.instr_id} has changed since {folder} was run. "
                    "These scores are against the file as it is now."
                )
                return


def _matched(episodes: list[Episode], paths: Mapping[str, _Walk]) -> list[tuple[Episode, _Walk]]:
    exact = {each.instr_id for each in episodes}
    others = {folded(name): path for name, path in paths.items() if name not in exact}
    for benchmark in {each.benchmark for each in episodes}:
        others |= {benchmark.episode_id(name): path for name, path in others.items()}
    found = (
        (each, paths.get(each.instr_id, others.get(folded(each.instr_id)))) for each in episodes
    )
    return [(episode, path) for episode, path in found if path is not None]


def _walkable(data: DataFolder, episode: Episode, given: _Walk, where: str) -> _Walk:
    path = data.check_path(episode.scan, given, where)
    if path[:1] != (episode.start,):
        found = f"starts at {path[0]}" if path else "is empty"
        raise InputError(f"{where}: the path {found}. It must start at {episode.start}.")
    return path
