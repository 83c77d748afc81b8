"""paid.csv: every paid call of a run over all its tries, also for episodes that never ended."""

import csv
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from roomwalk.errors import InputError
from roomwalk.evaluation.records import Outcome
from roomwalk.llm.budget import Budget
from roomwalk.llm.chat import Usage
from roomwalk.llm.settings import Prices
from roomwalk.storage import write_text

log = logging.getLogger(__name__)

PAID = "paid.csv"
_COUNTS = ["calls", "prompt_tokens", "completion_tokens", "prefix_tokens", "uncounted_calls"]
_COLUMNS = [*_COUNTS, "model"]


class Spending:
    """What one run has paid. Its budget may cover other runs too: repeats, or a sweep's rows."""

    def __init__(self, budget: Budget, model: str, file: TextIO, paid: dict[str, Usage]) -> None:
        self._budget, self._model, self._file, self._paid = budget, model, file, paid
        self._prices = {model: Prices()} | budget.prices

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
        costs = [self.prices_of(name).cost(usage) for name, usage in paid.items()]
        return None if None in costs else sum(filter(None, costs), 0.0)

    def prices_of(self, name: str) -> Prices:
        """A model that an earlier try used, and this one does not, is priced as the run's own."""
        return self._prices.get(name, self._prices[self._model])

    def add(self, name: str, usage: Usage) -> None:
        self._paid[name] += usage
        csv.writer(self._file, lineterminator="\n").writerow([*usage.counts(), name])

    def count_at_least(self, outcomes: Iterable[Outcome]) -> None:
        """The stored episodes were paid for, even if the file has lost their lines."""
        stored = sum((outcome.usage - outcome.cached_usage for outcome in outcomes), Usage())
        missing = Usage(*(max(0, count) for count in (stored - self.paid).counts()))
        self._budget.charge(self._model, missing, self.prices_of(self._model))


@contextmanager
def recording_spending(folder: Path, budget: Budget, model: str | None) -> Iterator[Spending]:
    """Charge `budget` with what the run in `folder` paid before, and add new calls to its file."""
    path, model = folder / PAID, model or ""
    paid = _read(path, model, must_be_whole=budget.limit is not None)
    with path.open("a", buffering=1, encoding="utf-8", newline="") as file:
        spending = Spending(budget, model, file, paid)
        for name, usage in paid.items():
            budget.charge(name, usage, spending.prices_of(name))
        with budget.reporting_to(spending.add):
            yield spending


def _read(path: Path, model: str, must_be_whole: bool) -> dict[str, Usage]:
    """Also leaves the file with today's header and a final line break, ready to be added to."""
    text = path.read_text("utf-8-sig", errors="replace") if path.exists() else ""
    lines = text.splitlines()
    if lines and ",".join(_COLUMNS).startswith(lines[0]):
        lines[0] = ""
    paid: dict[str, Usage] = defaultdict(Usage)
    for number, line in enumerate(lines, 1):
        cells = line.split(",", len(_COUNTS))
        counts, name = cells[: len(_COUNTS)], "".join(cells[len(_COUNTS) :]).strip('"')
        if not all(
            count.isascii() and count.isdecimal() and len(count) < 19 for count in counts if count
        ):
            problem = f"{path}, line {number}: is not what roomwalk wrote"
            fix = "Mend it, or delete the file to count only the stored episodes' calls."
            if must_be_whole:
                raise InputError(f"{problem}, so --budget cannot be kept. {fix}")
            log.warning(f"{problem}, so the cost may be too low. {fix}")
        elif len(counts) == len(_COUNTS) and all(counts):  # Otherwise a crash cut it short.
            paid[name or model] += Usage(*map(int, counts))  # Before format 3, lines had no name.
    if (whole := "\n".join([",".join(_COLUMNS), *filter(None, lines), ""])) != text:
        write_text(path, whole)
    return paid
