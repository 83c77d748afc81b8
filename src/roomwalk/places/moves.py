"""Measured moves, such as "turn left and go three metres": reading them, and walking them."""

import cmath
import math
import re
from collections.abc import Sequence

from roomwalk.places.command import Leg
from roomwalk.places.vocabulary import vocabulary, words_of
from roomwalk.world.observation import Candidate, Observation

_NUMBER = re.compile(r"(\d+(?:[.,]\d+)?)")
_CLAUSE_END = re.compile(r"[,;.](?!\d)|\b(?:then|and(?! a half)|puis|dann|luego|poi|potem)\b")
_WIDEST_DEGREES = 60.0
"""A way that leads further to the side than this does not lead where the move goes."""
_NEAR_METRES, _NEAR_SHARE = 1.5, 0.25


def read_legs(text: str) -> tuple[Leg, ...]:
    """Empty unless the text gives a distance, and ends with it."""
    known, legs, turn = vocabulary(), [], 0.0
    for clause in _CLAUSE_END.split(text.replace("°", " degrees ")):
        parts = _NUMBER.split(clause)
        words = [
            word
            for at, part in enumerate(parts)
            for word in ([part.replace(",", ".")] if at % 2 else words_of(part))
        ]
        # Not "step forward", where no number comes before the unit.
        measures = _measures(known.with_digits(words))
        sides = [side for side in known.turns.found_in(words) if side]
        degrees = measures.get("degrees")
        turn += sum(sides) if degrees is None else math.copysign(degrees, sum(sides) or 1)
        if "metres" in measures:
            legs.append(Leg(turn, measures["metres"]))
            turn = 0.0
    return () if turn else tuple(legs)


def is_only_a_turn(text: str) -> bool:
    """As "turn around" is, and "turn left at the sofa" is not."""
    known, words = vocabulary(), words_of(text)
    allowed = known.words["turn"] | known.words["small"] | known.words["degrees"]
    runs = list(known.turns.split(known.with_digits(words)))
    return (
        not known.words["turn"].isdisjoint(words)
        and any(any(turns) for _, turns in runs)
        and all(any(turns) or run[0] in allowed or run[0].isdigit() for run, turns in runs)
    )


def _measures(words: Sequence[str]) -> dict[str, float]:
    known, measures = vocabulary(), {}
    amount: float | None = None
    for word in words:
        if _NUMBER.fullmatch(word):
            amount = float(word)
        elif word in known.words["half"]:
            amount = (amount or 0) + 0.5
        elif word in known.words["one"] and amount is None:
            amount = 1.0 if "half" not in words else None
        elif amount is not None and word in known.words["degrees"]:
            measures["degrees"], amount = amount, None
        elif amount is not None and (units := known.units.found_in([word])):
            measures["metres"], amount = amount * units[0], None
    return measures


class MeasuredWalk:
    """Walks from place to place towards the end of each leg, by dead reckoning.

    Positions are complex numbers in metres from the start, with headings as their angles.
    """

    def __init__(self, legs: Sequence[Leg], heading: float) -> None:
        self._ends: list[complex] = []
        end = self._position = 0j
        for leg in legs:
            heading += leg.turn
            end += cmath.rect(leg.metres, math.radians(heading))
            self._ends.append(end)
        self._goal, self._asked = end, sum(leg.metres for leg in legs)
        self._moves: dict[str, complex] = {}
        self.metres_walked = 0.0

    def next_way(self, observation: Observation) -> Candidate | None:
        """Show it each observation in turn. None if no way leads any nearer."""
        move = self._moves.get(observation.viewpoint, 0j)  # Nothing, where a move failed.
        self._position += move
        self.metres_walked += abs(move)
        self._moves = {way.id: _move(observation, way) for way in observation.candidates}
        while self._ends:
            left = self._ends[0] - self._position
            nearer = [
                way
                for way in observation.candidates
                if abs(left - self._moves[way.id]) < abs(left)
                and abs(cmath.phase(self._moves[way.id] / left)) < math.radians(_WIDEST_DEGREES)
            ]
            if nearer:
                return min(nearer, key=lambda way: abs(left - self._moves[way.id]))
            del self._ends[0]
        return None

    @property
    def metres_off(self) -> float:
        return abs(self._goal - self._position)

    @property
    def has_arrived(self) -> bool:
        """It is as near as places about 2 m apart allow, and nearer than half the move's length."""
        allowed = max(_NEAR_METRES, _NEAR_SHARE * self._asked)
        return self.metres_off <= min(allowed, self._asked / 2)


def _move(observation: Observation, way: Candidate) -> complex:
    level = (way.distance or 0) * math.cos(math.radians(way.elevation))
    return cmath.rect(level, math.radians(observation.heading + way.heading))
