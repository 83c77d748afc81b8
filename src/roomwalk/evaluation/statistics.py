"""Means with 95% intervals that respect that several instructions share one path."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from pydantic import BaseModel

from roomwalk.evaluation.metrics import LENGTHS, RATES, Metrics

Interval = tuple[float, float]


class Scores(BaseModel):
    """Means over episodes. A metric is None where nothing could be scored."""

    episodes: int
    tl: float | None = None
    steps: float | None = None
    ne: float | None = None
    sr: float | None = None
    osr: float | None = None
    spl: float | None = None
    ndtw: float | None = None
    sdtw: float | None = None
    cls: float | None = None
    sr_finished: float | None = None
    intervals: dict[str, Interval] = {}
    """95%, clustered by reference path. Empty with fewer than two paths."""
    absent: int = 0
    """Episodes that were asked for and have no result."""
    length_unit: str = "m"
    """Or "hops", in a building with no scale."""
    caveat: str | None = None
    """How these scores differ from the benchmark's official ones, where they do."""


def average(metrics: Sequence[Metrics], routes: Sequence[Hashable]) -> Scores:
    """`routes` says, for each episode, which path it describes."""
    means, intervals = {}, {}
    for name in (*LENGTHS, *RATES):
        values = [getattr(each, name) for each in metrics]
        if not values or None in values:
            continue
        means[name] = math.fsum(values) / len(values)
        if len(set(routes)) > 1:
            interval = rate_interval if name in RATES else length_interval
            intervals[name] = interval(values, routes)
    return Scores.model_validate({"episodes": len(metrics), "intervals": intervals, **means})


def clustered_error(values: Sequence[float], clusters: Sequence[Hashable]) -> tuple[float, int]:
    """The cluster-robust standard error of the mean, and the number of clusters (two or more)."""
    mean = math.fsum(values) / len(values)
    residuals: dict[Hashable, float] = defaultdict(float)
    for value, cluster in zip(values, clusters, strict=True):
        residuals[cluster] += value - mean
    count = len(residuals)
    variance = count / (count - 1) * math.fsum(each**2 for each in residuals.values())
    return math.sqrt(variance) / len(values), count


def t_quantile(clusters: int) -> float:
    if clusters > 100:
        # Its series in 1 / degrees of freedom is then right to 1e-7, and SciPy is slow to import.
        inverse = 1 / (clusters - 1)
        return 1.959963985 + inverse * (2.372271230 + inverse * (2.822498616 + inverse * 2.555849))
    from scipy.special import stdtrit

    return float(stdtrit(clusters - 1, 0.975))


def length_interval(values: Sequence[float], clusters: Sequence[Hashable]) -> Interval:
    mean = math.fsum(values) / len(values)
    error, count = clustered_error(values, clusters)
    margin = t_quantile(count) * error
    return max(0.0, mean - margin), mean + margin


def rate_interval(percents: Sequence[float], clusters: Sequence[Hashable]) -> Interval:
    """Wilson's interval at the effective sample size, so that 0 of 10 is not called certain."""
    rate = min(1.0, math.fsum(percents) / len(percents) / 100)
    error, count = clustered_error(percents, clusters)
    size = rate * (1 - rate) / (error / 100) ** 2 if error > 1e-9 else count
    if set(percents) <= {0, 100}:
        size = min(size, len(percents))
    weight = 1.959964**2 / size
    centre = (rate + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return 100 * max(0.0, min(rate, centre - margin)), 100 * min(1.0, max(rate, centre + margin))
