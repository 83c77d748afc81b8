"""An episode without its steps: what tables need, small enough to keep for a whole run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Self

from roomwalk.errors import InputError
from roomwalk.evaluation.failures import FAILURES, Failure
from roomwalk.evaluation.metrics import Metrics
from roomwalk.evaluation.records import EpisodeRecord, Outcome
from roomwalk.evaluation.statistics import Scores, average
from roomwalk.world.episode import Episode

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, slots=True)
class EpisodeResult:
    episode: Episode
    outcome: Outcome
    failures: Sequence[Failure]
    """Empty for a success, and for an episode that was not scored."""

    @classmethod
    def of(cls, record: EpisodeRecord) -> Self:
        return cls(record.episode(), record.outcome(), record.failures)

    def flat(self) -> dict[str, object]:
        """One row of a table. `failure` is the first kind that applies."""
        outcome = self.outcome
        return {
            "instr_id": outcome.instr_id,
            "scan": self.episode.scan,
            "instruction": self.episode.instruction,
            "end": outcome.end,
            "failure": next(iter(self.failures), None),
            **{kind: kind in self.failures for kind in FAILURES},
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
        [result.outcome.metrics for result in results if result.outcome.metrics],
        [result.episode.route for result in results if result.outcome.metrics],
    )


def to_dataframe(rows: Iterable[Mapping[str, object]]) -> "DataFrame":
    try:
        from pandas import DataFrame
    except ImportError:
        raise InputError("A DataFrame needs pandas. Install it with: pip install pandas") from None
    return DataFrame(list(rows))
