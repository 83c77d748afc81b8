"""A run's metrics.json and submission.json, made from its outcomes."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import get_args

from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.predictions import rxr_entry, submission_entry
from roomwalk.evaluation.ledger import Ledger
from roomwalk.evaluation.records import End, Outcome, RunSummary
from roomwalk.evaluation.run_folder import METRICS, SUBMISSION
from roomwalk.evaluation.statistics import score_episodes
from roomwalk.llm.chat import Usage
from roomwalk.storage import write_json, write_text
from roomwalk.world.benchmarks import RXR
from roomwalk.world.episode import Episode

_RXR_SUBMISSION = "submission.jsonl"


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
    submission = [submission_entry(each, path, data.graph(each.scan)) for each, path in walks]
    write_json(folder / SUBMISSION, submission, indent=None)
    if any(episode.benchmark == RXR for episode in episodes):
        lines = (json.dumps(rxr_entry(*walk)) + "\n" for walk in walks)
        write_text(folder / _RXR_SUBMISSION, "".join(lines))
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
