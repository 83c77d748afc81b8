"""A comparison as a file: a page with the tables and the flipped episodes, or the tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from roomwalk.errors import InputError
from roomwalk.evaluation.failures import FAILURES
from roomwalk.evaluation.results import EpisodeResult
from roomwalk.report.breakdowns import By
from roomwalk.report.comparison import Comparison
from roomwalk.report.html_file import HTML_SUFFIXES, HtmlFile, as_json, writing_html
from roomwalk.report.pairing import RunResults
from roomwalk.report.tables import Table
from roomwalk.report.tabulated import FORMAT_BY_SUFFIX
from roomwalk.storage import writing_output
from roomwalk.world.episode import Episode

_SCRIPTS = ("dom", "blocks", "frame", "walk", "compass", "map", "comparison")


def write_comparison(
    file: Path,
    comparison: Comparison,
    runs: Sequence[RunResults],
    only: Mapping[str, Episode] | None,
) -> None:
    """The end of the file's name says the format."""
    suffix = file.suffix.lower()
    if suffix not in (*HTML_SUFFIXES, *FORMAT_BY_SUFFIX):
        raise InputError(f"--out {file}: end its name in .html, {', '.join(FORMAT_BY_SUFFIX)}.")
    with writing_output(file, "compare") as scratch:
        if suffix in FORMAT_BY_SUFFIX:
            scratch.write_text(comparison.render(FORMAT_BY_SUFFIX[suffix]) + "\n", encoding="utf-8")
            return
        with writing_html(scratch, " and ".join(run.name for run in runs), _SCRIPTS) as page:
            _fill(page, Comparison.of(runs, only, get_args(By)), runs)


def _fill(page: HtmlFile, comparison: Comparison, runs: Sequence[RunResults]) -> None:
    flips = []
    visited: dict[str, set[str]] = defaultdict(set)
    for number, compared in enumerate(comparison.runs):
        for change, flipped in (("gained", compared.gained), ("lost", compared.lost)):
            for flip in flipped:
                before, after = (run.scored[flip.instr_id][0] for run in (runs[0], runs[number]))
                visited[before.episode.scan].update(before.outcome.path)
                flips.append({"run": number, "change": change} | _flip(before, after))
    maps = runs[0].sources[0].maps(visited, photos=0)
    maps.plans = {scan: maps.plans[scan].without_views() for scan in visited}
    summary = [source.summary for run in runs for source in run.sources]
    notices = [
        f"{run.name}: {mark.sentence}"
        for run in runs
        for mark in run.sources[0].marks
        if mark.sentence
    ]
    index = {
        "title": comparison.title,
        "runs": [
            {"name": run.name, "marks": run.marks, "seeds": run.seeds} for run in comparison.runs
        ],
        "notices": notices
        + list(dict.fromkeys(scores.caveat for scores in summary if scores.caveat)),
        "unit": comparison.runs[0].scores.length_unit,
        "summary": _table(comparison.summary_table()),
        "differences": [_table(comparison.difference_table(run)) for run in comparison.runs[1:]],
        "breakdowns": [
            {"title": breakdown.title, "note": breakdown.note} | breakdown.model_dump()
            for breakdown in comparison.breakdowns
        ],
        "failures": {kind: text._asdict() for kind, text in FAILURES.items()},
        "flips": flips,
        "plans": page.add_maps(maps),
    }
    page.add_block("index", as_json(index))


def _flip(before: EpisodeResult, after: EpisodeResult) -> dict[str, object]:
    episode = before.episode
    return {
        "id": episode.instr_id,
        "building": episode.scan,
        "instruction": episode.instruction,
        "heading": episode.heading,
        "reference": episode.path,
        "goal_viewpoints": episode.goal_viewpoints,
        "walks": [
            {"path": result.outcome.path, "failures": result.failures}
            | {name: round(getattr(result.outcome.metrics, name), 2) for name in ("sr", "ne", "tl")}
            for result in (before, after)
        ],
    }


def _table(table: Table) -> dict[str, object]:
    return {
        "title": table.title,
        "columns": [column._asdict() for column in table.columns],
        "rows": [{"cells": row.cells, "marks": row.marks} for row in table.whole_rows],
        "notes": table.notes,
    }
