"""report.html: one page that needs no server and no network."""

import base64
import hashlib
import html
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from string import Template
from typing import Any, TextIO

from pydantic import BaseModel

from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.results import EpisodeResult
from roomwalk.evaluation.run_folder import METRICS, Run
from roomwalk.report.maps import ATLAS, DEFAULT_PHOTOS, BuildingMaps, Visited
from roomwalk.report.naming import data_name, marks_of, run_title
from roomwalk.report.overview import list_row, overview
from roomwalk.report.packing import Packer, compact_json, write_block
from roomwalk.storage import replacing

REPORT = "report.html"

_ASSETS = Path(__file__).parent / "assets"
# One script, in this order: each file may use what those before it define.
_SCRIPTS = ("dom", "store", "overview", "list", "map", "compass", "step", "episode", "app")


class Cover(BaseModel):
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
    data: DataFolder | None = None,
    *,
    out: Path | None = None,
    photos: int | None = None,
) -> Path:
    """With no `data`, the buildings are those that the run folder kept from its last report."""

    def atlas_of(visited: Visited) -> BuildingMaps:
        file = run.folder / ATLAS
        atlas = BuildingMaps.read(file, run.config.fingerprints.get("data", ""))
        if data or photos is not None or not atlas.covers(visited):
            most = DEFAULT_PHOTOS if photos is None else photos
            atlas = atlas.redrawn(data or _data_of(run), visited, most)
            if out is None:  # Otherwise the folder may be another's, and read-only.
                atlas.write(file)
        return atlas

    return write_page(out or run.folder / REPORT, _cover(run), run.episodes(), atlas_of)


def write_page(
    file: Path,
    cover: Cover,
    records: Iterable[EpisodeRecord],
    atlas_of: Callable[[Visited], BuildingMaps],
) -> Path:
    opening, closing = _frame(cover.title)
    with replacing(file) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as page:
        page.write(opening)
        packer = Packer(page)
        results, rows = [], []
        visited: dict[str, dict[str, None]] = defaultdict(dict)
        for record in records:
            results.append(EpisodeResult.of(record))
            rows.append(list_row(results[-1]) | {"pack": packer.add(record)})
            visited[record.scan].update(dict.fromkeys(record.path))
        packer.finish()
        atlas = atlas_of(visited)
        unit = "m" if all(plan.has_scale for plan in atlas.plans.values()) else "hops"
        index = {"cover": cover.model_dump(mode="json"), "rows": rows, **overview(results, unit)}
        write_block(page, "index", compact_json(index | {"plans": _write_plans(page, atlas)}))
        page.write(closing)
    return file


def _write_plans(page: TextIO, atlas: BuildingMaps) -> dict[str, int]:
    """Returns each building's number, since its name may not be fit for an attribute."""
    for number, plan in enumerate(atlas.plans.values()):
        write_block(page, f"plan-{number}", plan.model_dump_json(exclude_none=True))
    return {scan: number for number, scan in enumerate(atlas.plans)}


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


def _cover(run: Run) -> Cover:
    config = run.config
    episodes = config.split or (config.episodes_file and Path(config.episodes_file).name)
    summary = run.metrics if (run.folder / METRICS).exists() else None
    flags = config.model_dump(include={"seed", "max_steps", "limit", "sample"})
    settings = flags | config.settings | {"roomwalk": config.versions.get("roomwalk")}
    return Cover(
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
