"""What a map-keeping agent can decide."""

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
