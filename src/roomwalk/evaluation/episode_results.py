"""An episode without its steps: what tables need, small enough to keep for a whole run."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Self

from roomwalk.evaluation.failures import Failure, failure_kind
from roomwalk.evaluation.metrics import Metrics
from roomwalk.evaluation.records import EpisodeRecord, Outcome
from roomwalk.evaluation.statistics import Scores, average
from roomwalk.world.episode import Episode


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
