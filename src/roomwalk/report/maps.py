"""What the page shows of buildings. A run folder keeps it, so it can do without the data."""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Protocol, Self

from pydantic import BaseModel, ValidationError

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.files import read_json
from roomwalk.errors import InputError
from roomwalk.evaluation.metrics import success_radius
from roomwalk.places.floors import floor_name
from roomwalk.places.names import own_name
from roomwalk.report.layout import lay_out
from roomwalk.report.photos import photo_strip
from roomwalk.storage import require_version
from roomwalk.tours.robot_map_picture import GridPicture
from roomwalk.world.building import Building, Scene
from roomwalk.world.episode import Episode
from roomwalk.world.graph import Graph, Routes

log = logging.getLogger(__name__)

MAPS = "buildings.json"
DEFAULT_PHOTOS = 60
_FORMAT_VERSION = 1

Visited = Mapping[str, Collection[str]]
"""By building, the viewpoints that were walked through, in the order in which they were met."""


class Buildings(Protocol):
    """A data folder, or what a live walk saw: there a link may end where nothing is known."""

    def building(self, scan: str, /) -> Building: ...


class SceneText(BaseModel):
    summary: str = ""
    captions: list[str] = []
    """Caption k is centred on the heading k * 45 degrees."""
    objects: list[list[str]] = []


class MapNode(BaseModel):
    x: float
    y: float
    floor: int
    north: float
    links: dict[str, tuple[float, float]]
    """By neighbour: the length, and the heading on arrival."""
    title: str | None = None
    """What a tour calls it."""
    view: SceneText | None = None
    """Only where an episode went."""


class BuildingMap(BaseModel):
    has_scale: bool
    goal_radius: float
    has_pictures: bool
    places: dict[str, MapNode]
    photos: dict[str, str] = {}
    floor_titles: dict[int, str] = {}
    """Empty in files of release 0.1, whose floors are counted from the lowest."""
    grid: GridPicture | None = None
    """The robot's map that the building was made from."""

    def floor_title(self, floor: int) -> str:
        return self.floor_titles.get(floor, f"Floor {floor + 1}")

    def goal_zone(self, episode: Episode) -> set[str]:
        """The places where a stop succeeds. Walking distance decides, so it is no circle."""
        if episode.goal_viewpoints is not None or not episode.has_goal:
            return self.places.keys() & set(episode.goal_viewpoints or ())
        backwards: dict[str, dict[str, float]] = {name: {} for name in self.places}
        for name, place in self.places.items():
            for end, (length, _) in place.links.items():
                backwards[end][name] = length
        return set(Routes(backwards, episode.path[-1]).within(self.goal_radius))

    def without_views(self) -> Self:
        places = {
            name: place.model_copy(update={"view": None}) for name, place in self.places.items()
        }
        return self.model_copy(update={"places": places, "photos": {}})


class BuildingMaps(BaseModel):
    format_version: int = _FORMAT_VERSION
    data_fingerprint: str = ""
    plans: dict[str, BuildingMap] = {}

    @classmethod
    def read(cls, file: Path, data_fingerprint: str) -> Self:
        """Empty if there is none yet, if it is damaged, or if a run on other data left it."""
        try:
            content = read_json(file)
        except InputError:
            content = None
        if isinstance(content, dict):
            require_version(file, content.get("format_version", _FORMAT_VERSION), _FORMAT_VERSION)
        with suppress(ValidationError):
            if (stored := cls.model_validate(content)).data_fingerprint == data_fingerprint:
                return stored
        return cls(data_fingerprint=data_fingerprint)

    def covers(self, visited: Visited) -> bool:
        return all(
            scan in self.plans and getattr(self.plans[scan].places.get(name), "view", None)
            for scan, names in visited.items()
            for name in names
        )

    def lacks_photos(self, visited: Visited, wanted: int) -> bool:
        return wanted > sum(len(plan.photos) for plan in self.plans.values()) and any(
            plan.has_pictures and not plan.photos.keys() >= set(visited.get(scan, ()))
            for scan, plan in self.plans.items()
        )

    def redraw(self, data: Buildings, visited: Visited, most_photos: int) -> Self:
        """Photos are slow to make, so those that are here already are kept."""
        buildings = {scan: _building(data, scan, names) for scan, names in visited.items()}
        photos = {scan: plan.photos for scan, plan in self.plans.items()}
        self.plans = {
            scan: _map_of(building, visited[scan], photos.get(scan, {}))
            for scan, building in buildings.items()
        }
        self._add_photos(buildings, visited, most_photos)
        return self

    def with_at_most(self, photos: int | None) -> Self:
        if photos is None:
            return self
        for plan in self.plans.values():
            plan.photos = dict(islice(plan.photos.items(), photos))
            photos -= len(plan.photos)
        return self

    def _add_photos(self, buildings: Mapping[str, Building], visited: Visited, most: int) -> None:
        wanted = [
            (plan, name, scene.pictures)
            for scan, plan in self.plans.items()
            for name in visited[scan]
            if name not in plan.photos
            and (scene := buildings[scan].scenes.get(name))
            and scene.pictures
        ]
        room = max(0, most - sum(len(plan.photos) for plan in self.plans.values()))
        problems = []
        for plan, name, pictures in wanted[:room]:
            try:
                plan.photos[name] = photo_strip(pictures)
            except InputError as problem:
                problems.append(problem)
        if problems:
            log.warning(f"The report lacks {len(problems)} of its photos. The first: {problems[0]}")


def _building(data: Buildings, scan: str, visited: Collection[str]) -> Building:
    if isinstance(data, DataFolder) and not (
        scan in data.scans() and data.graph(scan).links.keys() >= set(visited)
    ):
        raise InputError(
            f"{data.root}: lacks building {scan} as it was walked. "
            "Point --data at the folder that the run used."
        )
    return data.building(scan)


def _map_of(building: Building, visited: Collection[str], photos: dict[str, str]) -> BuildingMap:
    building = _with_every_viewpoint(building, visited)
    graph, scenes = building.graph, building.scenes
    places = {
        name: MapNode(
            x=round(point.x, 2),
            y=round(point.y, 2),
            floor=point.floor,
            north=round(point.north, 1),
            links={
                end: (round(link.length, 5), round(graph.heading_after(name, end), 2))
                for end, link in graph.links[name].items()
            },
            title=own_name(name, title) or None if (title := scenes[name].title) else None,
            view=_text_of(scenes[name]) if name in visited else None,
        )
        for name, point in lay_out(building).items()
    }
    floors = sorted({place.floor for place in places.values()})
    return BuildingMap(
        has_scale=graph.has_scale,
        goal_radius=success_radius(graph),
        has_pictures=any(scene.pictures for scene in building.scenes.values()),
        places=places,
        photos=photos,
        floor_titles={floor: floor_name(floor).capitalize() for floor in floors},
        grid=GridPicture.of(building.grid) if building.grid else None,
    )


def _with_every_viewpoint(building: Building, visited: Collection[str]) -> Building:
    """A live walk's graph lacks the viewpoints that were only seen, or that it ended at."""
    graph = building.graph
    names = chain(graph.links, *graph.links.values(), visited)
    links = {name: graph.links.get(name, {}) for name in names}
    is_measured = graph.positions is not None and graph.positions.keys() >= links.keys()
    scenes = {name: building.scenes.get(name, Scene("", ())) for name in links}
    whole = Graph(links, graph.positions if is_measured else None)
    return replace(building, graph=whole, scenes=scenes)


def _text_of(scene: Scene) -> SceneText:
    return SceneText(
        summary=scene.summary,
        captions=[sector.caption for sector in scene.sectors],
        objects=[
            list(dict.fromkeys(seen.name for seen in sector.objects)) for sector in scene.sectors
        ],
    )
