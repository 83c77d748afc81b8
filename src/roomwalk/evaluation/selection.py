"""Which episodes a command is about."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.fields import by_folded_name, folded
from roomwalk.data.formats.files import quoted
from roomwalk.errors import InputError, suggest
from roomwalk.evaluation.marks import Mark, partial_split
from roomwalk.evaluation.options import EpisodeOptions
from roomwalk.tours.robot_map_poses import start_at
from roomwalk.world.episode import Episode, spread_sample
from roomwalk.world.robot import Pose

log = logging.getLogger(__name__)

DEFAULT_SPLIT = "val_unseen"
_MOST_BUILDINGS_SEARCHED = 20
"""Finding a place by its title reads every building, which in R2R, with no titles, is slow."""


@dataclass(frozen=True)
class Selection:
    data: DataFolder
    episodes: list[Episode]
    split: str | None = None
    file: Path | None = None
    origin: Mapping[str, object] = field(default_factory=dict)
    """For the record, how these were taken from the split or file."""
    marks: Sequence[Mark] = ()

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
    given = {"data": data, "split": split, "episodes": episodes, "limit": limit}
    return select_episodes(EpisodeOptions.parse(given, "Option"), needs_text)


def select_episodes(options: EpisodeOptions, needs_text: bool = True) -> Selection:
    """Buildings, ids and failures narrow the episodes down; a limit or sample then takes some."""
    origin: dict[str, object] = {}
    if options.failed_in:
        origin["failed_in"] = str(options.failed_in)
        whole, failed = _with_failures(options, needs_text)
    else:
        data = open_data(options.data)
        whole, failed = _whole(data, options.split, options.episodes, needs_text), None
    chosen = _named(whole, whole.episodes, options.buildings, "building", attrgetter("scan"))
    chosen = _named(whole, chosen, options.ids, "episode", attrgetter("instr_id"))
    if failed is not None:
        passed = [episode.instr_id for episode in chosen if episode.instr_id not in failed]
        if not (chosen := [episode for episode in chosen if episode.instr_id in failed]):
            raise InputError(
                f"{options.failed_in}: failed none of these episodes of {whole.name}, so there is "
                "nothing to run. Check --failed-in."
            )
        if options.ids and passed:
            log.warning(f"{options.failed_in}: did not fail {quoted(passed)}, so that is not run.")
    if options.sample:
        origin["sample_seed"] = seed = (
            options.seed if options.sample_seed is None else options.sample_seed
        )
        chosen = spread_sample(chosen, options.sample, seed)
    if len(chosen := chosen[: options.limit]) < len(whole.episodes):
        origin["selected_from"] = len(whole.episodes)
    return replace(whole, episodes=chosen, origin=origin)


def _whole(
    data: DataFolder, split: str | None, episodes: str | Path | None, needs_text: bool
) -> Selection:
    if episodes:
        file = Path(episodes).expanduser().resolve()
        return Selection(data, data.episodes(file, needs_text), file=file)
    name = data.split_name(split or DEFAULT_SPLIT)
    found = data.read_split(name, needs_text)
    marks = [partial_split(name, len(found.episodes), found.total)]
    return Selection(data, found.episodes, name, marks=marks if found.missing_buildings else ())


def _with_failures(options: EpisodeOptions, needs_text: bool) -> tuple[Selection, set[str]]:
    """The episodes to choose from, and the ids of those that the earlier run failed."""
    from roomwalk.evaluation.run_folder import Run, stored_episodes  # Slow to import.

    earlier = Run(str(options.failed_in))
    config, records = earlier.config, list(stored_episodes(earlier))
    stored = {record.instr_id: record.episode() for record in records}
    failed = {record.instr_id for record in records if record.metrics and not record.metrics.sr}
    data = open_data(options.data or config.data_if_here)
    if options.split or options.episodes:
        whole = _whole(data, options.split, options.episodes, needs_text)
        for episode in whole.episodes:
            if episode.instr_id in failed and episode.route != stored[episode.instr_id].route:
                raise InputError(
                    f"{whole.file or whole.name}: episode {episode.instr_id} has another path "
                    f"than in {earlier.folder}. Drop --split and --episodes to take the run's own."
                )
        return whole, failed
    # The split or file may have been edited or deleted since, so the stored episodes win.
    whole = Selection(
        data, [], config.split, Path(config.episodes_file) if config.episodes_file else None
    )
    with suppress(InputError):
        whole = _whole(data, config.split, config.episodes_file, needs_text)
    episodes = {episode.instr_id: episode for episode in whole.episodes}
    for instr_id in sorted(stored):
        if episodes.get(instr_id) != stored[instr_id]:
            episodes[instr_id] = checked_episode(data, stored[instr_id], earlier.folder, needs_text)
    return replace(whole, episodes=list(episodes.values())), failed


def checked_episode(data: DataFolder, episode: Episode, run: Path, needs_text: bool) -> Episode:
    """An episode that a run stored, if it can be walked in this data."""
    where = f"{run}, episode {episode.instr_id}"
    if episode.scan != data.find_scan(episode.scan):
        raise InputError(
            f"{where}: building {episode.scan!r} is not in {data.root}. "
            "Point --data at the folder that has it."
        )
    if needs_text:
        data.require_text(episode.scan)
    return replace(episode, path=data.check_path(episode.scan, episode.path, where))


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
    return [episode for episode in episodes if name_of(episode) in wanted]


def select_instruction(
    data: str | Path | None,
    instruction: str,
    start: str | None,
    heading: float,
    pose: Pose | None = None,
) -> Selection:
    """One episode with no goal."""
    from roomwalk.agents.base import checked_instruction  # `score` need not import the agents.

    instruction = checked_instruction(instruction)
    if not math.isfinite(heading):
        raise InputError(f"--heading is {heading}. Give degrees, from 0 to 360.")
    folder = open_data(data)
    scans = folder.scans()
    if pose:
        mapped = [scan for scan in scans if folder.has_grid(scan)] or scans[:1]
        if len(mapped) > 1:
            raise InputError(
                f"{folder.root}: has {len(mapped)} robots' maps, and a pose does not say which. "
                "Perceive each map into a folder of its own."
            )
        start, heading = start_at(folder.building(mapped[0]), pose)
        episode = Episode("go_0", mapped[0], instruction, heading, (start,), pose=pose)
        return Selection(folder, [episode])
    if start is None and len(scans) > 1:
        raise InputError(
            f"{folder.root}: has {len(scans)} buildings. Name a viewpoint with --from."
        )
    scan, start = _place_called(folder, start or next(iter(folder.graph(scans[0]).links)))
    folder.require_text(scan)
    return Selection(folder, [Episode("go_0", scan, instruction, heading % 360, (start,))])


def _place_called(folder: DataFolder, written: str) -> tuple[str, str]:
    """The building and viewpoint that `PLACE` or `BUILDING/PLACE` means, by id or by title."""
    places = [(scan, name) for scan in folder.scans() for name in folder.graph(scan).links]

    def matching(name_of: Callable[[str, str], str]) -> list[tuple[str, str]]:
        names = {place: name_of(*place) for place in places}
        return [
            (scan, viewpoint)
            for (scan, viewpoint), name in names.items()
            if name and folded(written) in (folded(name), folded(f"{scan}/{name}"))
        ]

    found = [place for place in places if written in (place[1], "/".join(place))]
    found = found or matching(lambda scan, viewpoint: viewpoint)
    if not found and len(folder.scans()) <= _MOST_BUILDINGS_SEARCHED:
        found = matching(lambda scan, viewpoint: folder.building(scan).scenes[viewpoint].title)
    if not found:
        hint = suggest(written, dict.fromkeys(name for _, name in places))
        raise InputError(f"{folder.root}: has no viewpoint {written!r}. {hint}")
    if found[1:]:
        raise InputError(
            f"{folder.root}: has {len(found)} viewpoints called {written!r}. Say which, as in "
            f"--from {'/'.join(found[0])!r} or {'/'.join(found[1])!r}."
        )
    return found[0]
