"""An agent as a robot steps it."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

from roomwalk.agents.base import Agent, Briefing, Decision, LegalMoves
from roomwalk.perception.live import describe
from roomwalk.world.observation import Observation, checked_observation

_TRIES_AT_A_WAY = 3


class LiveAgent(Agent):
    """Any agent, given words for its pictures, and kept from a way that stays blocked."""

    def __init__(self, briefing: Briefing, agent: Agent) -> None:
        super().__init__(briefing, getattr(agent, "settings", None))
        self.agent = agent
        self.observation: Observation | None = None
        """The last, as the agent was shown it."""
        self._legal = LegalMoves(briefing.known_map)
        self._route: tuple[str, ...] = ()
        self._failures: Counter[tuple[str, str]] = Counter()
        self._steps_left = briefing.max_steps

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
        # Only now, so that a step that raised can be tried again.
        self.observation, self._failures = observation, failures
        self._route = (here, *decision.route)
        self._steps_left -= 1
        return decision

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
