"""Carrying out a command that is no route: visiting stops, a measured move, or a search."""

import math
from collections.abc import Callable, Mapping, Sequence

from roomwalk.agents.base import Briefing, Decision, Notes
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.places.command import Command, Leg
from roomwalk.places.moves import MeasuredWalk
from roomwalk.places.names import name_of
from roomwalk.places.networks import PlacesModel
from roomwalk.places.phrase import Phrase
from roomwalk.places.plan import Reply, Visit
from roomwalk.places.ranker import Ranker
from roomwalk.places.stops import SURE, Visitor, plan_stops
from roomwalk.world.building import Building
from roomwalk.world.graph import Routes
from roomwalk.world.observation import Observation

Explorer = Callable[[Observation], Sequence[str]]
"""Shown each observation in turn, it gives unvisited places, the most promising first."""

_SURE_BEFORE_THE_END = 0.8
"""While places remain unseen, a better one may still come."""
_MOST_SURE = 0.99


def stay(reply: Reply, here: str, decided_by: str) -> Decision:
    notes = Notes(
        decided_by=decided_by,
        answer=reply.answer,
        thought=reply.thought,
        choices=list(reply.choices),
        probabilities=_by_option(reply.probabilities, here),
    )
    return Decision(stop=True, notes=notes, end=reply.end)


def _by_option(probabilities: Mapping[str, float], here: str) -> dict[str, float]:
    return {
        FINISHED if place == here else f"{FINISHED} at {place}": probability
        for place, probability in probabilities.items()
    }


class Visiting:
    """Walks to each place in turn, one decision for each, and round any way that is shut."""

    def __init__(self, visit: Visit, building: Building, decided_by: str) -> None:
        self._visit, self._building, self._decided_by = visit, building, decided_by
        self._remaining = list(visit.places)
        self._changed: dict[str, dict[str, float]] = {}

    def decide(self, observation: Observation) -> Decision:
        here, visit, graph = observation.viewpoint, self._visit, self._building.graph
        while len(self._remaining) > 1 and self._remaining[0] == here:
            del self._remaining[0]
        place, is_last = self._remaining[0], len(self._remaining) == 1
        name = name_of(self._building, place)
        mapped = graph.links.get(here, {})
        if set(mapped) != {way.id for way in observation.candidates}:
            self._changed[here] = {way.id: way.distance or 1.0 for way in observation.candidates}
        route = Routes(self._edges(), here).to(place) if self._changed else graph.route(here, place)
        if not route and place != here:
            reply = Reply("not_found", f"{name} fits, but no open way leads there.")
            return stay(reply, here, self._decided_by)
        notes = Notes(decided_by=self._decided_by, thought=visit.thought)
        if not is_last:
            order = "First" if len(self._remaining) == len(visit.places) else "Next"
            notes.thought = notes.answer = f"{order} stop: {name}."
            return Decision(route, notes=notes)
        notes.answer = f"{'Arrived' if route or visit.places[1:] else 'Already'} at {name}."
        if visit.confidence is not None:
            notes.confidence = round(min(visit.confidence, _MOST_SURE), 2)
            notes.answer = f"{notes.answer[:-1]}, {notes.confidence:.0%} sure."
        notes.probabilities = _by_option(visit.probabilities, here)
        return Decision(route, stop=True, notes=notes)

    def _edges(self) -> dict[str, dict[str, float]]:
        links = self._building.graph.links.items()
        mapped = {start: {end: link.length for end, link in row.items()} for start, row in links}
        return mapped | self._changed


class Moving:
    """With a map, it refuses before it moves if the building does not allow the move."""

    def __init__(
        self, legs: Sequence[Leg], start: Observation, building: Building | None, decided_by: str
    ) -> None:
        self._walk, self._decided_by = MeasuredWalk(legs, start.heading), decided_by
        self._refusal = None
        if any(way.distance is None for way in start.candidates):
            answer = "This building has no scale, so I cannot measure a move. Name a place."
            self._refusal = Reply("not_understood", answer)
        elif building:
            trial, seen = MeasuredWalk(legs, start.heading), start
            while way := trial.next_way(seen):
                seen = building.observe(way.id, 0)
            if not trial.has_arrived:
                self._refusal = Reply("not_found", _how_far_off(trial))

    def decide(self, observation: Observation) -> Decision:
        walk, here = self._walk, observation.viewpoint
        if self._refusal:
            return stay(self._refusal, here, self._decided_by)
        if way := walk.next_way(observation):
            return Decision((way.id,), notes=Notes(decided_by=self._decided_by))
        if not walk.has_arrived:
            return stay(Reply("not_found", _how_far_off(walk)), here, self._decided_by)
        answer = f"Moved {walk.metres_walked:.1f} m, to the place nearest to that point."
        return stay(Reply("finished", answer), here, self._decided_by)


def _how_far_off(walk: MeasuredWalk) -> str:
    return f"No way leads to that point. I can get no nearer than {walk.metres_off:.1f} m."


class Searching:
    """With no map: looks for each stop in turn, ranking the places that it has stood in."""

    def __init__(
        self,
        briefing: Briefing,
        model: PlacesModel,
        command: Command,
        visitor: Visitor,
        explorer_for: Callable[[str], Explorer],
    ) -> None:
        self._model, self._command, self._explorer_for = model, command, explorer_for
        self._visitor, self._steps_left = visitor, briefing.max_steps
        self._stops = list(command.stops)
        self._seen: dict[str, Observation] = {}
        self._explorer: Explorer | None = None
        self._heading_for: str | None = None

    def decide(self, observation: Observation) -> Decision:
        here = observation.viewpoint
        self._seen[here] = observation
        self._steps_left -= 1
        if here == self._heading_for:
            self._next_stop(here)
        building = Building.from_observations("seen", list(self._seen.values()))
        unseen = self._unseen(observation, building)
        may_go_on = bool(unseen and self._steps_left)
        sure = _SURE_BEFORE_THE_END if may_go_on else SURE
        ranker = Ranker(self._model, building)
        plan = plan_stops(ranker, self._stops[:1], self._visitor, self._command.confidence, sure)
        if isinstance(plan, Visit) and plan.places[0] not in self._seen and may_go_on:
            notes = Notes(decided_by="goal", thought="The next place may fit, so it goes to look.")
            return Decision(building.graph.route(here, plan.places[0]), notes=notes)
        if isinstance(plan, Visit) and len(self._stops) == 1:
            return Visiting(plan, building, "goal").decide(observation)
        if isinstance(plan, Visit):
            (self._heading_for,) = plan.places
            if self._heading_for == here:
                self._steps_left += 1
                return self.decide(observation)
            notes = Notes(decided_by="goal", thought=plan.thought)
            return Decision(building.graph.route(here, self._heading_for), notes=notes)
        if may_go_on and plan.end != "not_understood" and not self._stops[0].returns:
            notes = Notes(decided_by="scout", thought="No place so far fits, so it looks further.")
            return Decision(building.graph.route(here, unseen[0]), notes=notes)
        if unseen and plan.end == "not_found" and not self._stops[0].returns:
            notes = Notes(decided_by="goal", answer="The steps ran out before I found it.")
            return Decision(stop=True, notes=notes, end="max_steps")
        return stay(plan, here, "goal")

    def _next_stop(self, here: str) -> None:
        del self._stops[0]
        walks = (*self._visitor.earlier_walks, (self._visitor.here, here))
        self._visitor, self._explorer, self._heading_for = Visitor(here, walks), None, None

    def _unseen(self, observation: Observation, building: Building) -> list[str]:
        """Those that can be reached: as the explorer orders them, and then the nearest first."""
        stop = self._stops[0]
        wanted = Phrase(stop.wanted or stop.within).english
        self._explorer = self._explorer or self._explorer_for(
            f"Go to the {wanted} {stop.floor}".strip() + "." if wanted else f"Go {stop.floor}."
        )
        others = [place for place in building.scenes if place not in self._seen]
        distances = building.graph.distances_from(observation.viewpoint, others)
        reachable = [
            place for d, place in sorted(zip(distances, others, strict=True)) if d < math.inf
        ]
        return [place for place in self._explorer(observation) if place in reachable] + reachable
