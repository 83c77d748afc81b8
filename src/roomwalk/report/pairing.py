"""Which runs can be compared, and on which episodes.

A paired test means something only if both runs had the same task, so any other is refused.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.fields import folded
from roomwalk.errors import InputError
from roomwalk.evaluation.results import EpisodeResult
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.selection import select
from roomwalk.llm.settings import OPERATIONAL
from roomwalk.report.sources import Source, StoredRun, open_source, repeats_in
from roomwalk.world.episode import Episode
from roomwalk.world.geometry import wrap

Comparable = Run | Sequence[Run] | str | Path
Seeds = Sequence[EpisodeResult]
"""One episode's result with each seed."""

_ROUNDING_METRES = 0.02


@dataclass(frozen=True)
class RunResults:
    """A run, or its repeats with other seeds, or a file of predictions."""

    name: str
    sources: Sequence[Source]

    @property
    def marks(self) -> list[str]:
        labels = dict.fromkeys(label for source in self.sources for label in source.labels)
        return [*labels, *[f"{len(self.sources)} seeds"] * (len(self.sources) > 1)]

    @cached_property
    def _by_id(self) -> dict[str, list[EpisodeResult]]:
        results: dict[str, list[EpisodeResult]] = defaultdict(list)
        for record in chain.from_iterable(source.records() for source in self.sources):
            results[record.instr_id].append(EpisodeResult.of(record))
        return results

    @property
    def ids(self) -> set[str]:
        return set(self._by_id)

    @cached_property
    def scored(self) -> dict[str, Seeds]:
        """The episodes that every seed scored."""
        kept = {
            key: [result for result in results if result.outcome.metrics]
            for key, results in self._by_id.items()
        }
        return {key: seeds for key, seeds in kept.items() if len(seeds) == len(self.sources)}


def open_runs(
    runs: Sequence[Comparable],
    names: Sequence[str] | None,
    data: str | Path | None,
    split: str | None,
    episodes: str | Path | None,
) -> tuple[list[RunResults], dict[str, Episode] | None]:
    """The runs, and the episodes to which `split` or `episodes` narrows them."""
    if not runs:
        raise InputError("There is nothing to compare. Give one run or more, the baseline first.")
    if names and len(names) != len(runs):
        raise InputError(f"There are {len(runs)} runs and {len(names)} names. Give one for each.")
    opened = [_open(run, data, split, episodes) for run in runs]
    results = list(map(RunResults, names or _names_of(opened), opened))
    stored = [source for source in chain(*opened) if isinstance(source, StoredRun)]
    if not (stored and (split or episodes)):
        return results, None
    chosen = select(data or stored[0].run.config.data, split, episodes, needs_text=False)
    return results, {episode.instr_id: episode for episode in chosen.episodes}


def _open(
    run: Comparable, data: str | Path | None, split: str | None, episodes: str | Path | None
) -> Sequence[Source]:
    if isinstance(run, str | Path):
        if not (path := Path(run).expanduser()).is_dir():
            return [open_source(path, data, split, episodes)]
        repeats = [Run(folder) for folder in repeats_in(path) or [path]]
    else:
        repeats = [run] if isinstance(run, Run) else list(run)
    if not repeats or not all(isinstance(repeat, Run) for repeat in repeats):
        raise InputError("A list must hold the repeats of one run. Give other runs one by one.")
    _require_repeats(repeats)
    return [StoredRun(repeat, DataFolder(data) if data else None) for repeat in repeats]


def _require_repeats(runs: Sequence[Run]) -> None:
    def options(run: Run) -> dict[str, object]:
        config = run.config
        asked = config.settings | config.overridden
        settings = {key: value for key, value in asked.items() if key not in OPERATIONAL}
        flags = config.model_dump(include={"agent", "model", "map", "max_steps"})
        # Resuming a repeat brings its code's fingerprint up to date, if it would walk the same.
        prints = {f"{key} fingerprint": value for key, value in config.fingerprints.items()}
        episodes = {"choice of episodes": prints.pop("data fingerprint", None)}
        return flags | settings | episodes | prints

    first = options(runs[0])
    for run in runs[1:]:
        for key, value in options(run).items():
            if first.get(key, value) != value:
                raise InputError(
                    f"{run.folder}: is not a repeat of {runs[0].folder}, as its {key} differs. "
                    "Move it away, or compare the two as runs of their own."
                )


def _names_of(runs: Sequence[Sequence[Source]]) -> list[str]:
    """The shortest ends of their paths that tell them apart."""
    paths = [
        (first.path.parent if others else first.path).resolve().parts for first, *others in runs
    ]
    depth = 1
    while len({parts[-depth:] for parts in paths}) < len(set(paths)):
        depth += 1
    return [str(Path(*parts[-depth:])) for parts in paths]


def common_episodes(runs: Sequence[RunResults], only: Mapping[str, Episode] | None) -> list[str]:
    """The ids that all of them scored, and that are in `only` if it is given."""
    first = runs[0]
    for run in runs:
        if not run.scored:
            raise InputError(
                f"{run.name}: has no scored episode. Compare runs on a split with goals."
            )
    names = " and ".join(run.name for run in runs)
    if not (ids := set(first.scored).intersection(*(run.scored for run in runs))):
        raise InputError(
            f"{names} have no scored episode in common. "
            "Run them on the same split, with the same --sample and --seed."
        )
    if only is not None and not (ids := ids.intersection(only)):
        raise InputError(f"{names} scored none of the episodes that --episodes or --split names.")
    ordered = sorted(ids, key=lambda key: (len(key), key))
    for key in ordered:
        others = [(run.name, result.episode) for run in runs for result in run.scored[key]]
        others += [("the episodes that were named", only[key])] if only else []
        for name, episode in others[1:]:
            _require_same_task(first.name, others[0][1], name, episode)
    _require_same_buildings(runs, {first.scored[key][0].episode.scan for key in ordered})
    return ordered


def _require_same_task(name: str, episode: Episode, other_name: str, other: Episode) -> None:
    if episode == other:
        return
    differs = {
        "path": episode.route != other.route,
        "goal": set(episode.goal_viewpoints or ()) != set(other.goal_viewpoints or ()),
        "instruction": folded(episode.instruction) != folded(other.instruction),
        "heading": abs(wrap(episode.heading - other.heading)) > 0.5,
        "benchmark": episode.benchmark.name != other.benchmark.name,
    }
    for part in filter(differs.get, differs):
        raise InputError(
            f"Episode {episode.instr_id} has one {part} in {name} and another in {other_name}, "
            "so the two cannot be paired. Compare runs on the same episodes."
        )


def _require_same_buildings(runs: Sequence[RunResults], scans: set[str]) -> None:
    first, *later = runs
    data = _data_fingerprint(first)
    later = [run for run in later if not data or _data_fingerprint(run) != data]
    before = first.sources[0].links() if later else {}
    for run in later:
        for (scan, viewpoint), now in run.sources[0].links().items():
            was = before.get((scan, viewpoint), now)
            if scan in scans and (
                was.keys() != now.keys()
                or any(abs(was[end] - now[end]) > _ROUNDING_METRES for end in now)
            ):
                raise InputError(
                    f"Building {scan} has other links or distances in {run.name} than in "
                    f"{first.name}, for example at {viewpoint}. Run both on the same data."
                )


def _data_fingerprint(run: RunResults) -> str | None:
    source = run.sources[0]
    return source.run.config.fingerprints.get("data") if isinstance(source, StoredRun) else None
