"""Runs side by side on the episodes that all of them scored."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from pydantic import BaseModel, Field

from roomwalk.errors import InputError
from roomwalk.evaluation.metrics import LENGTHS, RATES
from roomwalk.evaluation.results import FAILURES, EpisodeResult, Failure, scores_of
from roomwalk.evaluation.statistics import Difference, Scores, paired_difference
from roomwalk.report.chart import Bars
from roomwalk.report.naming import marked, metric_titles
from roomwalk.report.tables import Column, Format, Table, Tabulated, figure, signed_interval

_SUMMARY_METRICS = ("tl", "ne", "sr", "osr", "spl", "ndtw")
_INSTRUCTION_WIDTH = 56


@dataclass(frozen=True)
class RunResults:
    name: str
    marks: list[str]
    length_unit: str
    results: Sequence[EpisodeResult]


class Flip(BaseModel):
    instr_id: str
    instruction: str
    failure: Failure
    """In whichever of the two runs failed."""


class ComparedRun(BaseModel):
    name: str
    marks: list[str]
    scores: Scores
    """On the common episodes."""
    left_out: int
    """Its other episodes: those with no score here, or with none in another run."""
    tokens_per_episode: float
    differences: dict[str, Difference] = {}
    """From the first run, by metric."""
    gained: list[Flip] = []
    lost: list[Flip] = []


class Comparison(Tabulated):
    episodes: int
    paths: int
    runs: list[ComparedRun]
    flips_shown: int = Field(default=10, exclude=True)
    """The most that a table lists in each direction. JSON has all."""

    @classmethod
    def of(cls, sources: Sequence[RunResults]) -> Self:
        """The first is the one that the others are measured against."""
        common = _common_results(sources)
        baseline = common[0]
        runs = [
            ComparedRun(
                name=source.name,
                marks=source.marks,
                scores=scores_of(results).model_copy(update={"length_unit": source.length_unit}),
                left_out=len(source.results) - len(results),
                tokens_per_episode=_mean_tokens(results),
                differences={} if results is baseline else _differences(baseline, results),
                gained=_flips(baseline, results),
                lost=_flips(results, baseline),
            )
            for source, results in zip(sources, common, strict=True)
        ]
        paths = len({each.episode.route for each in baseline})
        return cls(episodes=len(baseline), paths=paths, runs=runs)

    @property
    def _title(self) -> str:
        return f"{self.episodes:,} common episodes on {self.paths:,} paths"

    @property
    def _metric_titles(self) -> dict[str, str]:
        return metric_titles(self.runs[0].scores.length_unit)

    def _tables(self, format: Format) -> list[Table]:
        tables = [self._summary_table()]
        for run in self.runs[1:]:
            tables.append(self._difference_table(run))
            if format != "latex" and self.flips_shown and (run.gained or run.lost):
                tables.append(self._flip_table(run))
        return tables

    def _summary_table(self) -> Table:
        titles = [self._metric_titles[name] for name in _SUMMARY_METRICS]
        rows = [
            [
                marked(run.name, run.marks),
                *(figure(getattr(run.scores, name)) for name in _SUMMARY_METRICS),
                f"{run.tokens_per_episode:,.0f}" if run.tokens_per_episode else "",
            ]
            for run in self.runs
        ]
        notes = [
            f"Left out of {run.name}: {run.left_out:,} that not every run scored."
            for run in self.runs
            if run.left_out
        ]
        columns = [Column("Run", is_number=False), *map(Column, [*titles, "Tokens/episode"])]
        return Table(self._title, columns, rows, notes)

    def _difference_table(self, run: ComparedRun) -> Table:
        rows = [
            [
                title,
                f"{difference.mean:+.2f}",
                signed_interval(difference),
                "<0.001" if difference.p < 0.001 else f"{difference.p:.3f}",
                _verdict(name, difference),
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
        return Table(f"{run.name} minus {self.runs[0].name}", columns, rows, [note])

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
            f"Flipped: {run.name} gained {len(run.gained):,} and lost {len(run.lost):,}",
            [Column(title, is_number=False) for title in titles],
            rows,
            [f"And {hidden:,} more, which --flips N or --json lists."] if hidden else [],
        )

    def _records(self) -> list[dict[str, object]]:
        records: list[dict[str, object]] = []
        for run in self.runs:
            for name in (*RATES, *LENGTHS):
                if (mean := getattr(run.scores, name)) is None:
                    continue
                low, high = run.scores.intervals.get(name, (None, None))
                record = {"run": run.name, "marks": "; ".join(run.marks), "metric": name}
                records.append(
                    record
                    | {"episodes": self.episodes, "mean": mean, "low": low, "high": high}
                    | difference_fields(run.differences.get(name))
                )
        return records

    def _bars(self) -> tuple[str, list[Bars]]:
        return self._title, [Bars(marked(run.name, run.marks), run.scores) for run in self.runs]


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


def _common_results(sources: Sequence[RunResults]) -> list[list[EpisodeResult]]:
    """For each run, the same episodes in the same order."""
    scored = [
        {each.outcome.instr_id: each for each in source.results if each.outcome.metrics}
        for source in sources
    ]
    for source, by_id in zip(sources, scored, strict=True):
        if not by_id:
            raise InputError(
                f"{source.name}: has no scored episode. Compare runs on a split with goals."
            )
        _require_same_episodes(sources[0].name, scored[0], source.name, by_id)
    ids = sorted(set(scored[0]).intersection(*scored), key=lambda each: (len(each), each))
    if not ids:
        raise InputError(
            f"{' and '.join(each.name for each in sources)} have no scored episode in common. "
            "Run them on the same split, with the same --sample and --seed."
        )
    return [[by_id[instr_id] for instr_id in ids] for by_id in scored]


def _require_same_episodes(
    name: str,
    results: Mapping[str, EpisodeResult],
    other_name: str,
    others: Mapping[str, EpisodeResult],
) -> None:
    for instr_id, result in results.items():
        if instr_id in others and result.episode.route != others[instr_id].episode.route:
            raise InputError(
                f"Episode {instr_id} has one path in {name} and another in {other_name}. "
                "Compare runs on the same data."
            )


def _differences(
    first: Sequence[EpisodeResult], second: Sequence[EpisodeResult]
) -> dict[str, Difference]:
    paths = [each.episode.route for each in first]
    differences = {}
    for name in (*RATES, *LENGTHS):
        before, after = (
            [getattr(each.outcome.metrics, name) for each in run] for run in (first, second)
        )
        if None not in before and None not in after:
            largest = 100.0 if name in RATES else math.inf
            differences[name] = paired_difference(before, after, paths, largest)
    return differences


def _flips(failed: Sequence[EpisodeResult], succeeded: Sequence[EpisodeResult]) -> list[Flip]:
    return [
        Flip(
            instr_id=bad.episode.instr_id, instruction=bad.episode.instruction, failure=bad.failure
        )
        for bad, good in zip(failed, succeeded, strict=True)
        if bad.failure and not good.failure
    ]


def _mean_tokens(results: Sequence[EpisodeResult]) -> float:
    usages = [each.outcome.usage for each in results]
    return sum(each.prompt_tokens + each.completion_tokens for each in usages) / len(usages)


def _verdict(metric: str, difference: Difference) -> str:
    if difference.within_noise:
        return "within noise"
    if metric in ("tl", "steps"):
        return "longer" if difference.mean > 0 else "shorter"
    return "better" if (difference.mean > 0) == (metric in RATES) else "worse"
