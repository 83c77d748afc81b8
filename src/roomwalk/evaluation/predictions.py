"""A file of predicted walks, matched to its episodes and scored."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.fields import folded
from roomwalk.data.formats.predictions import read_predictions
from roomwalk.errors import InputError
from roomwalk.evaluation.marks import Mark, partial_predictions
from roomwalk.evaluation.metrics import measure_episode
from roomwalk.evaluation.selection import Selection, checked_episode, open_data, select
from roomwalk.evaluation.statistics import Scores, score_episodes
from roomwalk.world.episode import SUBMISSION, Episode

if TYPE_CHECKING:
    from roomwalk.evaluation.run_folder import Run

log = logging.getLogger(__name__)

_Walk = tuple[str, ...]


def predictions_file(given: str | Path) -> Path:
    """The file itself or, for a run's folder, its submission."""
    path = Path(given).expanduser()
    for seed in sorted(path.glob(f"seed-*/{SUBMISSION}")):
        raise InputError(f"{path}: holds several runs. Give one, such as {seed.parent}.")
    return path / SUBMISSION if path.is_dir() else path


@dataclass(frozen=True)
class Walks:
    """Predictions, matched to their episodes and checked against the graphs."""

    chosen: Selection
    pairs: list[tuple[Episode, _Walk]]
    absent: int
    """How many episodes of the split or file have no prediction."""
    marks: list[Mark]

    @classmethod
    def read(
        cls, file: Path, data: str | Path | None, split: str | None, episodes: str | Path | None
    ) -> Self:
        """A run's own file is scored against the episodes that it stored, unless given others."""
        run = _run_that_wrote(file)
        if run and run.config.map == "known":
            raise InputError(
                f"{file.parent}: was run with --map known, so it has no submission to score. "
                "Its scores are in its metrics.json and its report."
            )
        paths = read_predictions(file)
        data = data or (run.config.data_if_here if run else None)
        marks = run.config.marks if run else []
        if run and not (split or episodes):
            chosen, planned = _stored_selection(run, data), run.config.episodes
            total = run.config.selected_from or planned
        else:
            chosen = select(data, split, episodes, needs_text=False)
            total = planned = len(chosen.episodes)
            of_the_agent = [mark for mark in marks if mark.kind not in ("subset", "partial_split")]
            marks = [*chosen.marks, *of_the_agent]
        pairs = _checked_pairs(file, chosen, paths)
        if len(pairs) < planned:
            marks = [partial_predictions(len(pairs), planned), *marks]
        if unknown := len(paths) - len(pairs):
            log.warning(f"{unknown} predictions are not of {chosen.name}, and were skipped.")
        if aimless := sum(not episode.has_goal for episode, _ in pairs):
            log.warning(f"{aimless} episodes have no goal, and are not scored.")
        return cls(chosen, pairs, total - len(pairs), marks)

    def scores(self) -> Scores:
        data = self.chosen.data
        scored = [
            (episode, measure_episode(data.graph(episode.scan), episode, path))
            for episode, path in self.pairs
            if episode.has_goal
        ]
        return score_episodes(data, scored, self.absent, self.marks)


def _run_that_wrote(file: Path) -> "Run | None":
    if file.name in (SUBMISSION, "episodes.jsonl") and file.with_name("config.json").is_file():
        from roomwalk.evaluation.run_folder import Run  # Slow to import.

        with suppress(InputError):  # Other tools have a config.json too.
            return Run(file.parent)
    return None


def _stored_selection(run: "Run", data: str | Path | None) -> Selection:
    from roomwalk.evaluation.run_folder import stored_episodes

    config, folder = run.config, open_data(data)
    episodes = {
        record.instr_id: checked_episode(folder, record.episode(), run.folder, needs_text=False)
        for record in stored_episodes(run)
    }
    if not episodes:
        raise InputError(f"{run.folder}: has no stored episodes. Give --split or --episodes.")
    file = Path(config.episodes_file) if config.episodes_file else None
    return Selection(folder, [*episodes.values()], config.split, file)


def _checked_pairs(
    file: Path, chosen: Selection, paths: Mapping[str, _Walk]
) -> list[tuple[Episode, _Walk]]:
    pairs = [
        (episode, _walkable(chosen.data, episode, path, f"{file}, episode {episode.instr_id}"))
        for episode, path in _matched(chosen.episodes, paths)
    ]
    if not pairs:
        raise InputError(
            f"{file}: has none of the episodes of {chosen.name} in {chosen.data.location}. "
            f"Its ids look like {next(iter(paths))}, and those like "
            f"{chosen.episodes[0].instr_id}. Check --data, and --split or --episodes."
        )
    if not any(episode.has_goal for episode, _ in pairs):
        raise InputError(
            f"{chosen.name} has no goals, so only its leaderboard can score {file}. Its walks "
            f"are valid, and cover {len(pairs)} of the {len(chosen.episodes)} episodes."
        )
    return pairs


def _matched(episodes: list[Episode], paths: Mapping[str, _Walk]) -> list[tuple[Episode, _Walk]]:
    exact = {episode.instr_id for episode in episodes}
    others = {folded(name): path for name, path in paths.items() if name not in exact}
    for benchmark in {episode.benchmark for episode in episodes}:
        others |= {benchmark.episode_id(name): path for name, path in others.items()}
    found = (
        (episode, paths.get(episode.instr_id, others.get(folded(episode.instr_id))))
        for episode in episodes
    )
    return [(episode, path) for episode, path in found if path is not None]


def _walkable(data: DataFolder, episode: Episode, given: _Walk, where: str) -> _Walk:
    path = data.check_path(episode.scan, given, where)
    if path[:1] != (episode.start,):
        found = f"starts at {path[0]}" if path else "is empty"
        raise InputError(f"{where}: the path {found}. It must start at {episode.start}.")
    return path
