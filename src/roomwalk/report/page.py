"""report.html: one page that needs no server and no network.

Its data is gzipped blocks, which the browser unpacks as it needs them: an index with the overview
and the list, a map for each building, and packs of episodes.
"""

import base64
import gzip
import hashlib
import html
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from string import Template
from typing import Any, TextIO

from pydantic import BaseModel
from pydantic_core import to_json

from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.results import FAILURES, EpisodeResult, scores_of
from roomwalk.evaluation.run_folder import METRICS, Run
from roomwalk.llm.chat import Usage
from roomwalk.report.maps import DEFAULT_PHOTOS, MAPS, BuildingMaps, Buildings, Visited
from roomwalk.report.naming import data_name, marks_of, metric_titles, run_title
from roomwalk.storage import replacing, write_text

REPORT = "report.html"

_ASSETS = Path(__file__).parent / "assets"
# One script, in this order: each file may use what those before it define.
_SCRIPTS = ("dom", "store", "overview", "list", "map", "compass", "step", "episode", "app")
_PACK_CHARACTERS = 1_500_000
_WAITING_CHARACTERS = 8_000_000
_GZIP_LEVEL = 3  # Half the time of level 6, for a page a quarter larger.
_LONG_TEXTS = ("prompt", "reply", "reasoning")


class PageHeader(BaseModel):
    """What the page says of where its episodes came from."""

    title: str
    source: str
    expected: int
    marks: list[str] = []
    settings: dict[str, Any] = {}
    cost: float | None = None
    caveat: str | None = None
    is_predictions: bool = False
    """Only the walks are known: not how they ended, nor what they cost."""


def write_report(
    run: Run,
    data: Buildings | None = None,
    *,
    out: Path | None = None,
    photos: int | None = None,
) -> Path:
    """With no `data`, the buildings are those that the run folder kept from its last report."""

    def maps_of(visited: Visited) -> BuildingMaps:
        file = run.folder / MAPS
        maps = BuildingMaps.read(file, run.config.fingerprints.get("data", ""))
        wants_photos = photos and any(plan.has_pictures for plan in maps.plans.values())
        if data or wants_photos or not maps.covers(visited):
            most = DEFAULT_PHOTOS if photos is None else photos
            maps.redraw(data or _data_of(run), visited, most)
            if out is None:  # Otherwise the folder may be another's, and read-only.
                write_text(file, maps.model_dump_json(exclude_none=True))
        return maps

    return write_page(out or run.folder / REPORT, _header(run), run.episodes(), maps_of)


def write_page(
    file: Path,
    header: PageHeader,
    records: Iterable[EpisodeRecord],
    maps_of: Callable[[Visited], BuildingMaps],
) -> Path:
    opening, closing = _frame(header.title)
    with replacing(file) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as page:
        page.write(opening)
        packer = _Packer(page)
        results, rows = [], []
        visited: dict[str, dict[str, None]] = defaultdict(dict)
        for record in records:
            results.append(EpisodeResult.of(record))
            rows.append(_list_row(results[-1]) | {"pack": packer.add(record)})
            visited[record.scan].update(dict.fromkeys(record.path))
        packer.finish()
        maps = maps_of(visited)
        unit = "m" if all(plan.has_scale for plan in maps.plans.values()) else "hops"
        index = {"header": header.model_dump(mode="json"), "rows": rows, **_overview(results, unit)}
        _write_block(page, "index", _json(index | {"plans": _write_plans(page, maps)}))
        page.write(closing)
    return file


def _write_plans(page: TextIO, maps: BuildingMaps) -> dict[str, int]:
    """Returns each building's number, since its name may not be fit for an attribute."""
    for number, plan in enumerate(maps.plans.values()):
        _write_block(page, f"plan-{number}", plan.model_dump_json(exclude_none=True))
    return {scan: number for number, scan in enumerate(maps.plans)}


def _frame(title: str) -> tuple[str, str]:
    """The page before and after its data."""

    def asset(name: str) -> str:
        return (_ASSETS / name).read_text(encoding="utf-8")

    script = "\n".join(asset(f"{name}.js") for name in _SCRIPTS)
    values = {
        "title": html.escape(title.encode(errors="replace").decode()),
        "style": asset("page.css"),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    opening, closing = asset("page.html").split("<!-- data -->\n")
    return Template(opening).substitute(values), Template(closing).substitute(values)


def _header(run: Run) -> PageHeader:
    config = run.config
    episodes = config.split or (config.episodes_file and Path(config.episodes_file).name)
    summary = run.metrics if (run.folder / METRICS).exists() else None
    flags = config.model_dump(include={"seed", "max_steps", "limit", "sample"})
    settings = flags | config.settings | {"roomwalk": config.versions.get("roomwalk")}
    return PageHeader(
        title=run_title(config),
        source=f"{episodes or 'One instruction'} in {data_name(config.data)}",
        expected=config.episodes,
        marks=marks_of(config),
        settings={
            name: value
            for name, value in settings.items()
            if value is not None and not name.endswith("_url")
        },
        cost=summary and summary.cost,
        caveat=summary and summary.caveat,
    )


def _data_of(run: Run) -> DataFolder:
    try:
        return DataFolder(run.config.data)
    except InputError:
        raise InputError(
            f"{run.folder}: this report needs the run's data, which is no longer at "
            f"{run.config.data}. Say where it is with --data."
        ) from None


def _overview(results: Sequence[EpisodeResult], length_unit: str) -> dict[str, object]:
    scores = scores_of(results)
    failures = Counter(each.failure for each in results)
    return {
        "unit": length_unit,
        "scored": scores.episodes,
        "metrics": [
            {"name": name, "title": title, "mean": mean, "interval": scores.intervals.get(name)}
            for name, title in metric_titles(length_unit).items()
            if (mean := getattr(scores, name)) is not None
        ],
        "failures": [
            {"name": name, "count": failures[name], **wording._asdict()}
            for name, wording in FAILURES.items()
        ],
        "buildings": _breakdown(results, lambda each: each.episode.scan),
        "lengths": _breakdown(results, _reference_moves),
        "ends": Counter(each.outcome.end for each in results),
        "usage": asdict(sum((each.outcome.usage for each in results), Usage())),
        "cached_calls": sum(each.outcome.cached_usage.calls for each in results),
        "seconds": sum(each.outcome.seconds for each in results),
    }


def _list_row(result: EpisodeResult) -> dict[str, object]:
    outcome, metrics = result.outcome, result.outcome.metrics
    unscored = "error" if outcome.end == "error" else "unscored"
    return {
        "id": outcome.instr_id,
        "building": result.episode.scan,
        "instruction": result.episode.instruction,
        "result": result.failure or ("success" if metrics else unscored),
        "end": outcome.end,
        "length": _reference_moves(result),
        "moves": len(outcome.path) - 1,
        "tokens": outcome.usage.prompt_tokens + outcome.usage.completion_tokens,
        **{
            name: round(getattr(metrics, name), 2)
            for name in ("ne", "tl", "spl", "ndtw")
            if metrics
        },
    }


def _reference_moves(result: EpisodeResult) -> int:
    return len(result.episode.path) - 1


def _breakdown(
    results: Sequence[EpisodeResult], key_of: Callable[[EpisodeResult], Any]
) -> list[dict[str, object]]:
    groups: dict[Any, list[EpisodeResult]] = defaultdict(list)
    for result in results:
        if result.outcome.metrics:
            groups[key_of(result)].append(result)
    return [
        {"key": key, "interval": scores.intervals.get("sr")}
        | scores.model_dump(include={"episodes", "sr", "spl", "ne"})
        for key in sorted(groups)
        for scores in [scores_of(groups[key])]
    ]


def _write_block(page: TextIO, name: str, content: str) -> None:
    """Base64 has no `<`, so no text in `content` can close the element."""
    squeezed = base64.b64encode(gzip.compress(content.encode(), _GZIP_LEVEL, mtime=0)).decode()
    page.write(f'<script type="application/gzip" id="{name}">{squeezed}</script>\n')


def _json(value: object) -> str:
    return to_json(value, inf_nan_mode="null").decode()


@dataclass
class _Pack:
    """Episodes of one building. Prompts repeat their rules, their history and its captions, so
    a pack holds each distinct line once, and a text is a list of line numbers."""

    number: int
    lines: dict[str, int] = field(default_factory=dict)
    episodes: list[str] = field(default_factory=list)
    characters: int = 0

    def add(self, record: EpisodeRecord) -> None:
        kept = {"path", "reference", "heading", "error", "steps"}
        if any(step.prompt or step.other_calls for step in record.steps):
            episode = record.model_dump(include=kept, exclude_defaults=True)
            for step in episode["steps"]:
                for call in (step, *step.get("other_calls", ())):
                    self._number_lines(call)
            self.episodes.append(_json(episode))
        else:
            self.episodes.append(record.model_dump_json(include=kept, exclude_defaults=True))
        self.characters += len(self.episodes[-1])

    def _number_lines(self, call: dict[str, Any]) -> None:
        for name in filter(call.__contains__, _LONG_TEXTS):
            lines = call[name].split("\n")
            for line in lines:
                if line not in self.lines:
                    self.lines[line] = len(self.lines)
                    self.characters += len(line)
            call[name] = [self.lines[line] for line in lines]


class _Packer:
    """Writes packs as they fill, so that memory stays the same however long the run."""

    def __init__(self, page: TextIO) -> None:
        self._page = page
        self._open: dict[str, _Pack] = {}
        self._begun = 0

    def add(self, record: EpisodeRecord) -> tuple[int, int]:
        """Returns the pack's number, and the episode's place in it."""
        if record.scan not in self._open:
            self._open[record.scan] = _Pack(self._begun)
            self._begun += 1
        pack = self._open[record.scan]
        pack.add(record)
        sizes = {scan: each.characters for scan, each in self._open.items()}
        if pack.characters > _PACK_CHARACTERS or sum(sizes.values()) > _WAITING_CHARACTERS:
            self._write(max(sizes, key=sizes.__getitem__))
        return pack.number, len(pack.episodes) - 1

    def finish(self) -> None:
        for scan in list(self._open):
            self._write(scan)

    def _write(self, scan: str) -> None:
        pack = self._open.pop(scan)
        lines, episodes = _json(list(pack.lines)), ",".join(pack.episodes)
        _write_block(
            self._page, f"pack-{pack.number}", f'{{"lines":{lines},"episodes":[{episodes}]}}'
        )
