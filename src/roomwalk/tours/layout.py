"""A tour as a graph: live links, one north, and headings. No distance is ever made up."""

import cmath
import math
import os
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from roomwalk.errors import InputError, suggest
from roomwalk.tours.tour import LONGEST_NAME, LinkHotspot, Tour, Viewpoint
from roomwalk.world.geometry import Position, bearing, wrap
from roomwalk.world.graph import Link

MOST_WARNINGS = 20
_MOST_DEGREES_APART = 60  # A link may point at a door, beside the straight line.


def without_dead_links(tour: Tour) -> Tour:
    def hint(name: str, end: str) -> str:
        others = [other for other in tour.viewpoints if other != name]
        return suggest(end[:LONGEST_NAME], others, 6) if others else ""

    dead = [
        (name, end)
        for name, viewpoint in tour.viewpoints.items()
        for end in viewpoint.links
        if end not in tour.viewpoints
    ]
    warnings = [
        f"{tour.file}, {name}: links to {end[:60]!r}, which is not in the tour. "
        + "The link is left out. "
        + (hint(name, end) if count < MOST_WARNINGS else "")
        for count, (name, end) in enumerate(dead)
    ]
    return replace(tour.without({end for _, end in dead}), warnings=(*tour.warnings, *warnings))


def without_openers(tour: Tour) -> Tour:
    """Drop scenes that nothing links to and that are no place: a title card, or a second copy."""
    linked = {end for viewpoint in tour.viewpoints.values() for end in viewpoint.links}
    originals = {
        place.panorama.files: name for name, place in tour.viewpoints.items() if name in linked
    }
    kept, warnings, start = dict(tour.viewpoints), list(tour.warnings), next(iter(tour.viewpoints))
    for name, viewpoint in tour.viewpoints.items():
        if name in linked or not viewpoint.links or viewpoint.problem:
            continue
        if original := originals.get(viewpoint.panorama.files):
            links = {end: link for end, link in viewpoint.links.items() if end != original}
            kept[original] = replace(kept[original], links=links | kept[original].links)
            start = original if name == start else start
            warnings.append(f"Scene {name!r} is merged with {original!r}, which has its photo.")
            del kept[name]
        elif name != start and not any(map(os.path.isfile, filter(None, viewpoint.panorama.files))):
            warnings.append(f"Scene {name!r} is left out: it has no photo, and no link to it.")
            del kept[name]
    return replace(tour, viewpoints={start: kept[start]} | kept, warnings=tuple(warnings))


def laid_out(tour: Tour) -> Tour:
    """The tour with a north for every photo."""
    positions = {
        name: viewpoint.position
        for name, viewpoint in tour.viewpoints.items()
        if viewpoint.position
    }
    return _by_positions(tour, positions) if positions else _by_links(tour)


def links_from(name: str, viewpoints: Mapping[str, Viewpoint]) -> dict[str, Link]:
    """The links of a laid-out viewpoint."""
    viewpoint = viewpoints[name]
    links = {}
    for end, link in viewpoint.links.items():
        if viewpoint.position and (there := viewpoints[end].position):
            links[end] = Link(*bearing(viewpoint.position, there))
        else:
            links[end] = Link(viewpoint.heading_of(link.yaw or 0), link.pitch, None)
    return links


def connection_notes(viewpoints: Mapping[str, Viewpoint]) -> Iterator[str]:
    start = next(iter(viewpoints))
    onward = {name: list(viewpoint.links) for name, viewpoint in viewpoints.items()}
    backward: dict[str, list[str]] = {name: [] for name in viewpoints}
    for name, ends in onward.items():
        for end in ends:
            backward[end].append(name)
    reached, returning = _reached(start, onward), _reached(start, backward)
    if cut_off := [name for name in viewpoints if name not in reached]:
        yield f"No walk from {start!r} reaches {_some(cut_off)}. Add links."
    if trapped := [name for name in viewpoints if name in reached and name not in returning]:
        yield f"No walk leads back from {_some(trapped)}. Links are one-way: add the ways back."


def _some(names: list[str]) -> str:
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5} more" if names[5:] else "")


def _reached(start: str, neighbours: Mapping[str, list[str]]) -> set[str]:
    reached, waiting = {start}, [start]
    while waiting:
        fresh = set(neighbours[waiting.pop()]) - reached
        reached |= fresh
        waiting += fresh
    return reached


def _by_links(tour: Tour) -> Tour:
    """North spreads outwards from the photos that know it, or else from the start."""
    turns = _turns_between_photos(tour)
    placed = {name: place for name, place in tour.viewpoints.items() if place.north is not None}
    if _is_one_default(placed, turns):
        placed = {}
    waiting, unplaced = deque(placed), iter(tour.viewpoints)
    while len(placed) < len(tour.viewpoints):
        if not waiting:
            seed = next(name for name in unplaced if name not in placed)
            placed[seed] = replace(tour.viewpoints[seed], north=0.0, north_from="arbitrary")
            waiting.append(seed)
        name = waiting.popleft()
        for end, turn in turns[name].items():
            if end not in placed:
                north = ((placed[name].north or 0) + turn) % 360
                placed[end] = replace(tour.viewpoints[end], north=north, north_from="links")
                waiting.append(end)
    return replace(tour, viewpoints={name: placed[name] for name in tour.viewpoints})


def _is_one_default(placed: Mapping[str, Viewpoint], turns: Mapping[str, dict[str, float]]) -> bool:
    """Editors, and cameras with no compass, write north 0 for every photo. Links give that away."""
    apart = [
        abs(wrap(turn)) for name in placed for end, turn in turns[name].items() if end in placed
    ]
    from_default = all(viewpoint.north == 0 for viewpoint in placed.values())
    return from_default and len(apart) >= 6 and bool(np.median(apart) > 45)


def _turns_between_photos(tour: Tour) -> dict[str, dict[str, float]]:
    """How far each photo's centre is turned from its neighbour's, if the walk is straight."""
    turns: dict[str, dict[str, float]] = {name: {} for name in tour.viewpoints}
    for name, viewpoint in tour.viewpoints.items():
        for end, link in viewpoint.links.items():
            if link.yaw is None:
                raise InputError(
                    f"{tour.file}, {name}: the link to {end!r} has no direction. Write its yaw, "
                    f"as in links: {{{end}: 90}}, or give every viewpoint a position."
                )
            back = tour.viewpoints[end].links.get(name, LinkHotspot())
            arrival = link.arrival_yaw if back.yaw is None else back.yaw + 180
            if arrival is not None:
                turns[name][end], turns[end][name] = link.yaw - arrival, arrival - link.yaw
    return turns


def _by_positions(tour: Tour, positions: dict[str, Position]) -> Tour:
    _check_positions(tour, positions)
    links = {name: dict(viewpoint.links) for name, viewpoint in tour.viewpoints.items()}
    for name in links:
        for end in links[name]:
            links[end].setdefault(name, LinkHotspot())
    viewpoints = {}
    for name, viewpoint in tour.viewpoints.items():
        viewpoints[name] = replace(viewpoint, links=links[name])
        clues = [
            cmath.rect(1, math.radians(bearing(positions[name], positions[end])[0] - link.yaw))
            for end, link in viewpoint.links.items()
            if link.yaw is not None
        ]
        # Links outrank the compass here: the positions' +y need not be the compass's north.
        if clues and viewpoint.north_from != "tour":
            north = math.degrees(cmath.phase(sum(clues))) % 360
            viewpoints[name] = replace(viewpoints[name], north=north, north_from="positions")
        elif viewpoint.north is None:
            raise InputError(
                f"{tour.file}, {name}: nothing says which way the photo faces. Give it a heading "
                "(degrees clockwise from +y), or give one of its links a yaw."
            )
    warnings = tour.warnings
    if askew := [name for name in viewpoints if _has_yaw_against_positions(name, viewpoints)]:
        warnings += (
            f"{tour.file}: at {_some(askew)}, a link's yaw and the positions differ by over "
            f"{_MOST_DEGREES_APART}°. The link follows the positions.",
        )
    return replace(tour, viewpoints=viewpoints, warnings=warnings)


def _has_yaw_against_positions(name: str, viewpoints: Mapping[str, Viewpoint]) -> bool:
    viewpoint, ways = viewpoints[name], links_from(name, viewpoints)
    return any(
        abs(wrap(viewpoint.heading_of(link.yaw) - ways[end].heading)) > _MOST_DEGREES_APART
        for end, link in viewpoint.links.items()
        if link.yaw is not None
    )


def _check_positions(tour: Tour, positions: Mapping[str, Position]) -> None:
    first_at: dict[Position, str] = {}
    for name in tour.viewpoints:
        if name not in positions:
            raise InputError(
                f"{tour.file}, {name}: has no position, though others do. Give one to every "
                "viewpoint or to none."
            )
        if (other := first_at.setdefault(positions[name], name)) != name:
            raise InputError(f"{tour.file}, {name}: has the position of {other!r}. Move one.")
