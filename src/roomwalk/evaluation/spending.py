"""Every paid call of a run, over all its tries: also those of episodes that never ended."""

import logging
import re
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Self

from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.records import Outcome
from roomwalk.llm.chat import ChatModel, ModelFault, Reply, Request, Usage
from roomwalk.llm.settings import Prices, dollars

log = logging.getLogger(__name__)

PAID = "paid.csv"
_HEADER = "calls,prompt_tokens,completion_tokens,prefix_tokens,uncounted_calls"
_WHOLE_LINE = re.compile(r"(\d{1,18},){4}\d{1,18}")
_CUT_LINE = re.compile(r"(\d{1,18},){0,4}\d{0,18}")
"""By a crash."""
_BLIND_CALLS = 10


class BudgetSpent(RoomwalkError):
    """No further call may start. Those under way are waited for, since they are paid for."""


class Spending:
    """Use as a context manager. `elsewhere` is what earlier repeats took of the same budget."""

    def __init__(
        self, folder: Path, prices: Prices, budget: float | None, elsewhere: float = 0.0
    ) -> None:
        self._path, self._prices = folder / PAID, prices
        self._budget, self._elsewhere = budget, elsewhere
        self._lock = threading.Lock()
        self.paid = Usage()

    def __enter__(self) -> Self:
        text = self._path.read_text("ascii", errors="replace") if self._path.exists() else ""
        for number, line in enumerate(text.splitlines(), 1):
            if _WHOLE_LINE.fullmatch(line):
                self.paid += Usage(*map(int, line.split(",")))
            elif not (_HEADER.startswith(line) or _CUT_LINE.fullmatch(line)):
                problem = f"{self._path}, line {number}: is not what roomwalk wrote"
                fix = "Mend it, or delete the file to count only the stored episodes' calls."
                if self._budget is not None:
                    raise InputError(f"{problem}, so --budget cannot be kept. {fix}")
                log.warning(f"{problem}, so the cost may be too low. {fix}")
                break
        self._lines = self._path.open("a", buffering=1, encoding="ascii")
        if not text.endswith("\n"):
            self._lines.write("\n" if text else _HEADER + "\n")
        return self

    def count_at_least(self, outcomes: Iterable[Outcome]) -> None:
        """The stored episodes were paid for, even if the file has lost their lines."""
        stored = sum((each.usage - each.cached_usage for each in outcomes), Usage())
        self.charge(Usage(*(max(0, count) for count in (stored - self.paid).counts())))

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._lines.close()

    @property
    def cost(self) -> float | None:
        return self._prices.cost(self.paid)

    def charge(self, usage: Usage) -> None:
        with self._lock:
            if any(usage.counts()) and not self._lines.closed:
                self.paid += usage
                self._lines.write(",".join(map(str, usage.counts())) + "\n")

    def check_budget(self) -> None:
        if self._budget is None:
            return
        cost = self.cost
        if cost is None and self.paid.calls >= _BLIND_CALLS:
            raise BudgetSpent("The server reports no tokens, so --budget cannot be kept. Drop it.")
        if cost is not None and (cost := cost + self._elsewhere) >= self._budget:
            raise BudgetSpent(
                f"The budget of {dollars(self._budget)} is spent ({dollars(cost)} so far). "
                "Finished episodes are kept; raise --budget to go on."
            )


class MeteredModel(ChatModel):
    def __init__(self, model: ChatModel, spending: Spending) -> None:
        self._model, self._spending = model, spending

    def complete(self, request: Request) -> Reply:
        self._spending.check_budget()
        try:
            reply = self._model.complete(request)
        except ModelFault as fault:
            self._spending.charge(fault.usage)
            raise
        if not reply.from_cache:
            self._spending.charge(reply.usage)
        return reply
