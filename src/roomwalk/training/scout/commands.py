"""Commands made from a building's room types, objects and links, in model-written templates."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from roomwalk.scout.lexicon import split_words, stem
from roomwalk.scout.rooms import ROOMS
from roomwalk.training.scout.examples import OTHER_NAMES, THINGS, things_in
from roomwalk.world.building import Building, Scene
from roomwalk.world.episode import Episode

_TO_ROOM = (
    "go to the {}|take me to the {}|find the {}|where is the {}|walk to the {}|head to the {}|"
    "{}|the {}|i want to see the {}|show me the {}|go into the {} and stop|bring me to a {}|"
    "wait in the {}|lead me to the nearest {}|can you get to the {}|i need the {}|"
    "navigate to the {}|walk into the {} and wait there|look for a {}|how do i get to the {}"
)
_TO_THING = (
    "go to the {}|take me to the {}|find the {}|where is the {}|walk over to the {}|{}|"
    "stand next to the {}|find a {}|show me the {}|stop by the {}|go and wait by the {}|"
    "i am looking for the {}|head for the nearest {}|go to the room with the {}|"
    "could you check the {}|locate the {}|move to the {} and stop|bring me to the {}"
)
_IN_TWO_CLAUSES = "{} and wait by the {}|{} and find the {}|{} and stop at the {}|{}, near the {}"
_ON_FLOOR = (
    "go FLOOR to the {}|go FLOOR and find the {}|head FLOOR and look for the {}|find the FLOOR {}|"
    "take me to the {} FLOOR|go to the FLOOR {}|the {} FLOOR|where is the FLOOR {}"
)
_STAY = (
    "stay here|stay|stop|wait here|stay where you are|do not move|don't move|stop right here|"
    "remain here|wait|stand still|stay put|hold your position|don't go anywhere|stop here|"
    "wait right where you are|you are already there|do nothing|stay in this room|halt"
)
_ONE_STEP = {
    0: "go forward|take one step forward|move ahead a little|step forward|go straight one step",
    90: "go right|turn right and take one step|step to your right|move a little to the right",
    -90: "go left|turn left and take one step|step to your left|move a little to the left",
    180: "go back|turn around and take one step|take a step back|back up a little",
}
_RETURN = (
    "then turn around and go back to where you started|then come back|and return to the start|"
    "then walk back the way you came and stop where you began|after that come back here|"
    "turn back and retrace your steps to the starting point"
)
_NOT_THINGS = re.compile(r"wall|ceiling|floor|unknown|object|remove|frame|door|window|misc|[^a-z ]")
_PHRASE = re.compile(r"\ban? ((?:[a-z]+ ){1,3}?)(?=(?:with|and|in|on|of|next|hanging|is|,) |$)")
_FLOOR_METRES = 1.5

WORDING = " ".join(
    [
        *(_TO_ROOM, _TO_THING, _STAY, _RETURN, THINGS, *OTHER_NAMES, *_ONE_STEP.values()),
        *(name for room, others in ROOMS.items() for name in (room, *others)),
        "please upstairs downstairs that has",
    ]
)
"""Every word of the templates, for the scout's vocabulary."""


class Goal(NamedTuple):
    command: str
    viewpoints: tuple[str, ...]
    """Empty where the building has no such place."""


class Commands:
    """For one building. `rooms` gives each viewpoint's type, where that is known."""

    def __init__(self, building: Building, rooms: Mapping[str, str]) -> None:
        self._building = building
        self.viewpoints = sorted(building.graph.links)
        self._rooms: dict[str, set[str]] = defaultdict(set)
        self._things: dict[str, set[str]] = defaultdict(set)
        self._ever_seen: set[str] = set()
        for viewpoint, scene in building.scenes.items():
            if rooms.get(viewpoint):
                self._rooms[rooms[viewpoint]].add(viewpoint)
            counts = Counter(thing for view in _views(scene) for thing in things_in(view))
            near = [
                OTHER_NAMES.get(thing.name, thing.name)
                for sector in scene.sectors
                for thing in sector.objects
                if (thing.distance or 0) < 2.5
            ]
            self._ever_seen.update(counts, near)
            for name in [*near, *(thing for thing, count in counts.items() if count >= 4)]:
                if not _NOT_THINGS.search(name):
                    self._things[name].add(viewpoint)

    def goal(self, start: str, rng: random.Random, in_more_words: bool = False) -> Goal:
        """A room, a thing, or a room with a thing; perhaps on another floor."""
        if not self._things:
            return Goal(_worded(_STAY, rng), (start,))
        thing = rng.choice(sorted(self._things))
        kind = rng.random() if self._rooms else 1
        name, places = _thing_name(thing, rng), self._things[thing]
        if kind < 0.45:
            room = rng.choice(sorted(self._rooms))
            name, places = _room_name(room, rng), self._rooms[room]
        elif kind < 0.7 and (rooms := sorted(r for r, v in self._rooms.items() if v & places)):
            room = rng.choice(rooms)
            pair = rng.choice(
                ["{0} with the {1}", "{1} in the {0}", "{0} that has a {1}", "{0} {1}"]
            )
            name, places = pair.format(_room_name(room, rng), name), places & self._rooms[room]
            if in_more_words and rng.random() < 0.4:
                name = rng.choice(_IN_TWO_CLAUSES.split("|")).format(_room_name(room, rng), thing)
        floor = rng.choice(["upstairs", "downstairs"])
        if rng.random() < 0.3 and (there := places & self._floor(start, floor)):
            name, places = rng.choice([f"{floor} {name}", f"{name} {floor}"]), there
        elif rng.random() < 0.03 and (there := self._floor(start, floor)):
            return Goal(
                _worded("go {}|take me {}|head {} and wait", rng, floor), tuple(sorted(there))
            )
        templates = _TO_ROOM if kind < 0.55 else _TO_THING
        return Goal(_worded(templates, rng, name), tuple(sorted(places)))

    def floor_goal(self, start: str, rng: random.Random) -> Goal | None:
        """A room or a thing that several floors have, so that only the floor tells them apart."""
        floor = rng.choice(["upstairs", "downstairs"])
        on_floor, named = self._floor(start, floor), rng.choice([self._rooms, self._things])
        names = [name for name, at in sorted(named.items()) if at & on_floor and at - on_floor]
        if not names:
            return None
        name = rng.choice(names)
        command = _worded(_ON_FLOOR.replace("FLOOR", floor), rng, name)
        return Goal(command, tuple(sorted(named[name] & on_floor)))

    def phrase_goal(self, other: "Commands", rng: random.Random) -> Goal | None:
        """A thing in a caption's own words; sometimes `other`'s, where this building lacks it."""
        source = other if rng.random() < 0.3 else self
        if not source._phrases:
            return None
        phrase = rng.choice(list(source._phrases))
        counts = self._phrases.get(phrase, Counter())
        if not counts and stem(phrase.split()[-1]) in self._stems:
            return None
        places = [place for place, count in counts.items() if count > 0.7 * max(counts.values())]
        return Goal(_worded(_TO_THING, rng, phrase), tuple(places))

    @cached_property
    def _phrases(self) -> dict[str, Counter[str]]:
        """Those that some place has in two views, with the number of views at each place."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for viewpoint, scene in self._building.scenes.items():
            for view in _views(scene):
                for phrase in _PHRASE.findall(view.lower().replace(",", " ,").rstrip(".") + " "):
                    counts[phrase.strip()][viewpoint] += 1
        return {
            phrase: places
            for phrase, places in counts.items()
            if max(places.values()) > 1 and not re.search("room|view|wall|ceiling|floor", phrase)
        }

    @cached_property
    def _stems(self) -> set[str]:
        views = {view for scene in self._building.scenes.values() for view in _views(scene)}
        return set(map(stem, split_words(" ".join([*views, *self._ever_seen]))))

    def missing_goal(self, rng: random.Random) -> Goal | None:
        rooms = [room for room in ROOMS if room and room not in self._rooms] if self._rooms else []
        things = [thing for thing in THINGS.split(", ") if thing not in self._ever_seen]
        if rooms and rng.random() < 0.6:
            return Goal(_worded(_TO_ROOM, rng, _room_name(rng.choice(rooms), rng)), ())
        return Goal(_worded(_TO_THING, rng, rng.choice(things)), ()) if things else None

    def episode(self, rng: random.Random) -> Episode:
        """To stay, to take one step, or to find the nearest place of some kind."""
        graph, start, kind = self._building.graph, rng.choice(self.viewpoints), rng.random()
        heading = rng.uniform(0, 360)
        if 0.1 < kind < 0.3 and graph.links[start]:
            end, link = rng.choice(sorted(graph.links[start].items()))
            turn, wording = rng.choice(list(_ONE_STEP.items()))
            heading = link.heading - turn + rng.uniform(-20, 20)
            return Episode("", self._building.name, _worded(wording, rng), heading, (start, end))
        for _ in range(20 if kind >= 0.3 else 0):
            command, goals = self.goal(start, rng)
            _, nearest = min(zip(graph.distances_from(start, goals), goals, strict=True))
            path = (start, *graph.route(start, nearest))
            if path[-1] == nearest and len(path) <= 8:
                return Episode(
                    "", self._building.name, command, heading, path, goal_viewpoints=goals
                )
        return Episode("", self._building.name, _worded(_STAY, rng), heading, (start,))

    def _floor(self, start: str, floor: str) -> set[str]:
        """Seen from the top floor, "upstairs" is that floor; and likewise below."""
        sign = 1 if floor == "upstairs" else -1
        heights = {v: sign * at[2] for v, at in (self._building.graph.positions or {}).items()}
        if not heights or max(heights.values()) - min(heights.values()) < 2 * _FLOOR_METRES - 0.5:
            return set()
        least = min(heights[start] + _FLOOR_METRES + 0.5, max(heights.values()) - 0.8)
        return {viewpoint for viewpoint, height in heights.items() if height > least}


def _views(scene: Scene) -> list[str]:
    return [view for sector in scene.sectors for view in sector.view_captions or [sector.caption]]


def return_wording(rng: random.Random) -> str:
    return rng.choice(_RETURN.split("|"))


def _worded(templates: str, rng: random.Random, name: str = "") -> str:
    text = rng.choice(templates.split("|")).format(name)
    return rng.choices(["{}", "{}.", "please {}.", "{}, please"], [5, 5, 1, 1])[0].format(text)


def _room_name(room: str, rng: random.Random) -> str:
    return room if rng.random() < 0.5 else rng.choice([room, *ROOMS[room]])


def _thing_name(thing: str, rng: random.Random) -> str:
    return rng.choice([thing, *(other for other, name in OTHER_NAMES.items() if name == thing)])
