"""Which episodes a command is about."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from roomwalk.api.options import RunOptions
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.fields import by_folded_name, folded
from roomwalk.data.formats.files import quoted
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
    origin: Mapping[str, object] = field(default_factory=dict)
    """For the record, how these were taken from the split or file."""

    def __reduce__(self) -> tuple[Callable[..., "Selection"], tuple[object, ...]]:
        """A Ray worker opens the data folder for itself."""
        return _reopen, (self.data.location, self.episodes, self.split, self.file)

    @property
    def recorded(self) -> dict[str, object]:
        return {
            "data": self.data.location,
            "split": self.split,
            "episodes_file": self.file and str(self.file),
            "episodes": len(self.episodes),
            **self.origin,
        }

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
    needs_text: bool = True,
) -> Selection:
    return select_episodes(RunOptions.of(locals()), needs_text)


def select_episodes(options: RunOptions, needs_text: bool = True) -> Selection:
    """Buildings, ids and failures narrow the episodes down; a limit or sample then takes some."""
    data, split, episodes, failed = options.data, options.split, options.episodes, None
    if options.failed_in:
        from roomwalk.evaluation.run_folder import Run  # Slow to import.

        earlier = Run(options.failed_in)
        failed = {
            each.instr_id: each.episode()
            for each in earlier.episodes()
            if each.metrics and not each.metrics.sr
        }
        data = data or earlier.config.data
        if not (split or episodes):
            split, episodes = earlier.config.split, earlier.config.episodes_file
    folder = open_data(data)
    file = Path(episodes).expanduser().resolve() if episodes else None
    if file:
        whole = Selection(folder, folder.episodes(file, needs_text), file=file)
    else:
        split = folder.split_name(split or DEFAULT_SPLIT)
        whole = Selection(folder, folder.split(split, needs_text), split)
    chosen = _named(whole, whole.episodes, options.buildings, "building", lambda each: each.scan)
    chosen = _named(whole, chosen, options.ids, "episode", lambda each: each.instr_id)
    origin: dict[str, object] = {}
    if failed is not None:
        origin["failed_in"] = str(options.failed_in)
        _warn_of_changed_failures(whole, failed)
        passed = [each.instr_id for each in chosen if each.instr_id not in failed]
        if options.ids and 0 < len(passed) < len(chosen):
            log.warning(f"{options.failed_in}: did not fail {quoted(passed)}, so that is not run.")
        if not (chosen := [each for each in chosen if each.instr_id in failed]):
            raise InputError(
                f"{options.failed_in}: failed none of these episodes of {whole.name}, so there is "
                "nothing to run. Check --failed-in."
            )
    if options.sample:
        origin["sample_seed"] = seed = (
            options.seed if options.sample_seed is None else options.sample_seed
        )
        chosen = spread_sample(chosen, options.sample, seed)
    if len(chosen := chosen[: options.limit]) < len(whole.episodes):
        origin["selected_from"] = len(whole.episodes)
    return replace(whole, episodes=chosen, origin=origin)


def _named(
    whole: Selection,
    episodes: list[Episode],
    names: Sequence[str],
    kind: str,
    name_of: Callable[[Episode], str],
) -> list[Episode]:
    if not names:
        return episodes
    present = set(map(name_of, episodes))
    spellings, wanted = by_folded_name(present), set()
    for name in names:
        if not (found := name if name in present else spellings.get(folded(name))):
            where = "" if episodes is whole.episodes else " in those buildings"
            raise InputError(
                f"{whole.name} has no {kind} {name!r}{where}. {suggest(name, present, 3)}"
            )
        wanted.add(found)
    return [each for each in episodes if name_of(each) in wanted]


def _warn_of_changed_failures(whole: Selection, failed: dict[str, Episode]) -> None:
    now = {each.instr_id: each for each in whole.episodes}
    if changed := [name for name, then in failed.items() if now.get(name) != then]:
        log.warning(
            f"{whole.file or whole.name}: {len(changed)} of the episodes that failed, such as "
            f"{changed[0]}, have changed or gone since. They are chosen by id all the same."
        )


def select_instruction(
    data: str | Path | None, instruction: str, start: str | None, heading: float
) -> Selection:
    """One episode with no goal."""
    from roomwalk.agents.base import checked_instruction  # `score` need not import the agents.

    instruction = checked_instruction(instruction)
    if not math.isfinite(heading):
        raise InputError(f"--heading is {heading}. Give degrees, from 0 to 360.")
    folder = open_data(data)
    scans = folder.scans()
    if start is None and len(scans) > 1:
        raise InputError(
            f"{folder.root}: has {len(scans)} buildings. Name a viewpoint with --from."
        )
    scan, start = _place_called(folder, start or next(iter(folder.graph(scans[0]).links)))
    folder.require_text(scan)
    return Selection(folder, [Episode("go_0", scan, instruction, heading % 360, (start,))])


def _place_called(folder: DataFolder, written: str) -> tuple[str, str]:
    """The building and viewpoint that `VIEWPOINT` or `BUILDING/VIEWPOINT` means."""
    places = [(scan, name) for scan in folder.scans() for name in folder.graph(scan).links]
    found = [each for each in places if written in (each[1], "/".join(each))] or [
        each for each in places if folded(written) in map(folded, (each[1], "/".join(each)))
    ]
    if not found:
        hint = suggest(written, dict.fromkeys(name for _, name in places))
        raise InputError(f"{folder.root}: has no viewpoint {written!r}. {hint}")
    if found[1:]:
        raise InputError(
            f"{folder.root}: has {len(found)} viewpoints called {written!r}. Say which, as in "
            f"--from {'/'.join(found[0])!r} or {'/'.join(found[1])!r}."
        )
    return found[0]
