"""Comparing runs, and other tools' predictions, episode by episode."""

from collections.abc import Sequence
from pathlib import Path

from roomwalk.api.report import Predictions, open_source
from roomwalk.errors import InputError
from roomwalk.evaluation.results import EpisodeResult
from roomwalk.evaluation.run_folder import METRICS, Run
from roomwalk.evaluation.statistics import Scores
from roomwalk.report.comparison import Comparison, RunResults
from roomwalk.report.naming import marks_of


def compare(
    *runs: Run | str | Path,
    names: Sequence[str] | None = None,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
) -> Comparison:
    """Measure each later run against the first, on the episodes that all of them scored.

    `data`, `split` and `episodes` are needed only for files of predictions.
    """
    if len(runs) < 2:
        raise InputError("A comparison needs two runs or more. Give the baseline first.")
    if names and len(names) != len(runs):
        raise InputError(f"There are {len(runs)} runs and {len(names)} names. Give one for each.")
    sources = [open_source(each, data, split, episodes) for each in runs]
    return Comparison.of(list(map(results_of, sources, names or _names_of(sources))))


def results_of(source: Run | Predictions, name: str) -> RunResults:
    results = [EpisodeResult.of(record) for record in source.episodes()]
    if isinstance(source, Predictions):
        return RunResults(name, _caveat_mark(source.scores), source.scores.length_unit, results)
    scores = source.metrics if (source.folder / METRICS).exists() else Scores(episodes=0)
    return RunResults(
        name, [*marks_of(source.config), *_caveat_mark(scores)], scores.length_unit, results
    )


def _caveat_mark(scores: Scores) -> list[str]:
    return ["not the benchmark's official metrics"] if scores.caveat else []


def _names_of(sources: Sequence[Run | Predictions]) -> list[str]:
    """The shortest ends of their paths that tell them apart."""
    paths = [
        (each.folder if isinstance(each, Run) else each.file).resolve().parts for each in sources
    ]
    depth = 1
    while len({parts[-depth:] for parts in paths}) < len(set(paths)):
        depth += 1
    return [str(Path(*parts[-depth:])) for parts in paths]
