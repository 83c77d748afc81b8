"""Many episodes: one by one, in threads, or in batches. Records come as they end."""

import queue
import re
import threading
import time
from collections.abc import Generator, Sequence

from roomwalk.agents.parts.navigator import Navigator
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.data.folder import without_gc
from roomwalk.evaluation.records import EpisodeRecord, Step
from roomwalk.evaluation.rollout import OnStep, RolloutFactory
from roomwalk.interrupts import holding_ctrl_c
from roomwalk.llm.budget import BudgetSpent
from roomwalk.world.episode import Episode

_BATCH_SIZE = 128
_SERVER_CONCURRENCY = 4
_PATIENCE = 1.0
"""Seconds that calls under way get to come back, and be cached, when a run stops."""

Records = Generator[EpisodeRecord, None, None]


class _Abandoned(BaseException):
    """Unwinds an episode whose run has stopped."""


def run_episodes(
    rollouts: RolloutFactory,
    episodes: Sequence[Episode],
    concurrency: int | None = None,
    on_step: OnStep | None = None,
) -> Records:
    """Closing the generator abandons the episodes in flight."""
    if rollouts.navigator.prepared.forward_batch and not on_step:
        return _in_batches(rollouts, episodes, concurrency or _BATCH_SIZE)
    concurrency = concurrency or (1 if on_step else usual_concurrency(rollouts.navigator))
    if concurrency == 1:
        return (rollouts(episode, on_step).run() for episode in episodes)
    return _in_threads(rollouts, episodes, concurrency, on_step)


def usual_concurrency(navigator: Navigator) -> int:
    if navigator.model:
        return navigator.model.concurrency
    return _SERVER_CONCURRENCY if navigator.spec.server else 1  # Only Ray's workers load the model.


def _in_batches(rollouts: RolloutFactory, episodes: Sequence[Episode], size: int) -> Records:
    # Instructions of like length go together, which saves padding.
    lengths = [len(re.findall(r"\w+|[.,]", episode.instruction)) for episode in episodes]
    order = sorted(range(len(episodes)), key=lengths.__getitem__)
    for first in range(0, len(order), size):
        batch = [episodes[index] for index in sorted(order[first : first + size])]
        with without_gc():  # Until the records are stored and freed, which leaves less to search.
            yield from _run_batch(rollouts, batch)


def _run_batch(rollouts: RolloutFactory, episodes: Sequence[Episode]) -> list[EpisodeRecord]:
    forward, batch = rollouts.navigator.prepared.forward_batch, list(map(rollouts, episodes))
    assert forward
    while walking := [rollout for rollout in batch if not rollout.end]:
        started = time.perf_counter()
        forward([(rollout.agent, rollout.walk.observation) for rollout in walking])
        share = (time.perf_counter() - started) / len(walking)
        for rollout in walking:
            rollout.seconds += share
            rollout.step()
    return [rollout.record() for rollout in batch]


def _in_threads(
    rollouts: RolloutFactory, episodes: Sequence[Episode], concurrency: int, on_step: OnStep | None
) -> Records:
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
                ended.put(rollouts(waiting.get_nowait(), after_step).run())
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
                    yield from (item for item in leftovers if isinstance(item, EpisodeRecord))
                    raise result
                yield result
                room.release()
        finally:
            stop(patience=_PATIENCE)
