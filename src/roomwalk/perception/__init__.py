"""From pictures to observations: views, captions, objects, distances and visual answers."""

from roomwalk.extras import require_extra


def require_vision() -> None:
    require_extra("vision", "Looking at pictures")
