"""A run's metrics.json and submission.json, made from its outcomes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from roomwalk.evaluation.ledger import Ledger
from roomwalk.evaluation.metrics import Metrics
from roomwalk.evaluation.records import End, Outcome, RunSummary
from roomwalk.evaluation.run_folder import METRICS, SUBMISSION
from roomwalk.evaluation.statistics import Scores, average
from roomwalk.llm.chat import Usage
from roomwalk.storage import write_json
from roomwalk.world.data_folder import DataFolder
from roomwalk.world.episode import Episode
from roomwalk.world.formats.predictions import submission_entry


def score_episodes(
    data: DataFolder, scored: Sequence[tuple[Episode, Metrics]], absent: int
) -> Scores:
    scores = average([metrics for _, metrics in scored], [each.route for each, _ in scored])
    has_scale = all(data.graph(scan).has_scale for scan in {each.scan for each, _ in scored})
    return scores.model_copy(update={"absent": absent, "length_unit": "m" if has_scale else "hops"})


def write_summary(
    folder: Path,
    data: DataFolder,
    episodes: Sequence[Episode],
    outcomes: Mapping[str, Outcome],
    ledger: Ledger,
) -> None:
    # In the episodes' own order, so that the files do not depend on which ended first.
    ended = [(each, outcomes[each.instr_id]) for each in episodes if each.instr_id in outcomes]
    submission = [
        submission_entry(episode, outcome.path, data.graph(episode.scan))
        for episode, outcome in ended
        if outcome.end != "error"
    ]
    write_json(folder / SUBMISSION, submission, indent=None)
    scored = [(episode, outcome.metrics) for episode, outcome in ended if outcome.metrics]
    counts = Counter(outcome.end for _, outcome in ended)
    summary = RunSummary(
        **vars(score_episodes(data, scored, absent=len(episodes) - len(ended))),
        ends={end: counts[end] for end in get_args(End)},
        usage=sum((outcome.usage for _, outcome in ended), Usage()),
        cached_usage=sum((outcome.cached_usage for _, outcome in ended), Usage()),
        paid_usage=ledger.paid,
        cost=ledger.cost,
        seconds=round(sum(outcome.seconds for _, outcome in ended), 3),
    )
    write_json(folder / METRICS, summary.model_dump(mode="json"))
