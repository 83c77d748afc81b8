"""Baselines that any navigator must beat."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from roomwalk.agents.base import Agent, Briefing, Decision
from roomwalk.settings import Settings
from roomwalk.world.observation import Observation


class Stay(Agent):
    """Stops where it starts."""

    needs_text = False

    def decide(self, observation: Observation) -> Decision:
        return Decision.finish()


class RandomSettings(Settings):
    moves: int = Field(default=5, ge=0)
    """How far to walk. Five is R2R's usual path."""


class RandomWalk(Agent):
    """Takes a few random steps and never revisits a place."""

    needs_text = False
    settings_type = RandomSettings

    def __init__(self, briefing: Briefing, settings: Any) -> None:
        super().__init__(briefing, settings)
        self._visited: set[str] = set()

    def decide(self, observation: Observation) -> Decision:
        self._visited.add(observation.viewpoint)
        unvisited = [way.id for way in observation.candidates if way.id not in self._visited]
        if not unvisited or len(self._visited) > self.settings.moves:
            return Decision.finish()
        return Decision.move(self.rng.choice(unvisited))


class Reference(Agent):
    """Replays the reference path: a check of the harness, and the one agent that is told it."""

    needs_text = False
    path: Iterator[str]

    def decide(self, observation: Observation) -> Decision:
        viewpoint = next(self.path, None)
        return Decision.finish() if viewpoint is None else Decision.move(viewpoint)
