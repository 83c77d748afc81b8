"""Running every row of a sweep, under one budget."""

import logging
from dataclasses import dataclass, field
from pathlib import Path

from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError, MissingData, RoomwalkError
from roomwalk.evaluation.evaluate import WriteReport, run_with
from roomwalk.evaluation.loading import agent_spec
from roomwalk.evaluation.run_folder import CONFIG, Run
from roomwalk.evaluation.spending import count_earlier
from roomwalk.evaluation.sweep_file import PlannedRow, Sweep
from roomwalk.llm.budget import Budget
from roomwalk.llm.chat import ModelUnavailable

log = logging.getLogger(__name__)

TABLE = "sweep"
_USUAL_SPLITS = ("train", "val_seen", "val_unseen", "test")


@dataclass(frozen=True)
class RowOutcome:
    plan: PlannedRow
    runs: list[Run] = field(default_factory=list)
    """One for each seed. Empty if there is a `problem`."""
    problem: RoomwalkError | None = None


def sweep_folder(sweep: Sweep, out: str | Path | None) -> Path:
    folder = Path(out) if out else Path("runs") / sweep.name
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Give --out a folder.")
    if not any(folder.glob(f"*/**/{CONFIG}")):
        for suffix in ("md", "csv", "tex", "json"):
            if (table := folder / f"{TABLE}.{suffix}").exists():
                raise InputError(
                    f"{folder}: its {table.name} would be replaced. Use another --out."
                )
    return folder


def run_sweep(sweep: Sweep, folder: Path, write_report: WriteReport) -> list[RowOutcome]:
    """A row that fails does not stop the others. If every row fails, an error is raised."""
    budget = Budget(sweep.budget)
    runs = [row.options.changed(out=folder / row.folder_name) for row in sweep.rows]
    for options in runs:
        spec = agent_spec(options)
        if spec.model_name:  # Refuses a budget without prices, before any row has spent.
            budget.add_prices(spec.model_name, spec.prices)
        count_earlier(budget, Path(str(options.out)), spec)
    outcomes = []
    unavailable: dict[tuple[object, ...], ModelUnavailable] = {}
    for number, (row, options) in enumerate(zip(sweep.rows, runs, strict=True), 1):
        log.info(f"Row {number} of {len(runs)}: {row.name}, {row.split}")
        model = options.model, options.base_url
        try:
            if model in unavailable:  # Its other rows would only wait in vain.
                raise unavailable[model]
            _require_split(row)
            outcomes.append(RowOutcome(row, run_with(options, write_report, budget)))
        except RoomwalkError as problem:
            level = logging.INFO if isinstance(problem, MissingData) else logging.WARNING
            log.log(level, f"{row.name}: {problem}")
            outcomes.append(RowOutcome(row, problem=problem))
            if isinstance(problem, ModelUnavailable):
                unavailable[model] = problem
    problems = [outcome.problem for outcome in outcomes if outcome.problem]
    if len(problems) == len(outcomes):
        raise next((p for p in problems if not isinstance(p, MissingData)), problems[0])
    return outcomes


def _require_split(row: PlannedRow) -> None:
    """Data may lack one of R2R's splits. Any other unknown name is a mistake, which `run` names."""
    if row.split in _USUAL_SPLITS and not row.options.episodes:
        data = DataFolder(row.options.data)
        try:
            data.split_name(row.split)
        except InputError:
            raise MissingData(f"The data has no {row.split} split.") from None
