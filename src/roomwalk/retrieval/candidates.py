"""The candidate retriever (equations 9 to 11 of the retrieval paper)."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from roomwalk.arrays import NUMPY, Array, Floats, Ops, Weights
from roomwalk.encoders.embedder import Embedder, load_embedder
from roomwalk.weights import SHIPPED, read_weights, rebuilding, write_weights
from roomwalk.weights.layout import Layout, checked_weights, linear_layout

SHIPPED_HEAD = SHIPPED / "candidate_retriever.safetensors"
FORMAT_VERSION = 1
_KIND = "candidate retriever"


def score_directions(ops: Ops, weights: Weights, context: Array, directions: Array) -> Array:
    """An MLP on the pair [context; direction].

    (..., size) and (..., directions, size) give (..., directions) scores.
    """
    size = context.shape[-1]
    for_context, for_direction = ops.split(weights["hidden.weight"], [size, size], 1)
    # Equal to one layer on the joined pair, without repeating the context for each direction.
    joined = (context @ for_context.T)[..., None, :] + directions @ for_direction.T
    # A unit vector's entries are too small for a learning rate of 2e-5 to get anywhere.
    hidden = (joined * size**0.5 + weights["hidden.bias"]).clip(min=0)
    return ops.linear(weights, "out", hidden)[..., 0]


def head_layout(embedding_size: int, width: int) -> Layout:
    return linear_layout("hidden", 2 * embedding_size, width) | linear_layout("out", width, 1)


def context_text(embedder: Embedder, instruction: str, history: Sequence[str]) -> str:
    """Instruction and history, less as many of the oldest steps as the embedder cannot read."""
    for oldest in range(len(history)):
        text = " ".join([instruction, *history[oldest:]])
        if embedder.reads_whole(text):
            return text
    return instruction


class CandidateRetriever:
    def __init__(self, weights: Weights, embedder: Embedder) -> None:
        self.weights = weights
        self.embedder = embedder

    def probabilities(
        self, instruction: str, history: Sequence[str], directions: Sequence[str]
    ) -> Floats:
        """For each direction, the probability that the route goes on that way."""
        context = self.embedder.embed([context_text(self.embedder, instruction, history)])[0]
        vectors = self.embedder.embed(directions)
        scores = score_directions(NUMPY, self.weights, context, vectors)
        probabilities: Floats = NUMPY.softmax(scores)
        return probabilities

    def save(self, path: Path, about: Mapping[str, object]) -> None:
        metadata = {"embedder": self.embedder.name, **about}
        write_weights(path, _KIND, FORMAT_VERSION, self.weights, metadata)

    @classmethod
    def load(cls, path: Path) -> "CandidateRetriever":
        tensors, metadata = read_weights(path, _KIND, FORMAT_VERSION)
        with rebuilding(path):
            width, pair_size = tensors["hidden.weight"].shape
            weights = checked_weights(head_layout(pair_size // 2, width), tensors)
            return cls(weights, load_embedder(metadata["embedder"]))
