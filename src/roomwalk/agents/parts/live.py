"""An agent as a robot steps it."""

import math
from collections import Counter
from dataclasses import replace
from itertools import accumulate, pairwise

from roomwalk.agents.base import Agent, Briefing, Decision, LegalMoves
from roomwalk.errors import InputError
from roomwalk.perception.live import describe
from roomwalk.world.observation import Observation, checked_observation

_TRIES_AT_A_WAY = 3


class LiveAgent(Agent):
    """Any agent, given words for its pictures, and kept from a way that stays blocked."""

    def __init__(self, briefing: Briefing, agent: Agent, max_metres: float | None = None) -> None:
        super().__init__(briefing, getattr(agent, "settings", None))
        self.agent = agent
        self.observation: Observation | None = None
        """The last, as the agent was shown it."""
        self._legal = LegalMoves(briefing.known_map)
        self._route: tuple[str, ...] = ()
        self._failures: Counter[tuple[str, str]] = Counter()
        self._steps_left = briefing.max_steps
        self._max_metres, self._metres = max_metres, 0.0
        self._distances: dict[tuple[str, str], float | None] = {}

    def decide(self, observation: Observation) -> Decision:
        if not self._steps_left:
            return Decision(stop=True, end="max_steps")
        here = checked_observation(observation, "decide() was given").viewpoint
        failures = self._failures_on_reaching(here)
        ways = [way for way in observation.candidates if failures[here, way.id] < _TRIES_AT_A_WAY]
        observation = replace(observation, candidates=tuple(ways))
        if self.agent.needs_text:
            observation = describe(observation)
        decision = self._legal.checked(self.agent.decide(observation), observation)
        if self._max_metres is not None:
            decision = self._within(self._max_metres, decision, observation)
        # Only now, so that a step that raised can be tried again.
        self.observation, self._failures = observation, failures
        self._route = (here, *decision.route)
        self._steps_left -= 1
        return decision

    def _within(self, limit: float, decision: Decision, observation: Observation) -> Decision:
        """The decision, cut short at the last viewpoint before the limit of metres."""
        here = observation.viewpoint
        self._distances |= {(here, way.id): way.distance for way in observation.candidates}
        driven = self._metres + self._metres_to(observation)
        ahead = accumulate(map(self._distance, pairwise((here, *decision.route))))
        count = sum(driven + metres <= limit for metres in ahead)
        self._metres = driven
        if count == len(decision.route):
            return decision
        answer = f"Stopped on the way, since going on would pass the limit of {limit:g} m."
        notes = decision.notes.model_copy(update={"answer": answer})
        return Decision(decision.route[:count], stop=True, notes=notes, end="max_steps")

    def _metres_to(self, now: Observation) -> float:
        """Driven since the last step: along its route, or as far as the robot's position moved."""
        reached = self._route.index(now.viewpoint) if now.viewpoint in self._route else 1
        along = sum(map(self._distance, pairwise(self._route[: reached + 1])))
        before = self.observation and self.observation.position
        return max(along, math.dist(before, now.position)) if before and now.position else along

    def _distance(self, way: tuple[str, str]) -> float:
        metres = self._distances.get(way)
        links = self.known_map.graph.links.get(way[0], {}) if self.known_map else {}
        if metres is None and way[1] in links:
            metres = links[way[1]].distance
        if metres is None:
            raise InputError(
                f"max_metres needs the distance from {way[0]!r} to {way[1]!r}. "
                "Give each candidate a distance."
            )
        return metres

    def _failures_on_reaching(self, here: str) -> Counter[tuple[str, str]]:
        """For each way, the tries in a row that failed, counting the last route's."""
        failures, ways = self._failures.copy(), list(pairwise(self._route))
        if ways and here != self._route[-1]:
            walked = self._route.index(here) if here in self._route else 0
            failures[ways[walked]] += 1
            ways = ways[:walked]
        for way in ways:
            del failures[way]
        return failures
