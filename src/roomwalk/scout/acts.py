"""What a map-keeping agent can decide. Apart from the network, so that it needs no torch."""

from typing import NamedTuple


class Act(NamedTuple):
    """Walk to a viewpoint, perhaps the present one; then stop there, or look around."""

    viewpoint: str
    stop: bool


class Route(NamedTuple):
    """A whole walk on a known map, with the chance that it ends in the right place."""

    viewpoints: tuple[str, ...]
    """Without the start. Empty to stay."""
    chance: float
