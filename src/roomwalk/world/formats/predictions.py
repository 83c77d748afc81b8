"""Trajectories in the leaderboard's format, and in NavGPT's and DUET's variant of it."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter

from roomwalk.errors import InputError
from roomwalk.world.episode import Episode
from roomwalk.world.formats.files import checked, read_json
from roomwalk.world.graph import Graph


class _Prediction(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    instr_id: str | int
    trajectory: list[str | list[str | float]]

    def path(self) -> tuple[str, ...]:
        visits = [viewpoint for entry in self.trajectory for viewpoint in _viewpoints(entry)]
        # A repeat is a turn on the spot, which would add to the cost of nDTW's alignment.
        return tuple(viewpoint for viewpoint, _ in groupby(visits))


def _viewpoints(entry: str | list[str | float]) -> list[str]:
    """An entry is an id, [id, heading, elevation], or the ids that one action passed."""
    if isinstance(entry, str):
        return [entry]
    return [item for item in entry if isinstance(item, str)]


_FILE = TypeAdapter(list[_Prediction])


def read_predictions(path: Path) -> dict[str, tuple[str, ...]]:
    """The viewpoints walked, by instruction id."""
    expected = "a list of records with instr_id and trajectory"
    paths: dict[str, tuple[str, ...]] = {}
    for prediction in checked(path, read_json(path), _FILE, expected):
        instr_id = str(prediction.instr_id)
        if instr_id in paths:
            raise InputError(f"{path}: episode {instr_id} is listed twice. Keep one of them.")
        paths[instr_id] = prediction.path()
    return paths


def submission_entry(episode: Episode, path: Sequence[str], graph: Graph) -> dict[str, object]:
    headings = [episode.heading, *(graph.heading_after(*move) for move in pairwise(path))]
    return {
        "instr_id": episode.instr_id,
        "trajectory": [
            [viewpoint, round(math.radians(heading), 4), 0.0]
            for viewpoint, heading in zip(path, headings, strict=True)
        ],
    }
