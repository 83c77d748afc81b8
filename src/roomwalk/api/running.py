"""Running an agent on a set of episodes, or on one instruction."""

import json
import logging
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path

from roomwalk.agents.base import Agent
from roomwalk.api.casting import Cast, assemble, cast
from roomwalk.api.selection import Selection, open_data, require_positive, select
from roomwalk.errors import InputError, RoomwalkError, suggest
from roomwalk.evaluation.player import OnStep, Player
from roomwalk.evaluation.records import RunConfig
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.run_writer import RunWriter, identity, refuse_foreign_folder, writing_run
from roomwalk.evaluation.runner import play_all
from roomwalk.evaluation.summary import write_summary
from roomwalk.evaluation.tally import Tally
from roomwalk.llm.chat import ChatModel
from roomwalk.progress import Progress
from roomwalk.storage import fingerprint
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)

DEFAULT_MAX_STEPS = 15
_SERVER_CONCURRENCY = 4
_ERRORS_IN_A_ROW = 10


def run(
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    agent: str | type[Agent] | None = None,
    model: str | ChatModel | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    limit: int | None = None,
    sample: int | None = None,
    seed: int = 0,
    max_steps: int | None = None,
    concurrency: int | None = None,
    out: str | Path | None = None,
    on_step: OnStep | None = None,
) -> Run:
    """Evaluate an agent, as `roomwalk run` does. Called again, it goes on where it stopped."""
    require_positive(max_steps=max_steps, concurrency=concurrency)
    roles = cast(agent, model, base_url, settings or {})
    chosen = select(data, split, episodes, limit, sample, seed)
    concurrency = concurrency or (_SERVER_CONCURRENCY if roles.server and not on_step else 1)
    return _execute(roles, chosen, seed, max_steps, concurrency, out, on_step)


def go(
    instruction: str,
    *,
    data: str | Path | None = None,
    start: str | None = None,
    heading: float = 0.0,
    agent: str | type[Agent] | None = None,
    model: str | ChatModel | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    max_steps: int | None = None,
    out: str | Path | None = None,
    on_step: OnStep | None = None,
) -> Run:
    """Follow one instruction from a viewpoint, facing `heading` degrees clockwise from north."""
    require_positive(max_steps=max_steps)
    instruction = " ".join(instruction.encode(errors="replace").decode().split())
    if not instruction:
        raise InputError('The instruction is empty. Give one, such as "Go to the kitchen".')
    if not math.isfinite(heading):
        raise InputError(f"--heading is {heading}. Give degrees, from 0 to 360.")
    roles = cast(agent, model, base_url, settings or {})
    folder = open_data(data)
    scans = folder.scans()
    if start is None and len(scans) > 1:
        raise InputError(
            f"{folder.root}: has {len(scans)} buildings. Name a viewpoint with --from."
        )
    start = start or next(iter(folder.graph(scans[0]).links))
    scan = next((each for each in scans if start in folder.graph(each).links), None)
    if scan is None:
        known = [viewpoint for each in scans for viewpoint in folder.graph(each).links]
        raise InputError(f"{folder.root}: has no viewpoint {start!r}. {suggest(start, known)}")
    chosen = Selection(folder, [Episode("go_0", scan, instruction, heading % 360, (start,))])
    out = out or Path("runs") / f"go-{datetime.now():%Y%m%d-%H%M%S-%f}"
    return _execute(roles, chosen, seed, max_steps, 1, out, on_step)


def _execute(
    roles: Cast,
    chosen: Selection,
    seed: int,
    max_steps: int | None,
    concurrency: int,
    out: str | Path | None,
    on_step: OnStep | None,
) -> Run:
    if out:
        refuse_foreign_folder(Path(out))
    player, config = assemble(roles, chosen, seed, max_steps or DEFAULT_MAX_STEPS)
    folder = Path(out) if out else _default_folder(config, chosen)
    # A server's price is not known; everything else runs here, for nothing.
    cost = None if roles.server or isinstance(roles.model, ChatModel) else 0.0
    with writing_run(folder, config) as writer:
        if writer.outcomes:
            log.info(f"Going on in {folder}: {len(writer.outcomes)} of {config.episodes} are done.")
        try:
            _play_the_rest(player, chosen.episodes, writer, concurrency, on_step)
        finally:
            write_summary(folder, chosen.data, chosen.episodes, writer.outcomes, cost)
    return Run(folder)


def _play_the_rest(
    player: Player,
    episodes: Sequence[Episode],
    writer: RunWriter,
    concurrency: int,
    on_step: OnStep | None,
) -> None:
    remaining = [episode for episode in episodes if episode.instr_id not in writer.outcomes]
    tally = Tally(writer.outcomes.values())
    errors_in_a_row = 0
    with (
        Progress("Episodes", len(episodes), len(writer.outcomes), shown=not on_step) as progress,
        closing(play_all(player, remaining, concurrency, on_step)) as records,
    ):
        for record in records:
            writer.add(record)
            for warning in tally.add(record):
                log.warning(warning)
            progress.advance(status=str(tally))
            errors_in_a_row = errors_in_a_row + 1 if record.error else 0
            if errors_in_a_row == _ERRORS_IN_A_ROW:
                raise RoomwalkError(
                    f"Stopped after {errors_in_a_row} errors in a row. The last: {record.error}"
                )


def _default_folder(config: RunConfig, chosen: Selection) -> Path:
    """Named after all that defines the run, so that the same command resumes it."""
    name = re.sub(r"\W+", "_", f"{config.agent.rpartition(':')[2]} {chosen.name}").lower()
    return (
        Path("runs") / f"{name}-{fingerprint(json.dumps([identity(config), config.base_url]))[:8]}"
    )
