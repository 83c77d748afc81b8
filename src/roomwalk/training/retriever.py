"""Fitting the candidate retriever by imitation (equation 12 of the retrieval paper)."""

import logging
from collections.abc import Sequence

import torch
from torch.nn.functional import cross_entropy

from roomwalk.data.folder import DataFolder
from roomwalk.progress import Progress
from roomwalk.retrieval.candidates import CandidateRetriever, ScoringHead
from roomwalk.retrieval.embedder import load_embedder
from roomwalk.storage import fingerprint
from roomwalk.training.checkpoints import Checkpoint
from roomwalk.training.retriever_examples import Examples, embed_examples
from roomwalk.training.retriever_recipe import RetrieverRecipe
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)


def fit_retriever(
    data: DataFolder, episodes: Sequence[Episode], recipe: RetrieverRecipe
) -> CandidateRetriever:
    embedder = load_embedder(recipe.embedder)
    examples = embed_examples(data, episodes, embedder)
    torch.manual_seed(recipe.seed)
    head = ScoringHead(examples.vectors.shape[1], recipe.width)
    optimiser = torch.optim.AdamW(head.parameters(), recipe.learning_rate)
    key = fingerprint(data.fingerprint(episodes), recipe.model_dump_json())
    checkpoint = Checkpoint.named(key, [head], [optimiser])
    done = (checkpoint.restore() or {"epochs": 0})["epochs"]
    with Progress("Training", recipe.epochs, done) as progress:
        for epoch in range(done, recipe.epochs):
            # Seeded by the epoch, so that a resumed run sees the batches of an unbroken one.
            shuffle = torch.Generator().manual_seed(recipe.seed * 1000 + epoch)
            batches = torch.randperm(len(examples), generator=shuffle).split(recipe.batch_size)
            loss = sum(_learn(head, optimiser, examples, rows) for rows in batches) / len(batches)
            checkpoint.save({"epochs": epoch + 1})
            log.info(f"Epoch {epoch + 1} of {recipe.epochs}: loss {loss:.3f}")
            progress.advance()
    checkpoint.path.unlink()
    return CandidateRetriever(head, embedder)


def _learn(
    head: ScoringHead, optimiser: torch.optim.Optimizer, examples: Examples, rows: torch.Tensor
) -> float:
    loss = cross_entropy(head(*examples.inputs(rows)), examples.labels[rows])
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return loss.item()
