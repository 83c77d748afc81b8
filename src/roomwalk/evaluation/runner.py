"""Many episodes, side by side."""

import queue
import threading
import time
from collections.abc import Generator, Sequence

from roomwalk.agents.parsing import FINISHED
from roomwalk.evaluation.ledger import BudgetSpent
from roomwalk.evaluation.player import OnStep, Play
from roomwalk.evaluation.records import EpisodeRecord, Step
from roomwalk.interrupts import holding_ctrl_c
from roomwalk.world.episode import Episode

_PATIENCE = 1.0
"""Seconds that calls under way get to come back, and be cached, when a run stops."""


class _Abandoned(BaseException):
    """Unwinds an episode whose run has stopped."""


def play_all(
    play: Play, episodes: Sequence[Episode], concurrency: int, on_step: OnStep | None = None
) -> Generator[EpisodeRecord, None, None]:
    """Yield each record as its episode ends. Closing the generator abandons those in flight."""
    if concurrency == 1:
        yield from (play(episode, on_step) for episode in episodes)
        return
    waiting: queue.SimpleQueue[Episode] = queue.SimpleQueue()
    for episode in episodes:
        waiting.put(episode)
    ended: queue.SimpleQueue[EpisodeRecord | BaseException] = queue.SimpleQueue()
    # A worker starts no episode while too many records await the disk.
    room = threading.Semaphore(2 * concurrency)
    stopped = threading.Event()

    def after_step(episode: Episode, step: Step) -> None:
        if stopped.is_set() and step.choice not in (None, FINISHED):
            raise _Abandoned
        if on_step:
            on_step(episode, step)

    def work() -> None:
        try:
            while room.acquire() and not stopped.is_set():
                ended.put(play(waiting.get_nowait(), after_step))
        except (queue.Empty, _Abandoned):
            pass
        except BaseException as failure:
            ended.put(failure)

    def stop(patience: float | None) -> None:
        if stopped.is_set():
            return
        stopped.set()
        room.release(concurrency)
        deadline = time.monotonic() + (patience or 0)
        for worker in workers:
            worker.join(patience and max(0, deadline - time.monotonic()))

    # Daemons, which a thread pool's are not, so that Ctrl-C need not wait for a slow server.
    workers = [threading.Thread(target=work, daemon=True) for _ in episodes[:concurrency]]
    # Ctrl-C queues up behind the records that have ended, so that none of them is lost.
    with holding_ctrl_c(on_press=lambda: ended.put(KeyboardInterrupt())):
        for worker in workers:
            worker.start()
        try:
            for _ in episodes:
                result = ended.get()
                if isinstance(result, BaseException):
                    stop(patience=None if isinstance(result, BudgetSpent) else _PATIENCE)
                    leftovers = (ended.get() for _ in range(ended.qsize()))
                    yield from (each for each in leftovers if isinstance(each, EpisodeRecord))
                    raise result
                yield result
                room.release()
        finally:
            stop(patience=_PATIENCE)
