"""Which floor each place is on, and which floors a phrase means. 0 is the ground floor."""

import re
from collections import Counter, deque
from collections.abc import Collection, Mapping
from functools import lru_cache
from weakref import WeakKeyDictionary

from roomwalk.places.names import own_name
from roomwalk.places.vocabulary import vocabulary, words_of
from roomwalk.world.building import Building, Scene
from roomwalk.world.graph import Graph

Floors = Mapping[str, int | None]
"""None where a place's floor is unknown, or where it lies between two."""

_STOREY_METRES = 2.0
"""The least height between two floors."""
_SAME_FLOOR_METRES = 1.0
_LEVEL_METRES = 0.15
_UP_DEGREES, _DOWN_DEGREES = 10.0, -15.0
_HIGHEST_FLOOR = 200

_inferred: WeakKeyDictionary[Graph, tuple[Mapping[str, Scene], Floors]] = WeakKeyDictionary()


def infer_floors(building: Building) -> Floors:
    """Kept for as long as the building is, since the ranker, the map and the answers all ask."""
    scenes, floors = _inferred.get(building.graph, (None, {}))
    if scenes is not building.scenes:  # Two buildings may share a graph and differ in titles.
        floors = _infer(building)
        _inferred[building.graph] = building.scenes, floors
    return floors


def _infer(building: Building) -> Floors:
    """What the owner or the tour states wins over heights, and heights over titles and links."""
    stated = {
        place: scene.floor for place, scene in building.scenes.items() if scene.floor is not None
    }
    named = _from_titles(building) | stated
    levels = _from_heights(building)
    if len(set(levels.values())) < 2:
        floors = _spread(building, named)
    else:
        # Heights tell the order of the floors, but not which of them is the ground.
        offsets = Counter(named[place] - levels[place] for place in named if place in levels)
        offset = offsets.most_common(1)[0][0] if offsets else 0
        floors = {place: level + offset for place, level in levels.items()} | stated
    return {place: floors.get(place) for place in building.scenes}


def floors_to_draw(building: Building) -> dict[str, int | None]:
    """For a map: a place with no floor, as on stairs, is drawn with the nearest that has one."""
    floors = dict(infer_floors(building))
    neighbours = {place: list(ends) for place, ends in building.graph.links.items()}
    for start, ends in building.graph.links.items():
        for end in ends:
            neighbours[end].append(start)
    reached = [place for place, floor in floors.items() if floor is not None]
    for here in reached:
        for there in neighbours[here]:
            if floors[there] is None:
                floors[there] = floors[here]
                reached.append(there)
    return floors


def floor_name(floor: int | None) -> str:
    if floor is None:
        return "floor unknown"
    return {0: "ground floor", -1: "basement"}.get(floor, f"floor {floor}")


@lru_cache(maxsize=50_000)
def read_floor(phrase: str) -> int | str | None:
    """A floor's number, or a key of the vocabulary's floors such as "up". None if it names none."""
    known = vocabulary()
    runs = list(known.floors.split(words_of(phrase)))
    meanings = [meaning for _, found in runs for meaning in found]
    for fixed, floor in (("ground", 0), ("basement", -1)):
        if fixed in meanings:
            return floor
    if relative := [key for key in ("top", "bottom", "same", "up", "down") if key in meanings]:
        return relative[0]
    if below := re.search(r"(?<![\w-])-\d\b", phrase):
        return int(below[0]) if "floor" in meanings else None
    numbers = [known.with_digits(run)[0] for run, _ in runs]
    for at, (_, found) in enumerate(runs):
        beside = [*numbers[at + 1 : at + 2], *numbers[max(at - 1, 0) : at]]
        number = next((word for word in beside if word.isdecimal() and len(word) < 4), None)
        if "floor" in found and number and int(number) <= _HIGHEST_FLOOR:
            return int(number)
    return 1 if "first" in meanings else None


def floors_meant(floor: int | str, here: int | None, present: Collection[int]) -> set[int] | None:
    """Those of `present` that `read_floor`'s result means. None if it cannot be told from here."""
    if isinstance(floor, int):
        return {floor} & set(present)
    if floor in ("top", "bottom"):
        return {max(present) if floor == "top" else min(present)}
    if floor == "same":
        return None if here is None else {here}
    # "The upstairs bathroom" is said upstairs too.
    if floor == "up":
        return {other for other in present if other > (here or 0)} or {
            other for other in present if other == here and other > min(present)
        }
    return {other for other in present if other < (1 if here is None else here)} or {
        other for other in present if other == here and other < max(present)
    }


def _from_titles(building: Building) -> dict[str, int]:
    read = {}
    for place, scene in building.scenes.items():
        title = own_name(place, scene.title)
        if (floor := read_floor(title)) is None:
            floor = read_floor(title := own_name(place, ""))
        # "Stairs up" says where they lead, and only "upstairs" and "downstairs" where it is.
        if floor in ("up", "down"):
            floor = {"upstair": 1, "downstair": 0}.get(
                next((word for word in words_of(title) if word.endswith("stair")), "")
            )
        if isinstance(floor, int) or floor == "top":
            read[place] = floor
    numbers = [floor for floor in read.values() if isinstance(floor, int)]
    top = max([0, *numbers]) + 1
    return {place: floor if isinstance(floor, int) else top for place, floor in read.items()}


def _from_heights(building: Building) -> dict[str, int]:
    """Floors lie at the heights where level links are. Places on stairs are left out."""
    if not (positions := building.graph.positions):
        return {}
    heights = {place: position[2] for place, position in positions.items()}
    level = Counter(
        round(heights[start], 1)
        for start, ends in building.graph.links.items()
        for end in ends
        if abs(heights[start] - heights[end]) < _LEVEL_METRES
    )
    storeys: list[float] = []
    for height, _ in level.most_common():
        if all(abs(height - other) >= _STOREY_METRES for other in storeys):
            storeys.append(height)
    return {
        place: number
        for number, storey in enumerate(sorted(storeys))
        for place, height in heights.items()
        if abs(height - storey) <= _SAME_FLOOR_METRES
    }


def _spread(building: Building, named: Mapping[str, int]) -> dict[str, int]:
    """A place is on the floor of the nearest place that has one, unless stairs lie between."""
    links = building.graph.links
    neighbours: dict[str, dict[str, int]] = {place: {} for place in links}
    for start, ends in links.items():
        for end in ends:
            neighbours[start][end] = rise = _rise(building, start, end)
            neighbours[end][start] = -rise
    stairs = {place for place in links if _is_staircase(building, place)}
    floors = dict(named)

    def spread_from(starts: Collection[str]) -> None:
        waiting = deque(starts)
        while waiting:
            here = waiting.popleft()
            for there, rise in neighbours[here].items():
                if there not in floors and (rise or there not in stairs):
                    floors[there] = floors[here] + rise
                    waiting.append(there)

    # A basement or an attic is often one room, whose neighbours are on another floor.
    counts = Counter(named.values())
    spread_from([place for place, floor in named.items() if counts[floor] > 1 or floor == 0])
    first = next(iter(building.scenes))
    has_floors = named or any(any(rises.values()) for rises in neighbours.values())
    if has_floors and first not in floors and 0 not in floors.values():
        floors[first] = 0  # A tour starts at the entrance.
        spread_from([first])
    spread_from(list(floors))
    return floors


def _rise(building: Building, start: str, end: str) -> int:
    """1 if the link leads a floor up, and -1 if down."""
    return _leads_up(building, start, end) - _leads_up(building, end, start)


def _leads_up(building: Building, start: str, end: str) -> bool:
    links = building.graph.links
    there, back = links[start].get(end), links[end].get(start)
    if building.graph.has_scale:
        return False
    if _link_says(building, start, end) == "up" or _link_says(building, end, start) == "down":
        return True
    # Most links point a little down, at the floor, so one that points down says nothing alone.
    return bool(there and back and there.elevation > _UP_DEGREES and back.elevation < _DOWN_DEGREES)


def _link_says(building: Building, start: str, end: str) -> int | str | None:
    """The floor in the tour's own text for a link, which opens its caption."""
    caption = building.scenes[start].link_captions.get(end, "")
    texts = (text for text in building.scenes[end].labels if caption.startswith(text))
    return read_floor(max(texts, key=len, default=""))


def _is_staircase(building: Building, place: str) -> bool:
    scene = building.scenes[place]
    terms = vocabulary().terms(f"{own_name(place, scene.title)}, {scene.room}")
    return any({"staircase", "elevator"} & term.names for term in terms)
