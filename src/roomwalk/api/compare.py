"""Comparing runs, and other tools' predictions, episode by episode."""

from collections.abc import Sequence
from pathlib import Path

from roomwalk.report.breakdowns import breakdown_names
from roomwalk.report.comparison import Comparison
from roomwalk.report.comparison_page import write_comparison
from roomwalk.report.pairing import Comparable, open_runs


def compare(
    *runs: Comparable,
    names: Sequence[str] | None = None,
    by: str | Sequence[str] | None = None,
    out: str | Path | None = None,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
) -> Comparison:
    """Measure each later run against the first, on the episodes that all of them scored.

    A list of runs, or a folder of them from `repeats`, counts as one. `by` adds tables by
    `failure`, `building` or `length`. `out` saves a page (.html) or the tables (.md, .tex, .csv,
    .json). `split` or `episodes` keeps only its episodes. A file of predictions needs `data`.
    """
    results, only = open_runs(runs, names, data, split, episodes)
    comparison = Comparison.of(results, only, breakdown_names(by))
    if out:
        write_comparison(Path(out).expanduser(), comparison, results, only)
    return comparison
