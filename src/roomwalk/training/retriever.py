"""Fitting the candidate retriever by imitation (the retrieval paper's equation 12); its recall."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import cross_entropy

from roomwalk.agents.parts.pruning import DirectionScorer, ranked_sectors
from roomwalk.agents.parts.wording import direction_text, history_line
from roomwalk.arrays import NUMPY, Floats, Integers, Weights
from roomwalk.data.folder import DataFolder
from roomwalk.encoders.embedder import Embedder, embed_cached, load_embedder
from roomwalk.evaluation.selection import Selection
from roomwalk.evaluation.statistics import Interval, rate_interval
from roomwalk.progress import Progress
from roomwalk.retrieval.candidates import (
    CandidateRetriever,
    context_text,
    head_layout,
    score_directions,
)
from roomwalk.storage import fingerprint
from roomwalk.training.checkpoints import Checkpoint
from roomwalk.training.recipes import RetrieverRecipe
from roomwalk.training.torch_ops import TorchOps, as_numpy, trainable
from roomwalk.weights import provenance
from roomwalk.weights.layout import initial_weights
from roomwalk.world.episode import Episode, hold_out_buildings
from roomwalk.world.geometry import SECTOR_COUNT

log = logging.getLogger(__name__)

CUTOFFS = (1, 2, 3, 5)


@dataclass(frozen=True)
class Examples:
    vectors: Floats
    """The embedding of each distinct text. The next two fields index it."""
    contexts: Integers
    directions: Integers
    occupied: NDArray[np.bool_]
    """For each example and sector, whether a viewpoint lies that way."""
    labels: Integers
    """The sector that holds the reference path's next viewpoint."""

    def __len__(self) -> int:
        return len(self.labels)

    def inputs(self, rows: Integers) -> tuple[Floats, Floats]:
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
    vectors = embed_cached(embedder, list(texts), "Embedding")
    return Examples(vectors, *map(np.array, (contexts, directions, occupied, labels)))


def train_and_save(out: Path, chosen: Selection, recipe: RetrieverRecipe) -> None:
    train, held_out = hold_out_buildings(chosen.episodes, recipe.held_out_buildings)
    retriever = fit_retriever(chosen.data, train, recipe)
    retriever.save(out, {"recipe": recipe.model_dump(), **provenance(train)})
    if held_out:
        log.info(f"Held-out recall, {retriever_recall(chosen.data, held_out, retriever)}")


def fit_retriever(
    data: DataFolder, episodes: Sequence[Episode], recipe: RetrieverRecipe
) -> CandidateRetriever:
    embedder = load_embedder(recipe.embedder)
    examples = embed_examples(data, episodes, embedder)
    head = trainable(
        initial_weights(head_layout(examples.vectors.shape[1], recipe.width), recipe.seed)
    )
    optimiser = torch.optim.AdamW(head.values(), recipe.learning_rate)
    key = fingerprint(data.fingerprint(episodes), recipe.model_dump_json())
    checkpoint = Checkpoint.named(key, [head], [optimiser])
    done = (checkpoint.restore() or {"epochs": 0})["epochs"]
    with Progress("Training", recipe.epochs, done) as progress:
        for epoch in range(done, recipe.epochs):
            # Seeded by the epoch, so that a resumed run sees the batches of an unbroken one.
            shuffle = torch.Generator().manual_seed(recipe.seed * 1000 + epoch)
            batches = torch.randperm(len(examples), generator=shuffle).split(recipe.batch_size)
            loss = sum(_learn(head, optimiser, examples, rows.numpy()) for rows in batches) / len(
                batches
            )
            checkpoint.save({"epochs": epoch + 1})
            log.info(f"Epoch {epoch + 1} of {recipe.epochs}: loss {loss:.3f}")
            progress.advance()
    checkpoint.path.unlink()
    return CandidateRetriever(as_numpy(head), embedder)


def _learn(
    head: Weights, optimiser: torch.optim.Optimizer, examples: Examples, rows: Integers
) -> float:
    scores = score_directions(TorchOps(), head, *map(torch.from_numpy, examples.inputs(rows)))
    loss = cross_entropy(scores, torch.from_numpy(examples.labels[rows]))
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()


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
            occupied = [bool(here.candidates_in(sector)) for sector in range(SECTOR_COUNT)]
            ranking = ranked_sectors(scorer.score(here), occupied)
            ranks.append(ranking.index(here.candidate(there.viewpoint).sector))
    return _recall(ranks, episodes)


def retriever_recall(
    data: DataFolder, episodes: Sequence[Episode], retriever: CandidateRetriever
) -> Recall:
    """As `scorer_recall`, but in batches and from the embedding cache."""
    examples = embed_examples(data, episodes, retriever.embedder)
    batches = np.array_split(np.arange(len(examples)), 1 + len(examples) // 1024)
    scores = np.concatenate(
        [score_directions(NUMPY, retriever.weights, *examples.inputs(rows)) for rows in batches]
    )
    steps = zip(scores.tolist(), examples.occupied.tolist(), examples.labels.tolist(), strict=True)
    ranks = [ranked_sectors(row, occupied).index(label) for row, occupied, label in steps]
    return _recall(ranks, episodes)


def _recall(ranks: Sequence[int], episodes: Iterable[Episode]) -> Recall:
    routes = [episode.route for episode in episodes for _ in episode.path[1:]]
    hits = {kept: [100.0 * (rank < kept) for rank in ranks] for kept in CUTOFFS}
    return Recall(
        steps=len(ranks),
        percent={kept: sum(values) / len(values) for kept, values in hits.items()},
        intervals={
            kept: rate_interval(values, routes)
            for kept, values in hits.items()
            if len(set(routes)) > 1
        },
    )
