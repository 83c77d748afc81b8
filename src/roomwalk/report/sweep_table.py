"""A sweep's results, laid out as the papers' tables are, with a paper's figures beside them."""

from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from roomwalk.data.formats.fields import folded
from roomwalk.evaluation.metrics import LENGTHS, RATES
from roomwalk.evaluation.statistics import Difference, Scores
from roomwalk.evaluation.sweep_papers import PerEpisode, PublishedRow
from roomwalk.llm.settings import dollars
from roomwalk.report.cells import (
    DEVIATION_NOTE,
    difference_fields,
    noise_verdict,
    score_cell,
    with_interval,
)
from roomwalk.report.chart import Bars
from roomwalk.report.naming import leading_first, marked, metric_titles, plural
from roomwalk.report.tables import Column, Row, Table
from roomwalk.report.tabulated import Format, Tabulated
from roomwalk.world.episode import R2R

_PAPER_METRICS = ("tl", "ne", "sr", "osr", "spl")
_SPLITS_SIDE_BY_SIDE = 2
_NO_FIGURE = "-"


class SweepRow(BaseModel):
    name: str
    split: str
    marks: list[str] = []
    departures: list[str] = []
    """How the run differs from the set-up of the paper's figures. They are in `marks` too."""
    model: str | None = None
    folder: str | None = None
    scores: Scores | None = None
    seeds: int = 1
    deviations: dict[str, float] = {}
    """With repeats: by metric, the sample standard deviation of the seeds' means."""
    problem: str | None = None
    """Why the row failed, or is incomplete."""
    lacks: str | None = None
    """Why this data cannot run the row. That is no failure."""
    was_refused: bool = False
    """It could not start, as opposed to being stopped on the way."""
    tokens_per_episode: float | None = None
    seconds_per_episode: float | None = None
    cost: float | None = None
    """What the row costs to run, in US dollars, with no reply cache."""
    paid: float | None = None
    """What it did cost."""
    baseline: str | None = None
    """The first row that was scored on this split."""
    sr_difference: Difference | None = None
    """From the baseline, on the episodes that both scored. None if they were given others."""
    paired_episodes: int = 0
    paired_paths: int = 0
    is_partly_paired: bool = False
    """One of the two has a score that the other lacks."""
    paper: dict[str, float] = {}
    paper_per_episode: PerEpisode = PerEpisode()

    @property
    def all_marks(self) -> list[str]:
        """With why it has no result."""
        state = "not run" if self.was_refused else "incomplete" if self.scores else "stopped"
        reason = self.problem or self.lacks
        return self.marks + ([f"{state}: {reason.rstrip('.')}"] if reason else [])


class SweepTable(Tabulated):
    name: str
    title: str
    conditions: str
    """The data and the models."""
    notes: list[str]
    published: list[PublishedRow]
    rows: list[SweepRow]

    @property
    def is_complete(self) -> bool:
        return not any(row.problem for row in self.rows)

    @property
    def _splits(self) -> list[str]:
        return list(dict.fromkeys(row.split for row in self.rows))

    def tables(self, format: Format) -> list[Table]:
        splits = self._splits
        starts = range(0, len(splits), _SPLITS_SIDE_BY_SIDE)
        parts = [splits[start : start + _SPLITS_SIDE_BY_SIDE] for start in starts]
        tables = [self._score_table(part, len(parts) > 1, format == "latex") for part in parts]
        return [*tables, self._difference_table()]

    def _score_table(self, splits: list[str], is_part: bool, is_latex: bool) -> Table:
        rows = [row for row in self.rows if row.split in splits]
        first = next((row.scores for row in rows if row.scores), Scores(episodes=0))
        # R2R's tables have the papers' order. Another benchmark's lead with its own metrics.
        leading = () if first.leading_metrics == R2R.leading_metrics else first.leading_metrics
        metrics = leading_first(leading, _PAPER_METRICS)
        titles = metric_titles(first.length_unit)
        if is_latex:  # As in the papers, the headings are short and say which way is better.
            arrows = {"ne": "↓"} | dict.fromkeys(RATES, "↑")
            titles = {
                name: (titles[name] if name in RATES else name.upper()) + arrows.get(name, "")
                for name in metrics
            }
        columns = [Column("Method", is_number=False)]
        columns += [Column(titles[name], group=split) for split in splits for name in metrics]
        columns += [Column(title, group="Per episode") for title in ("Tokens", "Seconds")]

        def figures(by_split: Mapping[str, Mapping[str, float]]) -> list[str]:
            found = [by_split.get(folded(split), {}) for split in splits]
            return [
                score_cell(paper.get(name)) or _NO_FIGURE for paper in found for name in metrics
            ]

        lines = [
            Row([row.name, *figures(paper), "", ""], [row.note] * bool(row.note), "Published")
            for row in self.published
            if (paper := _figures_of(row)).keys() & set(map(folded, splits))
        ]
        section = "Measured here" * bool(lines)
        for name in dict.fromkeys(row.name for row in rows):
            own = {row.split: row for row in rows if row.name == name}
            cells = [_own_cell(own.get(split), metric) for split in splits for metric in metrics]
            cost = _cost_cells(_mean_per_episode(list(own.values())))
            lines.append(Row([name, *cells, *cost], _marks(list(own.values())), section))
            if paper := {folded(split): row.paper for split, row in own.items() if row.paper}:
                cost = _cost_cells(next(row.paper_per_episode for row in own.values() if row.paper))
                lines.append(Row(["in the paper", *figures(paper), *cost], (), section, True))
        unit = "metres" if first.length_unit == "m" else first.length_unit
        notes = [self.conditions, *[DEVIATION_NOTE] * any(row.deviations for row in rows)]
        notes += [f"TL and NE are in {unit}."] * is_latex
        label = " ".join([self.name, *splits]) if is_part else self.name
        return Table(self.title, columns, lines, [*notes, *self.notes], label)

    def _difference_table(self) -> Table:
        has_cost = any(row.cost for row in self.rows)
        lines = [
            Row(
                [row.name, *_difference_cells(row), *[_dollars(row)] * has_cost],
                row.all_marks,
                split,
            )
            for split in self._splits
            for row in self.rows
            if row.split == split and row.scores
        ]
        columns = [Column("Method", is_number=False), *map(Column, ["Episodes", "SR", "Change"])]
        columns += [Column("Verdict", is_number=False), *[Column("Cost")] * has_cost]
        note = (
            "The change is from the split's first row, paired by episode and clustered by path. "
            "In brackets: the 95% interval."
        )
        notes = [note, *["The cost is that of a run with no reply cache."] * has_cost]
        return Table(f"{self.title}: change in SR", columns, lines, notes, f"{self.name} change")

    def records(self) -> list[dict[str, object]]:
        own = {"tokens_per_episode", "seconds_per_episode", "cost", "paid", "problem", "folder"}
        records: list[dict[str, object]] = []
        for row in self.rows:
            place: dict[str, object] = {"row": row.name, "split": row.split}
            scores = row.scores or Scores(episodes=0)
            low, high = scores.intervals.get("sr", (None, None))
            records.append(
                place
                | {"source": "ours", "marks": "; ".join(row.all_marks), "model": row.model}
                | scores.model_dump(include={"episodes", *RATES, *LENGTHS, "length_unit"})
                | {"sr_low": low, "sr_high": high}
                | difference_fields(row.sr_difference, "sr_")
                | {"paired_episodes": row.paired_episodes or None, "seeds": row.seeds}
                | {f"{name}_deviation": value for name, value in row.deviations.items()}
                | row.model_dump(include=own)
            )
            if row.paper:
                cost = {f"{name}_per_episode": value for name, value in row.paper_per_episode}
                records.append(place | {"source": "paper"} | row.paper | cost)
        return records + [
            {"row": row.name, "split": split, "source": "published", "marks": row.note, **paper}
            for split in self._splits
            for row in self.published
            if (paper := _figures_of(row).get(folded(split)))
        ]

    def bars(self) -> tuple[str, list[Bars]]:
        return f"{self.title}. {self.conditions}", [
            Bars(marked(f"{row.name}, {row.split}", row.marks), row.scores, row.paper)
            for row in self.rows
        ]


def _figures_of(row: PublishedRow) -> dict[str, dict[str, float]]:
    return {
        folded(split): paper.model_dump(exclude_none=True) for split, paper in row.paper.items()
    }


def _own_cell(row: SweepRow | None, metric: str) -> str:
    cell = row and score_cell(getattr(row.scores, metric, None), row.deviations.get(metric))
    return cell or _NO_FIGURE


def _marks(rows: Sequence[SweepRow]) -> list[str]:
    """Of one method on several splits. A mark that not all of them have names its split."""
    ran = [row for row in rows if row.scores]

    def is_shared(mark: str, row: SweepRow) -> bool:
        return all(mark in other.all_marks for other in (ran if mark in row.marks else rows))

    marks = (
        mark if is_shared(mark, row) else f"{row.split}: {mark}"
        for row in rows
        for mark in row.all_marks
    )
    return list(dict.fromkeys(marks))


def _mean_per_episode(rows: Sequence[SweepRow]) -> PerEpisode:
    """Over the episodes of all these splits."""
    ran = [(row, max(1, row.scores.episodes)) for row in rows if row.scores]

    def mean(name: str) -> float | None:
        values = [(getattr(row, f"{name}_per_episode"), weight) for row, weight in ran]
        if not values or any(value is None for value, _ in values):
            return None
        return float(sum(v * weight for v, weight in values) / sum(weight for _, weight in values))

    return PerEpisode(tokens=mean("tokens"), seconds=mean("seconds"))


def _cost_cells(cost: PerEpisode) -> list[str]:
    tokens = f"{cost.tokens:,.0f}" if cost.tokens else ""
    return [tokens, "" if cost.seconds is None else f"{cost.seconds:,.2f}"]


def _dollars(row: SweepRow) -> str:
    return dollars(row.cost) if row.model else ""


def _difference_cells(row: SweepRow) -> list[str]:
    """The episodes, the SR, its change, and what to make of that."""
    scores, change, verdict = (
        row.scores or Scores(episodes=0),
        "",
        "other episodes" * bool(row.baseline),
    )
    if difference := row.sr_difference:
        change = with_interval(difference.mean, difference.interval, sign="+")
        direction = "better" if difference.mean > 0 else "worse"
        verdict = noise_verdict(difference, row.paired_paths) or direction
        verdict += f", on {plural(row.paired_episodes, 'common episode')}" * row.is_partly_paired
    sr = _NO_FIGURE if scores.sr is None else with_interval(scores.sr, scores.intervals.get("sr"))
    return [f"{scores.episodes:,}", sr, change, verdict]
