"""A run for other tools: chats for fine-tuning, a table of steps, or an episode's map."""

import json
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from roomwalk.agents.base import Agent
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.registry import find_agent
from roomwalk.api.report import open_source
from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError, require_positive, suggest
from roomwalk.evaluation.config_files import checked_options
from roomwalk.evaluation.loading import agent_spec, load_navigator
from roomwalk.evaluation.options import RunOptions
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.results import FAILURES, failure_kind
from roomwalk.evaluation.run_folder import CONFIG, Run, count_ended
from roomwalk.evaluation.selection import select_episodes
from roomwalk.report.chats import ReferenceModel, chats_of, reference_records
from roomwalk.report.maps import BuildingMaps
from roomwalk.report.naming import marked, marks_with_progress, plural, run_title
from roomwalk.report.page import maps_of, records_of
from roomwalk.report.tables import to_csv
from roomwalk.report.walk_figure import draw_walk
from roomwalk.storage import replacing

log = logging.getLogger(__name__)

_SUFFIXES = {"chat": ".jsonl", "csv": ".csv", "svg": ".svg", "pdf": ".pdf", "png": ".png"}
_RUN_FILES = ("episodes.jsonl", "submission.jsonl", "paid.csv")
_EVALUATION_SPLIT = re.compile(r"(?<![a-z])(val|test)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class _Source:
    title: str
    marks: list[str]
    split: str
    records: Iterable[EpisodeRecord]
    run: Run | None = None
    data: DataFolder | None = None


def export(
    source: Run | str | Path | None = None,
    *,
    out: str | Path,
    format: str | None = None,
    episode: str | None = None,
    successes: bool = False,
    agent: str | type[Agent] | None = None,
    settings: Mapping[str, object] | None = None,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    limit: int | None = None,
) -> Path:
    """Write `chat`, `csv`, `svg`, `pdf` or `png` from a run or a file of predictions.

    With no `source`, `agent` is led along the reference paths, by default those of train.
    """
    require_positive(limit=limit)
    file = Path(out).expanduser()
    format = _format_of(file, format)
    if source is None:
        flags = {"agent": agent, "settings": settings, "ids": episode, "limit": limit}
        where = {"data": data, "split": split or (None if episodes else "train")}
        found = _reference(checked_options(RunOptions, flags | where | {"episodes": episodes}))
    elif agent or settings:
        raise InputError("--agent and --set are for the reference paths. Drop them, or the run.")
    else:
        found = _stored(source, data, split, episodes)
    _refuse_to_replace(file, source, episodes)
    records = islice(_chosen(found.records, episode, successes), limit)
    if format in ("chat", "csv") and found.run and data:
        log.warning(f"{data} is not read: of a run's exports, only a map may need --data.")
    if format == "chat":
        _write_chats(file, found, records)
    elif format == "csv":
        _write_steps(file, found, records)
    else:
        _write_map(file, found, records)
    return file


def _format_of(file: Path, format: str | None) -> str:
    by_suffix = {suffix: name for name, suffix in _SUFFIXES.items()}.get(file.suffix.lower())
    format = (format or by_suffix or "").lower()
    if format not in _SUFFIXES:
        cause = f"Unknown --format {format!r}." if format else f"{file}: needs a --format."
        raise InputError(f"{cause} {suggest(format, _SUFFIXES)}")
    is_text = format in ("chat", "csv")
    if file.is_dir() or (by_suffix != format and (by_suffix or not is_text)):
        raise InputError(f"--out {file} is no {format} file. End its name in {_SUFFIXES[format]}.")
    return format


def _refuse_to_replace(file: Path, *inputs: Run | str | Path | None) -> None:
    read = {Path(each).expanduser().resolve() for each in inputs if isinstance(each, str | Path)}
    is_a_runs = file.name in (CONFIG, *_RUN_FILES) and file.with_name(CONFIG).exists()
    if is_a_runs or file.resolve() in read:
        raise InputError(f"--out {file} would replace a file that roomwalk reads. Name another.")


def _stored(
    source: Run | str | Path,
    data: str | Path | None,
    split: str | None,
    episodes: str | Path | None,
) -> _Source:
    found = open_source(source, data, split, episodes)
    if not isinstance(found, Run):
        return _Source(found.file.name, [], found.name, found.episodes(), data=found.data)
    if split or episodes:
        raise InputError(f"{found.folder}: a run knows its episodes. Drop --split and --episodes.")
    config, folder = found.config, DataFolder(data) if data else None
    name = config.split or Path(config.episodes_file or "").stem
    marks = marks_with_progress(config, count_ended(found))
    return _Source(run_title(config), marks, name, records_of(found), found, folder)


def _reference(options: RunOptions) -> _Source:
    if options.agent is None:
        raise InputError("Give a run to export or, for the reference paths, an --agent.")
    kind = find_agent(options.agent) if isinstance(options.agent, str) else options.agent
    if not kind.uses_llm:
        raise InputError(f"The {options.agent} agent has no prompts. Try --agent planner.")
    spec = agent_spec(options.changed(model=ReferenceModel()))
    chosen = select_episodes(options)
    if not (episodes := [each for each in chosen.episodes if each.has_goal]):
        raise InputError(f"{chosen.name} has no reference paths. Use --split train.")
    navigator = load_navigator(spec, options, chosen, with_model=False)
    records = reference_records(navigator, chosen.data, episodes, chosen.max_steps)
    return _Source(spec.name, ["reference path"], chosen.name, records, data=chosen.data)


def _chosen(
    records: Iterable[EpisodeRecord], episode: str | None, successes: bool
) -> Iterator[EpisodeRecord]:
    ids, count = [], 0
    for record in records:
        ids.append(record.instr_id)
        if episode in (None, record.instr_id) and (_succeeded(record) or not successes):
            count += 1
            yield record
    if episode is not None and episode not in ids:
        raise InputError(f"There is no episode {episode!r}. {suggest(episode, ids, 3)}")
    if not count:
        cause = "None of these episodes succeeded" if ids else "No episode has ended"
        raise InputError(f"{cause}, so there is nothing to export.")


def _succeeded(record: EpisodeRecord) -> bool | None:
    return bool(record.metrics.sr) if record.metrics else None


def _write_chats(file: Path, source: _Source, records: Iterable[EpisodeRecord]) -> None:
    count = 0
    with replacing(file) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as lines:
        for record in records:
            about = {"success": _succeeded(record), "marks": "; ".join(source.marks)}
            for chat in chats_of(record):
                lines.write(json.dumps(chat | about, ensure_ascii=False) + "\n")
                count += 1
        if not count:
            raise InputError(
                f"{source.title} got no valid reply from a language model here, so there are no "
                "chats. For those of the reference paths: roomwalk export --agent planner."
            )
    if _EVALUATION_SPLIT.search(source.split):
        log.warning(f"A model tuned on {source.split} cannot be evaluated on it. Export train.")
    if source.run and not source.run.config.text_only:
        log.warning("This run used pictures. The chats hold only its text.")
    log.info(f"Wrote {plural(count, 'chat')}.")


def _write_steps(file: Path, source: _Source, records: Iterable[EpisodeRecord]) -> None:
    rows = [row | {"marks": "; ".join(source.marks)} for each in records for row in _rows(each)]
    text = to_csv(rows) + "\n"
    with replacing(file) as scratch:
        # Excel takes a file for UTF-8 only if it begins with a byte order mark.
        scratch.write_text(text, "utf-8" if text.isascii() else "utf-8-sig", newline="\n")


def _rows(record: EpisodeRecord) -> Iterator[dict[str, object]]:
    outcome = {"end": record.end, "success": _succeeded(record), "failure": failure_kind(record)}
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
            **outcome,
            "instruction": record.instruction,
        }


def _write_map(file: Path, source: _Source, records: Iterable[EpisodeRecord]) -> None:
    record, *others = islice(records, 2)
    if others:
        raise InputError(f"A map shows one episode. Name it, as in --episode {record.instr_id}.")
    visited = {record.scan: record.path}
    if source.run:
        maps = maps_of(source.run, source.data, visited, photos=0, store=False)
    else:
        assert source.data
        maps = BuildingMaps().redraw(source.data, visited, 0)
    failure = failure_kind(record)
    result = FAILURES[failure].title if failure else "Success" if record.metrics else ""
    walker = marked(source.title, source.marks)
    caption = f"{walker}, episode {record.instr_id} in {record.scan}. {result}"
    draw_walk(file, maps.plans[record.scan], record, caption.strip())
