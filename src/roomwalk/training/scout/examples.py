"""Training examples, and more of them from one episode: mirrored, thinned, with other captions."""

import random
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from roomwalk.data.folder import DataFolder
from roomwalk.scout.rooms import ROOMS
from roomwalk.world.building import Building, Scene
from roomwalk.world.episode import Episode
from roomwalk.world.geometry import SECTOR_COUNT, bearing
from roomwalk.world.graph import Graph, Link
from roomwalk.world.observation import Observation, Sector, SeenObject

Route = tuple[str, ...]

_OPPOSITES = {"left": "right", "leftmost": "rightmost", "clockwise": "counterclockwise"}
_OPPOSITES |= {right: left for left, right in _OPPOSITES.items()}
_STYLES = {"whole": 0.77, "sentences": 0.11, "lists": 0.1, "blank": 0.02}
"""How often a building's text is as stored, lacks single views and objects, is as `perceive`
writes it, or is missing."""
_LOOKS_AHEAD_ONLY = 0.06
TOUR_SPACING = 3.5
"""Metres between the places of the tours on which a scout is measured."""
_TOURS_A_SPACING = 8
_UNSEEN = Sector("", seen=False)

THINGS = (
    "door, stairs, window, railing, sofa, armchair, chair, stool, bench, table, dining table, "
    "coffee table, desk, counter, bed, wardrobe, dresser, cabinet, shelves, bookcase, sink, "
    "fridge, oven, stove, microwave, dishwasher, washing machine, toilet, bathtub, shower, mirror, "
    "towel, television, computer, lamp, chandelier, fireplace, piano, picture, curtains, rug, "
    "plant, clock, car, tree, pool table"
)
OTHER_NAMES = {
    "couch": "sofa",
    "refrigerator": "fridge",
    "tub": "bathtub",
    "tv": "television",
    "painting": "picture",
    "shelf": "shelves",
    "bookshelf": "bookcase",
    "staircase": "stairs",
    "doorway": "door",
    "washer": "washing machine",
}
_THING = re.compile(rf"\b({'|'.join([*THINGS.split(', '), *OTHER_NAMES])})s?\b")
_ROOM = re.compile(rf"\b({'|'.join(name for name in ROOMS if name not in ('', 'stairs'))})\b")


@dataclass(frozen=True)
class Example:
    episode: Episode
    building: Building
    legs: tuple[tuple[Route, float], ...]
    """The path as shortest ways, each with its share of the instruction's words."""
    sectors_seen: Sequence[int] = range(SECTOR_COUNT)

    @classmethod
    def of(cls, episode: Episode, building: Building) -> "Example":
        """A new leg starts wherever the path stops being a shortest way."""
        links, legs = building.graph.links, [[episode.start]]
        for viewpoint in episode.path[1:]:
            if any(
                viewpoint == earlier or viewpoint in links[earlier] for earlier in legs[-1][:-1]
            ):
                legs.append(legs[-1][-1:])
            legs[-1].append(viewpoint)
        places = sum(map(len, legs))
        return cls(episode, building, tuple((tuple(leg), len(leg) / places) for leg in legs))

    def observe(self, step: tuple[str, str] | None) -> Observation:
        """At the start, or after a step from one viewpoint to another."""
        if step is None:
            seen = self.building.observe(self.episode.start, self.episode.heading)
        else:
            heading = 0 if step[0] == step[1] else self.building.graph.heading_after(*step)
            seen = self.building.observe(step[1], heading)
        if len(self.sectors_seen) == SECTOR_COUNT:
            return seen
        sectors = [s if k in self.sectors_seen else _UNSEEN for k, s in enumerate(seen.sectors)]
        return replace(seen, summary="", sectors=tuple(sectors))


def examples_of(data: DataFolder, episodes: Sequence[Episode]) -> list[Example]:
    return [Example.of(episode, data.building(episode.scan)) for episode in episodes]


def batches_by_length(
    examples: Sequence[Example], size: int, rng: random.Random
) -> list[list[Example]]:
    """Instructions of like length go together, which saves padding."""
    ordered = sorted(
        examples, key=lambda example: len(example.episode.instruction.split()) + 6 * rng.random()
    )
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    return rng.sample(batches, len(batches))


class Variations:
    def __init__(self, data: DataFolder) -> None:
        self._data = data
        self.building = cache(self._building)
        self._tour = cache(self._new_tour)

    def draw(self, example: Example, rng: random.Random, spacing: float | None = None) -> Example:
        """With `spacing`, the building is a tour whose photos are that many metres apart."""
        episode, scan = example.episode, example.episode.scan
        is_mirrored, style = rng.random() < 0.5, rng.choices([*_STYLES], [*_STYLES.values()])[0]
        building = self.building(scan, style, is_mirrored)
        if spacing is not None and self._data.graph(scan).has_scale:
            graphs, stands_for = self._tour(scan, spacing, rng.randrange(_TOURS_A_SPACING))
            building = replace(building, graph=graphs[is_mirrored])
            episode = in_tour(episode, stands_for)
            example = Example(episode, building, ((episode.path, 1.0),))
        if is_mirrored:
            episode = _mirrored_episode(episode)
        if rng.random() < _LOOKS_AHEAD_ONLY:
            return Example(episode, building, example.legs, rng.choice([(0,), (7, 0, 1)]))
        return Example(episode, building, example.legs)

    def mirror(self, example: Example) -> Example:
        building = self.building(example.episode.scan, "whole", True)
        return replace(example, episode=_mirrored_episode(example.episode), building=building)

    def _new_tour(self, scan: str, spacing: float, n: int) -> tuple[list[Graph], dict[str, str]]:
        """The tour's graph as it is and mirrored, and what stands for each viewpoint."""
        rng = random.Random(f"{scan}/{spacing}/{n}")
        graph, stands_for = thinned(self._data.graph(scan), spacing, rng)
        graph = _as_authored(graph, rng)
        return [graph, _mirrored_graph(graph)], stands_for

    def _building(self, scan: str, style: str, is_mirrored: bool) -> Building:
        if is_mirrored:
            return mirrored(self.building(scan, style, False))
        whole, rng = self._data.building(scan), random.Random(scan)
        scenes = {name: _restyled(scene, style, rng) for name, scene in whole.scenes.items()}
        return replace(whole, scenes=scenes)


def mirrored_words(instruction: str) -> str:
    return re.sub(r"[a-z]+", lambda word: _OPPOSITES.get(word[0], word[0]), instruction.lower())


def _mirrored_episode(episode: Episode) -> Episode:
    words = mirrored_words(episode.instruction)
    return replace(episode, instruction=words, heading=-episode.heading)


def mirrored(building: Building) -> Building:
    """East and west change places."""
    scenes = {
        viewpoint: replace(scene, sectors=(scene.sectors[0], *scene.sectors[:0:-1]))
        for viewpoint, scene in building.scenes.items()
    }
    return Building(building.name, _mirrored_graph(building.graph), scenes)


def _mirrored_graph(graph: Graph) -> Graph:
    return Graph(
        {
            start: {
                end: Link(-link.heading % 360, link.elevation, link.distance)
                for end, link in ends.items()
            }
            for start, ends in graph.links.items()
        }
    )


def _as_authored(tour: Graph, rng: random.Random) -> Graph:
    """People put a tour's links at their true elevation, on the horizon, or on the floor."""
    kind = rng.random()
    truth = not 0.55 <= kind < 0.75
    dip, spread = (0.0, 0) if kind < 0.75 else (rng.uniform(0, 25), 6)
    return Graph(
        {
            start: {
                end: replace(link, elevation=truth * link.elevation + rng.gauss(-dip, spread))
                for end, link in ends.items()
            }
            for start, ends in tour.links.items()
        }
    )


def thinned(
    graph: Graph, spacing: float, rng: random.Random | None = None
) -> tuple[Graph, dict[str, str]]:
    """A tour with no scale, and for each viewpoint the one of the tour that stands for it.

    Two are linked where their areas touch, and the link heads for the middle of that crossing.
    Viewpoints are kept in the order of their names, or with `rng` in a random one.
    """
    positions, kept = graph.positions or {}, list[str]()
    names = sorted(graph.links)
    for viewpoint in rng.sample(names, len(names)) if rng else names:
        if min(graph.distances_from(viewpoint, kept), default=spacing) >= spacing:
            kept.append(viewpoint)
    nearest = {
        viewpoint: min(zip(graph.distances_from(viewpoint, kept), kept, strict=True))
        for viewpoint in graph.links
    }
    crossings = [
        (nearest[start][0] + link.length + nearest[end][0], start, end)
        for start, ends in graph.links.items()
        for end, link in ends.items()
    ]
    links: dict[str, dict[str, Link]] = {viewpoint: {} for viewpoint in kept}
    for _, start, end in sorted(crossings):
        here, there = nearest[start][1], nearest[end][1]
        if here != there and there not in links[here]:
            x, y, z = ((a + b) / 2 for a, b in zip(positions[start], positions[end], strict=True))
            heading, elevation, _ = bearing(positions[here], (x, y, z))
            links[here][there] = Link(heading, elevation, None)
    return Graph(links), {viewpoint: area for viewpoint, (_, area) in nearest.items()}


def in_tour(episode: Episode, stands_for: dict[str, str]) -> Episode:
    """Through the areas that its path passes, without loops."""
    path: Route = ()
    for area in map(stands_for.__getitem__, episode.path):
        path = path[: path.index(area) + 1] if area in path else (*path, area)
    goals = {stands_for[goal] for goal in episode.goal_viewpoints or ()}
    return replace(episode, path=path, goal_viewpoints=tuple(sorted(goals)) or None)


def straightened(graph: Graph, path: Sequence[str]) -> Route:
    """Without its loops, and with every corner cut that a link can cut."""
    kept = [path[0]]
    while kept[-1] != path[-1]:
        kept.append(next(place for place in reversed(path) if place in graph.links[kept[-1]]))
    return tuple(kept)


def things_in(text: str) -> list[str]:
    return list(dict.fromkeys(OTHER_NAMES.get(name, name) for name in _THING.findall(text.lower())))


def _restyled(scene: Scene, style: str, rng: random.Random) -> Scene:
    if style == "whole":
        return scene
    if style == "sentences":
        return replace(scene, sectors=tuple(Sector(sector.caption) for sector in scene.sectors))
    if style == "blank":
        return Scene("", (Sector(""),) * SECTOR_COUNT)
    sectors = []
    for sector in scene.sectors:
        caption = _as_list(" ".join(sector.view_captions[:2]) or sector.caption, 4, rng)
        sectors.append(
            Sector(caption, tuple(SeenObject(thing, None) for thing in things_in(caption)))
        )
    return Scene(_as_list(scene.summary, 6, rng), tuple(sectors))


def _as_list(caption: str, most: int, rng: random.Random) -> str:
    """Its room and a few things, as `perceive` writes them, which misses some of each."""
    room = _ROOM.search(caption.lower()) if rng.random() < 0.7 else None
    things = [thing for thing in things_in(caption) if rng.random() < 0.6]
    return _listed(room and room[0], things[:most])


def _listed(room: str | None, things: Sequence[str]) -> str:
    listed = " and ".join(f"a {thing}" for thing in things)
    return " with ".join(filter(None, [room and f"a {room}", listed]))
