"""The harness check that replays the reference path."""

from collections.abc import Sequence

from roomwalk.agents.base import Agent, Decision
from roomwalk.world.observation import Observation


class ReferenceReplay(Agent):
    """It lives here, not among the agents, because it alone is handed the answer."""

    def __init__(self, path: Sequence[str]) -> None:
        self._ahead = iter(path[1:])

    def decide(self, observation: Observation) -> Decision:
        viewpoint = next(self._ahead, None)
        return Decision.finish() if viewpoint is None else Decision.move(viewpoint)
