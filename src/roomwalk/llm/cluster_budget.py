"""One budget for all the workers of a Ray cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from roomwalk.cluster import hosted
from roomwalk.llm.budget import Budget
from roomwalk.llm.chat import Usage
from roomwalk.llm.settings import Prices

_Charge = tuple[str, Usage, Prices]


class ClusterBudget(Budget):
    """Send this to the workers. Each of their calls is checked against the spending of all."""

    def __init__(self, limit: float | None, ledger: Any) -> None:
        super().__init__(limit)
        self._ledger = ledger

    def __reduce__(self) -> tuple[Any, ...]:
        return ClusterBudget, (self.limit, self._ledger)

    def charge(self, name: str, usage: Usage, prices: Prices | None = None) -> None:
        self._ledger.call("charge", name, usage, prices or self.prices[name])

    def check(self) -> None:
        if self.limit is not None:
            self._ledger.call("check")

    def settle(self, budget: Budget) -> None:
        """Charge the command's own budget with what the workers have spent since the last time."""
        for charge in self._ledger.call("take_new"):
            budget.charge(*charge)


@contextmanager
def on_cluster(budget: Budget) -> Iterator[ClusterBudget]:
    """When the block ends, however it ends, `budget` has been charged for the workers' calls."""
    with hosted(_Ledger, budget.limit, budget.charges) as ledger:
        shared = ClusterBudget(budget.limit, ledger)
        try:
            yield shared
        finally:
            shared.settle(budget)


class _Ledger:
    def __init__(self, limit: float | None, earlier: list[_Charge]) -> None:
        self._budget, self._new = Budget(limit), list[_Charge]()
        for charge in earlier:
            self._budget.charge(*charge)

    def charge(self, name: str, usage: Usage, prices: Prices) -> None:
        self._budget.charge(name, usage, prices)
        self._new.append((name, usage, prices))

    def check(self) -> None:
        self._budget.check()

    def take_new(self) -> list[_Charge]:
        new, self._new = self._new, []
        return new
