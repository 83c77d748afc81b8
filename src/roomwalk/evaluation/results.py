"""An episode without its steps: what tables need, small enough to keep for a whole run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from roomwalk.errors import InputError
from roomwalk.evaluation.metrics import Metrics
from roomwalk.evaluation.records import EpisodeRecord, Outcome
from roomwalk.evaluation.statistics import Scores, average
from roomwalk.world.episode import Episode

if TYPE_CHECKING:
    from pandas import DataFrame


Failure = Literal[
    "invalid_reply",
    "not_found",
    "passed_goal",
    "right_way_pruned",
    "looped",
    "wrong_first_move",
    "stopped_early",
    "out_of_steps",
    "strayed",
]


class FailureText(NamedTuple):
    title: str
    meaning: str


FAILURES: dict[Failure, FailureText] = {
    "invalid_reply": FailureText(
        "Invalid reply", "The model named no option, even when corrected."
    ),
    "not_found": FailureText("Not found", "It said that the building has no such place."),
    "passed_goal": FailureText("Passed the goal", "It was in the goal zone, and walked on."),
    "right_way_pruned": FailureText(
        "Right way pruned", "The next move of the reference path was not offered."
    ),
    "looped": FailureText("Looped", "It walked an edge twice in the same direction."),
    "wrong_first_move": FailureText(
        "Wrong first move", "It got no further on the reference path than the start."
    ),
    "stopped_early": FailureText("Stopped early", "It stopped on the reference path, too soon."),
    "out_of_steps": FailureText("Out of steps", "It was on the reference path at the step limit."),
    "strayed": FailureText("Strayed later", "It followed part of the reference path, and left it."),
}
"""In the order in which they are tried. A failure has the first kind that fits."""


def failure_kind(record: EpisodeRecord) -> Failure | None:
    """None for a success, and for an episode that was not scored."""
    if record.metrics is None or record.metrics.sr:
        return None
    walked = set(record.path)
    furthest = max(index for index, each in enumerate(record.reference) if each in walked)
    moves = list(pairwise(record.path))
    if record.end in ("invalid_reply", "not_found"):
        return record.end
    if record.metrics.osr:
        return "passed_goal"
    if any(_was_pruned(record, *move) for move in pairwise(record.reference[furthest:][:2])):
        return "right_way_pruned"
    if len(set(moves)) < len(moves):
        return "looped"
    if moves and furthest == 0:
        return "wrong_first_move"
    if record.path[-1] in record.reference:
        return "stopped_early" if record.end == "finished" else "out_of_steps"
    return "strayed"


def _was_pruned(record: EpisodeRecord, here: str, ahead: str) -> bool:
    return any(
        option.id == ahead and option.sector in step.pruned_sectors
        for step in record.steps
        if step.viewpoint == here
        for option in step.options
    )


@dataclass(frozen=True, slots=True)
class EpisodeResult:
    episode: Episode
    outcome: Outcome
    failure: Failure | None

    @classmethod
    def of(cls, record: EpisodeRecord) -> Self:
        return cls(record.episode(), record.outcome(), failure_kind(record))

    def flat(self) -> dict[str, object]:
        """One row of a table."""
        outcome = self.outcome
        return {
            "instr_id": outcome.instr_id,
            "scan": self.episode.scan,
            "instruction": self.episode.instruction,
            "end": outcome.end,
            "failure": self.failure,
            "error": outcome.error,
            **{name: getattr(outcome.metrics, name, None) for name in Metrics.model_fields},
            **asdict(outcome.usage),
            "seconds": outcome.seconds,
            "path": outcome.path,
            "reference": list(self.episode.path),
        }


def scores_of(results: Sequence[EpisodeResult]) -> Scores:
    """The means over those that were scored."""
    return average(
        [each.outcome.metrics for each in results if each.outcome.metrics],
        [each.episode.route for each in results if each.outcome.metrics],
    )


def to_dataframe(rows: Iterable[Mapping[str, object]]) -> "DataFrame":
    try:
        from pandas import DataFrame
    except ImportError:
        raise InputError("A DataFrame needs pandas. Install it with: pip install pandas") from None
    return DataFrame(list(rows))
