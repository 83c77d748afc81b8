"""What a map-keeping agent can decide."""

from collections.abc import Container, Sequence
from typing import NamedTuple


class Act(NamedTuple):
    """Walk to a viewpoint, perhaps the present one; then stop there, or look around."""

    viewpoint: str
    stop: bool


class Route(NamedTuple):
    """A whole walk on a known map, with the probability that it ends in the right place."""

    viewpoints: tuple[str, ...]
    """Without the start. Empty to stay."""
    probability: float


def right_act(stood_at: Container[str], reference: Sequence[str]) -> Act:
    """The viewpoint after the furthest one reached on the reference path, or stop at its end."""
    furthest = max(index for index, viewpoint in enumerate(reference) if viewpoint in stood_at)
    if furthest == len(reference) - 1:
        return Act(reference[-1], stop=True)
    return Act(reference[furthest + 1], stop=False)
