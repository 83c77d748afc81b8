"""Playing a selection of episodes into a run folder, here or on a cluster."""

import json
import logging
import os
import re
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from roomwalk.api.casting import Cast, assemble
from roomwalk.api.selection import Selection
from roomwalk.cluster import spread
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.ledger import Ledger, MeteredModel
from roomwalk.evaluation.player import OnStep
from roomwalk.evaluation.records import EpisodeRecord, RunConfig
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.run_writer import RunWriter, identity, refuse_foreign_folder, writing_run
from roomwalk.evaluation.runner import play_all
from roomwalk.evaluation.summary import write_summary
from roomwalk.evaluation.tally import Tally
from roomwalk.llm.prices import dollars
from roomwalk.progress import Progress
from roomwalk.report.page import write_report
from roomwalk.storage import fingerprint
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)

_ERRORS_IN_A_ROW = 10

Records = Generator[EpisodeRecord, None, None]


@dataclass(frozen=True)
class Pace:
    """How a run goes. None of this changes what it finds, so it may change between tries."""

    concurrency: int = 1
    budget: float | None = None
    on_ray: bool = False
    on_step: OnStep | None = None


def execute(
    roles: Cast, chosen: Selection, seed: int, max_steps: int, pace: Pace, out: str | Path | None
) -> Run:
    if out:
        refuse_foreign_folder(Path(out))
    player, config = assemble(roles, chosen, seed, max_steps)
    model = None if pace.on_ray else roles.load_model()
    folder = Path(out) if out else _default_folder(config, chosen)
    with writing_run(folder, config) as writer, Ledger(folder, roles.prices, pace.budget) as ledger:
        if writer.outcomes:
            log.info(f"Going on in {folder}: {len(writer.outcomes)} of {config.episodes} are done.")
        remaining = [each for each in chosen.episodes if each.instr_id not in writer.outcomes]
        if pace.on_ray:
            set_up = partial(_set_up_worker, roles, chosen, config, Path.cwd())
            records = _charged(spread(set_up, remaining, pace.concurrency), ledger)
        else:
            player = replace(player, model=model and MeteredModel(model, ledger))
            records = play_all(player, remaining, pace.concurrency, pace.on_step)
        try:
            _store(records, writer, ledger, config.episodes, shown=not pace.on_step)
        finally:
            write_summary(folder, chosen.data, chosen.episodes, writer.outcomes, ledger)
        write_report(Run(folder), chosen.data)
    return Run(folder)


def _store(records: Records, writer: RunWriter, ledger: Ledger, total: int, shown: bool) -> None:
    tally, errors_in_a_row = Tally(writer.outcomes.values()), 0
    with Progress("Episodes", total, len(writer.outcomes), shown) as progress, closing(records):
        for record in records:
            writer.add(record)
            for warning in tally.add(record):
                log.warning(warning)
            cost = f", cost {dollars(ledger.cost)}" if ledger.paid.calls else ""
            progress.advance(status=f"{tally}{cost}")
            errors_in_a_row = errors_in_a_row + 1 if record.error else 0
            if errors_in_a_row == _ERRORS_IN_A_ROW:
                raise RoomwalkError(
                    f"Stopped after {errors_in_a_row} errors in a row. The last: {record.error}"
                )


def _charged(records: Records, ledger: Ledger) -> Records:
    """Workers cannot reach the ledger, so their calls are charged as each episode comes back."""
    with closing(records):
        ledger.check_budget()
        for record in records:
            ledger.charge(record.usage - record.cached_usage)
            yield record
            ledger.check_budget()


def _set_up_worker(
    roles: Cast, chosen: Selection, config: RunConfig, working_folder: Path
) -> Callable[[Episode], EpisodeRecord]:
    if working_folder.is_dir():  # Settings may hold relative paths.
        os.chdir(working_folder)
    player, here = assemble(roles, chosen, config.seed, config.max_steps)
    if differing := [
        key for key, each in here.fingerprints.items() if each != config.fingerprints[key]
    ]:
        raise InputError(
            f"A Ray node has other {' and '.join(differing)} than this machine. "
            "Give every node the same files and the same roomwalk."
        )
    return replace(player, model=roles.load_model()).play


def _default_folder(config: RunConfig, chosen: Selection) -> Path:
    """Named after all that defines the run, so that the same command resumes it."""
    name = re.sub(r"\W+", "_", f"{config.agent.rpartition(':')[2]} {chosen.name}").lower()
    key = fingerprint(json.dumps([identity(config), config.base_url]))
    return Path("runs") / f"{name}-{key[:8]}"
