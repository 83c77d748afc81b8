"""How well a walk fits an instruction, and which clause goes with which move.

Nothing here is trained: turns, stairs and landmarks each count for a round number.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter

from roomwalk.agents.parts.landmarks import Describer, is_room, mentions
from roomwalk.agents.parts.wording import STEP_METRES, rise
from roomwalk.world.observation import Candidate, Observation
from roomwalk.world.place_map import PlaceMap, ways_along

_VERBS = "turn|walk|go|take|make|head|enter|exit|continue|stop|wait|stand|pass|veer|move|proceed"
_CLAUSE_END = re.compile(
    rf"[.;!?](?:\s+|$)|\.(?=[A-Z])|,?\s+(?:and\s+)?then\s+|(?:,\s*(?:and\s+)?|\s+and\s+)(?=(?:{_VERBS})\b)"
)
_TURN = re.compile(
    r"\b(?:turn|take|make|go|veer|bear|head|hang|walk)(?:ing)? (?:\w+ ){0,3}?(left|right)\b(?! of)"
    r"|\bturn (?:\w+ )?(around)\b|\b(straight|forward|ahead)\b"
)
_CLIMB = re.compile(
    r"\b(up|down)(?:stairs|(?: \w+){0,4} (?:stair|step|flight))|\b(climb|[ad]e?scend)"
)
_ROUTE_WORD = re.compile(
    r"\b(?:exit|leave|turn(?! o[nf])|pass(?:ed)?|past|through|cross|climb|continue|follow)\b"
    r"|\b(?:walk|go|head) (?:up|down|out|along|around|across|between)\b"
)
_LEAVING = re.compile(r"\b(?:exit|leave|out of)\b")
_SCORE = itemgetter(0)
_MOST_ROUTES = 200
_SAME_END_METRES = 2.5


@dataclass(frozen=True)
class Clause:
    text: str
    turn: str
    """left, right, around, straight, or nothing."""
    climb: int
    """1 for up, -1 for down, or 0."""
    kinds: frozenset[str]
    words: frozenset[str]
    leaves: bool
    """Its landmarks lie behind the move, not ahead."""

    @property
    def is_only_a_turn(self) -> bool:
        return self.turn in ("left", "right", "around") and not self.climb


class RouteMatcher:
    def __init__(self, instruction: str) -> None:
        self._describer = Describer(instruction)
        texts = [text.strip(" ,\n") for text in _CLAUSE_END.split(instruction)]
        self.clauses = [self._clause(text) for text in texts if text] or [self._clause("go on")]
        self._instruction = instruction.lower()
        self._toward: dict[tuple[str, str], set[str]] = {}
        self._around: dict[str, dict[str, float]] = {}

    @property
    def gives_directions(self) -> bool:
        """As against naming a goal, such as "find the sofa"."""
        return any(
            clause.turn or _ROUTE_WORD.search(clause.text.lower()) for clause in self.clauses
        )

    def propose(self, known: PlaceMap, start: Observation, count: int) -> list[list[Observation]]:
        """The shortest walks to the `count` ends that fit best, no two together; nearest first."""
        routes = known.routes_from(start.viewpoint)
        reached = [end for end in routes.lengths if end in known.observations]
        ends = sorted(set(reached) - {start.viewpoint}, key=lambda end: (routes.length(end), end))
        if self.gives_directions:
            ends = ends[:_MOST_ROUTES]
            fits = {end: self.match(known.walk(start, routes.to(end)))[0] for end in ends}
        else:
            fits = {end: self._goal_fit(known.observations[end]) for end in ends}
            if climb := sum(clause.climb for clause in self.clauses):  # "The upstairs bathroom"
                for end in ends[:_MOST_ROUTES]:
                    ways = ways_along(known.walk(start, routes.to(end)))
                    fits[end] += climb * sum(map(rise, ways)) > 1
        apart = _SAME_END_METRES if known.has_scale and len(ends) > count else 0
        best: list[str] = []
        for end in sorted(ends, key=lambda end: -fits[end]):
            if len(best) < count and all(known.routes_from(b).length(end) > apart for b in best):
                best.append(end)
        return [known.walk(start, routes.to(end)) for end in ends if end in best]

    def _goal_fit(self, place: Observation) -> float:
        is_named = bool(place.title) and place.title.lower() in self._instruction
        named = mentions(place.title)
        titled = sum(self._describer.is_landmark(mention.kind) for mention in named)
        return 3 * is_named + 2 * titled + sum(self._at(place, clause) for clause in self.clauses)

    def match(self, walk: Sequence[Observation]) -> tuple[float, list[int]]:
        """The fit, and for each clause the step at which it begins. The last step is the stop."""
        ways = ways_along(walk)
        best: list[tuple[float, list[int]]] = [(0.0, [])] * len(walk)
        for number, clause in enumerate(self.clauses):
            usual = number / max(1, len(self.clauses) - 1) * len(ways)
            # Clauses keep their order. Several may share a step, but two turns hardly can.
            is_second_turn = number and clause.is_only_a_turn and self.clauses[number - 1].turn
            earlier: tuple[float, list[int]] = (-math.inf, [])
            row = []
            for step, (shared, begins) in enumerate(best):
                so_far = max(earlier, (shared - 2 * bool(is_second_turn), begins), key=_SCORE)
                earlier = max(earlier, best[step], key=_SCORE)
                fit = self._fit(clause, walk, ways, step) - 0.25 * abs(step - usual)
                row.append((so_far[0] + fit, [*so_far[1], step]))
            best = row
        fit, steps = max(best, key=_SCORE)
        return fit + self._whole_fit(walk[-1], ways), steps

    def _fit(
        self, clause: Clause, walk: Sequence[Observation], ways: Sequence[Candidate], step: int
    ) -> float:
        if step == len(ways):
            return self._at(walk[step], clause) - bool(clause.turn) - abs(clause.climb)
        way = ways[step]
        if (edge := (walk[step].viewpoint, way.id)) not in self._toward:
            self._toward[edge] = {
                mention.kind for mention in self._describer.seen_toward(walk[step], way)
            }
        toward = self._toward[edge]
        place = walk[step] if clause.leaves else walk[step + 1]
        landmarks = (self._at(place, clause) + 0.5 * len(toward & clause.kinds)) / 2
        climb = clause.climb and (1.5 if clause.climb * rise(way) > STEP_METRES else -1)
        return _turn_fit(clause.turn, way.heading) + climb + landmarks

    def _whole_fit(self, end: Observation, ways: Sequence[Candidate]) -> float:
        """The end should fit the last clause, and nothing big should go unmentioned."""
        height = sum(map(rise, ways))
        has_stairs = any(clause.climb or "stairs" in clause.kinds for clause in self.clauses)
        sharp_turns = sum(abs(way.heading) > 60 for way in ways[1:])
        spare_turns = sharp_turns - sum(clause.turn in ("left", "right") for clause in self.clauses)
        return (
            self._at(end, self.clauses[-1])
            - 2 * (abs(height) > 1 and not has_stairs)
            - 0.25 * max(0, spare_turns)
        )

    def _at(self, place: Observation, clause: Clause) -> float:
        """How much of what a clause names is at a place. Its type of room counts most."""
        if place.viewpoint not in self._around:
            shares: dict[str, float] = {}
            for mention, weight in self._describer.seen_around(place).items():
                if self._describer.is_landmark(mention.kind):
                    share = shares.get(mention.kind, 0) + weight / 4
                    shares[mention.kind] = min(0.5 if is_room(mention.kind) else 1, share)
            room = mentions(self._describer.room(place))
            self._around[place.viewpoint] = shares | {mention.kind: 1.5 for mention in room}
        return sum(
            share
            for kind, share in self._around[place.viewpoint].items()
            if kind in clause.kinds or kind.split()[-1] in clause.words
        )

    def _clause(self, text: str) -> Clause:
        lower = text.lower()
        turn, climb = _TURN.search(lower), _CLIMB.search(lower)
        word = turn[turn.lastindex or 0] if turn else ""
        return Clause(
            text,
            turn="straight" if word in ("forward", "ahead") else word,
            climb=0 if not climb else -1 if re.search("down|desc", lower[climb.start() :]) else 1,
            kinds=frozenset(mention.kind for mention in mentions(text)),
            words=frozenset(re.findall(r"\w+", lower)),
            leaves=bool(_LEAVING.search(lower)),
        )


def _turn_fit(turn: str, heading: float) -> float:
    if turn in ("left", "right"):
        toward = heading if turn == "right" else -heading
        return max(-1.5, min(2, (toward - 15) / 35))
    if turn == "around":
        return 1.5 if abs(heading) > 110 else -1
    return 0 if not turn else 0.5 if abs(heading) < 35 else -0.5
