"""How often a pruner keeps the way that the reference path takes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch

from roomwalk.agents.pruning import DirectionScorer, ranked_sectors
from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.statistics import Interval, rate_interval
from roomwalk.retrieval.candidates import CandidateRetriever
from roomwalk.training.retriever_examples import embed_examples
from roomwalk.world.episode import Episode
from roomwalk.world.geometry import SECTOR_COUNT

CUTOFFS = (1, 2, 3, 5)


@dataclass(frozen=True)
class Recall:
    steps: int
    percent: dict[int, float]
    """By the number of directions kept."""
    intervals: dict[int, Interval]

    def __str__(self) -> str:
        return ", ".join(f"top {kept}: {value:.1f}%" for kept, value in self.percent.items())


def scorer_recall(
    data: DataFolder, episodes: Sequence[Episode], new_scorer: Callable[[str], DirectionScorer]
) -> Recall:
    ranks = []
    for episode in episodes:
        scorer = new_scorer(episode.instruction)
        walk = data.building(episode.scan).observe_along(episode.path, episode.heading)
        for here, there in pairwise(walk):
            occupied = [bool(here.candidates_in(each)) for each in range(SECTOR_COUNT)]
            ranking = ranked_sectors(scorer.score(here), occupied)
            ranks.append(ranking.index(here.candidate(there.viewpoint).sector))
    return _recall(ranks, episodes)


def retriever_recall(
    data: DataFolder, episodes: Sequence[Episode], retriever: CandidateRetriever
) -> Recall:
    """As `scorer_recall`, but in batches and from the embedding cache."""
    examples = embed_examples(data, episodes, retriever.embedder)
    with torch.inference_mode():
        batches = torch.arange(len(examples)).split(1024)
        scores = torch.cat([retriever.head(*examples.inputs(rows)) for rows in batches])
    steps = zip(scores.tolist(), examples.occupied.tolist(), examples.labels.tolist(), strict=True)
    ranks = [ranked_sectors(each, occupied).index(label) for each, occupied, label in steps]
    return _recall(ranks, episodes)


def _recall(ranks: Sequence[int], episodes: Iterable[Episode]) -> Recall:
    routes = [episode.route for episode in episodes for _ in episode.path[1:]]
    hits = {kept: [100.0 * (rank < kept) for rank in ranks] for kept in CUTOFFS}
    return Recall(
        steps=len(ranks),
        percent={kept: sum(each) / len(each) for kept, each in hits.items()},
        intervals={
            kept: rate_interval(each, routes) for kept, each in hits.items() if len(set(routes)) > 1
        },
    )
