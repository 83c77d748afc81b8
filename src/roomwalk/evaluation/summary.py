"""A run's metrics.json and submission.json, made from its outcomes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from roomwalk.data.benchmarks import submission_files
from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.ledger import Ledger
from roomwalk.evaluation.records import End, Outcome, RunSummary
from roomwalk.evaluation.run_folder import METRICS
from roomwalk.evaluation.statistics import score_episodes
from roomwalk.llm.chat import Usage
from roomwalk.storage import write_json, write_text
from roomwalk.world.episode import Episode


def write_summary(
    folder: Path,
    data: DataFolder,
    episodes: Sequence[Episode],
    outcomes: Mapping[str, Outcome],
    ledger: Ledger,
) -> None:
    # In the episodes' own order, so that the files do not depend on which ended first.
    ended = [(each, outcomes[each.instr_id]) for each in episodes if each.instr_id in outcomes]
    walks = [(episode, outcome.path) for episode, outcome in ended if outcome.end != "error"]
    for name, text in submission_files(walks, data.graph).items():
        write_text(folder / name, text)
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
