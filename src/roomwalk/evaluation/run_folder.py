"""Reading a run folder."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from roomwalk.data.formats.files import checked, read_json
from roomwalk.errors import InputError
from roomwalk.evaluation.local_paths import restored
from roomwalk.evaluation.marks import labels
from roomwalk.evaluation.records import (
    FORMAT_VERSION,
    EpisodeRecord,
    Outcome,
    RunConfig,
    RunSummary,
    StoredEpisode,
)
from roomwalk.evaluation.results import EpisodeResult, to_dataframe
from roomwalk.storage import require_version

if TYPE_CHECKING:
    from pandas import DataFrame

CONFIG = "config.json"
EPISODES = "episodes.jsonl"
METRICS = "metrics.json"
SUBMISSION = "submission.json"
REPORT = "report.html"

Stored = TypeVar("Stored", bound=BaseModel)
Line = TypeVar("Line", bound=Outcome)


class Run:
    """A run on disk, finished or not."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        if not (self.folder / CONFIG).is_file():
            for seed in sorted(self.folder.glob(f"seed-*/{CONFIG}")):
                raise InputError(f"{folder}: holds several runs. Give one, such as {seed.parent}.")
            raise InputError(f"{folder}: has no {CONFIG}. Give the --out folder of a run.")
        self.config = restored(self._read(CONFIG, RunConfig))
        _migrate(self.config)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def metrics(self) -> RunSummary:
        if not (self.folder / METRICS).exists():
            raise InputError(
                f"{self.folder}: has no {METRICS}, so its run is under way or was killed. "
                "Run its command again to finish it."
            )
        return self._read(METRICS, RunSummary).model_copy(update={"marks": self.config.marks})

    def episodes(self) -> Iterator[EpisodeRecord]:
        """In the order in which they ended, read one at a time."""
        return (record for _, record in stored_lines(self.folder / EPISODES, EpisodeRecord))

    def to_dataframe(self) -> "DataFrame":
        """A row for each episode, with its metrics, its kind of failure and its cost."""
        rows = (EpisodeResult.of(record).flat() for record in self.episodes())
        about = {"map": self.config.map, "marks": "; ".join(labels(self.config.marks))}
        return to_dataframe(row | about for row in rows)

    def _read(self, name: str, shape: type[Stored]) -> Stored:
        path = self.folder / name
        content = read_json(path)
        if isinstance(content, dict) and "format_version" in content:
            require_version(path, content["format_version"], FORMAT_VERSION)
        return checked(path, content, TypeAdapter(shape), "a file that `roomwalk run` wrote")


def _migrate(config: RunConfig) -> None:
    """Fill in what earlier formats did not store."""
    if config.format_version < 2:
        config.fingerprints["code"] = "not recorded"
    if config.format_version < 3:
        config.update_marks()


def stored_episodes(run: Run) -> Iterator[StoredEpisode]:
    return (record for _, record in stored_lines(run.folder / EPISODES, StoredEpisode))


def count_ended(run: Run) -> int:
    """Its episodes that ended without an error. metrics.json misses lines deleted since."""
    return sum(
        outcome.end != "error" for _, outcome in stored_lines(run.folder / EPISODES, Outcome)
    )


def stored_lines(path: Path, shape: type[Line]) -> Iterator[tuple[bytes, Line]]:
    """Each whole line with its record. A crash can leave a broken last line, which is skipped."""
    if not path.exists():
        return
    ended_at: dict[str, int] = {}
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                record = shape.model_validate_json(line.removeprefix(codecs.BOM_UTF8))
            except ValidationError:
                if lines.read(1):
                    raise InputError(
                        f"{path}, line {number}: is not an episode's record. "
                        "Delete that line, and the run's command will run the episode again."
                    ) from None
                return
            if record.end != "error" and ended_at.setdefault(record.instr_id, number) != number:
                raise InputError(
                    f"{path}, line {number}: episode {record.instr_id} is on line "
                    f"{ended_at[record.instr_id]} too. Delete one of the two."
                )
            yield line, record
