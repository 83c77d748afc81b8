"""Places and ways as `planner` and `guided` are told of them, with no more said than was seen.

The thresholds were checked against Matterport's room labels and floor heights in train buildings.
"""

import math
from collections import Counter
from collections.abc import Sequence

from roomwalk.agents.parts.landmarks import (
    Describer,
    Description,
    Mention,
    room_votes,
    room_with,
)
from roomwalk.agents.parts.wording import STEP_METRES, metres, rise, sector_bearing, side_phrase
from roomwalk.world.geometry import SECTOR_COUNT, SECTOR_WIDTH, wrap
from roomwalk.world.observation import Candidate, Observation

_DOORS = frozenset({"door", "archway", "double doors", "glass door", "gate"})
_LEAST_VIEWS_OF_PLACE = 3
_SURE_STAIRS_METRES = 1.0
"""Below this, a rise may be only the camera's, which stands higher at some places than others."""
_SAME_LINE_METRES = 0.5


class Surroundings:
    def __init__(self, describer: Describer) -> None:
        self._describer = describer

    def place(self, observation: Observation, things: int = 4) -> Description:
        rooms = self._rooms_at(observation)
        described = self._describer.place(observation, things + 3)
        return Description(" or ".join(rooms), _fitting(described, rooms, things), described.title)

    def view(self, observation: Observation, way: Candidate, things: int = 3) -> Description:
        """What is seen along a way."""
        seen = self._seen_along(observation, way)
        if not observation.sectors[way.sector].seen and not way.caption:
            return Description("unseen", ())
        rooms = _likely_rooms(seen, least=1)
        title = way.caption.rpartition(": ")[0]  # As a tour's links are captioned.
        best = Description("", self._describer.best_things(seen, things + 3, title))
        return Description(" or ".join(rooms), _fitting(best, rooms, things), title)

    def crossing(self, observation: Observation, way: Candidate) -> str:
        """Whether a way seems to leave the room; nothing, where the signs disagree."""
        if not observation.sectors[way.sector].seen or way.caption.rpartition(": ")[0]:
            return ""
        seen = self._describer.seen_toward(observation, way)
        has_door = any(mention.kind in _DOORS for mention in seen)
        beyond = _likely_rooms(self._seen_along(observation, way), least=1)[:1]
        here = self._rooms_at(observation)[:1]
        if has_door and (not here or beyond != here):
            return "maybe through a doorway"
        is_level = abs(rise(way)) < STEP_METRES
        return "same room" if is_level and not has_door and here and beyond in ([], here) else ""

    def heading(self, observation: Observation, way: Candidate) -> str:
        """Such as "40° left, 2.0 m, stairs up 0.8 m"."""
        parts = [side_phrase(way.heading), metres(way.distance), self.height(observation, way)]
        return ", ".join(filter(None, parts))

    def height(self, observation: Observation, way: Candidate) -> str:
        height = rise(way)
        if abs(height) < STEP_METRES:
            return ""
        around = (observation.sectors[(way.sector + turn) % SECTOR_COUNT] for turn in (-1, 0, 1))
        seen = sum(
            map(self._describer.seen_in, around), self._describer.seen_toward(observation, way)
        )
        if abs(height) >= _SURE_STAIRS_METRES or any(mention.kind == "stairs" for mention in seen):
            return f"stairs {'up' if height > 0 else 'down'} {metres(abs(height))}"
        return f"perhaps {metres(abs(height))} {'higher' if height > 0 else 'lower'}"

    def _rooms_at(self, observation: Observation) -> list[str]:
        if stated := self._describer.stated_room(observation):
            return [stated]
        seen = self._describer.seen_around(observation)
        is_raw = any(sector.view_captions for sector in observation.sectors)
        return _likely_rooms(seen, least=_LEAST_VIEWS_OF_PLACE if is_raw else 1)

    def _seen_along(self, observation: Observation, way: Candidate) -> Counter[Mention]:
        """A way near the edge of its sector also looks into the next one."""
        seen = self._describer.seen_toward(observation, way)
        offset = wrap(way.heading - sector_bearing(observation, way.sector))
        beside = observation.sectors[(way.sector + (1 if offset > 0 else -1)) % SECTOR_COUNT]
        share = min(1, abs(offset) / (SECTOR_WIDTH / 2)) ** 2
        for mention, weight in self._describer.seen_in(beside).items():
            if weight * share >= 0.5:
                seen[mention] += weight * share  # type: ignore[assignment]
        return seen


def passed_by(way: Candidate, others: Sequence[Candidate]) -> Candidate | None:
    """The furthest of `others` that lies on the line to `way`, short of its end."""

    def is_on_line(other: Candidate) -> bool:
        angle = math.radians(wrap(other.heading - way.heading))
        return (
            other.distance is not None
            and other.distance + _SAME_LINE_METRES < (way.distance or 0)
            and math.cos(angle) > 0.96
            and abs(math.sin(angle)) * other.distance < _SAME_LINE_METRES
        )

    return max(filter(is_on_line, others), key=lambda other: other.distance or 0, default=None)


def _likely_rooms(seen: Counter[Mention], least: float) -> list[str]:
    """The likeliest, and a second where it has more than half as many votes."""
    best = room_votes(seen).most_common(2)
    return [room for room, weight in best if weight >= least and 2 * weight > best[0][1]]


def _fitting(described: Description, rooms: Sequence[str], count: int) -> tuple[str, ...]:
    """A bed that is glimpsed from a living room belongs to another room, or to none."""
    fitting = [thing for thing in described.things if not rooms or room_with(thing) in ("", *rooms)]
    return tuple(fitting[:count])
