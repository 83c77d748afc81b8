"""From the stops of a command to places, with no language model. Only a confident answer moves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from roomwalk.arrays import Floats
from roomwalk.places.command import Stop
from roomwalk.places.floors import floor_name, floors_meant, read_floor
from roomwalk.places.names import name_of, own_name
from roomwalk.places.phrase import Phrase, core_of
from roomwalk.places.plan import NOT_UNDERSTOOD, Reply, Visit, listed
from roomwalk.places.ranker import Ranker
from roomwalk.places.vocabulary import vocabulary

SURE = 0.6
"""It moves if a place is at least this likely. Chosen on the development commands."""
_AS_GOOD, _AS_GOOD_IF_DESCRIBED = 0.04, 0.01
_TIMES_AS_DOUBTFUL = 3.0
"""Of the places that are within both of these of the likeliest, it takes the nearest."""
_FITS, _WORTH_ASKING = 0.45, 0.3
_IF_UNKNOWN = 0.5
"""A condition that cannot be checked, such as an unknown floor, leaves a place a choice at most."""
_MOST_CHOICES, _LEAST_OFFERED, _LEAST_SHOWN = 4, 0.2, 0.05
_ORDINALS = ("first", "second", "third", "fourth", "fifth")


@dataclass(frozen=True)
class Visitor:
    here: str
    earlier_walks: Sequence[Sequence[str]] = ()


def plan_stops(
    ranker: Ranker,
    stops: Sequence[Stop],
    visitor: Visitor,
    confidence: float = 1.0,
    sure: float = SURE,
) -> Visit | Reply:
    """`confidence` is that of the reading. If any stop is in doubt, it walks to none."""
    visits: list[Visit] = []
    for number, stop in enumerate(stops):
        found = _StopFinder(ranker, stop, visitor).plan(confidence, sure)
        if isinstance(found, Reply):
            if len(stops) == 1 or number >= len(_ORDINALS):
                return found
            # A choice would be walked to alone, which is not what was asked.
            answer = f"I have not moved, because of the {_ORDINALS[number]} stop. {found.answer}"
            return replace(found, answer=answer, choices=())
        visits.append(found)
        walk = (visitor.here, *found.places)
        visitor = Visitor(walk[-1], (*visitor.earlier_walks, walk))
    return Visit(
        tuple(place for visit in visits for place in visit.places),
        confidence * math.prod(visit.confidence or 0 for visit in visits),
        " ".join(visit.thought for visit in visits),
        visits[-1].probabilities,
    )


class _StopFinder:
    """For one stop. Each array has a probability for each of the ranker's places."""

    def __init__(self, ranker: Ranker, stop: Stop, visitor: Visitor) -> None:
        self._ranker, self._visitor, self._here = ranker, visitor, visitor.here
        self._building, self._places = ranker.index.building, ranker.places
        # "Room with a view" may be one title, and no room with a view in it.
        is_a_title = (
            stop.whole != stop.wanted
            and Phrase(stop.whole).with_role("name", "word", "vague")  # "First" is not room 1.
            and ranker.index.titled(stop.whole).any()
        )
        self._stop = Stop(stop.whole) if is_a_title and not stop.excluded else stop

    def plan(self, reading: float, sure: float) -> Visit | Reply:
        stop = self._stop
        if stop.returns and not (stop.wanted and self._names_a_place):
            return self._return()
        if not (self._wanted or stop.floor or stop.near or stop.excluded or stop.is_another):
            return NOT_UNDERSTOOD
        fitting = self._fitting()
        conditions = {
            "floor": self._on_the_floor(),
            "other": self._not_excluded(fitting) * self._by_earlier_walks(fitting),
            "way": np.isfinite(self._distances) * 1.0,
        }
        probabilities = self._nearby(math.prod(conditions.values(), start=fitting))
        best = float(probabilities.max())
        shown = {
            self._places[at]: round(float(probabilities[at]), 4)
            for at in np.argsort(-probabilities)[:20]
            if probabilities[at] >= _LEAST_SHOWN
        }
        if best * reading >= sure:
            # Any bathroom will do, but a description is of one place.
            is_described = stop.within or Phrase(self._wanted).with_role("word")
            as_good = _AS_GOOD_IF_DESCRIBED if is_described else _AS_GOOD
            least = max(best - as_good, 1 - _TIMES_AS_DOUBTFUL * (1 - best), sure / reading)
            good = np.flatnonzero(probabilities >= min(least, best))
            at = good[self._distances[good].argmin()]
            reason = f"{name_of(self._building, self._places[at])} fits best."
            if len(good) > 1:
                reason = reason.replace("fits best", f"is the nearest of {len(good)} that fit")
            return Visit((self._places[at],), float(probabilities[at]), reason, shown)
        failed = [
            name
            for name, met in conditions.items()
            if fitting.max() >= sure > (fitting * met).max()
        ]
        return replace(self._refusal(probabilities, fitting, failed), probabilities=shown)

    def _refusal(self, probabilities: Floats, fitting: Floats, failed: list[str]) -> Reply:
        building, floors = self._building, self._ranker.floors
        choices = self._choices(probabilities)
        if "way" in failed:
            name = name_of(building, self._places[fitting.argmax()])
            return Reply("not_found", f"{name} fits, but no way leads there from here.")
        if "floor" in failed and choices:
            if not self._wanted:
                return Reply("unsure", "I do not know which floor each place is on.")
            offer = listed(building, choices)
            answer = f"I do not know which floor each place is on. Do you mean {offer}?"
            return Reply("unsure", answer, choices)
        what = Phrase(self._wanted).name
        if "floor" in failed:
            if not self._wanted:
                here = floor_name(floors[self._here])
                return Reply("not_found", f"I know of no such floor from here ({here}).")
            return Reply("not_found", f"I found no {what or 'such place'} on that floor.")
        if "other" in failed and not choices:
            return Reply("not_found", f"I found no other {what or 'place like that'}.")
        if choices and probabilities.max() >= _WORTH_ASKING:
            offer = listed(building, choices)
            return Reply("unsure", f"I am not sure. Do you mean {offer}?", choices)
        return Reply("not_found", f"I found no {what or 'such place'} here.")

    def _choices(self, probabilities: Floats) -> tuple[str, ...]:
        by_name: dict[tuple[str, int | None], str] = {}
        least = max(_LEAST_OFFERED, probabilities.max() / 3)
        for at in np.lexsort((self._distances, -probabilities.round(2)))[:50]:
            if probabilities[at] >= least:
                place = self._places[at]
                by_name.setdefault(
                    (name_of(self._building, place), self._ranker.floors[place]), place
                )
        return tuple(by_name.values())[:_MOST_CHOICES]

    def _return(self) -> Visit | Reply:
        walks = [walk for walk in self._visitor.earlier_walks if len(set(walk)) > 1]
        if not walks:
            return Reply("not_found", "There is no earlier walk to return along.")
        if self._stop.returns == "start":
            place, reason = walks[0][0], "The first walk began there."
        elif walks[-1][-1] == self._here and self._stop.returns == "previous":
            place, reason = walks[-1][-2], "That is the place before this one."
        elif walks[-1][-1] == self._here:
            place, reason = walks[-1][0], "The last walk began there."
        else:
            place, reason = walks[-1][-1], "The last walk ended there."
        if math.isinf(self._building.graph.distance(self._here, place)):
            return Reply("not_found", f"No way leads back to {name_of(self._building, place)}.")
        return Visit((place,), 1.0, reason)

    @cached_property
    def _names_a_place(self) -> bool:
        return not Phrase(self._stop.wanted).is_vague

    @cached_property
    def _wanted(self) -> str:
        """Empty if any place would do."""
        stop = self._stop
        if self._names_a_place:
            return stop.wanted
        if not Phrase(stop.within).is_vague or not stop.is_another:
            return "" if Phrase(stop.within).is_vague else stop.within
        if stop.wanted:
            return ""
        # "The other one" is of the kind where the visitor stands.
        scene = self._building.scenes[self._here]
        name = own_name(self._here, scene.title)
        named = min(Phrase(name).names, default="")
        return named or (scene.room if Phrase(core_of(name)).is_vague else core_of(name))

    def _rank(self, text: str) -> Floats:
        return self._ranker.rank(text, self._here)

    def _fitting(self) -> Floats:
        if not self._wanted:
            return np.array([place != self._here for place in self._places], np.float32)
        fitting = self._rank(self._wanted)
        is_titled = self._ranker.index.titled(self._wanted)
        means_one = not (self._stop.is_another or self._stop.excluded)
        if means_one and is_titled.any() and len(Phrase(self._wanted).terms) > 1:
            # A title of several words means that place, however alike another is.
            fitting = np.where(is_titled, fitting, _IF_UNKNOWN * fitting)
        if self._names_a_place and not Phrase(self._stop.within).is_vague:
            within = self._rank(self._stop.within)
            names = Phrase(self._stop.within).names
            fitting = np.sqrt(fitting * within)
            if within.max() < _FITS or not any(vocabulary().entries[n].is_room for n in names):
                # The pictures may show the two together, as in "the machine with the yellow lid".
                together = self._rank(f"{self._wanted} with {self._stop.within}")
                fitting = max(fitting, together, key=np.max)
        return fitting

    def _nearby(self, fitting: Floats) -> Floats:
        """Of the places that fit, those nearest to the landmark keep their probability."""
        if Phrase(self._stop.near).is_vague:
            return fitting
        landmarks = self._rank(self._stop.near)
        if landmarks.max() < _FITS or fitting.max() < _FITS:
            return fitting * _IF_UNKNOWN
        graph, best = self._building.graph, np.flatnonzero(landmarks >= landmarks.max() - _AS_GOOD)
        apart = np.min([graph.distances_from(self._places[at], self._places) for at in best[:8]], 0)
        is_candidate = (fitting >= max(_FITS, fitting.max() - 0.25)) & (
            (apart > 0) | bool(self._wanted)
        )
        nearest = is_candidate & (apart <= apart[is_candidate].min(initial=math.inf) * 1.1)
        return np.asarray(fitting * nearest * (1 + landmarks.max()) / 2, np.float32)

    def _on_the_floor(self) -> Floats:
        text = self._stop.floor
        return self._on_floor(text) if text else np.ones(len(self._places), np.float32)

    def _on_floor(self, text: str) -> Floats:
        floors, floor = self._ranker.floors, read_floor(text)
        present = {number for number in floors.values() if number is not None}
        meant = None
        if floor is not None and present:
            meant = floors_meant(floor, floors[self._here], present)
            if not self._wanted and floor in ("up", "down"):
                meant = meant and meant - {floors[self._here]}
        # Where the floors are known, a place that has none is on the stairs.
        is_mostly_known = sum(n is not None for n in floors.values()) > 0.7 * len(floors)
        unknown = _IF_UNKNOWN * (meant is None or not is_mostly_known)
        found = np.array(
            [unknown if meant is None or n is None else n in meant for n in floors.values()],
            np.float32,
        )
        if Phrase(text).name in ("basement", "attic"):  # A picture can show these.
            seen = self._rank(text)
            if floor == "top" and seen.max() < _FITS:  # Not every top floor is an attic.
                return np.zeros_like(found)
            found = np.maximum(found, seen * (seen >= SURE))
        return found

    def _not_excluded(self, fitting: Floats) -> Floats:
        allowed = np.ones(len(self._places), np.float32)
        for text in self._stop.excluded:
            phrase = Phrase(text)
            if read_floor(text) is not None and phrase.names <= {"attic", "basement"}:
                allowed *= (1 - self._on_floor(text)) ** 2
                continue
            excluded = self._rank(text)
            in_title = self._ranker.index.holding(text)
            if not phrase.with_role("word"):  # An east terrace says nothing of the bathrooms.
                in_title = in_title * (fitting >= _FITS)
            if self._wanted and not phrase.names and in_title.max() == 1:
                excluded = in_title  # As in "a bathroom, not the east one".
            elif self._wanted and not phrase.names:
                excluded = np.maximum(
                    excluded * (fitting >= _FITS), self._rank(f"{self._wanted} {text}")
                )
                if excluded.max() < _FITS and (fitting >= _FITS).sum() > 1:
                    allowed *= _IF_UNKNOWN  # It cannot tell which one to avoid.
            # If any place would do, it keeps well clear of the excluded one. Otherwise only the
            # best match is left out, since every bathroom is a little like "the toilet".
            allowed *= excluded < (max(_FITS, excluded.max() - 0.2) if self._wanted else _FITS / 3)
        return allowed

    def _by_earlier_walks(self, fitting: Floats) -> Floats:
        """For "another": not this room, nor one on an earlier walk while others remain."""
        fits = {place for place, p in zip(self._places, fitting, strict=True) if p >= _FITS}
        walked = {place for walk in self._visitor.earlier_walks for place in walk}
        if self._stop.returns and fits & walked:  # "Back to the bedroom" is the same bedroom.
            return np.array([place in walked for place in self._places], np.float32)
        if not self._stop.is_another:
            return np.ones(len(self._places), np.float32)
        this_room = self._same_room(self._here, fits)
        visited = this_room.union(*(self._same_room(place, fits) for place in walked & fits))
        left_out = visited if fits - visited else this_room
        return np.array([place not in left_out for place in self._places], np.float32)

    def _same_room(self, start: str, fits: set[str]) -> set[str]:
        """The viewpoints that adjoin this one, fit as it does, and have no other title."""
        scenes, room = self._building.scenes, [start]
        if start in fits and self._wanted:
            for place in room:
                room += [
                    other
                    for other in self._building.graph.links[place]
                    if other in fits
                    and other not in room
                    and scenes[other].title == scenes[start].title
                ]
        return set(room)

    @cached_property
    def _distances(self) -> Floats:
        return np.array(self._building.graph.distances_from(self._here, self._places), np.float32)
