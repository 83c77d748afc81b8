"""From a sweep's runs to its table, and to the table's files."""

import logging
from collections.abc import Sequence
from pathlib import Path

from roomwalk.errors import InputError, MissingData
from roomwalk.evaluation.local_paths import shareable
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.sweep import TABLE, RowOutcome
from roomwalk.evaluation.sweep_file import Sweep
from roomwalk.llm.chat import Usage
from roomwalk.llm.settings import total_cost
from roomwalk.report.comparison import Comparison
from roomwalk.report.naming import data_name
from roomwalk.report.pairing import RunResults
from roomwalk.report.sources import StoredRun
from roomwalk.report.sweep_table import SweepRow, SweepTable
from roomwalk.report.tabulated import FORMAT_BY_SUFFIX
from roomwalk.storage import write_text

log = logging.getLogger(__name__)


def tabulate_sweep(sweep: Sweep, outcomes: Sequence[RowOutcome], folder: Path) -> SweepTable:
    baselines: dict[str, RunResults] = {}
    rows = [_row(outcome, folder, baselines) for outcome in outcomes]
    configs = [shareable(outcome.runs[0].config) for outcome in outcomes if outcome.runs]
    data = ", ".join(dict.fromkeys(data_name(config.data) for config in configs))
    models = ", ".join(dict.fromkeys(config.model for config in configs if config.model))
    return SweepTable(
        name=sweep.name,
        title=sweep.title,
        conditions=f"Measured on {data}" + (f", with {models}." if models else "."),
        notes=sweep.notes,
        published=sweep.published,
        rows=rows,
    )


def save_table(table: SweepTable, folder: Path, has_all_rows: bool) -> None:
    """Some rows alone do not replace the whole table."""
    is_whole = has_all_rows or not (folder / f"{TABLE}.md").exists()
    for suffix, format in FORMAT_BY_SUFFIX.items():
        name = f"{TABLE}{'' if is_whole else '-rows'}{suffix}"
        write_text(folder / name, table.render(format) + "\n")
    log.info(f"The runs and the table are in {folder}")


def _row(outcome: RowOutcome, folder: Path, baselines: dict[str, RunResults]) -> SweepRow:
    plan, runs = outcome.plan, outcome.runs
    row = SweepRow(name=plan.name, split=plan.split, paper=plan.paper)
    if plan.paper:
        row.paper_per_episode = plan.paper_per_episode
    if isinstance(outcome.problem, MissingData):
        row.lacks = str(outcome.problem)
    elif outcome.problem:
        row.problem = str(outcome.problem)
    if outcome.problem:
        row.was_refused = isinstance(outcome.problem, InputError)
        return row
    results = RunResults(plan.name, [StoredRun(run) for run in runs])
    if plan.paper_setup:
        row.departures = plan.paper_setup.departures(runs[0].config)
        changes = [f"unlike the paper: {', '.join(row.departures)}"] * bool(row.departures)
    else:
        changes = [f"run with {change}" for change in plan.changes]
    row.marks, row.folder = changes + results.marks, runs[0].folder.relative_to(folder).parts[0]
    _add_scores_and_costs(row, runs)
    if results.scored:
        if len(runs) > 1:
            (pooled,) = Comparison.of([results]).runs
            row.scores, row.deviations = pooled.scores, pooled.deviations
        _add_difference(row, baselines.setdefault(plan.split, results), results)
    return row


def _add_scores_and_costs(row: SweepRow, runs: Sequence[Run]) -> None:
    """A reply from the cache counts with the time and the money that it first took."""
    summaries, planned = [run.metrics for run in runs], runs[0].config.episodes * len(runs)
    row.model, row.scores, row.seeds = shareable(runs[0].config).model, summaries[0], len(runs)
    ended = max(1, planned - sum(summary.absent for summary in summaries))
    usage = sum((summary.usage for summary in summaries), Usage())
    cached = sum((summary.cached_usage for summary in summaries), Usage())
    row.tokens_per_episode = (usage.prompt_tokens + usage.completion_tokens) / ended
    if cached.saved_seconds or not cached.calls:
        seconds = sum(summary.seconds for summary in summaries) + cached.saved_seconds
        row.seconds_per_episode = seconds / ended
    else:
        row.marks.append("no time, as the reply cache answered")
    row.cost = total_cost(summary.full_cost for summary in summaries)
    row.paid = total_cost(summary.cost for summary in summaries)
    if missing := sum(summary.ends.get("error", 0) + summary.absent for summary in summaries):
        row.problem = f"{missing} of {planned} episodes have no result. The same command retries."


def _add_difference(row: SweepRow, baseline: RunResults, results: RunResults) -> None:
    """Only on the same episodes: a change on the few that two samples share would mislead."""
    if results is baseline:
        return
    row.baseline = baseline.name
    if results.ids != baseline.ids:
        return
    try:
        paired = Comparison.of([baseline, results])
    except InputError:  # The same ids, on other data.
        return
    row.sr_difference = paired.runs[1].differences["sr"]
    row.paired_episodes, row.paired_paths = paired.episodes, paired.paths
    row.is_partly_paired = results.scored.keys() != baseline.scored.keys()
