"""A graph with something to see at each viewpoint."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from roomwalk.world.geometry import SECTOR_COUNT, sector_of, wrap
from roomwalk.world.graph import Graph
from roomwalk.world.observation import Candidate, Observation, Panorama, Sector


@dataclass(frozen=True, slots=True)
class Scene:
    """What is seen from one viewpoint, whichever way the agent faces."""

    summary: str
    sectors: tuple[Sector, ...]
    """Sector k is centred on the absolute heading k * 45 degrees."""
    link_captions: Mapping[str, str] = field(default_factory=dict)
    pictures: Panorama | None = None
    room: str = ""
    title: str = ""


@dataclass(frozen=True)
class Building:
    name: str
    graph: Graph
    scenes: Mapping[str, Scene]

    def observe(self, viewpoint: str, heading: float) -> Observation:
        scene = self.scenes[viewpoint]
        front = sector_of(heading)
        candidates = [
            Candidate(
                id=neighbour,
                heading=wrap(link.heading - heading),
                elevation=link.elevation,
                distance=link.distance,
                sector=(sector_of(link.heading) - front) % SECTOR_COUNT,
                caption=scene.link_captions.get(neighbour, ""),
            )
            for neighbour, link in self.graph.links[viewpoint].items()
        ]
        return Observation(
            viewpoint=viewpoint,
            heading=heading % 360,
            summary=scene.summary,
            sectors=scene.sectors[front:] + scene.sectors[:front],
            candidates=tuple(sorted(candidates, key=lambda candidate: candidate.heading)),
            pictures=scene.pictures,
            room=scene.room,
            title=scene.title,
        )

    def observe_along(self, path: Sequence[str], heading: float) -> Iterator[Observation]:
        """What a walker of `path` sees at each of its viewpoints."""
        yield self.observe(path[0], heading)
        for start, end in pairwise(path):
            yield self.observe(end, self.graph.heading_after(start, end))
