"""Stored buildings for a caller that owns the loop, in Gymnasium's terms."""

import string
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from roomwalk.agents.parts.templates import Templates
from roomwalk.errors import InputError, require_positive, suggest
from roomwalk.evaluation.metrics import Metrics, measure_episode
from roomwalk.evaluation.selection import select
from roomwalk.gym.text_space import LiveText
from roomwalk.world.building import Building
from roomwalk.world.env import BuildingEnv, Walk
from roomwalk.world.geometry import SECTOR_COUNT
from roomwalk.world.observation import Observation

STOP = 0

_Values = dict[str, Any]


class RoomwalkEnv(gymnasium.Env[_Values, np.int64]):
    """Action 0 stops, and action k walks to the k-th candidate from the left.

    A masked action leaves the walker where it is, and costs a step. Neither the observation nor
    `info` holds the goal or the reference path; only the reward depends on them.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 1}  # noqa: RUF012

    def __init__(
        self,
        data: str | Path | None = None,
        split: str | None = None,
        episodes: str | Path | None = None,
        max_steps: int | None = None,
        reward: Literal["success", "progress"] = "success",
        render_mode: str | None = None,
    ) -> None:
        require_positive(max_steps=max_steps)
        if reward not in ("success", "progress"):
            raise InputError(f"Unknown reward {reward!r}. Choose success or progress.")
        if render_mode not in (None, "ansi"):
            raise InputError(f"Unknown render_mode {render_mode!r}. The only one is ansi.")
        chosen = select(data, split, episodes)
        self.render_mode = render_mode
        self._max_steps, self._reward = max_steps or chosen.max_steps, reward
        self._episodes = {episode.instr_id: episode for episode in chosen.episodes}
        scans = {episode.scan for episode in chosen.episodes}
        self._buildings = {scan: chosen.data.building(scan) for scan in scans}
        self._encoder = Encoder(
            list(self._buildings.values()), [episode.instruction for episode in chosen.episodes]
        )
        self.observation_space = self._encoder.space
        self.action_space = spaces.Discrete(1 + self._encoder.slots)
        self._walk: Walk | None = None

    @property
    def instr_ids(self) -> list[str]:
        return list(self._episodes)

    def reset(
        self, *, seed: int | None = None, options: _Values | None = None
    ) -> tuple[_Values, _Values]:
        """Start a random episode, or the one that `options={"instr_id": ...}` names."""
        super().reset(seed=seed)
        ids = self.instr_ids
        if unknown := [key for key in options or () if key != "instr_id"]:
            raise InputError(f"reset() has no option {unknown[0]!r}. The only one is instr_id.")
        instr_id = str((options or {}).get("instr_id") or ids[self.np_random.integers(len(ids))])
        if instr_id not in self._episodes:
            raise InputError(f"There is no episode {instr_id!r}. {suggest(instr_id, ids, 3)}")
        self._episode = self._episodes[instr_id]
        self._building = self._buildings[self._episode.scan]
        env = BuildingEnv(self._building, self._episode.start, self._episode.heading)
        self._walk = Walk(env, self._max_steps)
        return self._observed(self._walk)

    def step(self, action: np.int64 | int) -> tuple[_Values, float, bool, bool, _Values]:
        if (walk := self._walk) is None or walk.is_over:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset() first.")
        before, ways = walk.path[-1], walk.observation.candidates
        route = [ways[int(action) - 1].id] if 1 <= action <= len(ways) else []
        walk.step(route, stop=bool(action == STOP))
        values, info = self._observed(walk)
        truncated = walk.is_over and not walk.has_stopped
        return values, self._earned(before, walk.path[-1]), walk.has_stopped, truncated, info

    def metrics(self) -> Metrics | None:
        """The scores of the episode that has just ended; None before then, and with no goal."""
        if (walk := self._walk) is None or not walk.is_over or not self._episode.has_goal:
            return None
        return measure_episode(self._building.graph, self._episode, walk.path, walk.has_stopped)

    def render(self) -> Any:
        if self.render_mode is None or self._walk is None:
            return None
        text = self._encoder.text(self._walk.observation)
        return f"Instruction: {self._episode.instruction}\n{text}"

    def _earned(self, before: str, after: str) -> float:
        metrics = self.metrics()
        earned = metrics.sr / 100 if metrics else 0.0
        if self._reward == "progress" and self._episode.has_goal:
            graph, goal = self._building.graph, self._episode.path[-1]
            gained = graph.distance(before, goal) - graph.distance(after, goal)
            # A one-way link can lead where there is no way back.
            earned += gained if np.isfinite(gained) else 0.0
        return earned

    def _observed(self, walk: Walk) -> tuple[_Values, _Values]:
        episode, seen = self._episode, walk.observation
        values = self._encoder.encode(episode.instruction, seen)
        mask = values["action_mask"].copy()
        return values, {"instr_id": episode.instr_id, "action_mask": mask, "observation": seen}


# Facing another way changes the length of the bearings, and of nothing else.
_BEARING_CHARACTERS = 12
_SECTOR_CHARACTERS = 100


class Encoder:
    """Its spaces are the smallest that hold all that these buildings can show."""

    def __init__(self, buildings: Sequence[Building], instructions: Sequence[str]) -> None:
        self._templates = Templates()
        observations = [
            building.observe(viewpoint, 0)
            for building in buildings
            for viewpoint in building.graph.links
        ]
        texts = [self.text(seen) for seen in observations]
        self.slots = max(1, *(len(seen.candidates) for seen in observations))
        farthest = max(way.distance or 1.0 for seen in observations for way in seen.candidates)
        low, high = np.array([[-180, -90, 0], [180, 90, farthest]], np.float32)
        self.space = spaces.Dict(
            instruction=_text_space(instructions),
            text=_text_space(texts, self.slots * _BEARING_CHARACTERS + _SECTOR_CHARACTERS),
            candidates=spaces.Box(np.tile(low, (self.slots, 1)), np.tile(high, (self.slots, 1))),
            action_mask=spaces.MultiBinary(1 + self.slots),
        )

    def encode(self, instruction: str, seen: Observation) -> dict[str, Any]:
        candidates = np.zeros((self.slots, 3), np.float32)
        for slot, way in enumerate(seen.candidates):
            candidates[slot] = way.heading, way.elevation, way.distance or 0
        return {
            "instruction": instruction,
            "text": self.text(seen),
            "candidates": candidates,
            "action_mask": self.mask(seen),
        }

    def mask(self, seen: Observation) -> NDArray[np.int8]:
        return (np.arange(1 + self.slots) <= len(seen.candidates)).astype(np.int8)

    def text(self, seen: Observation) -> str:
        return self._templates.render(
            "observation", observation=seen, sectors=range(SECTOR_COUNT), distances=True
        )


def _text_space(texts: Sequence[str], slack: int = 0) -> spaces.Text:
    characters = "".join(sorted(set(string.printable + "°").union(*texts)))
    return LiveText(max(map(len, texts)) + slack, min_length=0, charset=characters)
