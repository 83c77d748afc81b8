"""From the scout's confidence in a stop to how often such stops succeed."""

import math
from typing import NamedTuple

_LEAST_DOUBT = 0.005

Line = tuple[float, float]
"""A slope and an offset for the log-odds."""


def log_odds(confidence: float) -> float:
    confidence = min(max(confidence, _LEAST_DOUBT), 1 - _LEAST_DOUBT)
    return math.log(confidence / (1 - confidence))


class Calibration(NamedTuple):
    """Training fits these on buildings that it held out."""

    with_scale: Line = (1, 0)
    with_no_scale: Line = (1, 0)
    on_a_map: Line = (1, 0)
    on_a_map_with_no_scale: Line = (1, 0)

    def of(self, confidence: float, has_map: bool, has_scale: bool) -> float:
        if has_map:
            slope, offset = self.on_a_map if has_scale else self.on_a_map_with_no_scale
        else:
            slope, offset = self.with_scale if has_scale else self.with_no_scale
        return round(1 / (1 + math.exp(-slope * log_odds(confidence) - offset)), 4)
