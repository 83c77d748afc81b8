"""Writing a run folder so that no crash loses an episode or counts one twice."""

import json
import logging
import os
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, get_args

from roomwalk.agents.base import Notes
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.identity import Identity, Match
from roomwalk.evaluation.local_paths import for_storing
from roomwalk.evaluation.records import End, EpisodeRecord, Outcome, RunConfig, RunSummary
from roomwalk.evaluation.run_folder import (
    CONFIG,
    EPISODES,
    METRICS,
    REPORT,
    SUBMISSION,
    Run,
    stored_lines,
)
from roomwalk.evaluation.runner import Records
from roomwalk.evaluation.spending import PAID, Spending
from roomwalk.evaluation.statistics import Scores
from roomwalk.evaluation.unanswered import stopping_if_unanswered
from roomwalk.interrupts import holding_ctrl_c
from roomwalk.llm.chat import Usage
from roomwalk.llm.settings import dollars
from roomwalk.progress import Progress
from roomwalk.storage import locked, replacing, write_json
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)

_RUNS = Path("runs")
_ERRORS_IN_A_ROW = 10
_WARNINGS_SHOWN = 5
_LOCK = ".lock"
_SECONDS_BETWEEN_SYNCS = 1.0
_OPTIONAL = (*Notes.model_fields, "arrived_at", "titles", "roles", "choice_share")
"""Most agents fill in only a few of these, and the empty ones are not written."""


class RunWriter:
    def __init__(
        self, folder: Path, config: RunConfig, lines: BinaryIO, outcomes: dict[str, Outcome]
    ) -> None:
        self._folder, self._config, self._lines = folder, config, lines
        self._synced = -_SECONDS_BETWEEN_SYNCS
        self.outcomes = outcomes
        """By instruction id, with those of earlier tries."""

    def add(self, record: EpisodeRecord) -> None:
        if _note_overridden(self._config, record.overridden):
            _write_config(self._folder, self._config)
        empty = {
            index: {name for name in _OPTIONAL if not values[name] and values[name] != 0}
            for index, values in enumerate(map(vars, record.steps))
        }
        exclude: dict[str, Any] = {"steps": empty} | ({} if record.poses else {"poses": True})
        self._lines.write(record.model_dump_json(exclude=exclude).encode() + b"\n")
        self._lines.flush()
        if time.monotonic() - self._synced >= _SECONDS_BETWEEN_SYNCS:
            os.fsync(self._lines.fileno())
            self._synced = time.monotonic()
        self.outcomes[record.instr_id] = record.outcome()

    def remaining(self, episodes: Sequence[Episode]) -> list[Episode]:
        """Those after the last that ended go first, so that lasting errors cannot bar their way."""
        ended = self.outcomes
        last = max(
            (i for i, episode in enumerate(episodes) if episode.instr_id in ended), default=0
        )
        return [
            episode
            for episode in (*episodes[last:], *episodes[:last])
            if episode.instr_id not in ended
        ]

    def write_metrics(self, scores: Scores, spending: Spending) -> None:
        outcomes = self.outcomes.values()
        counts = Counter(outcome.end for outcome in outcomes)
        cached = sum((outcome.cached_usage for outcome in outcomes), Usage())
        summary = RunSummary(
            **vars(scores) | {"marks": self._config.marks},
            ends={end: counts[end] for end in get_args(End)},
            usage=sum((outcome.usage for outcome in outcomes), Usage()),
            cached_usage=cached,
            paid_usage=spending.paid,
            cost=spending.cost,
            full_cost=spending.cost_with(cached),
            seconds=round(sum(outcome.seconds for outcome in outcomes), 3),
        )
        write_json(self._folder / METRICS, summary.model_dump(mode="json"))


def store(records: Records, writer: RunWriter, spending: Spending, total: int, shown: bool) -> None:
    """Write each record as it comes, with progress and the first few warnings."""
    totals: Counter[str] = Counter()
    for outcome in writer.outcomes.values():
        totals.update(_counts(outcome))
    warned: set[str] = set()
    errors_in_a_row = 0
    records = stopping_if_unanswered(records, has_answered=bool(writer.outcomes))
    with Progress("Episodes", total, len(writer.outcomes), shown) as progress, closing(records):
        for record in records:
            with holding_ctrl_c():
                writer.add(record)
            warnings = [warning for step in record.steps for warning in step.warnings]
            if (message := record.error or next(iter(warnings), None)) and message not in warned:
                if len(warned) < _WARNINGS_SHOWN:
                    log.warning(f"Episode {record.instr_id}: {message}")
                elif len(warned) == _WARNINGS_SHOWN:
                    log.warning("More episodes have warnings or errors. The report shows them all.")
                warned.add(message)
            totals.update(_counts(record))
            progress.advance(status=_status(totals, spending))
            errors_in_a_row = errors_in_a_row + 1 if record.error else 0
            if errors_in_a_row == _ERRORS_IN_A_ROW:
                raise RoomwalkError(
                    f"Stopped after {errors_in_a_row} errors in a row. The last: {record.error}"
                )


def _counts(outcome: Outcome) -> dict[str, int]:
    return {
        "scored": outcome.metrics is not None,
        "successes": bool(outcome.metrics and outcome.metrics.sr),
        "tokens": outcome.usage.prompt_tokens + outcome.usage.completion_tokens,
        "errors": outcome.end == "error",
    }


def _status(totals: Counter[str], spending: Spending) -> str:
    parts = [f"SR {100 * totals['successes'] / totals['scored']:.1f}"] if totals["scored"] else []
    parts += [f"{totals[name]:,} {name}" for name in ("tokens", "errors") if totals[name]]
    return ", ".join([*parts, f"cost {dollars(spending.cost)}"] if spending.paid.calls else parts)


def _write_config(folder: Path, config: RunConfig) -> None:
    config.update_marks()
    write_json(folder / CONFIG, for_storing(config).model_dump(mode="json"))


def _note_overridden(config: RunConfig, held: Mapping[str, Any]) -> bool:
    """Make `settings` say what held, and `overridden` what was asked. True if that is news."""
    news = [key for key in held if key in config.settings and key not in config.overridden]
    for key in news:
        config.overridden[key], config.settings[key] = config.settings[key], held[key]
    return bool(news)


@contextmanager
def writing_run(
    folder: Path, config: RunConfig, match: Callable[[Run], Match], anyway: bool = False
) -> Iterator[RunWriter]:
    """Start a run in `folder`, or go on with the one there if it matches."""
    refuse_foreign_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    refusal = f"{folder}: another roomwalk is writing here. Wait for it, or use another --out."
    try:
        with locked(folder / _LOCK, refusal):
            outcomes = {}
            if (folder / CONFIG).exists():
                outcomes = _resume(before := Run(folder), config, match(before), anyway)
            if len(outcomes) < config.episodes:
                # These would be out of date if this try were killed.
                for stale in (folder / METRICS, folder / REPORT, *folder.glob(f"{SUBMISSION}*")):
                    stale.unlink(missing_ok=True)
            _write_config(folder, config)
            with (folder / EPISODES).open("ab") as lines:
                yield RunWriter(folder, config, lines, outcomes)
                os.fsync(lines.fileno())
    except OSError as error:
        error.filename = error.filename or folder  # A failed write names no file.
        raise


def fresh_folder(name: str) -> Path:
    return _RUNS / f"{name}-{datetime.now():%Y%m%d-%H%M%S-%f}"


def default_folder(identity: Identity, source: str, anyway: bool) -> Path:
    """The folder that holds this very run, or a new one named after all that defines it."""
    config = identity.config
    name = re.sub(r"\W+", "_", f"{config.agent.rpartition(':')[2]} {source}").lower()
    if (own := _RUNS / f"{name}-{identity.key}").exists():
        return own
    for file in sorted(_RUNS.glob(f"{name}-*/{CONFIG}"), key=os.path.getmtime, reverse=True):
        try:
            run = Run(file.parent)
        except InputError:
            continue
        if run.config.base_url == config.base_url and identity.has_options_of(run):
            changes = identity.match(run, anyway).changes
            is_done = (run.folder / METRICS).exists() and run.metrics.is_complete
            # After an upgrade, half a run is refused rather than paid for again in silence.
            is_older = run.config.format_version < config.format_version
            if not changes or anyway or (is_older and not is_done):
                return run.folder
            log.info(f"{run.folder} is another run ({changes[0]}), so this one starts afresh.")
    return own


def refuse_foreign_folder(folder: Path, holds_repeats: bool = False) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder}: is a file. Give --out a new or empty folder.")
    names = {entry.name for entry in folder.iterdir() if not entry.name.startswith(".")}
    if holds_repeats and all(re.fullmatch(r"seed--?\d+", name) for name in names):
        return
    if CONFIG in names and not holds_repeats:
        Run(folder)  # Refuses another program's file of that name.
    elif names:
        raise InputError(
            f"{folder}: holds files of something else. Give --out a new or empty folder."
        )


def _resume(before: Run, config: RunConfig, match: Match, anyway: bool) -> dict[str, Outcome]:
    """Keep the episodes that ended properly; drop errors and a half-written last line."""
    folder, old, path = before.folder, before.config, before.folder / EPISODES
    kept = {
        outcome.instr_id: (len(line), outcome)
        for line, outcome in stored_lines(path, Outcome)
        if outcome.end != "error" and line.endswith(b"\n")
    }
    if kept:
        _refuse_changes(folder, match, anyway)
        config.resumed_despite = [*old.resumed_despite, *match.changes]
        _note_overridden(config, {key: old.settings[key] for key in old.overridden})
        if old.base_url != config.base_url:
            log.warning(f"This run began on {old.base_url}. Be sure that both serve one model.")
    elif match.changes:
        (folder / PAID).unlink(missing_ok=True)  # What another run paid, and left nothing of.
    is_whole = not path.exists() or sum(size for size, _ in kept.values()) == path.stat().st_size
    if is_whole and not match.rescored:
        return {instr_id: outcome for instr_id, (_, outcome) in kept.items()}
    with replacing(path) as scratch, scratch.open("wb") as lines:
        for line, outcome in stored_lines(path, Outcome):
            if kept.get(outcome.instr_id) == (len(line), outcome):
                if scores := match.rescored.get(outcome.instr_id):
                    line = json.dumps(json.loads(line) | scores).encode() + b"\n"
                lines.write(line)
    return {outcome.instr_id: outcome for _, outcome in stored_lines(path, Outcome)}


def _refuse_changes(folder: Path, match: Match, anyway: bool) -> None:
    changes = match.changes
    if changes and not (anyway and match.can_be_mixed):
        way_on = ", or mix the two knowingly with --resume-anyway" * match.can_be_mixed
        raise InputError(
            f"{folder}: holds a different run ({'; '.join(changes)}). "
            f"Use its settings or another --out{way_on}."
        )
