"""A graph with something to see at each viewpoint."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Self

from roomwalk.world.geometry import SECTOR_COUNT, Position, displaced, sector_of, wrap
from roomwalk.world.graph import Graph, Link
from roomwalk.world.observation import Candidate, Observation, Panorama, Sector
from roomwalk.world.robot import Grid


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
    labels: tuple[str, ...] = ()
    """What else a tour says of this place: its info hotspots, and the links that lead here."""
    embeddings: Path | None = None
    """The file of its views' embeddings, where fast perception made one."""
    floor: int | None = None
    """0 is the ground floor, and -1 the basement. None where nobody has said."""
    also: tuple[str, ...] = ()
    """Other things that visitors call this place, as its owner lists them."""
    note: str = ""
    """What its owner wants visitors to be told."""


@dataclass(frozen=True)
class Building:
    name: str
    graph: Graph
    scenes: Mapping[str, Scene]
    grid: Grid | None = None
    """The robot's map that it was made from, if it was."""

    @classmethod
    def from_observations(
        cls, name: str, observations: Sequence[Observation], others: Iterable[str] = ()
    ) -> Self:
        """What a robot has seen. Its unvisited neighbours, and `others`, are blank places."""
        neighbours = [way.id for seen in observations for way in seen.candidates]
        names = [*(seen.viewpoint for seen in observations), *neighbours, *others]
        links: dict[str, dict[str, Link]] = {viewpoint: {} for viewpoint in names}
        scenes = dict.fromkeys(names, Scene("", (Sector("", seen=False),) * SECTOR_COUNT))
        for seen in observations:
            north, ways = -sector_of(seen.heading) % SECTOR_COUNT, seen.candidates
            links[seen.viewpoint] = {
                way.id: Link((seen.heading + way.heading) % 360, way.elevation, way.distance)
                for way in ways
            }
            sectors = seen.sectors[north:] + seen.sectors[:north]
            captions = {way.id: way.caption for way in ways}
            scenes[seen.viewpoint] = Scene(
                seen.summary, sectors, captions, seen.pictures, seen.room, seen.title
            )
        measured = {seen.viewpoint: seen.position for seen in observations if seen.position}
        for start, row in links.items():
            for end, link in row.items():
                if link.distance is None and start in measured and end in measured:
                    row[end] = replace(link, distance=math.dist(measured[start], measured[end]))
        return cls(name, Graph(links, _dead_reckoning(links, measured)), scenes)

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


def _dead_reckoning(
    links: Mapping[str, Mapping[str, Link]], measured: Mapping[str, Position]
) -> dict[str, Position] | None:
    """None unless every place is measured, or can be reached by ways of known length."""
    positions = dict(measured) or dict.fromkeys(list(links)[:1], (0.0, 0.0, 0.0))
    reached = list(positions)
    for start in reached:
        for end, link in links[start].items():
            if link.distance is None:
                return None
            if end not in positions:
                positions[end] = displaced(
                    positions[start], link.heading, link.elevation, link.distance
                )
                reached.append(end)
    return positions if len(positions) == len(links) else None
