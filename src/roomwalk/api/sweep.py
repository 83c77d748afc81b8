"""Running every row of a sweep, and making its table."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from roomwalk.api.compare import results_of
from roomwalk.api.sweep_files import PlannedRow, Sweep
from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.config_files import checked_options
from roomwalk.evaluation.evaluate import run_with
from roomwalk.evaluation.options import RunOptions
from roomwalk.evaluation.run_folder import Run
from roomwalk.llm.chat import ModelUnavailable
from roomwalk.llm.settings import OPERATIONAL
from roomwalk.report.comparison import Comparison, RunResults
from roomwalk.report.naming import data_name, marked
from roomwalk.report.page import write_report
from roomwalk.report.sweep_table import SweepRow, SweepTable
from roomwalk.report.tables import Format
from roomwalk.storage import fingerprint, write_text

log = logging.getLogger(__name__)

_TABLE_FILES: dict[str, Format] = {"md": "markdown", "csv": "csv", "tex": "latex", "json": "json"}
# These may change between two tries at one row.
_FREE = {
    "base_url",
    "vqa_base_url",
    "concurrency",
    "budget",
    "engine",
    "resume_anyway",
    *OPERATIONAL,
}

_Outcome = list[Run] | RoomwalkError
"""A row's run for each seed, or why it has none."""


def sweep(
    file: str | Path,
    *,
    rows: Sequence[str] = (),
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    buildings: str | Sequence[str] | None = None,
    ids: str | Sequence[str] | None = None,
    model: str | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    map: Literal["unknown", "known"] | None = None,
    limit: int | None = None,
    sample: int | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    repeats: int | None = None,
    concurrency: int | None = None,
    budget: float | None = None,
    engine: str | None = None,
    out: str | Path | None = None,
    resume_anyway: bool | None = None,
) -> SweepTable:
    """Run a sweep file, or a shipped sweep by name. Called again, it goes on where it stopped.

    What is given here wins over the file, and `budget` is for each row. A row that cannot be run
    is marked, with the reason.
    """
    overrides = checked_options(
        RunOptions, {k: v for k, v in locals().items() if k in RunOptions.model_fields}
    ).model_dump(exclude_unset=True, exclude={"out"})
    overrides = {name: each for name, each in overrides.items() if each is not None}
    plan = Sweep.read(file, overrides, [rows] if isinstance(rows, str) else rows)
    folder = Path(out).expanduser() if out else Path("runs") / plan.name
    _refuse_foreign_folder(folder)
    outcomes = _run_all(plan.rows, folder)
    runs = [each[0] for each in outcomes if isinstance(each, list)]
    if not runs and isinstance(outcomes[0], RoomwalkError):
        raise outcomes[0]
    table = SweepTable(
        title=plan.title,
        conditions=_conditions(runs),
        notes=plan.notes,
        rows=_table_rows(plan.rows, outcomes, folder),
    )
    # Some rows alone must not replace the whole table.
    stem = "sweep-rows" if rows and (folder / "sweep.md").exists() else "sweep"
    for suffix, format in _TABLE_FILES.items():
        write_text(folder / f"{stem}.{suffix}", table.render(format) + "\n")
    log.info(f"The runs and the table are in {folder}")
    return table


def _refuse_foreign_folder(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Give --out a folder.")
    tables = [each for each in _TABLE_FILES if (folder / f"sweep.{each}").exists()]
    has_runs = any(folder.glob("*/**/config.json"))
    if tables and not has_runs:
        raise InputError(f"{folder}: its sweep.{tables[0]} would be replaced. Use another --out.")


def _run_all(rows: Sequence[PlannedRow], folder: Path) -> list[_Outcome]:
    outcomes: list[_Outcome] = []
    unavailable: dict[tuple[str | None, ...], ModelUnavailable] = {}
    runs = [row.options.changed(out=folder / folder_name(row)) for row in rows]
    for number, (row, options) in enumerate(zip(rows, runs, strict=True), 1):
        log.info(f"Row {number} of {len(rows)}: {row.name}, {row.split}")
        model = options.model, options.base_url
        try:
            outcomes.append(unavailable.get(model) or run_with(options, write_report))
        except RoomwalkError as problem:
            log.warning(f"{row.name}: {problem}")
            outcomes.append(problem)
            if isinstance(problem, ModelUnavailable):  # Its other rows would only wait in vain.
                unavailable[model] = problem
    return outcomes


def folder_name(row: PlannedRow) -> str:
    """Named after the row's options too, so that a trial and the full run do not collide.

    Stored sweeps are found by this name, so it must not change.
    """
    values = row.options.model_dump(exclude_unset=True)
    values |= values.pop("settings")
    values |= {"data": data_name(DataFolder(row.options.data).location), "split": row.split}
    if row.options.map == "unknown":
        del values["map"]
    if row.options.repeats:
        values["repeats"] = True  # More seeds go beside those that are there.
    defining = {
        key: re.sub(r"^([-+]?\d+),(\d+)$", r"\1.\2", str(each))  # 0,5 is 0.5.
        for key, each in values.items()
        if key not in _FREE
    }
    words = re.sub(r"[^a-z0-9]+", "_", f"{row.name[:60]} {row.split[:40]}".lower()).strip("_")
    return f"{words}-{fingerprint(json.dumps(defining, sort_keys=True))[:8]}"


def _table_rows(
    planned: Sequence[PlannedRow], outcomes: Sequence[_Outcome], folder: Path
) -> list[SweepRow]:
    rows = []
    baselines: dict[str, RunResults] = {}
    for plan, runs in zip(planned, outcomes, strict=True):
        marks = [f"run with {change}" for change in plan.changes]
        rows.append(
            row := SweepRow(name=plan.name, split=plan.split, paper=plan.paper, marks=marks)
        )
        if isinstance(runs, RoomwalkError):
            row.problem, row.was_refused = str(runs), isinstance(runs, InputError)
            continue
        ours = results_of(runs, plan.name)
        row.marks, row.folder = marks + ours.marks, runs[0].folder.relative_to(folder).parts[0]
        _fill_in(row, runs)
        if ours.scored:
            if len(runs) > 1:
                (pooled,) = Comparison.of([ours]).runs
                row.scores, row.deviations = pooled.scores, pooled.deviations
            _pair(row, baselines.setdefault(plan.split, ours), ours)
    return rows


def _fill_in(row: SweepRow, runs: Sequence[Run]) -> None:
    summaries, episodes = [run.metrics for run in runs], runs[0].config.episodes * len(runs)
    row.model, row.scores, row.seeds = runs[0].config.model, summaries[0], len(runs)
    tokens = sum(each.usage.prompt_tokens + each.usage.completion_tokens for each in summaries)
    row.tokens_per_episode = tokens / episodes
    row.seconds_per_episode = sum(each.seconds for each in summaries) / episodes
    if all(each.cost is not None for each in summaries):
        row.cost = sum(each.cost or 0.0 for each in summaries)
    if missing := sum(each.ends.get("error", 0) + each.absent for each in summaries):
        row.problem = f"{missing} of {episodes} episodes have no result. The same command retries."


def _pair(row: SweepRow, baseline: RunResults, ours: RunResults) -> None:
    """A change on the few episodes that two samples share would belie the means beside it."""
    if ours is baseline:
        return
    row.baseline = marked(baseline.name, baseline.marks)
    if ours.ids == baseline.ids:
        with suppress(InputError):  # The same ids, on other data.
            paired = Comparison.of([baseline, ours])
            row.sr_difference = paired.runs[1].differences["sr"]
            row.paired_episodes, row.paired_paths = paired.episodes, paired.paths
            row.is_partly_paired = ours.scored.keys() != baseline.scored.keys()


def _conditions(runs: Sequence[Run]) -> str:
    data = ", ".join(dict.fromkeys(data_name(each.config.data) for each in runs))
    models = ", ".join(dict.fromkeys(each.config.model for each in runs if each.config.model))
    return f"Measured on {data}" + (f", with {models}." if models else ".")
