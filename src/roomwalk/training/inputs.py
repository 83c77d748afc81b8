"""What every `roomwalk train` checks before its work starts, and not after an hour of it."""

from pathlib import Path

from roomwalk.errors import InputError
from roomwalk.evaluation.selection import Selection, select


def training_episodes(
    data: str | Path | None,
    split: str | None,
    episodes: str | Path | None,
    limit: int | None = None,
) -> Selection:
    chosen = select(data, split or (None if episodes else "train"), episodes, limit)
    if not all(episode.has_goal for episode in chosen.episodes):
        raise InputError(f"{chosen.name} has no reference paths to learn from. Use --split train.")
    return chosen


def new_file(out: str | Path) -> Path:
    path = Path(out)
    if path.exists():
        raise InputError(f"{path}: already exists. Delete it, or give another --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
