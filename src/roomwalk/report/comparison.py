"""Runs side by side on the episodes that all of them scored."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from statistics import fmean, stdev
from typing import Self

from pydantic import BaseModel, Field

from roomwalk.errors import InputError
from roomwalk.evaluation.metrics import LENGTHS, RATES, Metrics
from roomwalk.evaluation.results import FAILURES, EpisodeResult, Failure, scores_of
from roomwalk.evaluation.statistics import Difference, Scores, average, paired_difference
from roomwalk.report.chart import Bars
from roomwalk.report.naming import leading_first, marked, metric_titles, plural
from roomwalk.report.tables import Column, Format, Table, Tabulated, figure, signed_interval

DEVIATION_NOTE = "Mean ± standard deviation over seeds."
_SUMMARY_METRICS = ("tl", "ne", "sr", "osr", "spl", "ndtw")
_INSTRUCTION_WIDTH = 56
_FEWEST_PATHS = 6
"""With fewer, not even a difference on every path could be told from chance."""

_Results = Sequence[Sequence[EpisodeResult]]
"""For each episode, its result with each seed."""


@dataclass(frozen=True)
class RunResults:
    """A run, or its repeats with other seeds, or a file of predictions."""

    name: str
    marks: list[str]
    summary: Scores
    """Says the benchmark and the unit of length."""
    seeds: Sequence[Sequence[EpisodeResult]]

    @cached_property
    def ids(self) -> set[str]:
        return {each.outcome.instr_id for results in self.seeds for each in results}

    @cached_property
    def scored(self) -> dict[str, list[EpisodeResult]]:
        """The episodes that every seed scored, with the result of each."""
        by_id: dict[str, list[EpisodeResult]] = defaultdict(list)
        for each in chain(*self.seeds):
            if each.outcome.metrics:
                by_id[each.outcome.instr_id].append(each)
        return {key: each for key, each in by_id.items() if len(each) == len(self.seeds)}


class Flip(BaseModel):
    instr_id: str
    instruction: str
    failure: Failure
    """In whichever of the two runs failed."""


class ComparedRun(BaseModel):
    name: str
    marks: list[str]
    scores: Scores
    """On the common episodes. With repeats, each episode counts as its mean over the seeds."""
    seeds: int = 1
    deviations: dict[str, float] = {}
    """With repeats: by metric, the sample standard deviation of the seeds' means."""
    left_out: int
    """Its other episodes: those with no score here, or with none in another run."""
    own_sr: float
    """On all that it scored."""
    tokens_per_episode: float
    differences: dict[str, Difference] = {}
    """From the first run, by metric."""
    gained: list[Flip] = []
    lost: list[Flip] = []

    @property
    def label(self) -> str:
        return marked(self.name, self.marks)


class Comparison(Tabulated):
    episodes: int
    paths: int
    runs: list[ComparedRun]
    flips_shown: int = Field(default=10, exclude=True)
    """The most that a table lists in each direction. JSON has all."""

    @classmethod
    def of(cls, sources: Sequence[RunResults], only: Collection[str] | None = None) -> Self:
        """The first is the one that the others are measured against. `only` lists episodes."""
        ids = _common_ids(sources, only)
        baseline, *others = ([each.scored[key] for key in ids] for each in sources)
        runs = [_summarised(sources[0], baseline)]
        for source, results in zip(sources[1:], others, strict=True):
            runs.append(run := _summarised(source, results))
            run.differences = _differences(baseline, results)
            run.gained, run.lost = _flips(baseline, results), _flips(results, baseline)
        return cls(episodes=len(ids), paths=len(set(_paths(baseline))), runs=runs)

    @property
    def _title(self) -> str:
        episodes = "common episode" if len(self.runs) > 1 else "episode"
        return f"{plural(self.episodes, episodes)} on {plural(self.paths, 'path')}"

    @property
    def _metric_titles(self) -> dict[str, str]:
        scores = self.runs[0].scores
        return metric_titles(scores.length_unit, scores.leading_metrics)

    def _tables(self, format: Format) -> list[Table]:
        tables = [self._summary_table()]
        for run in self.runs[1:]:
            tables.append(self._difference_table(run))
            if format != "latex" and self.flips_shown and (run.gained or run.lost):
                tables.append(self._flip_table(run))
        return tables

    def _summary_table(self) -> Table:
        names = leading_first(self.runs[0].scores.leading_metrics, _SUMMARY_METRICS)
        rows = [
            [
                run.label,
                *(figure(getattr(run.scores, name), run.deviations.get(name)) for name in names),
                f"{run.tokens_per_episode:,.0f}" if run.tokens_per_episode else "",
            ]
            for run in self.runs
        ]
        notes = [
            f"Left out of {run.name}: {run.left_out:,} of its episodes. "
            f"On all that it scored, its SR is {run.own_sr:.2f}."
            for run in self.runs
            if run.left_out
        ]
        if any(run.deviations for run in self.runs):
            notes.append(DEVIATION_NOTE)
        if len(self.runs) == 1 and (interval := self.runs[0].scores.intervals.get(names[0])):
            title = self._metric_titles[names[0]]
            notes.append("The 95% interval of {} is {:.1f} to {:.1f}.".format(title, *interval))
        titles = [*(self._metric_titles[name] for name in names), "Tokens/episode"]
        if not any(run.tokens_per_episode for run in self.runs):
            titles, rows = titles[:-1], [row[:-1] for row in rows]
        return Table(self._title, [Column("Run", False), *map(Column, titles)], rows, notes)

    def _difference_table(self, run: ComparedRun) -> Table:
        rows = [
            [
                title,
                f"{difference.mean:+.2f}",
                signed_interval(difference),
                "<0.001" if difference.p < 0.001 else f"{difference.p:.3f}",
                noise_verdict(difference, self.paths) or _direction(name, difference),
            ]
            for name, title in self._metric_titles.items()
            if (difference := run.differences.get(name))
        ]
        columns = [
            Column("Metric", is_number=False),
            *map(Column, ["Difference", "95% interval", "p"]),
            Column("Verdict", is_number=False),
        ]
        note = "Paired by episode and clustered by path. Each row is a test of its own."
        base = self.runs[0]
        marks = [f"{each.name}: {', '.join(each.marks)}" for each in (run, base) if each.marks]
        return Table(marked(f"{run.name} minus {base.name}", marks), columns, rows, [note])

    def _flip_table(self, run: ComparedRun) -> Table:
        rows = [
            [
                flip.instr_id,
                change,
                FAILURES[flip.failure].title,
                textwrap.shorten(flip.instruction, _INSTRUCTION_WIDTH, placeholder="..."),
            ]
            for change, flips in (("gained", run.gained), ("lost", run.lost))
            for flip in flips[: self.flips_shown]
        ]
        hidden = len(run.gained) + len(run.lost) - len(rows)
        titles = ("Episode", "Success", "The failure", "Instruction")
        return Table(
            f"Flipped: {run.label} gained {len(run.gained):,} and lost {len(run.lost):,}",
            [Column(title, is_number=False) for title in titles],
            rows,
            [f"And {hidden:,} more, which --flips N or --json lists."] if hidden else [],
        )

    def _records(self) -> list[dict[str, object]]:
        records: list[dict[str, object]] = []
        for run in self.runs:
            for name in self._metric_titles:
                if (mean := getattr(run.scores, name)) is None:
                    continue
                low, high = run.scores.intervals.get(name, (None, None))
                record = {"run": run.name, "marks": "; ".join(run.marks), "metric": name}
                records.append(
                    record
                    | {"episodes": self.episodes, "mean": mean, "low": low, "high": high}
                    | difference_fields(run.differences.get(name))
                    | {"seeds": run.seeds, "deviation": run.deviations.get(name)}
                )
        return records

    def _bars(self) -> tuple[str, list[Bars]]:
        return self._title, [Bars(run.label, run.scores) for run in self.runs]


def difference_fields(difference: Difference | None, prefix: str = "") -> dict[str, object]:
    low, high = (difference and difference.interval) or (None, None)
    fields: dict[str, object] = {
        "difference": difference and difference.mean,
        "difference_low": low,
        "difference_high": high,
        "p": difference and difference.p,
        "within_noise": difference and difference.within_noise,
    }
    return {prefix + name: value for name, value in fields.items()}


def noise_verdict(difference: Difference, paths: int) -> str:
    """Empty for a difference that chance does not explain."""
    if not difference.within_noise:
        return ""
    return "too few paths to tell" if paths < _FEWEST_PATHS else "within noise"


def _direction(metric: str, difference: Difference) -> str:
    if metric in ("tl", "steps"):
        return "longer" if difference.mean > 0 else "shorter"
    return "better" if (difference.mean > 0) == (metric in RATES) else "worse"


def _common_ids(sources: Sequence[RunResults], only: Collection[str] | None) -> list[str]:
    first = sources[0]
    for source in sources:
        if not source.scored:
            raise InputError(
                f"{source.name}: has no scored episode. Compare runs on a split with goals."
            )
        for key, results in source.scored.items():
            twins = [each.episode for each in (*results, *first.scored.get(key, ()))]
            goals = {frozenset(each.goal_viewpoints or ()) for each in twins}
            for what, kinds in (("path", {each.route for each in twins}), ("goal", goals)):
                if len(kinds) > 1:
                    raise InputError(
                        f"Episode {key} has one {what} in {first.name} and another in "
                        f"{source.name}. Compare runs on the same data."
                    )
    names = " and ".join(each.name for each in sources)
    if not (ids := set(first.scored).intersection(*(each.scored for each in sources))):
        raise InputError(
            f"{names} have no scored episode in common. "
            "Run them on the same split, with the same --sample and --seed."
        )
    if only is not None and not (ids := ids.intersection(only)):
        raise InputError(f"{names} scored none of the episodes that --episodes or --split names.")
    return sorted(ids, key=lambda each: (len(each), each))


def _summarised(source: RunResults, results: _Results) -> ComparedRun:
    by_seed = [scores_of(each) for each in zip(*results, strict=True)]
    kept = source.summary.model_dump(
        include={"length_unit", "benchmark", "leading_metrics", "absent"}
    )
    usages = [each.outcome.usage for each in chain(*results)]
    return ComparedRun(
        name=source.name,
        marks=source.marks,
        scores=average(_mean_metrics(results), _paths(results)).model_copy(update=kept),
        seeds=len(by_seed),
        deviations={
            name: stdev(means)
            for name in (*RATES, *LENGTHS)
            if len(means := [getattr(each, name) for each in by_seed]) > 1 and None not in means
        },
        left_out=len(source.ids) - len(results),
        own_sr=fmean(each.sr for each in _mean_metrics(list(source.scored.values()))),
        tokens_per_episode=fmean(each.prompt_tokens + each.completion_tokens for each in usages),
    )


def _mean_metrics(results: _Results) -> list[Metrics]:
    """Seeds of one episode are no new evidence about other episodes, so they count as one."""

    def mean(first: Metrics, *others: Metrics) -> Metrics:
        values = {name: [each, *(getattr(other, name) for other in others)] for name, each in first}
        means = {name: None if None in each else fmean(each) for name, each in values.items()}
        return first.model_copy(update=means)

    return [mean(*filter(None, (each.outcome.metrics for each in seeds))) for seeds in results]


def _paths(results: _Results) -> list[tuple[str, ...]]:
    return [seeds[0].episode.route for seeds in results]


def _differences(first: _Results, second: _Results) -> dict[str, Difference]:
    runs = _mean_metrics(first), _mean_metrics(second)
    differences = {}
    for name in (*RATES, *LENGTHS):
        before, after = ([getattr(each, name) for each in run] for run in runs)
        if None not in before and None not in after:
            largest = 100.0 if name in RATES else math.inf
            differences[name] = paired_difference(before, after, _paths(first), largest)
    return differences


def _flips(failed: _Results, succeeded: _Results) -> list[Flip]:
    """With repeats, an episode flips only if it does so with every seed."""
    return [
        Flip(instr_id=bad.episode.instr_id, instruction=bad.episode.instruction, failure=failure)
        for (bad, *again), good in zip(failed, succeeded, strict=True)
        if (failure := bad.failure)
        and all(each.failure for each in again)
        and not any(each.failure for each in good)
    ]
