"""A tour as a graph: live links, one north, and headings. No distance is ever made up."""

import cmath
import math
import os
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from roomwalk.errors import InputError, suggest
from roomwalk.tours.tour import LONGEST_NAME, LinkHotspot, Tour, Viewpoint
from roomwalk.world.geometry import Position, bearing, wrap
from roomwalk.world.graph import Link

MOST_WARNINGS = 20
_NEIGHBOURS_TRIED = 12
_USUAL_METRES = (0.2, 60)
_STEEPEST_STAIRS = 50
_MOST_DEGREES_APART = 60  # A link may point at a door, beside the straight line.


def without_dead_links(tour: Tour) -> Tour:
    def hint(name: str, end: str) -> str:
        others = [each for each in tour.viewpoints if each != name]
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
    linked = {end for each in tour.viewpoints.values() for end in each.links}
    originals = {
        each.panorama.files: name for name, each in tour.viewpoints.items() if name in linked
    }
    kept, notes, start = dict(tour.viewpoints), list(tour.notes), next(iter(tour.viewpoints))
    for name, viewpoint in tour.viewpoints.items():
        if name in linked or not viewpoint.links or viewpoint.problem:
            continue
        if original := originals.get(viewpoint.panorama.files):
            links = {end: link for end, link in viewpoint.links.items() if end != original}
            kept[original] = replace(kept[original], links=links | kept[original].links)
            start = original if name == start else start
            notes.append(f"Scene {name!r} shows the same photo as {original!r}, so they are one.")
            del kept[name]
        elif name != start and not any(map(os.path.isfile, filter(None, viewpoint.panorama.files))):
            notes.append(f"Scene {name!r} is dropped: nothing links to it and it has no photo.")
            del kept[name]
    return replace(tour, viewpoints={start: kept[start]} | kept, notes=tuple(notes))


def laid_out(tour: Tour) -> Tour:
    """The tour with a north for every photo."""
    positions = {
        name: viewpoint.position
        for name, viewpoint in tour.viewpoints.items()
        if viewpoint.position
    }
    tour = _by_positions(tour, positions) if positions else _by_links(tour)
    notes = (*_unit_notes(tour.viewpoints), *_shared_photo_notes(tour.viewpoints))
    return replace(tour, notes=(*tour.notes, *notes))


def _shared_photo_notes(viewpoints: Mapping[str, Viewpoint]) -> Iterator[str]:
    first: dict[object, str] = {}
    again = []
    for name, viewpoint in viewpoints.items():
        files = viewpoint.panorama.files
        if any(files) and first.setdefault(files, name) != name:
            again.append(f"{first[files]!r} and {name!r}")
    if again:
        more = f", and {len(again) - 1} more repeat one" if again[1:] else ""
        yield f"{again[0]} show the same photo{more}. Give each place its own."


def _unit_notes(viewpoints: Mapping[str, Viewpoint]) -> Iterator[str]:
    ways = [way for name in viewpoints for way in links_from(name, viewpoints).values()]
    lengths = [way.distance for way in ways if way.distance is not None]
    if lengths and not _USUAL_METRES[0] < (usual := np.median(lengths)) < _USUAL_METRES[1]:
        yield (
            f"Linked photos are typically {usual:.3g} m apart. If they are not, give the positions "
            "in metres: not in centimetres, pixels or degrees of latitude."
        )
    if lengths and np.mean([abs(way.elevation) > _STEEPEST_STAIRS for way in ways]) > 0.25:
        yield "Many links are steeper than stairs. If they are not, give the height last, as z."
    yaws = {link.yaw for each in viewpoints.values() for link in each.links.values() if link.yaw}
    if len(yaws) > 1 and all(abs(wrap(yaw)) <= math.tau for yaw in yaws):
        yield "Every link's yaw is under 6.3, as if in radians. If so, give them in degrees."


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
    placed = {name: each for name, each in tour.viewpoints.items() if each.north is not None}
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
        abs((turn + 180) % 360 - 180)
        for name in placed
        for end, turn in turns[name].items()
        if end in placed
    ]
    from_default = all(each.north == 0 for each in placed.values())
    return from_default and len(apart) >= 6 and bool(np.median(apart) > 45)


def _turns_between_photos(tour: Tour) -> dict[str, dict[str, float]]:
    """How far each photo's centre is turned from its neighbour's, if the walk is straight."""
    if len(tour.viewpoints) > 1 and not any(
        viewpoint.links for viewpoint in tour.viewpoints.values()
    ):
        raise InputError(
            f"{tour.file}: no photo leads to another. Add links or positions. For a starter "
            "file, open link.html, click the ways out, and use the tour.yaml that it saves."
        )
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
    notes = tour.notes
    if len(links) > 1 and not any(links.values()):
        links = _links_to_nearest(positions)
        notes += ("The tour lists no links, so near neighbours are joined, even through walls.",)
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
    if askew := [name for name in viewpoints if _has_yaw_against_positions(name, viewpoints)]:
        notes += (
            f"At {_some(askew)}, a link's yaw is over {_MOST_DEGREES_APART}° from where the "
            "positions put it. The positions count: check them, the heading and the yaws.",
        )
    if _misfit(viewpoints, is_mirrored=False) > _misfit(viewpoints, is_mirrored=True) + 15:
        notes += (
            "The yaws fit the positions better in a mirror. If y points down the plan, as in a "
            "picture, negate it.",
        )
    return replace(tour, viewpoints=viewpoints, notes=notes)


def _misfit(viewpoints: Mapping[str, Viewpoint], is_mirrored: bool) -> float:
    """The mean degrees by which the angles between a photo's links differ from the plan's."""
    errors = []
    for name, viewpoint in viewpoints.items():
        ways, sign = links_from(name, viewpoints), -1 if is_mirrored else 1
        norths = [
            sign * ways[end].heading - link.yaw
            for end, link in viewpoint.links.items()
            if link.yaw is not None
        ]
        errors += [abs(wrap(one - two)) for one, two in pairwise(norths)]
    return sum(errors) / max(1, len(errors))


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


def _links_to_nearest(positions: Mapping[str, Position]) -> dict[str, dict[str, LinkHotspot]]:
    """The relative neighbourhood graph: two are joined unless a third is nearer to both."""
    names, points = list(positions), np.array(list(positions.values()))
    lengths, nearest = KDTree(points).query(points, min(len(names), _NEIGHBOURS_TRIED + 1))
    links: dict[str, dict[str, LinkHotspot]] = {name: {} for name in names}
    for name, from_here, others in zip(names, np.array(lengths), np.array(nearest), strict=True):
        between = np.linalg.norm(points[others, None] - points[others], axis=-1)
        detours = np.maximum(from_here, between).min(axis=1)
        for other in others[1:][detours[1:] >= from_here[1:] * (1 - 1e-9)]:
            links[name][names[other]] = LinkHotspot()
    return links
