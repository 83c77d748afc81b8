"""Whether two runs differ on the same episodes by more than noise."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from pydantic import BaseModel, computed_field

from roomwalk.evaluation.statistics import Interval, clustered_error, t_quantile

_FALSE_ALARM_RATE = 0.05
_ROUNDING = 1e-9


class Difference(BaseModel):
    """The second run's mean, less the first's."""

    mean: float
    interval: Interval | None
    """95%. None where the differences have no spread to tell it from."""
    p: float
    """Two-sided."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def within_noise(self) -> bool:
        return self.p >= _FALSE_ALARM_RATE


def paired_difference(
    first: Sequence[float],
    second: Sequence[float],
    paths: Sequence[Hashable],
    largest: float = math.inf,
) -> Difference:
    """A paired t-test whose unit is the path, since its instructions rise and fall together.

    `largest` is the most by which the metric can differ, and bounds the interval.
    """
    from scipy.special import stdtr

    changes = [after - before for before, after in zip(first, second, strict=True)]
    mean = math.fsum(changes) / len(changes)
    # The t-test overrates a handful of paths that agree. With no true difference, each leans
    # either way like a coin, so k of them cannot be rarer than k equal tosses.
    least_p = min(1.0, 2.0 ** (1 - _paths_that_differ(changes, paths)))
    error, count = clustered_error(changes, paths) if len(set(paths)) > 1 else (0.0, 1)
    if error < _ROUNDING:
        return Difference(mean=mean, interval=None, p=least_p)
    p = max(least_p, 2 * float(stdtr(count - 1, -abs(mean) / error)))
    margin = t_quantile(count) * error
    low, high = max(mean - margin, -largest), min(mean + margin, largest)
    if p >= _FALSE_ALARM_RATE:  # What the test does not reject belongs in the interval.
        low, high = min(low, 0.0), max(high, 0.0)
    return Difference(mean=mean, interval=(low, high), p=p)


def _paths_that_differ(changes: Sequence[float], paths: Sequence[Hashable]) -> int:
    totals: dict[Hashable, float] = defaultdict(float)
    for change, path in zip(changes, paths, strict=True):
        totals[path] += change
    return sum(abs(total) > _ROUNDING for total in totals.values())
