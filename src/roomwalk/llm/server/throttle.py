"""Fewer requests in flight while a server is overloaded."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_SECONDS_BETWEEN_CUTS = 2.0


class Throttle:
    """Halves the limit on overload and lets it creep back with successes, as TCP does."""

    def __init__(self) -> None:
        self._limit = math.inf
        self._in_flight = 0
        self._last_cut = -math.inf
        self._changed = threading.Condition()

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._changed:
            self._changed.wait_for(lambda: self._in_flight + 1 <= self._limit)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify(2)  # One for this slot, one in case the limit has grown.

    def overloaded(self) -> None:
        with self._changed:
            # A burst of refusals is one event.
            if time.monotonic() - self._last_cut > _SECONDS_BETWEEN_CUTS:
                self._last_cut = time.monotonic()
                self._limit = max(1.0, min(self._limit, self._in_flight + 1) / 2)

    def succeeded(self) -> None:
        with self._changed:
            self._limit += 1 / self._limit
