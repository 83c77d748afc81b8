"""Sharing the scout's episodes with helper processes, one to a core.

Its steps are too small for torch's threads, and hold the GIL too much for Python's. The helpers
are plain child processes, because `multiprocessing` would run the caller's script again in each.
"""

import json
import logging
import os
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from roomwalk.api.casting import assemble, cast
from roomwalk.api.selection import select
from roomwalk.evaluation.player import OnStep, Play, Player
from roomwalk.evaluation.records import EpisodeRecord, RunConfig
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)

_EPISODES_FOR_A_PROCESS = 250
"""With fewer, the run is over before a helper has loaded."""
_SERVE = "from roomwalk.api.crew import serve; serve()"


def crew_size(concurrency: int, episodes: int) -> int:
    """How many processes should play, this one included."""
    import torch

    return max(1, min(concurrency, torch.get_num_threads(), episodes // _EPISODES_FOR_A_PROCESS))


class _HelperLost(Exception):
    pass


class _Helper:
    """Talks in lines of JSON. It ends when its input does, so it cannot outlive a killed run."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _SERVE],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the run to handle.
        )
        self.is_dismissed = False

    def ask(self, line: str) -> bytes:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(line.encode() + b"\n")
            self._process.stdin.flush()
            answer: bytes = self._process.stdout.readline()
        except (OSError, ValueError):
            raise _HelperLost from None
        if not answer.endswith(b"\n"):
            raise _HelperLost
        return answer

    def dismiss(self) -> None:
        self.is_dismissed = True
        with suppress(OSError), self._process:
            self._process.kill()


@contextmanager
def crew(player: Player, config: RunConfig, size: int) -> Iterator[Play]:
    """A `play` for `size` threads. Helpers join as they load, and a lost one's work is redone."""
    import torch

    free: queue.SimpleQueue[Player | _Helper] = queue.SimpleQueue()
    free.put(player)

    def report_loss(helper: _Helper) -> None:
        if not helper.is_dismissed:
            log.warning("A helper process failed, so the run goes on more slowly without it.")

    def enlist(helper: _Helper) -> None:
        with suppress(_HelperLost, ValueError):
            if RunConfig.model_validate_json(helper.ask(config.model_dump_json())) == config:
                free.put(helper)
                return
        report_loss(helper)

    def play(episode: Episode, on_step: OnStep | None) -> EpisodeRecord:
        while isinstance(hand := free.get(), _Helper):
            try:
                answer = hand.ask(json.dumps(episode.instr_id))
            except _HelperLost:
                report_loss(hand)
                continue
            free.put(hand)
            return EpisodeRecord.model_validate_json(answer)
        try:
            return hand.play(episode, on_step)
        finally:
            free.put(hand)

    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        for _ in range(size - 1):
            helper = _Helper()
            stack.callback(helper.dismiss)
            threading.Thread(target=enlist, args=[helper], daemon=True).start()
        yield play


def serve() -> None:
    """A helper's life. It first answers with the run as it finds it, in case a file has changed."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr

    def answer(message: RunConfig | EpisodeRecord) -> None:
        answers.write(message.model_dump_json().encode() + b"\n")
        answers.flush()

    run = RunConfig.model_validate_json(sys.stdin.buffer.readline())
    chosen = select(run.data, run.split, run.episodes_file, run.limit, run.sample, run.seed)
    roles = cast(run.agent, None, None, run.settings)
    player, found = assemble(roles, chosen, run.seed, run.max_steps)
    answer(found)
    episodes = {episode.instr_id: episode for episode in chosen.episodes}
    for line in sys.stdin.buffer:
        answer(player.play(episodes[json.loads(line)]))
