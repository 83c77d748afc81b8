"""Holding Ctrl-C back while it could lose work."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def holding_ctrl_c(on_press: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Raise KeyboardInterrupt at the end of the block, not wherever the code happens to be.

    A second press is not held. Another handler, an outer hold's included, stays in charge.
    """
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    was_pressed = False

    def hold(*_: object) -> None:
        nonlocal was_pressed
        if was_pressed:
            raise KeyboardInterrupt
        was_pressed = True
        on_press()

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if was_pressed:
        raise KeyboardInterrupt
