"""Every paid call of a run, over all its tries: also those of episodes that never ended."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Self

from roomwalk.errors import RoomwalkError
from roomwalk.llm.chat import ChatModel, ModelFault, Reply, Request, Usage
from roomwalk.llm.settings import Prices, dollars

LEDGER = "paid.csv"
_HEADER = "calls,prompt_tokens,completion_tokens,prefix_tokens,uncounted_calls"
_BLIND_CALLS = 10


class BudgetSpent(RoomwalkError):
    """No further call may start. Those under way are waited for, since they are paid for."""


class Ledger:
    """Use as a context manager."""

    def __init__(self, folder: Path, prices: Prices, budget: float | None) -> None:
        self._path, self._prices, self._budget = folder / LEDGER, prices, budget
        self._lock = threading.Lock()
        self.paid = Usage()

    def __enter__(self) -> Self:
        self._lines = self._path.open("a+", buffering=1, encoding="ascii", errors="replace")
        self._lines.seek(0)
        line = ""
        for line in self._lines:
            with suppress(ValueError):  # The header, or a line that a crash cut short.
                calls, prompt, completion, prefix, uncounted = map(int, line.split(","))
                self.paid += Usage(calls, prompt, completion, prefix, uncounted)
        if not line.endswith("\n"):
            self._lines.write("\n" if line else _HEADER + "\n")
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._lines.close()

    @property
    def cost(self) -> float | None:
        return self._prices.cost(self.paid)

    def charge(self, usage: Usage) -> None:
        with self._lock:
            if usage.calls and not self._lines.closed:
                self.paid += usage
                self._lines.write(",".join(map(str, usage.counts())) + "\n")

    def check_budget(self) -> None:
        if self._budget is None:
            return
        cost = self.cost
        if cost is None and self.paid.calls >= _BLIND_CALLS:
            raise BudgetSpent("The server reports no tokens, so --budget cannot be kept. Drop it.")
        if cost is not None and cost >= self._budget:
            raise BudgetSpent(
                f"The budget of {dollars(self._budget)} is spent ({dollars(cost)} so far). "
                "Finished episodes are kept; raise --budget to go on."
            )


class MeteredModel(ChatModel):
    def __init__(self, model: ChatModel, ledger: Ledger) -> None:
        self._model, self._ledger = model, ledger

    def complete(self, request: Request) -> Reply:
        self._ledger.check_budget()
        try:
            reply = self._model.complete(request)
        except ModelFault as fault:
            self._ledger.charge(fault.usage)
            raise
        if not reply.from_cache:
            self._ledger.charge(reply.usage)
        return reply
