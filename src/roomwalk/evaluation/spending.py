"""paid.csv: every paid call of a run over all its tries, also for episodes that never ended."""

import csv
import logging
import re
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from roomwalk.agents.parts.navigator import AgentSpec
from roomwalk.errors import InputError
from roomwalk.evaluation.local_paths import without_folders
from roomwalk.evaluation.records import Outcome
from roomwalk.llm.budget import Budget
from roomwalk.llm.chat import Usage
from roomwalk.llm.prices import find_prices
from roomwalk.llm.settings import Prices, total_cost
from roomwalk.storage import write_text

log = logging.getLogger(__name__)

PAID = "paid.csv"
_COUNTS = ["calls", "prompt_tokens", "completion_tokens", "prefix_tokens", "uncounted_calls"]
_HEADER = ",".join([*_COUNTS, "model"])
_COUNT = re.compile("[0-9]{0,18}")


class Spending:
    """What one run has paid. Its budget may cover other runs too: repeats, or a sweep's rows."""

    def __init__(self, budget: Budget, model: str, file: TextIO, paid: dict[str, Usage]) -> None:
        self._budget, self._model, self._file, self._paid = budget, model, file, paid
        self._own_prices = budget.prices.get(model, Prices())

    @property
    def paid(self) -> Usage:
        return sum(list(self._paid.values()), Usage())

    @property
    def cost(self) -> float | None:
        """In US dollars; None if unknown."""
        return self.cost_with(Usage())

    def cost_with(self, more: Usage) -> float | None:
        """The cost if the run's own model had also been paid for `more`."""
        paid = self._paid | {self._model: self._paid.get(self._model, Usage()) + more}
        return total_cost(
            _prices_of(name, self._budget, self._own_prices).cost(usage)
            for name, usage in paid.items()
        )

    def add(self, name: str, usage: Usage) -> None:
        self._paid[name] += usage
        csv.writer(self._file, lineterminator="\n").writerow(
            [*usage.counts(), without_folders(name)]
        )

    def count_at_least(self, outcomes: Iterable[Outcome]) -> None:
        """The stored episodes were paid for, even if the file has lost their lines."""
        stored = sum((outcome.usage - outcome.cached_usage for outcome in outcomes), Usage())
        missing = Usage(*(max(0, count) for count in (stored - self.paid).counts()))
        self._budget.charge(self._model, missing, self._own_prices)


@contextmanager
def recording_spending(
    folder: Path, budget: Budget, model: str | None, this_thread_only: bool = False
) -> Iterator[Spending]:
    """Charge `budget` with what the run in `folder` paid before, and add new calls to its file.

    `this_thread_only` is for a walk whose navigator other threads may be using too.
    """
    thread = threading.current_thread()
    path, model = folder / PAID, model or ""
    paid = _read(path, model, must_be_whole=budget.limit is not None)
    _make_appendable(path)
    with path.open("a", buffering=1, encoding="utf-8", newline="") as file:
        spending = Spending(budget, model, file, paid)
        _charge_once(budget, folder, paid, budget.prices.get(model, Prices()))

        def add(name: str, usage: Usage) -> None:
            if not this_thread_only or threading.current_thread() is thread:
                spending.add(name, usage)

        with budget.reporting_to(add):
            yield spending


def count_earlier(budget: Budget, folder: Path, spec: AgentSpec) -> None:
    """Charge `budget` with what the run or the repeats in `folder` paid on earlier tries.

    Where runs share a budget, do this for all of them before the first goes on.
    """
    if budget.limit is not None and spec.model_name:
        for path in (folder / PAID, *folder.glob(f"seed-*/{PAID}")):
            paid = _read(path, spec.model_name, must_be_whole=True)
            _charge_once(budget, path.parent, paid, spec.prices)


def _charge_once(budget: Budget, folder: Path, paid: dict[str, Usage], prices: Prices) -> None:
    if folder.resolve() not in budget.counted:
        budget.counted.add(folder.resolve())
        for name, usage in paid.items():
            budget.charge(name, usage, _prices_of(name, budget, prices))


def _prices_of(name: str, budget: Budget, fallback: Prices) -> Prices:
    """A second model may not be loaded yet, or only on Ray's workers. Its list price then holds."""
    for metered, prices in budget.prices.items():
        if name in (metered, without_folders(metered)):
            return prices
    with suppress(InputError):  # A user's own class has no provider.
        if (listed := find_prices(name)).price_in is not None:
            return listed
    return fallback


def _lines(path: Path) -> list[str]:
    """With an empty line in the header's place."""
    lines = path.read_text("utf-8-sig", errors="replace").splitlines() if path.exists() else []
    return ["", *lines[1:]] if lines and _HEADER.startswith(lines[0]) else lines


def _make_appendable(path: Path) -> None:
    """An older file has a shorter header, and a crash may have left half a line."""
    write_text(path, "\n".join([_HEADER, *filter(None, _lines(path)), ""]))


def _read(path: Path, model: str, must_be_whole: bool) -> dict[str, Usage]:
    paid: dict[str, Usage] = defaultdict(Usage)
    damaged = []
    for number, line in enumerate(_lines(path), 1):
        cells = line.split(",", len(_COUNTS))
        counts, name = cells[: len(_COUNTS)], "".join(cells[len(_COUNTS) :]).strip('"')
        if not all(map(_COUNT.fullmatch, counts)):
            damaged.append(number)
        elif len(counts) == len(_COUNTS) and all(counts):  # Otherwise a crash cut it short.
            paid[name or model] += Usage(*map(int, counts))  # Before format 3, lines had no name.
    if damaged:
        problem = f"{path}, line {damaged[0]}: is not what roomwalk wrote"
        fix = "Correct it, or delete the file to count only the stored episodes' calls."
        if must_be_whole:
            raise InputError(f"{problem}, so --budget cannot be kept. {fix}")
        log.warning(f"{problem}, so the cost may be too low. {fix}")
    return paid
