"""Comparing runs, and other tools' predictions, episode by episode."""

import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from roomwalk.api.report import Predictions, open_source, repeats_in
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.episodes import read_episodes
from roomwalk.data.formats.fields import folded
from roomwalk.errors import InputError
from roomwalk.evaluation.results import EpisodeResult
from roomwalk.evaluation.run_folder import METRICS, Run, count_ended
from roomwalk.evaluation.selection import select
from roomwalk.evaluation.statistics import Scores
from roomwalk.llm.settings import OPERATIONAL
from roomwalk.report.comparison import Comparison, RunResults
from roomwalk.report.naming import marks_with_progress
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)


def compare(
    *runs: Run | Sequence[Run] | str | Path,
    names: Sequence[str] | None = None,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
) -> Comparison:
    """Measure each later run against the first, on the episodes that all of them scored.

    A list of runs, or a folder of them from `repeats`, counts as one. `split` or `episodes` keeps
    only its episodes. A file of predictions needs `data`.
    """
    if not runs:
        raise InputError("There is nothing to compare. Give one run or more, the baseline first.")
    if names and len(names) != len(runs):
        raise InputError(f"There are {len(runs)} runs and {len(names)} names. Give one for each.")
    sources = [_open(each, data, split, episodes) for each in runs]
    stored = [each[0] for each in sources if not isinstance(each, Predictions)]
    # Predictions are read against these flags, which narrows the common episodes already.
    only = _named_episodes(stored[0], data, split, episodes) if len(stored) == len(runs) else None
    results = list(map(results_of, sources, names or _names_of(sources)))
    comparison = Comparison.of(results, only)
    first, *later = (
        {key: seeds[0].episode for key, seeds in each.scored.items()} for each in results
    )
    if moved := _differing(first, only or {}, _ends):
        log.warning(
            f"Episode {moved[0]} has another start or goal in {episodes or split} than in the run. "
            "The run's own count here; `roomwalk score` scores it against others."
        )
    for other, run in zip(later, results[1:], strict=True):
        if changed := _differing(first, other, _as_given):
            log.warning(
                f"{run.name}: {len(changed)} of its episodes, such as {changed[0]}, have another "
                f"instruction or heading than in {results[0].name}. They are paired all the same."
            )
    if stored:
        _warn_of_other_buildings(*stored)
    return comparison


def _warn_of_other_buildings(first: Run, *later: Run) -> None:
    data = first.config.fingerprints.get("data")
    others = [each for each in later if each.config.fingerprints.get("data") != data]
    before = _ways_offered(first) if others else {}
    for other in others:
        for (scan, viewpoint), now in _ways_offered(other).items():
            was = before.get((scan, viewpoint), now)
            if was.keys() != now.keys() or any(abs(was[end] - now[end]) > 0.02 for end in now):
                log.warning(
                    f"{other.folder}: {scan} has other links or distances than in {first.folder}, "
                    f"as at {viewpoint}. To compare the agents, run both on the same data."
                )
                break


def _ways_offered(run: Run) -> dict[tuple[str, str], dict[str, float]]:
    return {
        (record.scan, step.viewpoint): {way.id: way.distance or 0.0 for way in step.options}
        for record in run.episodes()
        for step in record.steps
    }


def results_of(source: Sequence[Run] | Predictions, name: str) -> RunResults:
    if isinstance(source, Predictions):
        seeds, summary, marks = [source.episodes()], source.scores, []
    else:
        _require_repeats(source)
        seeds = [run.episodes() for run in source]
        finished = (run.metrics for run in source if (run.folder / METRICS).exists())
        summary = next(finished, Scores(episodes=0))
        each_marks = (marks_with_progress(run.config, count_ended(run)) for run in source)
        marks = list(dict.fromkeys(mark for each in each_marks for mark in each))
        marks += [f"{len(source)} seeds"] * (len(source) > 1)
    marks += ["not the benchmark's official metrics"] * bool(summary.caveat)
    return RunResults(name, marks, summary, [list(map(EpisodeResult.of, each)) for each in seeds])


def _open(
    source: Run | Sequence[Run] | str | Path,
    data: str | Path | None,
    split: str | None,
    episodes: str | Path | None,
) -> Sequence[Run] | Predictions:
    if not isinstance(source, Run | str | Path):
        if not source or not all(isinstance(each, Run) for each in source):
            raise InputError("A list must hold the repeats of one run. Give others one by one.")
        return source
    if not isinstance(source, Run) and (repeats := repeats_in(Path(source).expanduser())):
        return [Run(each) for each in repeats]
    found = open_source(source, data, split, episodes)
    return [found] if isinstance(found, Run) else found


def _require_repeats(runs: Sequence[Run]) -> None:
    def options(run: Run) -> dict[str, object]:
        config = run.config
        asked = config.settings | config.overridden
        settings = {key: each for key, each in asked.items() if key not in OPERATIONAL}
        flags = config.model_dump(include={"agent", "model", "map", "max_steps"})
        # Resuming a repeat brings its code's fingerprint up to date, if it would walk the same.
        prints = {f"{key} fingerprint": each for key, each in config.fingerprints.items()}
        return (
            flags | settings | {"choice of episodes": prints.pop("data fingerprint", None)} | prints
        )

    first = options(runs[0])
    for run in runs[1:]:
        if differing := [key for key, each in options(run).items() if first.get(key, each) != each]:
            raise InputError(
                f"{run.folder}: is no repeat of {runs[0].folder}, as its {differing[0]} differs. "
                "Move it away, or compare the two as runs of their own."
            )


def _named_episodes(
    first: Run, data: str | Path | None, split: str | None, episodes: str | Path | None
) -> dict[str, Episode] | None:
    if split:
        chosen = select(data or first.config.data, split, episodes, needs_text=False)
        return {each.instr_id: each for each in chosen.episodes}
    if data:
        root = DataFolder(data).root
        log.warning(f"{root} is not read: only --split and files of predictions need --data.")
    if episodes:
        return {each.instr_id: each for each in read_episodes(Path(episodes).expanduser())}
    return None


def _differing(
    first: Mapping[str, Episode], second: Mapping[str, Episode], part: Callable[[Episode], object]
) -> list[str]:
    return [key for key in first if key in second and part(first[key]) != part(second[key])]


def _as_given(episode: Episode) -> tuple[str, int]:
    return folded(episode.instruction), round(episode.heading) % 360


def _ends(episode: Episode) -> tuple[str, set[str]]:
    return folded(episode.start), set(map(folded, episode.goal_viewpoints or episode.path[-1:]))


def _names_of(sources: Sequence[Sequence[Run] | Predictions]) -> list[str]:
    """The shortest ends of their paths that tell them apart."""

    def path(source: Sequence[Run] | Predictions) -> Path:
        if isinstance(source, Predictions):
            return source.file
        return source[0].folder.parent if len(source) > 1 else source[0].folder

    paths = [path(each).resolve().parts for each in sources]
    depth = 1
    while len({parts[-depth:] for parts in paths}) < len(set(paths)):
        depth += 1
    return [str(Path(*parts[-depth:])) for parts in paths]
