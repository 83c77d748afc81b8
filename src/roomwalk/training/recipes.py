"""The settings of `roomwalk train`."""

from pathlib import Path

from pydantic import Field

from roomwalk.encoders.minilm import MINILM
from roomwalk.scout.network import NetworkConfig
from roomwalk.settings import Settings


class ScoutRecipe(NetworkConfig):
    epochs: int = Field(default=3, ge=1)
    """Of the first stage, on the given routes alone."""
    mixed_epochs: int = Field(default=10, ge=0)
    """Of the second stage, on every kind of command, in batches of twice the size."""
    speaker_epochs: int = Field(default=6, ge=1)
    """Of the speaker, which writes new instructions for the second stage."""
    spoken: float = Field(default=0.6, ge=0, le=1)
    """The share of the second stage's routes that are new paths, described by the speaker. Those
    that the first stage's scout cannot follow give way to people's routes."""
    closing_share: float = Field(default=0.5, ge=0, le=1)
    """The share of the second stage's epochs, at its end, that leave the speaker's routes out."""
    start_from: Path | None = None
    """A scout's weights, which take the place of the first stage and set the network's shape."""
    labels: Path | None = None
    """The folder of REVERIE_train*.json, BBoxes.json and house_pano_info.json, if not --data."""
    batch_size: int = Field(default=64, ge=1)
    learning_rate: float = Field(default=3e-3, gt=0)
    matrix_learning_rate: float = Field(default=6e-3, gt=0)
    """Muon's, for the weight matrices. AdamW trains the rest."""
    weight_decay: float = Field(default=0.05, ge=0)
    exploring: float = Field(default=0.4, ge=0, le=1)
    """The share of episodes in which it mostly samples its moves, to learn from its mistakes."""
    progress_loss: float = Field(default=1.0, ge=0)
    """How hard attention is pulled to keep pace with the walk through the instruction."""
    held_out_buildings: int | None = Field(default=None, ge=0)
    """Leave this many buildings out of training, to measure each epoch and to fit when to go back
    and stop. By default, one in fifteen."""
    seed: int = 0

    @property
    def spoken_by_epoch(self) -> list[float]:
        closing = round(self.closing_share * self.mixed_epochs)
        return [self.spoken] * (self.mixed_epochs - closing) + [0.0] * closing

    @property
    def network(self) -> NetworkConfig:
        return NetworkConfig(**self.model_dump(include=set(NetworkConfig.model_fields)))


class RetrieverRecipe(Settings):
    """The first four are the paper's."""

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
