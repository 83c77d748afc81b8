"""Writing a run folder so that no crash loses an episode or counts one twice."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import filelock

from roomwalk.agents.base import Notes
from roomwalk.errors import InputError
from roomwalk.evaluation.ledger import LEDGER
from roomwalk.evaluation.records import EpisodeRecord, Outcome, RunConfig, Step
from roomwalk.evaluation.run_folder import CONFIG, EPISODES, METRICS, SUBMISSION, Run, stored_lines
from roomwalk.llm.settings import OPERATIONAL
from roomwalk.storage import replacing, write_json

log = logging.getLogger(__name__)

_LOCK = ".lock"
_SECONDS_BETWEEN_SYNCS = 1.0
# These change how a run goes, and not what it finds. The fingerprints stand in for the paths.
_FREE_SETTINGS = {
    *OPERATIONAL,
    "exemplar_file",
    "pruner_weights",
    "weights",
    "vqa_base_url",
    "prompts",
}


class RunWriter:
    def __init__(self, lines: BinaryIO, outcomes: dict[str, Outcome]) -> None:
        self._lines = lines
        self._synced = -_SECONDS_BETWEEN_SYNCS
        self.outcomes = outcomes
        """By instruction id, with those of earlier tries."""

    def add(self, record: EpisodeRecord) -> None:
        unused = {index: _unused_fields(step) for index, step in enumerate(record.steps)}
        self._lines.write(record.model_dump_json(exclude={"steps": unused}).encode() + b"\n")
        self._lines.flush()
        if time.monotonic() - self._synced >= _SECONDS_BETWEEN_SYNCS:
            os.fsync(self._lines.fileno())
            self._synced = time.monotonic()
        self.outcomes[record.instr_id] = record.outcome()


def _unused_fields(step: Step) -> set[str]:
    """Most agents fill in only a few of the notes."""
    return {name for name in Notes.model_fields if not getattr(step, name)}


@contextmanager
def writing_run(folder: Path, config: RunConfig) -> Iterator[RunWriter]:
    """Start a run in `folder`, or go on with the same run there."""
    refuse_foreign_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / _LOCK)
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(
            f"{folder}: another roomwalk is writing here. Wait for it, or use another --out."
        ) from None
    try:
        outcomes = _resume(folder, config) if (folder / CONFIG).exists() else {}
        if len(outcomes) < config.episodes:
            for summary in (METRICS, SUBMISSION):  # A kill must not leave stale ones.
                (folder / summary).unlink(missing_ok=True)
        write_json(folder / CONFIG, config.model_dump(mode="json"))
        with (folder / EPISODES).open("ab") as lines:
            yield RunWriter(lines, outcomes)
            os.fsync(lines.fileno())
    finally:
        lock.release()


def refuse_foreign_folder(folder: Path) -> None:
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder}: is a file. Give --out a new or empty folder.")
    names = {entry.name for entry in folder.iterdir() if not entry.name.startswith(".")}
    if CONFIG in names:
        Run(folder)  # Refuses another program's file of that name.
    elif names:
        raise InputError(
            f"{folder}: holds files that are no run. Give --out a new or empty folder."
        )


def _resume(folder: Path, config: RunConfig) -> dict[str, Outcome]:
    """Keep the episodes that ended properly; drop errors and a half-written last line."""
    before = Run(folder).config
    path = folder / EPISODES
    kept = {
        outcome.instr_id: (len(line), outcome)
        for line, outcome in stored_lines(path, Outcome)
        if outcome.end != "error" and line.endswith(b"\n")
    }
    if (changes := _differences(before, config)) and not kept:
        (folder / LEDGER).unlink(missing_ok=True)  # What another run paid, and left nothing of.
    elif changes:
        raise InputError(
            f"{folder}: holds a different run ({'; '.join(changes)}). "
            "Use its settings, or another --out."
        )
    if kept and before.base_url != config.base_url:
        log.warning(f"This run began on {before.base_url}. Be sure that both serve the same model.")
    if path.exists() and sum(size for size, _ in kept.values()) != path.stat().st_size:
        with replacing(path) as scratch, scratch.open("wb") as lines:
            for line, outcome in stored_lines(path, Outcome):
                if kept.get(outcome.instr_id) == (len(line), outcome):
                    lines.write(line)
    return {instr_id: outcome for instr_id, (_, outcome) in kept.items()}


def identity(config: RunConfig) -> dict[str, object]:
    """All that must stay the same for two tries to be one run."""
    flags = config.model_dump(include={"agent", "model", "seed", "max_steps", "episodes"})
    settings = {key: each for key, each in config.settings.items() if key not in _FREE_SETTINGS}
    return (
        flags | settings | {f"{key} fingerprint": each for key, each in config.fingerprints.items()}
    )


def _differences(before: RunConfig, now: RunConfig) -> list[str]:
    old, new = identity(before), identity(now)
    # A setting that only one side has came with another agent, or with another release.
    return [
        f"{key} was {old[key]!r} and is now {new[key]!r}"
        for key in old
        if key in new and old[key] != new[key]
    ]
