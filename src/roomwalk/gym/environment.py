"""The episode loop, turned inside out for a caller that owns it."""

from pathlib import Path
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces

from roomwalk.api.selection import require_positive, select
from roomwalk.errors import InputError, suggest
from roomwalk.evaluation.metrics import Metrics, measure
from roomwalk.gym.encoding import Encoder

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
        self._path: list[str] = []
        self._is_under_way = self._has_stopped = False

    @property
    def instr_ids(self) -> list[str]:
        return list(self._episodes)

    def reset(
        self, *, seed: int | None = None, options: _Values | None = None
    ) -> tuple[_Values, _Values]:
        """Start a random episode, or the one that `options={"instr_id": ...}` names."""
        super().reset(seed=seed)
        ids = self.instr_ids
        instr_id = str((options or {}).get("instr_id") or ids[self.np_random.integers(len(ids))])
        if instr_id not in self._episodes:
            raise InputError(f"There is no episode {instr_id!r}. {suggest(instr_id, ids, 3)}")
        self._episode = self._episodes[instr_id]
        self._building = self._buildings[self._episode.scan]
        self._sight = self._building.observe(self._episode.start, self._episode.heading)
        self._path, self._steps = [self._episode.start], 0
        self._is_under_way, self._has_stopped = True, False
        return self._observation(), self._info()

    def step(self, action: np.int64 | int) -> tuple[_Values, float, bool, bool, _Values]:
        if not self._is_under_way:
            raise gymnasium.error.ResetNeeded("No episode is under way. Call reset() first.")
        before, ways = self._path[-1], self._sight.candidates
        if 1 <= action <= len(ways):
            self._path.append(here := ways[int(action) - 1].id)
            self._sight = self._building.observe(
                here, self._building.graph.heading_after(before, here)
            )
        self._steps += 1
        self._has_stopped = bool(action == STOP)
        truncated = not self._has_stopped and self._steps >= self._max_steps
        self._is_under_way = not (self._has_stopped or truncated)
        return self._observation(), self._earned(before), self._has_stopped, truncated, self._info()

    def metrics(self) -> Metrics | None:
        """The scores of the episode that has just ended; None before then, and with no goal."""
        if self._is_under_way or not self._path or not self._episode.has_goal:
            return None
        return measure(self._building.graph, self._episode.path, self._path, self._has_stopped)

    def render(self) -> Any:
        if self.render_mode is None or not self._path:
            return None
        return f"Instruction: {self._episode.instruction}\n{self._encoder.text(self._sight)}"

    def _earned(self, before: str) -> float:
        metrics = self.metrics()
        earned = metrics.sr / 100 if metrics else 0.0
        if self._reward == "progress" and self._episode.has_goal:
            graph, goal = self._building.graph, self._episode.path[-1]
            gained = graph.distance(before, goal) - graph.distance(self._path[-1], goal)
            # A one-way link can lead where there is no way back.
            earned += gained if np.isfinite(gained) else 0.0
        return earned

    def _observation(self) -> _Values:
        return self._encoder.encode(self._episode.instruction, self._sight)

    def _info(self) -> _Values:
        return {
            "instr_id": self._episode.instr_id,
            "action_mask": self._encoder.mask(self._sight),
            "observation": self._sight,
        }
