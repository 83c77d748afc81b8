"""Playing a selection of episodes into a run folder, here or on a cluster."""

import json
import logging
import os
import re
from collections.abc import Callable, Container, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from roomwalk.api.casting import Cast, assemble
from roomwalk.api.crew import crew, crew_size
from roomwalk.api.selection import Selection
from roomwalk.cluster import spread
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.ledger import Ledger, MeteredModel
from roomwalk.evaluation.player import OnStep, Player
from roomwalk.evaluation.records import EpisodeRecord, RunConfig
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.run_writer import RunWriter, identity, refuse_foreign_folder, writing_run
from roomwalk.evaluation.runner import play_all
from roomwalk.evaluation.summary import write_summary
from roomwalk.evaluation.tally import Tally
from roomwalk.interrupts import holding_ctrl_c
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.settings import dollars
from roomwalk.progress import Progress
from roomwalk.report.page import REPORT, write_report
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
    if model and model.revision:
        config.fingerprints["model"] = fingerprint(model.revision)
    elif isinstance(roles.model, ChatModel) and not out:
        out = fresh_folder("own_model")  # Nothing tells it from another of its class.
    folder = Path(out) if out else _default_folder(config, chosen)
    with writing_run(folder, config) as writer, Ledger(folder, roles.prices, pace.budget) as ledger:
        if writer.outcomes:
            log.info(f"Going on in {folder}: {len(writer.outcomes)} of {config.episodes} are done.")
        remaining = _remaining(chosen.episodes, writer.outcomes)
        (folder / REPORT).unlink(missing_ok=True)  # It would be stale if this try stopped early.
        if pace.on_ray:
            set_up = partial(_set_up_worker, roles, chosen, config, Path.cwd())
            records = _charged(spread(set_up, remaining, pace.concurrency), len(remaining), ledger)
        elif roles.agent_name == "scout" and not pace.on_step:
            records = _play_on_cores(player, config, remaining, pace.concurrency)
        else:
            player = replace(player, model=model and MeteredModel(model, ledger))
            records = play_all(player.play, remaining, pace.concurrency, pace.on_step)
        try:
            _store(records, writer, ledger, config.episodes, shown=not pace.on_step)
        finally:
            write_summary(folder, chosen.data, chosen.episodes, writer.outcomes, ledger)
        write_report(Run(folder), chosen.data)
    return Run(folder)


def _remaining(episodes: Sequence[Episode], ended: Container[str]) -> list[Episode]:
    """Those after the last that ended go first, so that lasting errors cannot bar their way."""
    last = max((i for i, each in enumerate(episodes) if each.instr_id in ended), default=0)
    return [each for each in (*episodes[last:], *episodes[:last]) if each.instr_id not in ended]


def fresh_folder(name: str) -> Path:
    return Path("runs") / f"{name}-{datetime.now():%Y%m%d-%H%M%S-%f}"


def _store(records: Records, writer: RunWriter, ledger: Ledger, total: int, shown: bool) -> None:
    tally, errors_in_a_row = Tally(writer.outcomes.values()), 0
    with Progress("Episodes", total, len(writer.outcomes), shown) as progress, closing(records):
        for record in records:
            with holding_ctrl_c():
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


def _play_on_cores(
    player: Player, config: RunConfig, episodes: Sequence[Episode], concurrency: int
) -> Records:
    size = crew_size(concurrency, len(episodes))
    with crew(player, config, size) as play:
        yield from play_all(play, episodes, size)


def _charged(records: Records, count: int, ledger: Ledger) -> Records:
    """Workers cannot reach the ledger, so their calls are charged as each episode comes back."""
    with closing(records):
        for _ in range(count):
            ledger.check_budget()
            record = next(records)
            ledger.charge(record.usage - record.cached_usage)
            yield record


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
