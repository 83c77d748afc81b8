"""Means and differences, with 95% intervals that allow for instructions sharing one path."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from pydantic import BaseModel, computed_field

from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.marks import Mark
from roomwalk.evaluation.metrics import LENGTHS, RATES, Metrics
from roomwalk.world.episode import R2R, Episode

Interval = tuple[float, float]
_FALSE_ALARM_RATE = 0.05
_ROUNDING = 1e-9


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
    benchmark: str = R2R.name
    leading_metrics: tuple[str, ...] = R2R.leading_metrics
    """Those by which the benchmark is judged. A table shows them first."""
    marks: list[Mark] = []
    """What a reader must know before trusting these scores."""


def average(metrics: Sequence[Metrics], routes: Sequence[Hashable]) -> Scores:
    """`routes` says, for each episode, which path it describes."""
    means, intervals = {}, {}
    for name in (*LENGTHS, *RATES):
        values = [getattr(scores, name) for scores in metrics]
        if not values or None in values:
            continue
        means[name] = math.fsum(values) / len(values)
        if len(set(routes)) > 1:
            interval = rate_interval if name in RATES else length_interval
            intervals[name] = interval(values, routes)
    return Scores.model_validate({"episodes": len(metrics), "intervals": intervals, **means})


def score_episodes(
    data: DataFolder,
    scored: Sequence[tuple[Episode, Metrics]],
    absent: int,
    marks: Sequence[Mark] = (),
) -> Scores:
    scores = average([metrics for _, metrics in scored], [episode.route for episode, _ in scored])
    has_scale = all(data.graph(scan).has_scale for scan in {episode.scan for episode, _ in scored})
    benchmarks = list(dict.fromkeys(episode.benchmark for episode, _ in scored)) or [R2R]
    leading = (name for benchmark in benchmarks for name in benchmark.leading_metrics)
    return scores.model_copy(
        update={
            "absent": absent,
            "marks": list(marks),
            "length_unit": "m" if has_scale else "hops",
            "caveat": " ".join(benchmark.caveat for benchmark in benchmarks if benchmark.caveat)
            or None,
            "benchmark": " and ".join(benchmark.name for benchmark in benchmarks),
            "leading_metrics": tuple(dict.fromkeys(leading)),
        }
    )


def clustered_error(values: Sequence[float], clusters: Sequence[Hashable]) -> tuple[float, int]:
    """The cluster-robust standard error of the mean, and the number of clusters (two or more)."""
    mean = math.fsum(values) / len(values)
    residuals: dict[Hashable, float] = defaultdict(float)
    for value, cluster in zip(values, clusters, strict=True):
        residuals[cluster] += value - mean
    count = len(residuals)
    variance = count / (count - 1) * math.fsum(residual**2 for residual in residuals.values())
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
    size = rate * (1 - rate) / (error / 100) ** 2 if error > _ROUNDING and rate < 1 else count
    if set(percents) <= {0, 100}:
        size = min(size, len(percents))
    weight = 1.959964**2 / size
    centre = (rate + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * rate * (1 - rate) + weight**2 / 4) / (1 + weight)
    return 100 * max(0.0, min(rate, centre - margin)), 100 * min(1.0, max(rate, centre + margin))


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
