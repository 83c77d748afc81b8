"""How often each pruner keeps the direction of the reference path's next viewpoint.

python -m benchmarks.pruner_recall [SPLIT] [PRUNER...]
"""

import sys
from itertools import pairwise

from roomwalk.agents.parts.pruning import FrontalScorer
from roomwalk.data.folder import DataFolder
from roomwalk.retrieval.candidates import SHIPPED_HEAD, CandidateRetriever
from roomwalk.scout.acts import Act
from roomwalk.scout.model import SHIPPED_SCOUT, ScoutModel
from roomwalk.scout.walker import Walker
from roomwalk.training.retriever import retriever_recall, scorer_recall


def among_three_viewpoints(data, episodes, scout):
    """Stricter than three directions, since a direction may hold several viewpoints."""
    hits = []
    for episode in episodes:
        walker = Walker(scout, episode.instruction)
        for here, there in pairwise(
            data.building(episode.scan).observe_along(episode.path, episode.heading)
        ):
            probabilities = walker.weigh(here)
            ranking = sorted(
                (-probabilities.get(Act(each.id, False), 0), each.id) for each in here.candidates
            )
            hits.append(there.viewpoint in [name for _, name in ranking[:3]])
    return 100 * sum(hits) / len(hits)


def main(split="val_unseen", *names):
    data = DataFolder()
    episodes, scout = data.split(split), ScoutModel.load(SHIPPED_SCOUT)
    recalls = {
        "frontal": lambda: scorer_recall(data, episodes, lambda _: FrontalScorer()),
        "retriever": lambda: retriever_recall(
            data, episodes, CandidateRetriever.load(SHIPPED_HEAD)
        ),
        "scout": lambda: scorer_recall(data, episodes, lambda text: Walker(scout, text)),
    }
    for name in names or recalls:
        recall = recalls[name]()
        cells = [
            f"top {kept}: {percent:.1f} ({low:.1f} to {high:.1f})"
            for kept, percent in recall.percent.items()
            for low, high in [recall.intervals[kept]]
        ]
        print(f"{name:<10}", f"{recall.steps} steps", *cells, sep="  ", flush=True)
    if not names:
        print(f"scout, top 3 viewpoints: {among_three_viewpoints(data, episodes, scout):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
