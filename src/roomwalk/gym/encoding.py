"""Observations as values in Gymnasium's spaces."""

import string
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from roomwalk.agents.templates import Templates
from roomwalk.world.building import Building
from roomwalk.world.geometry import SECTOR_COUNT
from roomwalk.world.observation import Observation

# Facing another way changes the length of a candidate's bearing, and of nothing else.
_BEARING_CHARACTERS = 12


class Encoder:
    """Its spaces are the smallest that hold all that these buildings can show."""

    def __init__(self, buildings: Sequence[Building], instructions: Sequence[str]) -> None:
        self._templates = Templates()
        sights = [
            each.observe(viewpoint, 0) for each in buildings for viewpoint in each.graph.links
        ]
        texts = [self.text(sight) for sight in sights]
        self.slots = max(1, *(len(sight.candidates) for sight in sights))
        farthest = max(way.distance or 1.0 for sight in sights for way in sight.candidates)
        low, high = np.array([[-180, -90, 0], [180, 90, farthest]], np.float32)
        self.space = spaces.Dict(
            instruction=_text_space(instructions),
            text=_text_space(texts, self.slots * _BEARING_CHARACTERS),
            candidates=spaces.Box(np.tile(low, (self.slots, 1)), np.tile(high, (self.slots, 1))),
            action_mask=spaces.MultiBinary(1 + self.slots),
        )

    def encode(self, instruction: str, sight: Observation) -> dict[str, Any]:
        candidates = np.zeros((self.slots, 3), np.float32)
        for slot, way in enumerate(sight.candidates):
            candidates[slot] = way.heading, way.elevation, way.distance or 0
        return {
            "instruction": instruction,
            "text": self.text(sight),
            "candidates": candidates,
            "action_mask": self.mask(sight),
        }

    def mask(self, sight: Observation) -> NDArray[np.int8]:
        return (np.arange(1 + self.slots) <= len(sight.candidates)).astype(np.int8)

    def text(self, sight: Observation) -> str:
        return self._templates.render(
            "observation", observation=sight, sectors=range(SECTOR_COUNT), distances=True
        )


def _text_space(texts: Sequence[str], slack: int = 0) -> spaces.Text:
    characters = "".join(sorted(set(string.printable + "°").union(*texts)))
    return spaces.Text(max(map(len, texts)) + slack, min_length=0, charset=characters)
