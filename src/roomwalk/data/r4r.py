"""R4R (Jain et al., 2019): long routes, each made by joining two of R2R's."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.files import checked, read_json
from roomwalk.errors import InputError
from roomwalk.numbers import Number
from roomwalk.storage import write_text
from roomwalk.world.graph import Graph

JOINING_METRES = 3.0
_SPLITS = ("train", "val_seen", "val_unseen")


class _Path(BaseModel):
    """As R2R's file has it. R4R keeps the space that ends an instruction, and adds none."""

    scan: str
    path_id: int
    path: list[str]
    heading: Number
    distance: Number | None = None
    instructions: list[str]


def joined_paths(
    graph: Graph, paths: Sequence[Sequence[str]]
) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """Each pair of one building's paths that join, by index, with the walk along both."""
    starts = [path[0] for path in paths]
    for first, path in enumerate(paths):
        for second, gap in enumerate(graph.distances_from(path[-1], starts)):
            if gap <= JOINING_METRES:
                link = graph.route(path[-1], starts[second])
                yield first, second, (*path, *link, *paths[second][1:])


def write_r4r(data: DataFolder, out: Path, split: str | None = None) -> Iterator[tuple[Path, int]]:
    """Each file as it is written, with its number of paths. By default, every split with goals."""
    splits = [split] if split else [name for name in _SPLITS if name in data.splits()]
    for name in map(data.split_name, splits or _SPLITS):
        records = _r4r_records(data, data.splits()[name])
        file, text = out / f"R4R_{name}.json", json.dumps(records, sort_keys=True) + "\n"
        if file.exists() and file.read_bytes() != text.encode():
            raise InputError(f"{file}: exists, and differs. Delete it, or give another --out.")
        write_text(file, text)
        yield file, len(records)


def _r4r_records(data: DataFolder, file: Path) -> list[dict[str, object]]:
    # Paths are numbered in order, so a building that was left out would change the ids.
    if not all(episode.has_goal for episode in data.episodes(file, needs_text=False)):
        raise InputError(f"{file}: withholds its goals, so it has no paths to join. Use another.")
    buildings: dict[str, list[_Path]] = {}
    expected = "R2R's own file, with a record for each path"
    for record in checked(file, read_json(file), TypeAdapter(list[_Path]), expected):
        record.scan = data.find_scan(record.scan) or record.scan
        record.path = list(data.check_path(record.scan, record.path, str(file)))
        buildings.setdefault(record.scan, []).append(record)
    records: list[dict[str, object]] = []
    for scan, paths in buildings.items():
        graph = data.graph(scan)
        for first, second, path in joined_paths(graph, [record.path for record in paths]):
            joined = _joined(graph, paths[first], paths[second], path)
            records.append(joined | {"path_id": len(records)})
    if not records:
        raise InputError(f"{file}: no path ends within 3 m of a start, so none can be joined.")
    return records


def _joined(graph: Graph, first: _Path, second: _Path, path: Sequence[str]) -> dict[str, object]:
    before, after = (record.distance or graph.length(record.path) for record in (first, second))
    return {
        "scan": first.scan,
        "path": path,
        "heading": first.heading,
        "distance": before + graph.distance(first.path[-1], second.path[0]) + after,
        "instructions": [
            one + other for one in first.instructions for other in second.instructions
        ],
        "first_path_id": first.path_id,
        "second_path_id": second.path_id,
        "shortest_path": [path[0], *graph.route(path[0], path[-1])],
        "shortest_path_distance": graph.distance(path[0], path[-1]),
    }
