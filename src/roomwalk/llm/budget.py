"""One budget for all the paid calls of a command, whichever of its models makes them."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path

from roomwalk.errors import InputError, RoomwalkError
from roomwalk.llm.chat import ChatModel, Reply, Request, Usage, retry_listener
from roomwalk.llm.settings import Prices, dollars, total_cost

_MOST_UNPRICED_CALLS = 10
"""After this many calls with no token counts, we give up on learning what a call costs."""

OnCharge = Callable[[str, Usage], None]
"""Is told a model's name, and what a call to it used."""


class BudgetSpent(RoomwalkError):
    """No further call may start. Those under way are waited for, since they are paid for."""


class Budget:
    """Counts what is paid and, given a `limit` in US dollars, stops the calls that would pass it.

    A command makes one, and passes every model that it loads through `meter`. Threads may share it.
    """

    def __init__(self, limit: float | None = None) -> None:
        if limit is not None and not 0 < limit < inf:
            raise InputError(f"--budget is {limit}. Give an amount in US dollars, above 0.")
        self.limit = limit
        self.prices: dict[str, Prices] = {}
        """By the name of each model that is metered."""
        self.counted: set[Path] = set()
        """The folders whose spending on earlier tries has been charged already."""
        self._paid: dict[tuple[str, Prices], Usage] = defaultdict(Usage)
        self._listeners: list[OnCharge] = []
        self._lock = threading.RLock()

    def meter(self, model: ChatModel, name: str, prices: Prices) -> ChatModel:
        """The same model, with each of its calls checked against this budget and charged to it."""
        self.add_prices(name, prices)
        return _MeteredModel(model, name, prices, self)

    def add_prices(self, name: str, prices: Prices) -> None:
        if self.limit is not None and prices.price_in is None:
            raise InputError(
                f"--budget needs the prices of {name}, which are not in the price table. "
                "Add --set price_in=N --set price_out=N, in dollars for a million tokens."
            )
        self.prices[name] = prices

    @property
    def charges(self) -> list[tuple[str, Usage, Prices]]:
        """What each model has used so far, as the arguments of `charge`."""
        with self._lock:
            return [(name, usage, prices) for (name, prices), usage in self._paid.items()]

    @property
    def usage(self) -> Usage:
        with self._lock:
            return sum(self._paid.values(), Usage())

    @property
    def cost(self) -> float | None:
        """In US dollars. None if a model's price, or all of its token counts, are unknown."""
        with self._lock:
            return total_cost(prices.cost(usage) for (_, prices), usage in self._paid.items())

    def charge(self, name: str, usage: Usage, prices: Prices | None = None) -> None:
        if any(usage.counts()):
            with self._lock:
                self._paid[name, prices or self.prices[name]] += usage
                for listener in self._listeners:
                    listener(name, usage)

    def check(self) -> None:
        """Raise `BudgetSpent` unless another call may start."""
        if self.limit is None:
            return
        spent = 0.0
        with self._lock:
            for (name, prices), usage in self._paid.items():
                cost = prices.cost(usage)
                if cost is None and usage.calls >= _MOST_UNPRICED_CALLS:
                    raise BudgetSpent(
                        f"The server of {name} reports no token counts, so --budget cannot be "
                        "kept. Drop --budget to go on."
                    )
                spent += cost or 0.0
        if spent >= self.limit:
            raise BudgetSpent(
                f"The budget of {dollars(self.limit)} is spent ({dollars(spent)} so far). "
                "Finished work is kept; raise --budget to go on."
            )

    @contextmanager
    def reporting_to(self, listener: OnCharge) -> Iterator[None]:
        """Within the block, `listener` hears of each charge, in the thread that made the call."""
        with self._lock:
            self._listeners.append(listener)
        try:
            yield
        finally:
            with self._lock:
                self._listeners.remove(listener)


class _MeteredModel(ChatModel):
    def __init__(self, model: ChatModel, name: str, prices: Prices, budget: Budget) -> None:
        self._model, self._name, self._prices, self._budget = model, name, prices, budget
        self.revision, self.concurrency = model.revision, model.concurrency

    def complete(self, request: Request) -> Reply:
        self._budget.check()
        listening = retry_listener.set(self._before_retry)
        try:
            reply = self._model.complete(request)
        except RoomwalkError as failure:
            self._charge(getattr(failure, "usage", Usage()))
            raise
        finally:
            retry_listener.reset(listening)
        if not reply.from_cache:
            self._charge(reply.usage)
        return reply

    def _before_retry(self, wasted: Usage) -> None:
        self._charge(wasted)
        self._budget.check()

    def _charge(self, usage: Usage) -> None:
        self._budget.charge(self._name, usage, self._prices)
