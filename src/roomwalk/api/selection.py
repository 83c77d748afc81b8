"""Which episodes a command is about."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.fields import folded
from roomwalk.data.limits import MOST_INSTRUCTION_CHARACTERS
from roomwalk.errors import InputError, suggest
from roomwalk.world.episode import Episode, spread_sample

log = logging.getLogger(__name__)

DEFAULT_SPLIT = "val_unseen"


@dataclass(frozen=True)
class Selection:
    data: DataFolder
    episodes: list[Episode]
    split: str | None = None
    file: Path | None = None
    limit: int | None = None
    sample: int | None = None

    def __reduce__(self) -> tuple[Callable[..., "Selection"], tuple[object, ...]]:
        """A Ray worker opens the data folder for itself."""
        rest = (self.episodes, self.split, self.file, self.limit, self.sample)
        return _reopen, (self.data.location, *rest)

    @property
    def name(self) -> str:
        return self.split or (self.file.stem if self.file else "go")

    @property
    def max_steps(self) -> int:
        """The limit that fits the benchmark. It is one for all, so it tells nothing of a path."""
        return max(episode.benchmark.max_steps for episode in self.episodes)


def _reopen(location: str, *rest: Any) -> Selection:
    return Selection(DataFolder(location), *rest)


def open_data(location: str | Path | None) -> DataFolder:
    data = DataFolder(location)
    is_sample = data.location == "sample"
    log.info(f"Data: {'the sample house (model-written)' if is_sample else data.location}")
    return data


def select(
    data: str | Path | None,
    split: str | None,
    episodes: str | Path | None,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    needs_text: bool = True,
) -> Selection:
    if split and episodes:
        raise InputError("--split and --episodes both name the episodes. Give one of them.")
    if limit is not None and sample is not None:
        raise InputError(
            "--limit takes the first episodes and --sample a spread. Give one of them."
        )
    require_positive(limit=limit, sample=sample)
    folder = open_data(data)
    file = Path(episodes).expanduser().resolve() if episodes else None
    if file:
        split, chosen = None, folder.episodes(file, needs_text)
    else:
        split = folder.split_name(split or DEFAULT_SPLIT)
        chosen = folder.split(split, needs_text)
    chosen = spread_sample(chosen, sample, seed) if sample else chosen[:limit]
    return Selection(folder, chosen, split, file, limit, sample)


def require_positive(**flags: int | None) -> None:
    for name, value in flags.items():
        if value is not None and value < 1:
            raise InputError(f"--{name.replace('_', '-')} is {value}. Make it 1 or more.")


def select_instruction(
    data: str | Path | None, instruction: str, start: str | None, heading: float
) -> Selection:
    """One episode with no goal."""
    instruction = " ".join(instruction.encode(errors="replace").decode().split())
    if not instruction:
        raise InputError('The instruction is empty. Give one, such as "Go to the kitchen".')
    if len(instruction) > MOST_INSTRUCTION_CHARACTERS:
        raise InputError(
            f"The instruction has {len(instruction):,} characters, and the limit is "
            f"{MOST_INSTRUCTION_CHARACTERS:,}. Shorten it."
        )
    if not math.isfinite(heading):
        raise InputError(f"--heading is {heading}. Give degrees, from 0 to 360.")
    folder = open_data(data)
    scans = folder.scans()
    if start is None and len(scans) > 1:
        raise InputError(
            f"{folder.root}: has {len(scans)} buildings. Name a viewpoint with --from."
        )
    start = start or next(iter(folder.graph(scans[0]).links))
    scan = next((each for each in scans if start in folder.graph(each).links), None)
    if scan is None:
        homes = {name: each for each in scans for name in folder.graph(each).links}
        alike = [name for name in homes if folded(name) == folded(start)]
        if len(alike) != 1:
            raise InputError(f"{folder.root}: has no viewpoint {start!r}. {suggest(start, homes)}")
        start, scan = alike[0], homes[alike[0]]
    folder.require_text(scan)
    return Selection(folder, [Episode("go_0", scan, instruction, heading % 360, (start,))])
