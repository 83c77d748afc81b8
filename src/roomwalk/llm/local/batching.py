"""Episodes that run side by side share each forward pass of a local model."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from torch import Tensor

from roomwalk.llm.local.forward_pass import Job
from roomwalk.llm.local.kv_cache import Tape, TapeShelf

_MOST_NEW_TOKENS = 2048  # Past this a pass gains nothing, and its memory grows.


class Batcher:
    """A pass starts when every reply under way is waiting for one, on the thread that came last."""

    def __init__(self, forward: Callable[[Sequence[Job]], list[Tensor]]) -> None:
        self._forward = forward
        self._shelf = TapeShelf()
        self._waiting: dict[Tape, Job] = {}
        self._ready: dict[Tape, Tensor] = {}
        self._changed = threading.Condition()

    @contextmanager
    def tape_for(self, prompt: Sequence[int]) -> Iterator[Tape]:
        with self._changed:
            tape = self._shelf.lend(prompt)
        try:
            yield tape
        finally:
            with self._changed:
                self._waiting.pop(tape, None)
                self._ready.pop(tape, None)
                self._shelf.take_back(tape)
                self._changed.notify_all()

    def logits_along(self, tape: Tape, tokens: Sequence[int], guess: Sequence[int]) -> Tensor:
        with self._changed:
            self._waiting[tape] = Job(tape, tokens, guess)
            while tape not in self._ready:
                if len(self._waiting) < len(self._shelf.lent):
                    self._changed.wait()
                else:
                    self._run_pass()
            return self._ready.pop(tape)

    def _run_pass(self) -> None:
        jobs, new_tokens = [], 0
        for job in self._waiting.values():
            if new_tokens < _MOST_NEW_TOKENS:
                jobs.append(job)
                new_tokens += len(job.tokens) - job.tape.reusable(job.tokens)
        for job, logits in zip(jobs, self._forward(jobs), strict=True):
            self._ready[job.tape] = logits
            del self._waiting[job.tape]
        self._changed.notify_all()
