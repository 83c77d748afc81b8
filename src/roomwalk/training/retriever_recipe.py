"""The candidate retriever's training settings. The first four are the paper's."""

from pydantic import Field

from roomwalk.retrieval.embedder import MINILM
from roomwalk.settings import Settings


class RetrieverRecipe(Settings):
    epochs: int = Field(default=10, ge=1)
    batch_size: int = Field(default=32, ge=1)
    learning_rate: float = Field(default=2e-5, gt=0)
    embedder: str = MINILM
    """Stays frozen; only the head is trained."""
    width: int = Field(default=256, ge=1)
    """Of the head's hidden layer."""
    held_out_buildings: int = Field(default=0, ge=0)
    """Leave this many buildings out of training, and report recall on them."""
    seed: int = 0
