"""A comparison taken apart: by kind of failure, by building, or by the length of the path."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Literal, Self, get_args

from pydantic import BaseModel

from roomwalk.errors import InputError, suggest
from roomwalk.evaluation.failures import FAILURES
from roomwalk.evaluation.results import EpisodeResult
from roomwalk.evaluation.statistics import Difference, Interval, paired_difference, rate_interval
from roomwalk.report.cells import difference_fields, with_interval
from roomwalk.report.naming import metric_titles, plural
from roomwalk.report.pairing import Seeds
from roomwalk.report.tables import Column, Table

By = Literal["failure", "building", "length"]


class Rate(BaseModel):
    """One run's percentage in one group."""

    mean: float
    interval: Interval | None
    count: float | None = None
    """By failure: how many episodes. With repeats, the mean over seeds."""
    difference: Difference | None = None
    """From the first run."""


class Group(BaseModel):
    key: str
    title: str
    episodes: int
    paths: int
    runs: list[Rate]


class Breakdown(BaseModel):
    by: By
    metric: str
    """The benchmark's leading rate or, by failure, `share`."""
    groups: list[Group]

    @classmethod
    def of(cls, by: By, runs: Sequence[Sequence[Seeds]], metric: str) -> Self:
        """Each of `runs` has the same episodes in the same order."""
        if by == "failure":
            return cls(by=by, metric="share", groups=_by_failure(runs))
        members: dict[str | int, list[int]] = defaultdict(list)
        for index, (result, *_) in enumerate(runs[0]):
            episode = result.episode
            members[episode.scan if by == "building" else len(episode.path) - 1].append(index)
        groups = [
            _group(
                str(key),
                key if isinstance(key, str) else plural(key, "move"),
                [[run[index] for index in members[key]] for run in runs],
                lambda result: getattr(result.outcome.metrics, metric),
            )
            for key in sorted(members)
        ]
        return cls(by=by, metric=metric, groups=groups)

    @property
    def title(self) -> str:
        if self.by == "failure":
            return "Episodes with each kind of failure (%)"
        of = "building" if self.by == "building" else "length of the reference path"
        return f"{metric_titles('')[self.metric]} by {of}"

    @property
    def note(self) -> str:
        overlap = "An episode can fail in several ways, so the kinds overlap. "
        return overlap * (self.by == "failure") + (
            "In brackets: the 95% interval. A group with one path has none."
        )

    def table(self, names: Sequence[str], marks: Sequence[str]) -> Table:
        by_failure = self.by == "failure"
        heading = {"failure": "Failure", "building": "Building", "length": "Length"}[self.by]
        columns = [Column(heading, is_number=False), *[Column("Episodes")] * (not by_failure)]
        for number, name in enumerate(names):
            titles = ["Episodes", "%"] if by_failure else [metric_titles("")[self.metric]]
            # The number keeps two neighbours of one name apart.
            group = f"{name} ({number + 1})" if names.count(name) > 1 else name
            columns += [Column(title, group=group) for title in titles + ["Change"] * (number > 0)]
        rows = []
        for row in self.groups:
            cells = [row.title, *[f"{row.episodes:,}"] * (not by_failure)]
            for rate in row.runs:
                if rate.count is not None:
                    cells.append(f"{rate.count:,.1f}".removesuffix(".0"))
                cells.append(with_interval(rate.mean, rate.interval))
                if change := rate.difference:
                    cells.append(with_interval(change.mean, change.interval, sign="+"))
            rows.append(cells)
        label = " ".join([*names, "by", self.by])
        return Table(self.title, columns, rows, [self.note, *marks], label)

    def records(self, runs: Sequence[dict[str, object]]) -> list[dict[str, object]]:
        """Each begins with the fields that `runs` gives for its run."""
        return [
            run
            | {"metric": self.metric, "episodes": group.episodes, "mean": rate.mean}
            | dict(zip(("low", "high"), rate.interval or (None, None), strict=True))
            | difference_fields(rate.difference)
            | {"by": self.by, "group": group.key, "count": rate.count}
            for group in self.groups
            for run, rate in zip(runs, group.runs, strict=True)
        ]


def breakdown_names(asked: str | Sequence[str] | None) -> list[By]:
    known: dict[str, By] = {name: name for name in get_args(By)}
    names = [name.lower() for name in ([asked] if isinstance(asked, str) else asked or ())]
    for name in names:
        if name not in known:
            raise InputError(f"Unknown --by {name!r}. {suggest(name, known)}")
    return [known[name] for name in dict.fromkeys(names)]


def _by_failure(runs: Sequence[Sequence[Seeds]]) -> list[Group]:
    def has(kind: str) -> Callable[[EpisodeResult], float]:
        return lambda result: 100.0 * (kind in result.failures)

    def failed(result: EpisodeResult) -> float:
        return 100.0 * (not getattr(result.outcome.metrics, "sr", 0))

    seen = {kind for run in runs for seeds in run for result in seeds for kind in result.failures}
    groups = [_group("any", "Any failure", runs, failed)]
    groups += [
        _group(kind, FAILURES[kind].title, runs, has(kind)) for kind in FAILURES if kind in seen
    ]
    for group in groups:
        for rate in group.runs:
            rate.count = round(rate.mean * group.episodes / 100, 6)
    return groups


def _group(
    key: str, title: str, runs: Sequence[Sequence[Seeds]], percent: Callable[[EpisodeResult], float]
) -> Group:
    paths = [seeds[0].episode.route for seeds in runs[0]]
    values = [[fmean(map(percent, seeds)) for seeds in run] for run in runs]
    rates = [
        Rate(
            mean=fmean(own),
            interval=rate_interval(own, paths) if len(set(paths)) > 1 else None,
            difference=paired_difference(values[0], own, paths, 100.0) if number else None,
        )
        for number, own in enumerate(values)
    ]
    return Group(key=key, title=title, episodes=len(paths), paths=len(set(paths)), runs=rates)
