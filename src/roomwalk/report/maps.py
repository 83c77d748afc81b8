"""What the page shows of buildings. A run folder keeps it, so it can do without the data."""

import logging
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Self

from pydantic import BaseModel, TypeAdapter

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.files import checked, read_json
from roomwalk.errors import InputError, how_to_add
from roomwalk.evaluation.metrics import success_radius
from roomwalk.report.layout import lay_out
from roomwalk.storage import require_version, write_text
from roomwalk.world.building import Building

log = logging.getLogger(__name__)

ATLAS = "buildings.json"
DEFAULT_PHOTOS = 60
_FORMAT_VERSION = 1

Visited = Mapping[str, Collection[str]]
"""By building, the viewpoints that were walked through, in the order in which they were met."""


class View(BaseModel):
    summary: str
    captions: list[str]
    """Caption k is centred on the heading k * 45 degrees."""
    objects: list[list[str]]


class Place(BaseModel):
    x: float
    y: float
    floor: int
    north: float
    links: dict[str, tuple[float, float]]
    """By neighbour: the length, and the heading on arrival."""
    view: View | None = None
    """Only where an episode went."""


class Plan(BaseModel):
    has_scale: bool
    goal_radius: float
    has_pictures: bool
    places: dict[str, Place]
    photos: dict[str, str] = {}


class BuildingMaps(BaseModel):
    format_version: int = _FORMAT_VERSION
    data_fingerprint: str = ""
    plans: dict[str, Plan] = {}

    @classmethod
    def read(cls, file: Path, data_fingerprint: str) -> Self:
        """Empty if there is none yet, or if an earlier run on other data left it."""
        empty = cls(data_fingerprint=data_fingerprint)
        if not file.exists():
            return empty
        content = read_json(file)
        if isinstance(content, dict):
            require_version(file, content.get("format_version"), _FORMAT_VERSION)
        stored = checked(file, content, TypeAdapter(cls), "what roomwalk wrote; delete this file")
        return stored if stored.data_fingerprint == data_fingerprint else empty

    def write(self, file: Path) -> None:
        write_text(file, self.model_dump_json(exclude_none=True))

    def covers(self, visited: Visited) -> bool:
        return all(
            scan in self.plans and getattr(self.plans[scan].places.get(name), "view", None)
            for scan, names in visited.items()
            for name in names
        )

    def redrawn(self, data: DataFolder, visited: Visited, most_photos: int) -> Self:
        """Photos are slow to make, so those that this atlas has are kept."""
        plans = {
            scan: _plan(_building(data, scan, visited[scan]), visited[scan]) for scan in visited
        }
        for scan in plans.keys() & self.plans.keys():
            plans[scan].photos = dict(self.plans[scan].photos)
        _add_photos(plans, data, visited, most_photos)
        return self.model_copy(update={"plans": plans})


def _building(data: DataFolder, scan: str, viewpoints: Collection[str]) -> Building:
    if scan not in data.scans() or not data.graph(scan).links.keys() >= set(viewpoints):
        raise InputError(
            f"{data.root}: lacks building {scan} as it was walked. "
            "Point --data at the folder that the run used."
        )
    return data.building(scan)


def _plan(building: Building, visited: Collection[str]) -> Plan:
    graph = building.graph
    places = {
        name: Place(
            x=round(spot.x, 2),
            y=round(spot.y, 2),
            floor=spot.floor,
            north=round(spot.north, 1),
            links={
                end: (round(link.length, 5), round(graph.heading_after(name, end), 2))
                for end, link in graph.links[name].items()
            },
        )
        for name, spot in lay_out(graph).items()
    }
    for name in visited:
        scene = building.scenes[name]
        places[name].view = View(
            summary=scene.summary,
            captions=[sector.caption for sector in scene.sectors],
            objects=[
                list(dict.fromkeys(seen.name for seen in sector.objects))
                for sector in scene.sectors
            ],
        )
    return Plan(
        has_scale=graph.has_scale,
        goal_radius=success_radius(graph),
        has_pictures=any(scene.pictures for scene in building.scenes.values()),
        places=places,
    )


def _add_photos(plans: dict[str, Plan], data: DataFolder, visited: Visited, most: int) -> None:
    wanted = [
        (plan, name, pictures)
        for scan, plan in plans.items()
        for name in visited[scan]
        if name not in plan.photos and (pictures := data.building(scan).scenes[name].pictures)
    ]
    room = max(0, most - sum(len(plan.photos) for plan in plans.values()))
    problems = []
    for plan, name, pictures in wanted[:room]:
        try:
            from roomwalk.report.thumbnails import strip

            plan.photos[name] = strip(pictures)
        except ImportError:
            log.warning(
                f"The report has no photos without the vision extra. {how_to_add('vision')}"
            )
            return
        except InputError as problem:
            problems.append(problem)
    if problems:
        log.warning(f"The report lacks {len(problems)} of its photos. The first: {problems[0]}")
