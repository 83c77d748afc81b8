"""Progress on standard error: a bar on a terminal, plain lines in a log file."""

import sys
import time
from datetime import timedelta
from typing import Self

from rich import progress as bars
from rich.console import Console

_SECONDS_BETWEEN_LINES = 20.0


class Progress:
    """Use as a context manager, and call `advance` as work ends."""

    def __init__(self, title: str, total: int, done: int = 0, shown: bool = True) -> None:
        self._title, self._total, self._shown = title, total, shown
        self._done = self._done_at_start = done
        self._started = self._last_line = time.monotonic()
        self._bar = bars.Progress(
            bars.TextColumn("{task.description}", markup=False),
            bars.BarColumn(bar_width=20),
            bars.MofNCompleteColumn(),
            bars.TimeRemainingColumn(),
            bars.TextColumn("{task.fields[status]}", markup=False),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        self._task = self._bar.add_task(title, total=total, completed=done, status="")
        self._on_terminal = shown and sys.stderr.isatty()

    def __enter__(self) -> Self:
        if self._on_terminal:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._on_terminal:
            self._bar.stop()

    def advance(self, count: int = 1, status: str = "") -> None:
        self._done += count
        now = time.monotonic()
        if self._on_terminal:
            self._bar.update(self._task, completed=self._done, status=status)
        elif self._shown and count and now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            pace = (now - self._started) / (self._done - self._done_at_start)
            left = timedelta(seconds=round(pace * (self._total - self._done)))
            line = f"{self._title}: {self._done}/{self._total}, {left} left. {status}"
            print(line.rstrip(), file=sys.stderr, flush=True)
