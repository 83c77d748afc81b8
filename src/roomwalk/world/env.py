"""Where an agent walks: a stored building, a simulator or a robot."""

from collections.abc import Sequence
from typing import Protocol

from roomwalk.world.building import Building
from roomwalk.world.observation import Observation, checked_observation


class Env(Protocol):
    """Any object with these two methods."""

    def observe(self) -> Observation:
        """What the agent sees where it really is."""
        ...

    def move(self, viewpoint: str) -> None:
        """Try to walk to a neighbour. It may fail or end elsewhere: `observe` then tells."""
        ...


class BuildingEnv:
    """A stored building, in which every move to a neighbour succeeds."""

    def __init__(self, building: Building, start: str, heading: float) -> None:
        self._building, self._viewpoint, self._heading = building, start, heading

    def observe(self) -> Observation:
        return self._building.observe(self._viewpoint, self._heading)

    def move(self, viewpoint: str) -> None:
        self._heading = self._building.graph.heading_after(self._viewpoint, viewpoint)
        self._viewpoint = viewpoint


class Walk:
    """The steps of one episode in an env, whoever decides them."""

    def __init__(self, env: Env, max_steps: int) -> None:
        self._env, self._steps_left = env, max_steps
        self.observation = self._observe()
        self.path = [self.observation.viewpoint]
        self.has_stopped = False

    @property
    def is_over(self) -> bool:
        return self.has_stopped or not self._steps_left

    def step(self, route: Sequence[str], stop: bool) -> bool:
        """Whether the whole route was walked. A failed move ends the step, and cancels a stop."""
        self._steps_left -= 1
        for viewpoint in route:
            self._env.move(viewpoint)
            self.observation = self._observe()
            if self.observation.viewpoint != self.path[-1]:
                self.path.append(self.observation.viewpoint)
            if self.observation.viewpoint != viewpoint:
                return False
        self.has_stopped = stop
        return True

    def _observe(self) -> Observation:
        return checked_observation(self._env.observe(), "The env's observe() gave")
