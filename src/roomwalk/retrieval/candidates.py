"""The candidate retriever (equations 9 to 11 of the retrieval paper)."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from roomwalk.encoders.embedder import Embedder, load_embedder
from roomwalk.encoders.files import Vectors
from roomwalk.weights import SHIPPED, read_weights, rebuilding, write_weights

SHIPPED_HEAD = SHIPPED / "candidate_retriever.safetensors"
FORMAT_VERSION = 1
_KIND = "candidate retriever"


class ScoringHead(nn.Module):
    """An MLP on the pair [context; direction]."""

    def __init__(self, embedding_size: int, width: int) -> None:
        super().__init__()
        self.hidden = nn.Linear(2 * embedding_size, width)
        self.out = nn.Linear(width, 1)

    def forward(self, context: Tensor, directions: Tensor) -> Tensor:
        """(..., size) and (..., directions, size) give (..., directions) scores."""
        size = context.shape[-1]
        for_context, for_direction = self.hidden.weight.split(size, dim=1)
        # Equal to one layer on the joined pair, without repeating the context for each direction.
        joined = (context @ for_context.T).unsqueeze(-2) + directions @ for_direction.T
        # A unit vector's entries are too small for a learning rate of 2e-5 to get anywhere.
        scores: Tensor = self.out(torch.relu(joined * size**0.5 + self.hidden.bias))
        return scores.squeeze(-1)


def context_text(embedder: Embedder, instruction: str, history: Sequence[str]) -> str:
    """Instruction and history, less as many of the oldest steps as the embedder cannot read."""
    for oldest in range(len(history)):
        text = " ".join([instruction, *history[oldest:]])
        if embedder.reads_whole(text):
            return text
    return instruction


class CandidateRetriever:
    def __init__(self, head: ScoringHead, embedder: Embedder) -> None:
        self.head = head
        self.embedder = embedder

    def probabilities(
        self, instruction: str, history: Sequence[str], directions: Sequence[str]
    ) -> Vectors:
        """For each direction, the chance that the route goes on that way."""
        context = self.embedder.embed([context_text(self.embedder, instruction, history)])[0]
        vectors = self.embedder.embed(directions)
        with torch.inference_mode():
            scores = self.head(torch.from_numpy(context), torch.from_numpy(vectors))
        return np.asarray(scores.softmax(-1))

    def save(self, path: Path, about: Mapping[str, object]) -> None:
        metadata = {"embedder": self.embedder.name, **about}
        write_weights(path, _KIND, FORMAT_VERSION, self.head.state_dict(), metadata)

    @classmethod
    def load(cls, path: Path) -> "CandidateRetriever":
        tensors, metadata = read_weights(path, _KIND, FORMAT_VERSION)
        with rebuilding(path):
            width, pair_size = tensors["hidden.weight"].shape
            head = ScoringHead(pair_size // 2, width)
            head.load_state_dict(tensors)
            return cls(head, load_embedder(metadata["embedder"]))
