"""Walks for other tools: chats for fine-tuning, a table of steps, or a figure."""

import json
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.errors import InputError, require_positive, suggest
from roomwalk.evaluation.failures import FAILURES
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.report.chats import chats_of
from roomwalk.report.naming import marked, plural
from roomwalk.report.sources import Source, StoredRun
from roomwalk.report.step_figure import draw_step
from roomwalk.report.tables import to_csv
from roomwalk.report.walk_figure import draw_walk
from roomwalk.storage import check_output, writing_output

log = logging.getLogger(__name__)

_SUFFIXES = {"chat": ".jsonl", "csv": ".csv", "svg": ".svg", "pdf": ".pdf", "png": ".png"}
_TEXT_FORMATS = ("chat", "csv")
_EVALUATION_SPLITS = ("val_seen", "val_unseen", "test")


@dataclass(frozen=True)
class Export:
    """What is to be written. It is checked before anything is loaded."""

    file: Path
    format: str
    episode: str | None
    step: int | None
    successes: bool
    limit: int | None

    @classmethod
    def checked(
        cls,
        out: str | Path,
        format: str | None,
        episode: str | None,
        step: int | None,
        successes: bool,
        limit: int | None,
    ) -> Self:
        require_positive(limit=limit, step=step)
        file = Path(out).expanduser()
        format = _format_of(file, format)
        if step and format in _TEXT_FORMATS:
            raise InputError("--step draws a figure. End the name in --out in .pdf, .svg or .png.")
        check_output(file, "export")
        return cls(file, format, episode, step, successes, limit)

    def write(self, source: Source) -> Path:
        records = islice(self._chosen(source.records()), self.limit)
        if self.format == "chat":
            _write_chats(self.file, source, records)
        elif self.format == "csv":
            _write_steps(self.file, source, records)
        else:
            _write_figure(self.file, source, records, self.step)
        return self.file

    def _chosen(self, records: Iterable[EpisodeRecord]) -> Iterator[EpisodeRecord]:
        ids, count = [], 0
        for record in records:
            ids.append(record.instr_id)
            is_named = self.episode in (None, record.instr_id)
            if is_named and (_succeeded(record) or not self.successes):
                count += 1
                yield record
        if self.episode is not None and self.episode not in ids:
            hint = suggest(self.episode, ids, 3)
            raise InputError(f"There is no episode {self.episode!r}. {hint}")
        if not count:
            cause = "None of these episodes succeeded" if ids else "No episode has ended"
            raise InputError(f"{cause}, so there is nothing to export.")


def _format_of(file: Path, format: str | None) -> str:
    by_suffix = {suffix: name for name, suffix in _SUFFIXES.items()}.get(file.suffix.lower())
    format = (format or by_suffix or "").lower()
    if format not in _SUFFIXES:
        cause = f"Unknown --format {format!r}." if format else f"{file}: needs a --format."
        raise InputError(f"{cause} {suggest(format, _SUFFIXES)}")
    if by_suffix != format and (by_suffix or format not in _TEXT_FORMATS):
        raise InputError(
            f"--out {file} does not fit --format {format}. End its name in {_SUFFIXES[format]}."
        )
    return format


def _succeeded(record: EpisodeRecord) -> bool | None:
    return bool(record.metrics.sr) if record.metrics else None


def _write_chats(file: Path, source: Source, records: Iterable[EpisodeRecord]) -> None:
    had_pictures = isinstance(source, StoredRun) and not source.run.config.text_only
    marks = "; ".join([*source.labels, *["pictures left out"] * had_pictures])
    count = 0
    with (
        writing_output(file, "export") as scratch,
        scratch.open("w", encoding="utf-8", newline="\n") as lines,
    ):
        for record in records:
            about = {"success": _succeeded(record), "split": source.split, "marks": marks}
            for chat in chats_of(record):
                lines.write(json.dumps(chat | about, ensure_ascii=False) + "\n")
                count += 1
        if not count:
            raise InputError(
                f"{source.title} got no valid reply from a language model here, so there are no "
                "chats. For those of the reference paths: roomwalk export --agent planner."
            )
    if source.split.lower().endswith(_EVALUATION_SPLITS):
        log.warning(f"A model tuned on {source.split} cannot be evaluated on it. Export train.")
    log.info(f"Wrote {plural(count, 'chat')}.")


def _write_steps(file: Path, source: Source, records: Iterable[EpisodeRecord]) -> None:
    marks = {"marks": "; ".join(source.labels)}
    text = to_csv([row | marks for record in records for row in _rows(record)]) + "\n"
    with writing_output(file, "export") as scratch:
        # Excel takes a file for UTF-8 only if it begins with a byte order mark.
        scratch.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", newline="\n")


def _rows(record: EpisodeRecord) -> Iterator[dict[str, object]]:
    outcome = {
        "end": record.end,
        "success": _succeeded(record),
        "failure": next(iter(record.failures), None),
        "failures": " ".join(record.failures),
    }
    notes = ("decided_by", "room", "confidence", "answer", "thought", "memory")
    for number, step in enumerate(record.steps, 1):
        stops_elsewhere = step.choice == FINISHED and step.route
        chosen = f"{FINISHED} at {step.route[-1]}" if stops_elsewhere else step.choice
        yield {
            "instr_id": record.instr_id,
            "scan": record.scan,
            "step": number,
            "viewpoint": step.viewpoint,
            "heading": step.heading,
            "on_reference": step.viewpoint in record.reference if record.metrics else None,
            "choice": step.choice,
            "probability": step.probabilities.get(chosen or ""),
            "route": " > ".join(step.route),
            "arrived_at": step.arrived_at,
            **{name: getattr(step, name) for name in notes},
            "choices": "; ".join(step.choices),
            **outcome,
            "instruction": record.instruction,
        }


def _write_figure(
    file: Path, source: Source, records: Iterable[EpisodeRecord], step: int | None
) -> None:
    record, *others = islice(records, 2)
    if others:
        raise InputError(f"A figure shows one episode. Name it, as in --episode {record.instr_id}.")
    about = f"{marked(source.title, source.labels)}, episode {record.instr_id} in {record.scan}"
    if step is None:
        plan = source.maps({record.scan: record.path}, photos=0).plans[record.scan]
        draw_walk(file, plan, record, f"{about}. {_result(record)}".strip())
        return
    if step > len(record.steps):
        raise InputError(
            f"--step is {step}, but episode {record.instr_id} has only "
            f"{plural(len(record.steps), 'step')}."
        )
    plan = source.map_with_photo(record.scan, record.steps[step - 1].viewpoint)
    draw_step(file, plan, record, step - 1, f"{about}, step {step} of {len(record.steps)}.")


def _result(record: EpisodeRecord) -> str:
    """With no goal to score, the agent's own answer."""
    if not record.metrics:
        return record.answer
    return "; ".join(FAILURES[kind].title for kind in record.failures) or "Success"
