"""report.html: one page that needs no server and no network.

Its data is gzipped blocks, which the browser unpacks as it needs them: an index with the overview
and the list, a map for each building, and packs of episodes.
"""

import base64
import gzip
import hashlib
import html
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from string import Template
from typing import Any, TextIO

from pydantic import BaseModel
from pydantic_core import to_json

from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.results import FAILURES, EpisodeResult, scores_of
from roomwalk.evaluation.run_folder import METRICS, Run
from roomwalk.evaluation.statistics import rate_interval
from roomwalk.llm.chat import Usage
from roomwalk.report.maps import DEFAULT_PHOTOS, MAPS, BuildingMaps, Buildings, Visited
from roomwalk.report.naming import (
    leading_first,
    marks_of,
    metric_titles,
    notices_of,
    run_title,
    source_of,
)
from roomwalk.storage import replacing, write_text
from roomwalk.world.episode import R2R

REPORT = "report.html"

_ASSETS = Path(__file__).parent / "assets"
# One script, in this order: each file may use what those before it define.
_SCRIPTS = ("dom", "store", "walk", "overview", "list", "map", "compass", "step", "episode", "app")
_PACK_CHARACTERS = 1_500_000
_WAITING_CHARACTERS = 8_000_000
_GZIP_LEVEL = 3  # Half the time of level 6, for a page a quarter larger.
_TILES = ("sr", "spl", "osr", "ne")
_SHOWN_OPTIONS = {"map", "seed", "max_steps", "limit", "sample", "buildings", "ids"}
_LONG_TEXTS = ("prompt", "reply", "reasoning")


class PageHeader(BaseModel):
    """What the page says of where its episodes came from."""

    title: str
    source: str
    expected: int
    marks: list[str] = []
    notices: list[str] = []
    """The marks that need a sentence."""
    map_is_known: bool = False
    leading_metrics: tuple[str, ...] = R2R.leading_metrics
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
    maps = partial(maps_of, run, data, photos=photos, store=out is None)
    return write_page(out or run.folder / REPORT, _header(run), records_of(run), maps)


def maps_of(
    run: Run, data: Buildings | None, visited: Visited, *, photos: int | None, store: bool
) -> BuildingMaps:
    """Without `store` the folder is left alone: it may be another's, and read-only."""
    file = run.folder / MAPS
    maps = BuildingMaps.read(file, run.config.fingerprints.get("data", ""))
    plans = maps.plans.values()
    lacks_photos = (photos or 0) > sum(len(plan.photos) for plan in plans) and any(
        plan.has_pictures and not plan.photos.keys() >= set(visited.get(scan, ()))
        for scan, plan in maps.plans.items()
    )
    if data or lacks_photos or not maps.covers(visited):
        maps.redraw(data or _data_of(run), visited, DEFAULT_PHOTOS if photos is None else photos)
        if store:
            write_text(file, maps.model_dump_json(exclude_none=True))
    return maps.with_at_most(photos)


def records_of(run: Run) -> Iterator[EpisodeRecord]:
    """NavGPT sums a move up on arrival, so its record has that a step late. It is moved back."""
    for record in run.episodes():
        steps = record.steps
        if run.config.agent in ("navgpt", "retrieval") and steps and not steps[0].memory:
            for step, later in pairwise(steps):
                step.memory, later.memory = later.memory, ""
        yield record


def write_page(
    file: Path,
    header: PageHeader,
    records: Iterable[EpisodeRecord],
    get_maps: Callable[[Visited], BuildingMaps],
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
        maps = get_maps(visited)
        unit = "m" if all(plan.has_scale for plan in maps.plans.values()) else "hops"
        index: dict[str, object] = {"header": header.model_dump(mode="json"), "rows": rows}
        index |= _overview(results, unit, header.leading_metrics)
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
    summary = run.metrics if (run.folder / METRICS).exists() else None
    flags = config.model_dump(include=_SHOWN_OPTIONS)
    settings = flags | config.settings | {"roomwalk": config.versions.get("roomwalk")}
    return PageHeader(
        title=run_title(config),
        source=source_of(config),
        expected=config.episodes,
        marks=marks_of(config),
        notices=notices_of(config),
        map_is_known=config.map == "known",
        leading_metrics=summary.leading_metrics if summary else R2R.leading_metrics,
        settings={
            name: value
            for name, value in settings.items()
            if value not in (None, ()) and not name.endswith("_url")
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


def _overview(
    results: Sequence[EpisodeResult], length_unit: str, leading: Sequence[str]
) -> dict[str, object]:
    tiles = leading_first(leading, _TILES)[: len(_TILES)]
    scores = scores_of(results)
    failures = Counter(each.failure for each in results)
    return {
        "unit": length_unit,
        "tiles": tiles,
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
        "buildings": _breakdown(results, lambda each: each.episode.scan, tiles),
        "lengths": _breakdown(results, _reference_moves, tiles),
        "ends": Counter(each.outcome.end for each in results),
        "usage": asdict(sum((each.outcome.usage for each in results), Usage())),
        "cached_calls": sum(each.outcome.cached_usage.calls for each in results),
        "seconds": sum(each.outcome.seconds for each in results),
    }


def _list_row(result: EpisodeResult) -> dict[str, object]:
    outcome, metrics = result.outcome, result.outcome.metrics
    unscored = {"error": "error", "not_found": "declined"}.get(outcome.end, "unscored")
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
    results: Sequence[EpisodeResult], key_of: Callable[[EpisodeResult], Any], tiles: list[str]
) -> list[dict[str, object]]:
    """Only the leading rate gets an interval: that of a length would import SciPy."""
    groups: dict[Any, list[EpisodeResult]] = defaultdict(list)
    for result in results:
        if result.outcome.metrics:
            groups[key_of(result)].append(result)
    rows, names = [], (*tiles[:2], "ne")
    for key, group in sorted(groups.items()):
        values = {name: [getattr(each.outcome.metrics, name) for each in group] for name in names}
        paths = [each.episode.route for each in group]
        interval = rate_interval(values[tiles[0]], paths) if len(set(paths)) > 1 else None
        means = {name: fmean(each) for name, each in values.items()}
        rows.append({"key": key, "episodes": len(group), "interval": interval, **means})
    return rows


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
        kept = {"path", "reference", "goal_viewpoints", "heading", "error", "steps"}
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
