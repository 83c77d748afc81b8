"""report.html: a run's scores, its list of episodes, and each step of each episode.

Its blocks are an index with the overview and the list, a map for each building, and packs of
episodes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from roomwalk.errors import InputError
from roomwalk.evaluation.failures import FAILURES
from roomwalk.evaluation.local_paths import shareable
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.results import EpisodeResult, scores_of
from roomwalk.evaluation.run_folder import REPORT, Run
from roomwalk.evaluation.statistics import rate_interval
from roomwalk.llm.chat import Usage
from roomwalk.report.html_file import HTML_SUFFIXES, HtmlFile, as_json, writing_html
from roomwalk.report.maps import Buildings
from roomwalk.report.naming import leading_first, metric_titles
from roomwalk.report.sources import Source, StoredRun
from roomwalk.storage import replacing, writing_output

_SCRIPTS = (
    *("dom", "blocks", "frame", "walk", "compass", "map"),
    *("store", "mistakes", "overview", "list", "step", "episode", "app"),
)
_PACK_CHARACTERS = 1_500_000
_WAITING_CHARACTERS = 8_000_000
_TILES = ("sr", "spl", "osr", "ne")
_SHOWN_OPTIONS = {"map", "seed", "max_steps", "limit", "sample", "buildings", "ids"}
_LONG_TEXTS = ("prompt", "reply", "reasoning")


def write_report(run: Run, data: Buildings | None = None) -> Path:
    """Into the run's folder. With no `data`, the buildings are those that the folder has kept."""
    return write_page(StoredRun(run, data, stores_maps=True))


def write_page(source: Source, out: Path | None = None, photos: int | None = None) -> Path:
    """By default into a run's folder, or beside a file of predictions."""
    if photos is not None and photos < 0:
        raise InputError(f"--photos is {photos}. Make it 0 or more.")
    if out and out.suffix.lower() not in HTML_SUFFIXES:
        raise InputError(f"--out {out} is not the name of a page. Give one that ends in .html.")
    is_run = isinstance(source, StoredRun)
    usual = source.path / REPORT if is_run else source.path.with_suffix(".report.html")
    file = out or usual
    is_runs_own = is_run and file.resolve() == usual.resolve()
    with (
        replacing(file) if is_runs_own else writing_output(file, "report") as scratch,
        writing_html(scratch, source.title, _SCRIPTS) as page,
    ):
        _fill(page, source, photos)
    return file


def _fill(page: HtmlFile, source: Source, photos: int | None) -> None:
    packer = _Packer(page)
    results, rows = [], []
    visited: dict[str, dict[str, None]] = defaultdict(dict)
    for record in source.records():
        results.append(EpisodeResult.of(record))
        rows.append(_list_row(results[-1]) | {"pack": packer.add(record)})
        visited[record.scan].update(dict.fromkeys(record.path))
    packer.finish()
    maps = source.maps(visited, photos)
    unit = "m" if all(plan.has_scale for plan in maps.plans.values()) else "hops"
    index = {"header": _header(source), "rows": rows, "plans": page.add_maps(maps)}
    page.add_block(
        "index", as_json(index | _overview(results, unit, source.summary.leading_metrics))
    )


def _header(source: Source) -> dict[str, object]:
    """What the page says of where its episodes came from."""
    labels = [mark.label for mark in source.marks]
    notices = [*(mark.sentence for mark in source.marks), source.summary.caveat]
    header: dict[str, object] = {
        "title": source.title,
        "source": source.origin,
        "expected": source.expected,
        "notices": list(filter(None, notices)),
    }
    if not isinstance(source, StoredRun):
        marks = ["from a prediction file", *labels]
        return header | {"marks": marks, "settings": {}, "is_predictions": True}
    config = shareable(source.run.config)
    flags = config.model_dump(include=_SHOWN_OPTIONS)
    settings = flags | config.settings | {"roomwalk": config.versions.get("roomwalk")}
    return header | {
        "marks": labels,
        "settings": {
            name: value
            for name, value in settings.items()
            if value not in (None, ()) and not name.endswith("_url")
        },
        "cost": getattr(source.summary, "cost", None),
        "full_cost": getattr(source.summary, "full_cost", None),
    }


def _overview(
    results: Sequence[EpisodeResult], length_unit: str, leading: Sequence[str]
) -> dict[str, object]:
    tiles = leading_first(leading, _TILES)[: len(_TILES)]
    scores = scores_of(results)
    outcomes = [result.outcome for result in results]
    counts = Counter(kind for result in results for kind in result.failures)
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
            {"name": kind, "count": counts[kind], **text._asdict()}
            for kind, text in FAILURES.items()
        ],
        "buildings": _breakdown(results, lambda result: result.episode.scan, tiles),
        "lengths": _breakdown(results, _reference_moves, tiles),
        "ends": Counter(outcome.end for outcome in outcomes),
        "usage": asdict(sum((outcome.usage for outcome in outcomes), Usage())),
        "cached_calls": sum(outcome.cached_usage.calls for outcome in outcomes),
        "seconds": sum(outcome.seconds for outcome in outcomes),
    }


def _list_row(result: EpisodeResult) -> dict[str, object]:
    outcome, metrics = result.outcome, result.outcome.metrics
    return {
        "id": outcome.instr_id,
        "building": result.episode.scan,
        "instruction": result.episode.instruction,
        "succeeded": bool(metrics.sr) if metrics else None,
        "failures": result.failures,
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
        metrics = [result.outcome.metrics for result in group]
        values = {name: [getattr(measured, name) for measured in metrics] for name in names}
        paths = [result.episode.route for result in group]
        interval = rate_interval(values[tiles[0]], paths) if len(set(paths)) > 1 else None
        means = {name: fmean(values[name]) for name in names}
        rows.append({"key": key, "episodes": len(group), "interval": interval, **means})
    return rows


@dataclass
class _Pack:
    """Episodes of one building. Prompts repeat their rules, their history and its captions, so
    a pack holds each distinct line once, and a text is a list of line numbers."""

    number: int
    lines: dict[str, int] = field(default_factory=dict)
    episodes: list[str] = field(default_factory=list)
    characters: int = 0

    def add(self, record: EpisodeRecord) -> None:
        kept = {"path", "reference", "goal_viewpoints", "heading", "error", "steps", "poses"}
        if any(step.prompt or step.other_calls for step in record.steps):
            episode = record.model_dump(include=kept, exclude_defaults=True)
            for step in episode["steps"]:
                for call in (step, *step.get("other_calls", ())):
                    call.pop("roles", None)
                    self._number_lines(call)
            self.episodes.append(as_json(episode))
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

    def __init__(self, page: HtmlFile) -> None:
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
        sizes = {scan: waiting.characters for scan, waiting in self._open.items()}
        if pack.characters > _PACK_CHARACTERS or sum(sizes.values()) > _WAITING_CHARACTERS:
            self._write(max(sizes, key=sizes.__getitem__))
        return pack.number, len(pack.episodes) - 1

    def finish(self) -> None:
        for scan in list(self._open):
            self._write(scan)

    def _write(self, scan: str) -> None:
        pack = self._open.pop(scan)
        lines, episodes = as_json(list(pack.lines)), ",".join(pack.episodes)
        self._page.add_block(f"pack-{pack.number}", f'{{"lines":{lines},"episodes":[{episodes}]}}')
