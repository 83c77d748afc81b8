"""What a map-keeping agent can decide. Apart from the network, so that it needs no torch."""

from typing import NamedTuple


class Act(NamedTuple):
    """Walk to a viewpoint, perhaps the present one; then stop there, or look around."""

    viewpoint: str
    stop: bool
