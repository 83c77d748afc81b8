"""A sweep's results, with a paper's figures beside them."""

from pydantic import BaseModel

from roomwalk.evaluation.metrics import LENGTHS, RATES
from roomwalk.evaluation.statistics import Difference, Scores
from roomwalk.report.chart import Bars
from roomwalk.report.comparison import DEVIATION_NOTE, difference_fields, noise_verdict
from roomwalk.report.naming import leading_first, marked, metric_titles, plural
from roomwalk.report.tables import Column, Format, Table, Tabulated, figure, signed_interval

_PAPER_METRICS = ("tl", "ne", "sr", "osr", "spl")


class SweepRow(BaseModel):
    name: str
    split: str
    marks: list[str] = []
    model: str | None = None
    folder: str | None = None
    scores: Scores | None = None
    seeds: int = 1
    deviations: dict[str, float] = {}
    """With repeats: by metric, the sample standard deviation of the seeds' means."""
    problem: str | None = None
    """Why the row was not run, or is incomplete."""
    was_refused: bool = False
    """It could not start, as opposed to being stopped on the way."""
    tokens_per_episode: float | None = None
    seconds_per_episode: float | None = None
    cost: float | None = None
    baseline: str | None = None
    """The first row that was scored on this split."""
    sr_difference: Difference | None = None
    """From the baseline, on the episodes that both scored. None if they were given others."""
    paired_episodes: int = 0
    paired_paths: int = 0
    is_partly_paired: bool = False
    """One of the two has a score that the other lacks."""
    paper: dict[str, float] = {}


class SweepTable(Tabulated):
    title: str
    conditions: str
    """The data and the models."""
    notes: list[str]
    rows: list[SweepRow]

    @property
    def is_complete(self) -> bool:
        return not any(row.problem for row in self.rows)

    def _tables(self, format: Format) -> list[Table]:
        splits = list(dict.fromkeys(row.split for row in self.rows))
        return [
            self._table(split, has_notes=format == "latex" or split == splits[-1])
            for split in splits
        ]

    def _table(self, split: str, has_notes: bool) -> Table:
        rows = [row for row in self.rows if row.split == split]
        first = next((row.scores for row in rows if row.scores), Scores(episodes=0))
        metrics = leading_first(first.leading_metrics, _PAPER_METRICS)
        titles = [metric_titles(first.length_unit)[name] for name in metrics]
        lines = []
        for row in rows:
            lines.append(_own_line(row, metrics))
            if row.paper:
                theirs = [figure(row.paper.get(name)).removesuffix(".00") for name in metrics]
                lines.append(["... the paper's figures", "", *theirs, "", ""])
        notes = [f"{row.name}: {row.problem}" for row in rows if row.problem]
        notes += [DEVIATION_NOTE] * any(row.deviations for row in rows)
        if baseline := next((row.baseline for row in rows if row.baseline), None):
            notes.append(f"SR change: from {baseline}, paired by episode, with its 95% interval.")
        columns = [
            Column("Row", is_number=False),
            *map(Column, ["Episodes", *titles, "Tokens/ep."]),
            Column("SR change", is_number=False),
        ]
        return Table(
            f"{self.title}: {split}",
            columns,
            lines,
            notes + [self.conditions, *self.notes] * has_notes,
        )

    def _records(self) -> list[dict[str, object]]:
        records: list[dict[str, object]] = []
        for row in self.rows:
            place: dict[str, object] = {"row": row.name, "split": row.split}
            scores = row.scores or Scores(episodes=0)
            low, high = scores.intervals.get("sr", (None, None))
            records.append(
                place
                | {"source": "ours", "marks": "; ".join(row.marks), "model": row.model}
                | scores.model_dump(include={"episodes", *RATES, *LENGTHS, "length_unit"})
                | {"sr_low": low, "sr_high": high}
                | difference_fields(row.sr_difference, "sr_")
                | {"paired_episodes": row.paired_episodes or None, "seeds": row.seeds}
                | {f"{name}_deviation": each for name, each in row.deviations.items()}
                | row.model_dump(
                    include={
                        "tokens_per_episode",
                        "seconds_per_episode",
                        "cost",
                        "problem",
                        "folder",
                    }
                )
            )
            if row.paper:
                records.append(place | {"source": "paper"} | row.paper)
        return records

    def _bars(self) -> tuple[str, list[Bars]]:
        return f"{self.title}. {self.conditions}", [
            Bars(marked(f"{row.name}, {row.split}", row.marks), row.scores, row.paper)
            for row in self.rows
        ]


def _own_line(row: SweepRow, metrics: list[str]) -> list[str]:
    change = "other episodes" if row.baseline else ""
    if difference := row.sr_difference:
        details = [signed_interval(difference), noise_verdict(difference, row.paired_paths)]
        details += [f"on {plural(row.paired_episodes, 'common episode')}"] * row.is_partly_paired
        change = marked(f"{difference.mean:+.1f}", list(filter(None, details)))
    return [
        marked(row.name, row.marks),
        f"{row.scores.episodes:,}" if row.scores else "not run" if row.was_refused else "stopped",
        *(figure(getattr(row.scores, name, None), row.deviations.get(name)) for name in metrics),
        f"{row.tokens_per_episode:,.0f}" if row.tokens_per_episode else "",
        change,
    ]
