"""Running every row of a sweep, and making its table."""

from collections.abc import Sequence
from pathlib import Path

from roomwalk.api.keywords import takes_options
from roomwalk.evaluation.options import RunOptions
from roomwalk.evaluation.sweep import run_sweep, sweep_folder
from roomwalk.evaluation.sweep_file import Sweep
from roomwalk.report.page import write_report
from roomwalk.report.sweep_results import save_table, tabulate_sweep
from roomwalk.report.sweep_table import SweepTable


@takes_options(RunOptions, without=("agent", "config", "failed_in", "on_step", "sample_seed"))
def sweep(file: str | Path, *, rows: Sequence[str] = (), options: RunOptions) -> SweepTable:
    """Run a sweep file, or a shipped sweep by name. Called again, it goes on where it stopped.

    What is given here wins over the file, and `budget` is for all rows together. A row that cannot
    be run is marked, with the reason.
    """
    overrides = options.given()
    out = overrides.pop("out", None)
    plan = Sweep.read(file, overrides, [rows] if isinstance(rows, str) else rows)
    folder = sweep_folder(plan, out)
    table = tabulate_sweep(plan, run_sweep(plan, folder, write_report), folder)
    save_table(table, folder, has_all_rows=not rows)
    return table
