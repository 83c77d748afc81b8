"""NavGPT's text observations: four files for each building, keyed by viewpoint."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter, model_validator

from roomwalk.data.formats.fields import by_folded_name, folded
from roomwalk.data.formats.files import checked, read_json
from roomwalk.errors import InputError
from roomwalk.world.building import Scene
from roomwalk.world.geometry import SECTOR_COUNT
from roomwalk.world.observation import NEARBY_METRES, Sector, SeenObject

T = TypeVar("T")

_SAME_BUILDING = "Use observations and a graph of the same building."
BLANK_SCENE = Scene("", (Sector(""),) * SECTOR_COUNT)


class SceneFiles(NamedTuple):
    captions: Path
    summaries: Path
    view_captions: Path
    objects: Path

    @classmethod
    def of(cls, root: Path, scan: str) -> "SceneFiles":
        return cls(
            captions=root / "observations_list_summarized" / f"{scan}.json",
            summaries=root / "observations_summarized" / f"{scan}_summarized.json",
            view_captions=root / "observations_list" / f"{scan}.json",
            objects=root / "objects_list" / f"{scan}.json",
        )

    def missing(self) -> list[Path]:
        """Of the two that cannot be done without."""
        return [file for file in (self.captions, self.summaries) if not file.exists()]


class _Object(BaseModel):
    distance: FiniteFloat | None = None
    centre_distance: FiniteFloat | None = None
    estimated: bool = False

    @model_validator(mode="before")
    @classmethod
    def _hides_no_distance(cls, given: object) -> object:
        if isinstance(given, dict) and "distance" not in given:
            for key in given.keys() - {"distance_from"}:
                if folded(key).startswith("dist"):
                    raise ValueError(f"has {key!r}, which must be named distance")
        return given


_ONE_PER_SECTOR = Field(min_length=SECTOR_COUNT, max_length=SECTOR_COUNT)
_CAPTIONS = TypeAdapter(dict[str, Annotated[list[str], _ONE_PER_SECTOR]])
_SUMMARIES = TypeAdapter(dict[str, str])
_OBJECTS = TypeAdapter(dict[str, Annotated[list[dict[str, _Object]], _ONE_PER_SECTOR]])


def read_scenes(files: SceneFiles, viewpoints: Collection[str]) -> dict[str, Scene]:
    """The files of objects and of single views' captions are optional."""

    def read(path: Path, shape: TypeAdapter[dict[str, T]], content: str) -> dict[str, T]:
        is_optional = path in (files.view_captions, files.objects)
        if is_optional and not path.exists():
            return {}
        table = checked(path, read_json(path), shape, f"{content} for each viewpoint")
        if lacking := [name for name in viewpoints if name not in table]:
            spelled = by_folded_name(table)
            table |= {
                name: table[spelled[folded(name)]] for name in lacking if folded(name) in spelled
            }
            lacking = [name for name in lacking if name not in table]
        if lacking and not is_optional:
            raise InputError(f"{path}: has nothing for viewpoint {lacking[0]}. {_SAME_BUILDING}")
        if table and len(lacking) == len(viewpoints):
            raise InputError(f"{path}: has none of the building's viewpoints. {_SAME_BUILDING}")
        return table

    captions = read(files.captions, _CAPTIONS, "8 captions")
    summaries = read(files.summaries, _SUMMARIES, "a sentence")
    views = read(files.view_captions, _CAPTIONS, "8 captions")
    objects = read(files.objects, _OBJECTS, "8 maps of objects")
    scenes = {}
    for viewpoint in viewpoints:
        sectors = tuple(
            Sector(_one_line(caption), _nearby(listed), _view_captions(three_views))
            for caption, listed, three_views in zip(
                captions[viewpoint],
                objects.get(viewpoint, [{}] * SECTOR_COUNT),
                views.get(viewpoint, [""] * SECTOR_COUNT),
                strict=True,
            )
        )
        scenes[viewpoint] = Scene(_one_line(summaries[viewpoint]), sectors)
    return scenes


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "").split())


def _view_captions(text: str) -> tuple[str, ...]:
    return tuple([line.split(":", 1)[-1].strip() for line in text.splitlines() if line.strip()])


@lru_cache(maxsize=4096)
def _object_name(label: str) -> str:
    # Repeats are stored as "chair_1", and Matterport marks some labels "/otherroom".
    return _one_line(re.sub(r"/otherroom|_\d+$", "", label))


def _nearby(listed: Mapping[str, _Object]) -> tuple[SeenObject, ...]:
    if not listed:
        return ()
    seen = [
        SeenObject(_object_name(name), thing.distance, thing.centre_distance, thing.estimated)
        for name, thing in listed.items()
        if thing.distance is None or thing.distance <= NEARBY_METRES
    ]
    return tuple(sorted(seen, key=lambda thing: (thing.distance is None, thing.distance or 0)))
