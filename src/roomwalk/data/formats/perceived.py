"""What `perceive` finds and stores.

`buildings/<scan>.json` holds the graph and the pictures. It stands in for a connectivity file,
which cannot say that positions are unknown.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, TypeAdapter, model_validator
from safetensors import SafetensorError, safe_open

from roomwalk.data.formats.files import checked, parse_json, read_text
from roomwalk.data.limits import MOST_METRES, MOST_VIEWPOINTS
from roomwalk.errors import InputError
from roomwalk.storage import replacing, require_version
from roomwalk.world.building import Building, Scene
from roomwalk.world.geometry import Position
from roomwalk.world.graph import Graph, Link
from roomwalk.world.observation import UPRIGHT, Panorama, Rotation
from roomwalk.world.robot import Grid, Pose

if TYPE_CHECKING:  # NumPy is slow to import, and `score` has no need of it.
    import numpy as np
    from numpy.typing import NDArray

BUILDINGS = "buildings"
EMBEDDINGS = "embeddings"
GRIDS = "grids"
VERSION = 2
"""Version 1 had no floors and no grid, and a picture for every viewpoint. It is read as it is."""
_EMBEDDINGS_VERSION = 1
_EMBEDDINGS_SHAPE = (8, 10, 768)

NorthSource = Literal["pose", "tour", "positions", "gpano", "links", "arbitrary"]
DistanceSource = Literal["depth_image", "depth_model", "camera_height", "assumed_camera_height"]


class _Stored(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


def _stays_inside(file: str) -> str:
    # Pictures may be sent to a server, so a folder from a stranger must not point elsewhere.
    path = PureWindowsPath(file)
    if path.anchor or ".." in path.parts or not file.isprintable():
        raise ValueError("must be a path inside the data folder")
    return file


_File = Annotated[str, AfterValidator(_stays_inside)]
"""Relative to the data folder."""


class StoredLink(_Stored):
    heading: float
    elevation: float
    distance: Annotated[float, Field(ge=0, le=10 * MOST_METRES)] | None
    caption: str


class StoredViewpoint(_Stored):
    picture: _File = ""
    """A whole equirectangular sphere. A viewpoint on a robot's map has none."""
    rotation: Rotation = UPRIGHT
    north_from: NorthSource
    position: Position | None
    links: dict[str, StoredLink]
    title: str = ""
    labels: tuple[str, ...] = ()
    floor: int | None = None
    room: str = ""
    room_confidence: float | None = None
    embeddings: _File = ""
    """Only fast perception makes them. The rows of a sector that was not seen are zero."""

    def completed(self, root: Path, described: Scene) -> Scene:
        """The scene of the caption files, with what only this file holds."""
        sectors = described.sectors
        if not self.picture:  # A robot's camera saw only the sectors that have a caption.
            sectors = tuple(s if s.caption else replace(s, seen=False) for s in sectors)
        return replace(
            described,
            sectors=sectors,
            link_captions={end: link.caption for end, link in self.links.items()},
            pictures=Panorama((root / self.picture,), rotation=self.rotation)
            if self.picture
            else None,
            room=self.room,
            title=self.title,
            labels=self.labels,
            floor=self.floor,
            embeddings=root / self.embeddings if self.embeddings else None,
        )


class StoredGrid(_Stored):
    """The fields of `Grid`."""

    picture: _File
    width: int = Field(gt=0)
    height: int = Field(gt=0)
    resolution: float = Field(gt=0)
    origin: tuple[float, float, float]
    robot_radius: float = Field(gt=0)

    def grid(self, root: Path) -> Grid:
        picture, origin = root / self.picture, Pose(*self.origin)
        return Grid(picture, self.width, self.height, self.resolution, origin, self.robot_radius)


class StoredBuilding(_Stored):
    version: int = VERSION
    has_depth: bool
    """Every viewpoint had a depth image or a depth model."""
    made_with: dict[str, object]
    viewpoints: dict[str, StoredViewpoint] = Field(min_length=1, max_length=MOST_VIEWPOINTS)
    """The tour's start comes first."""
    grid: StoredGrid | None = None
    """Only a building that was made from a robot's map has one."""

    @model_validator(mode="after")
    def _is_one_graph(self) -> Self:
        has_scale = any(viewpoint.position for viewpoint in self.viewpoints.values())
        if self.grid and not has_scale:
            raise ValueError("has a grid, but no positions")
        for name, viewpoint in self.viewpoints.items():
            if unknown := [end for end in viewpoint.links if end not in self.viewpoints]:
                raise ValueError(f"{name!r} links to {min(unknown)!r}, which is not listed")
            measures = [viewpoint.position, *(link.distance for link in viewpoint.links.values())]
            if any((measure is not None) != has_scale for measure in measures):
                raise ValueError(f"{name!r} mixes known and unknown positions or distances")
        return self

    def graph(self) -> Graph:
        links = {
            name: {
                end: Link(link.heading, link.elevation, link.distance)
                for end, link in viewpoint.links.items()
            }
            for name, viewpoint in self.viewpoints.items()
        }
        positions = {
            name: stored.position for name, stored in self.viewpoints.items() if stored.position
        }
        return Graph(links, positions or None)

    def completed(self, root: Path, described: Building) -> Building:
        """The building of the caption files, with what only this file holds."""
        scenes = {
            name: viewpoint.completed(root, described.scenes[name])
            for name, viewpoint in self.viewpoints.items()
        }
        return replace(described, scenes=scenes, grid=self.grid.grid(root) if self.grid else None)


def building_file(root: Path, scan: str) -> Path:
    return root / BUILDINGS / f"{scan}.json"


def read_building(path: Path) -> StoredBuilding:
    """Callers share the result, and must not change it."""
    return _parse_building(path, read_text(path))


@lru_cache(maxsize=1)  # The graph and the scenes are asked for one after the other.
def _parse_building(path: Path, text: str) -> StoredBuilding:
    content = parse_json(path, text)
    if isinstance(content, dict):
        require_version(path, content.get("version"), VERSION)
    expected = "the file as roomwalk perceive wrote it; run that again"
    return checked(path, content, TypeAdapter(StoredBuilding), expected)


@dataclass(frozen=True, slots=True)
class FoundObject:
    name: str
    heading: float
    elevation: float = 0.0
    distance: float | None = None
    centre_distance: float | None = None
    distance_from: DistanceSource | None = None
    mask_from: str | None = None
    confidence: float | None = None


class ThreeViews(NamedTuple):
    """The captions of one sector."""

    down: str
    level: str
    up: str


@dataclass(frozen=True, slots=True)
class Findings:
    """What perception finds at one viewpoint."""

    summary: str
    sectors: list[str]
    views: list[ThreeViews]
    """Empty where each sector has one view."""
    objects: list[FoundObject]
    link_captions: dict[str, str]
    room: str = ""
    room_confidence: float | None = None
    embeddings: str = ""


def write_embeddings(path: Path, views: "NDArray[np.float32]") -> None:
    from safetensors.numpy import save

    content = save({"views": views.astype("float16")}, {"version": str(_EMBEDDINGS_VERSION)})
    with replacing(path) as scratch:
        scratch.write_bytes(content)


def read_embeddings(path: Path) -> "NDArray[np.float32]":
    """By sector, then by window of its view."""
    import numpy as np

    damaged = InputError(f"{path}: is missing or damaged. Run roomwalk perceive again.")
    try:
        with safe_open(path, "numpy") as file:
            require_version(path, (file.metadata() or {}).get("version"), _EMBEDDINGS_VERSION)
            views = np.asarray(file.get_tensor("views"), np.float32)
    except (OSError, SafetensorError):
        raise damaged from None
    if views.shape != _EMBEDDINGS_SHAPE or not np.isfinite(views).all():
        raise damaged
    return views
