"""Running every row of a sweep, and making its table."""

import json
import logging
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from roomwalk.api.compare import results_of
from roomwalk.api.run import run
from roomwalk.api.sweep_files import PlannedRow, Sweep
from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.run_folder import Run
from roomwalk.llm.chat import ModelUnavailable
from roomwalk.llm.settings import OPERATIONAL
from roomwalk.report.comparison import Comparison, RunResults
from roomwalk.report.naming import data_name, marks_of
from roomwalk.report.sweep_table import SweepRow, SweepTable
from roomwalk.report.tables import Format
from roomwalk.storage import fingerprint, write_text

log = logging.getLogger(__name__)

_TABLE_FILES: dict[str, Format] = {"md": "markdown", "csv": "csv", "tex": "latex", "json": "json"}
# These may change between two tries at one row.
_FREE = {"base_url", "vqa_base_url", "concurrency", "budget", "engine", *OPERATIONAL}


def sweep(
    file: str | Path,
    *,
    rows: Sequence[str] = (),
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    model: str | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    limit: int | None = None,
    sample: int | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    concurrency: int | None = None,
    budget: float | None = None,
    engine: str | None = None,
    out: str | Path | None = None,
) -> SweepTable:
    """Run a sweep file, or a shipped sweep by name. Called again, it goes on where it stopped.

    What is given here wins over the file, and `budget` is for each row. A row that cannot be run
    is marked, with the reason.
    """
    flags = {
        "data": data,
        "split": split,
        "episodes": episodes,
        "model": model,
        "base_url": base_url,
        "limit": limit,
        "sample": sample,
        "seed": seed,
        "max_steps": max_steps,
        "concurrency": concurrency,
        "budget": budget,
        "engine": engine,
    }
    overrides = {name: value for name, value in flags.items() if value is not None}
    read = Sweep.read(file, {**overrides, "settings": dict(settings or {})}, rows)
    folder = Path(out) if out else Path("runs") / read.name
    _refuse_foreign_folder(folder)
    outcomes = _run_all(read.planned, [folder / _folder_name(plan) for plan in read.planned])
    if not any(isinstance(each, Run) for each in outcomes) and isinstance(outcomes[0], Exception):
        raise outcomes[0]
    table = SweepTable(
        title=read.title,
        conditions=_conditions([each for each in outcomes if isinstance(each, Run)]),
        notes=read.notes,
        rows=_table_rows(read.planned, outcomes),
    )
    for suffix, format in _TABLE_FILES.items():
        write_text(folder / f"sweep.{suffix}", table.render(format) + "\n")
    log.info(f"The runs and the table are in {folder}")
    return table


def _refuse_foreign_folder(folder: Path) -> None:
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Give --out a folder.")
    tables = [each for each in _TABLE_FILES if (folder / f"sweep.{each}").exists()]
    has_runs = any(folder.glob("*/config.json"))
    if tables and not has_runs:
        raise InputError(f"{folder}: its sweep.{tables[0]} would be replaced. Use another --out.")


def _run_all(planned: Sequence[PlannedRow], folders: Sequence[Path]) -> list[Run | RoomwalkError]:
    outcomes: list[Run | RoomwalkError] = []
    unavailable: dict[tuple[str | None, ...], ModelUnavailable] = {}
    for number, (plan, folder) in enumerate(zip(planned, folders, strict=True), 1):
        log.info(f"Row {number} of {len(planned)}: {plan.name}, {plan.split}")
        model = plan.arguments.get("model"), plan.arguments.get("base_url")
        try:
            outcomes.append(unavailable.get(model) or run(**plan.arguments, out=folder))
        except RoomwalkError as problem:
            log.warning(f"{plan.name}: {problem}")
            outcomes.append(problem)
            if isinstance(problem, ModelUnavailable):  # Its other rows would only wait in vain.
                unavailable[model] = problem
    return outcomes


def _folder_name(plan: PlannedRow) -> str:
    """Named after the row's arguments too, so that a trial and the full run do not collide."""
    data = data_name(DataFolder(plan.arguments.get("data")).location)
    values = plan.arguments | plan.arguments["settings"] | {"data": data, "split": plan.split}
    defining = {key: str(each) for key, each in values.items() if key not in {*_FREE, "settings"}}
    words = re.sub(r"[^a-z0-9]+", "_", f"{plan.name[:60]} {plan.split[:40]}".lower()).strip("_")
    return f"{words}-{fingerprint(json.dumps(defining, sort_keys=True))[:8]}"


def _table_rows(
    planned: Sequence[PlannedRow], outcomes: Sequence[Run | RoomwalkError]
) -> list[SweepRow]:
    rows = []
    baselines: dict[str, RunResults] = {}
    for plan, outcome in zip(planned, outcomes, strict=True):
        row = SweepRow(name=plan.name, split=plan.split, paper=plan.paper)
        row.marks = [f"run with {change}" for change in plan.changes]
        if isinstance(outcome, Run):
            _fill_in(row, outcome)
            if outcome.metrics.episodes:
                ours = results_of(outcome, plan.name)
                _pair(row, baselines.setdefault(plan.split, ours), ours)
        else:
            row.problem, row.was_refused = str(outcome), isinstance(outcome, InputError)
        rows.append(row)
    return rows


def _fill_in(row: SweepRow, finished: Run) -> None:
    summary, episodes = finished.metrics, finished.config.episodes
    row.marks += marks_of(finished.config)
    row.model, row.folder, row.scores = finished.config.model, finished.folder.name, summary
    row.tokens_per_episode = (
        summary.usage.prompt_tokens + summary.usage.completion_tokens
    ) / episodes
    row.seconds_per_episode, row.cost = summary.seconds / episodes, summary.cost
    if not summary.is_complete:
        missing = summary.ends.get("error", 0) + summary.absent
        row.problem = f"{missing} of {episodes} episodes have no result. The same command retries."


def _pair(row: SweepRow, baseline: RunResults, ours: RunResults) -> None:
    if ours is baseline:
        return
    try:
        row.sr_difference = Comparison.of([baseline, ours]).runs[1].differences["sr"]
    except InputError:  # They were run on different episodes.
        return
    row.baseline = baseline.name


def _conditions(runs: Sequence[Run]) -> str:
    data = ", ".join(dict.fromkeys(data_name(each.config.data) for each in runs))
    models = ", ".join(dict.fromkeys(each.config.model for each in runs if each.config.model))
    return f"Measured on {data}" + (f", with {models}." if models else ".")
