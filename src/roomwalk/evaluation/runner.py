"""Many episodes, side by side."""

import queue
import threading
from collections.abc import Generator, Sequence

from roomwalk.evaluation.player import OnStep, Player
from roomwalk.evaluation.records import EpisodeRecord, Step
from roomwalk.world.episode import Episode


class _Abandoned(BaseException):
    """Unwinds an episode whose run has stopped."""


def play_all(
    player: Player, episodes: Sequence[Episode], concurrency: int, on_step: OnStep | None = None
) -> Generator[EpisodeRecord, None, None]:
    """Yield each record as its episode ends. Closing the generator abandons those in flight."""
    if concurrency == 1:
        yield from (player.play(episode, on_step) for episode in episodes)
        return
    waiting: queue.SimpleQueue[Episode] = queue.SimpleQueue()
    for episode in episodes:
        waiting.put(episode)
    ended: queue.SimpleQueue[EpisodeRecord | BaseException] = queue.SimpleQueue()
    # A worker starts no episode while too many records await the disk.
    room = threading.Semaphore(2 * concurrency)
    stopped = threading.Event()

    def after_step(episode: Episode, step: Step) -> None:
        if stopped.is_set():
            raise _Abandoned
        if on_step:
            on_step(episode, step)

    def work() -> None:
        try:
            while room.acquire() and not stopped.is_set():
                ended.put(player.play(waiting.get_nowait(), after_step))
        except (queue.Empty, _Abandoned):
            pass
        except BaseException as failure:
            ended.put(failure)

    # Daemons, which a thread pool's are not, so that Ctrl-C need not wait for a slow server.
    for _ in range(min(concurrency, len(episodes))):
        threading.Thread(target=work, daemon=True).start()
    try:
        for _ in episodes:
            result = ended.get()
            if isinstance(result, BaseException):
                raise result
            yield result
            room.release()
    finally:
        stopped.set()
        room.release(concurrency)
