"""Runs side by side on the episodes that all of them scored."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from itertools import chain
from statistics import fmean, stdev
from typing import Self

from pydantic import BaseModel, Field

from roomwalk.evaluation.failures import FAILURES, Failure
from roomwalk.evaluation.metrics import LENGTHS, RATES, Metrics
from roomwalk.evaluation.results import scores_of
from roomwalk.evaluation.statistics import Difference, Scores, average, paired_difference
from roomwalk.report.breakdowns import Breakdown, By
from roomwalk.report.cells import (
    DEVIATION_NOTE,
    difference_fields,
    noise_verdict,
    score_cell,
    signed_interval,
)
from roomwalk.report.chart import Bars
from roomwalk.report.naming import leading_first, marked, metric_titles, plural
from roomwalk.report.pairing import RunResults, Seeds, common_episodes
from roomwalk.report.tables import Column, Row, Table
from roomwalk.report.tabulated import Format, Tabulated
from roomwalk.world.episode import Episode

_SUMMARY_METRICS = ("tl", "ne", "sr", "osr", "spl", "ndtw")
_FROM_SUMMARY = ("length_unit", "benchmark", "leading_metrics", "absent", "caveat", "marks")
_INSTRUCTION_WIDTH = 56

_Results = Sequence[Seeds]


class Flip(BaseModel):
    instr_id: str
    instruction: str
    failures: list[Failure]
    """In whichever of the two runs failed."""
    failure: Failure | None
    """The first of them."""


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
    breakdowns: list[Breakdown]
    flips_shown: int = Field(default=10, exclude=True)
    """The most that a table lists in each direction. JSON has all."""

    @classmethod
    def of(
        cls,
        sources: Sequence[RunResults],
        only: Mapping[str, Episode] | None = None,
        by: Sequence[By] = (),
    ) -> Self:
        """The first is the one that the others are measured against. `only` lists episodes."""
        ids = common_episodes(sources, only)
        baseline, *others = ([source.scored[key] for key in ids] for source in sources)
        runs = [_summarised(sources[0], baseline)]
        for source, results in zip(sources[1:], others, strict=True):
            runs.append(run := _summarised(source, results))
            run.differences = _differences(baseline, results)
            run.gained, run.lost = _flips(baseline, results), _flips(results, baseline)
        metric = leading_first(runs[0].scores.leading_metrics, ["sr"])[0]
        breakdowns = [Breakdown.of(name, [baseline, *others], metric) for name in by]
        paths = len(set(_paths(baseline)))
        return cls(episodes=len(ids), paths=paths, runs=runs, breakdowns=breakdowns)

    @property
    def title(self) -> str:
        episodes = "common episode" if len(self.runs) > 1 else "episode"
        return f"{plural(self.episodes, episodes)} on {plural(self.paths, 'path')}"

    @property
    def _metric_titles(self) -> dict[str, str]:
        scores = self.runs[0].scores
        return metric_titles(scores.length_unit, scores.leading_metrics)

    def tables(self, format: Format) -> list[Table]:
        names, marks = [run.name for run in self.runs], _mark_notes(self.runs)
        tables = [self.summary_table(), *map(self.difference_table, self.runs[1:])]
        tables += [breakdown.table(names, marks) for breakdown in self.breakdowns]
        if format != "latex" and self.flips_shown:
            tables += [self._flip_table(run) for run in self.runs if run.gained or run.lost]
        return tables

    def summary_table(self) -> Table:
        names = leading_first(self.runs[0].scores.leading_metrics, _SUMMARY_METRICS)
        has_tokens = any(run.tokens_per_episode for run in self.runs)
        rows = []
        for run in self.runs:
            cells = [score_cell(getattr(run.scores, key), run.deviations.get(key)) for key in names]
            tokens = f"{run.tokens_per_episode:,.0f}" if run.tokens_per_episode else ""
            rows.append(Row([run.name, *cells, *[tokens] * has_tokens], run.marks))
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
        titles = [self._metric_titles[name] for name in names] + ["Tokens/episode"] * has_tokens
        columns = [Column("Run", is_number=False), *map(Column, titles)]
        return Table(self.title, columns, rows, notes, " vs ".join(run.name for run in self.runs))

    def difference_table(self, run: ComparedRun) -> Table:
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
        return Table(
            f"{run.name} minus {base.name}", columns, rows, [note, *_mark_notes([run, base])]
        )

    def _flip_table(self, run: ComparedRun) -> Table:
        rows = [
            [
                flip.instr_id,
                change,
                ", ".join(FAILURES[kind].title for kind in flip.failures),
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

    def records(self) -> list[dict[str, object]]:
        runs: list[dict[str, object]] = [
            {"run": run.name, "marks": "; ".join(run.marks)} for run in self.runs
        ]
        records = [
            about
            | {"metric": name, "episodes": self.episodes, "mean": mean}
            | dict(zip(("low", "high"), run.scores.intervals.get(name, (None, None)), strict=True))
            | difference_fields(run.differences.get(name))
            | {"seeds": run.seeds, "deviation": run.deviations.get(name)}
            for about, run in zip(runs, self.runs, strict=True)
            for name in self._metric_titles
            if (mean := getattr(run.scores, name)) is not None
        ]
        return records + [row for breakdown in self.breakdowns for row in breakdown.records(runs)]

    def bars(self) -> tuple[str, list[Bars]]:
        return self.title, [Bars(run.label, run.scores) for run in self.runs]


def _mark_notes(runs: Sequence[ComparedRun]) -> list[str]:
    """For a table in which the runs are not the rows."""
    return [f"{run.name}: {'; '.join(run.marks)}." for run in runs if run.marks]


def _direction(metric: str, difference: Difference) -> str:
    if metric in ("tl", "steps"):
        return "longer" if difference.mean > 0 else "shorter"
    return "better" if (difference.mean > 0) == (metric in RATES) else "worse"


def _summarised(source: RunResults, results: _Results) -> ComparedRun:
    by_seed = [scores_of(seed) for seed in zip(*results, strict=True)]
    kept = {name: getattr(source.sources[0].summary, name) for name in _FROM_SUMMARY}
    usages = [result.outcome.usage for result in chain(*results)]
    return ComparedRun(
        name=source.name,
        marks=source.marks,
        scores=average(_mean_metrics(results), _paths(results)).model_copy(update=kept),
        seeds=len(by_seed),
        deviations={
            name: stdev(means)
            for name in (*RATES, *LENGTHS)
            if len(means := [getattr(seed, name) for seed in by_seed]) > 1 and None not in means
        },
        left_out=len(source.ids) - len(results),
        own_sr=fmean(means.sr for means in _mean_metrics(list(source.scored.values()))),
        tokens_per_episode=fmean(used.prompt_tokens + used.completion_tokens for used in usages),
    )


def _mean_metrics(results: _Results) -> list[Metrics]:
    """Seeds of one episode are no new evidence about other episodes, so they count as one."""

    def mean(first: Metrics, *others: Metrics) -> Metrics:
        if not others:
            return first
        values = {name: [own, *(getattr(other, name) for other in others)] for name, own in first}
        means = {name: None if None in seeds else fmean(seeds) for name, seeds in values.items()}
        return first.model_copy(update=means)

    return [mean(*filter(None, (seed.outcome.metrics for seed in seeds))) for seeds in results]


def _paths(results: _Results) -> list[tuple[str, ...]]:
    return [seeds[0].episode.route for seeds in results]


def _differences(first: _Results, second: _Results) -> dict[str, Difference]:
    runs = _mean_metrics(first), _mean_metrics(second)
    differences = {}
    for name in (*RATES, *LENGTHS):
        before, after = ([getattr(metrics, name) for metrics in run] for run in runs)
        if None not in before and None not in after:
            largest = 100.0 if name in RATES else math.inf
            differences[name] = paired_difference(before, after, _paths(first), largest)
    return differences


def _flips(failed: _Results, succeeded: _Results) -> list[Flip]:
    """With repeats, an episode flips only if it does so with every seed."""

    def successes(seeds: Seeds) -> list[bool]:
        return [bool(seed.outcome.metrics and seed.outcome.metrics.sr) for seed in seeds]

    return [
        Flip(
            instr_id=bad[0].episode.instr_id,
            instruction=bad[0].episode.instruction,
            failures=list(bad[0].failures),
            failure=next(iter(bad[0].failures), None),
        )
        for bad, good in zip(failed, succeeded, strict=True)
        if all(successes(good)) and not any(successes(bad))
    ]
