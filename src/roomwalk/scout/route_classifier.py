"""Is an instruction one whole route, as R2R's are? Logistic regression on its words and length."""

import math
from collections.abc import Sequence

from roomwalk.scout.lexicon import Floats

_LAST_WORDS = 8
_LENGTH_BINS = 32


def weight_count(vocabulary: int) -> int:
    return 2 * vocabulary + _LENGTH_BINS


def active_weights(tokens: Sequence[int], vocabulary: int) -> list[int]:
    """Words near the end have weights of their own: "stop" elsewhere tells of a second route."""
    length = min(int(4 * math.log2(len(tokens))), _LENGTH_BINS - 1)
    last = [vocabulary + each for each in tokens[-_LAST_WORDS:]]
    return [*tokens[:-_LAST_WORDS], *last, 2 * vocabulary + length]


def route_chance(weights: Floats, tokens: Sequence[int]) -> float:
    log_odds = weights[active_weights(tokens, (len(weights) - _LENGTH_BINS) // 2)].sum()
    return (1 + math.tanh(log_odds / 2)) / 2
