"""NavGPT's text observations: four files for each building, keyed by viewpoint."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter

from roomwalk.data.formats.files import checked, read_json
from roomwalk.errors import InputError
from roomwalk.world.building import Scene
from roomwalk.world.geometry import SECTOR_COUNT
from roomwalk.world.observation import NEARBY_METRES, Sector, SeenObject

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


_ONE_PER_SECTOR = Field(min_length=SECTOR_COUNT, max_length=SECTOR_COUNT)
_CAPTIONS = TypeAdapter(dict[str, Annotated[list[str], _ONE_PER_SECTOR]])
_SUMMARIES = TypeAdapter(dict[str, str])
_OBJECTS = TypeAdapter(dict[str, Annotated[list[dict[str, _Object]], _ONE_PER_SECTOR]])


def read_scenes(files: SceneFiles, viewpoints: Iterable[str]) -> dict[str, Scene]:
    """The files of objects and of single views' captions are optional."""
    eight = "8 captions for each viewpoint"
    captions = checked(files.captions, read_json(files.captions), _CAPTIONS, eight)
    summaries = checked(
        files.summaries, read_json(files.summaries), _SUMMARIES, "a sentence for each viewpoint"
    )
    views = checked(files.view_captions, _if_present(files.view_captions), _CAPTIONS, eight)
    objects = checked(
        files.objects, _if_present(files.objects), _OBJECTS, "8 maps of objects for each viewpoint"
    )
    scenes = {}
    for viewpoint in viewpoints:
        for path, table in ((files.captions, captions), (files.summaries, summaries)):
            if viewpoint not in table:
                raise InputError(
                    f"{path}: has nothing for viewpoint {viewpoint}. "
                    "Use observations and a graph of the same building."
                )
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


def _if_present(path: Path) -> object:
    return read_json(path) if path.exists() else {}


def _one_line(text: str) -> str:
    return " ".join(text.split())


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
        SeenObject(_object_name(name), each.distance, each.centre_distance, each.estimated)
        for name, each in listed.items()
        if each.distance is None or each.distance <= NEARBY_METRES
    ]
    return tuple(sorted(seen, key=lambda each: (each.distance is None, each.distance or 0)))
