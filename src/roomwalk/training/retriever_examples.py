"""Reference paths as the candidate retriever's examples: one for each move of each instruction."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from roomwalk.agents.wording import direction_text, history_line
from roomwalk.data.folder import DataFolder
from roomwalk.retrieval.candidates import context_text
from roomwalk.retrieval.embedder import Embedder, embed_cached
from roomwalk.world.episode import Episode
from roomwalk.world.geometry import SECTOR_COUNT


@dataclass(frozen=True)
class Examples:
    vectors: Tensor
    """The embedding of each distinct text. The next two fields index it."""
    contexts: Tensor
    directions: Tensor
    occupied: Tensor
    """For each example and sector, whether a viewpoint lies that way."""
    labels: Tensor
    """The sector that holds the reference path's next viewpoint."""

    def __len__(self) -> int:
        return len(self.labels)

    def inputs(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        return self.vectors[self.contexts[rows]], self.vectors[self.directions[rows]]


def embed_examples(data: DataFolder, episodes: Sequence[Episode], embedder: Embedder) -> Examples:
    texts: dict[str, int] = {}

    def row_of(text: str) -> int:
        return texts.setdefault(text, len(texts))

    contexts, directions, occupied, labels = [], [], [], []
    sectors = range(SECTOR_COUNT)
    for episode in episodes:
        history: list[str] = []
        walk = data.building(episode.scan).observe_along(episode.path, episode.heading)
        for here, there in pairwise(walk):
            move = here.candidate(there.viewpoint)
            contexts.append(row_of(context_text(embedder, episode.instruction, history)))
            directions.append([row_of(direction_text(here, sector)) for sector in sectors])
            occupied.append([bool(here.candidates_in(sector)) for sector in sectors])
            labels.append(move.sector)
            history.append(history_line(move, there))
    vectors = torch.from_numpy(embed_cached(embedder, list(texts), "Embedding"))
    return Examples(vectors, *map(torch.tensor, (contexts, directions, occupied, labels)))
