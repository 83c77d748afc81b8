"""The scout's training loop, and its learning curve."""

import gc
import logging
import math
import random
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pydantic import BaseModel

from roomwalk.progress import Progress
from roomwalk.scout.model import ScoutModel
from roomwalk.storage import fingerprint
from roomwalk.training.checkpoints import Checkpoint
from roomwalk.training.muon import Optimisers
from roomwalk.training.recipes import ScoutRecipe
from roomwalk.training.scout.examples import Example, batches_by_length
from roomwalk.training.scout.mixture import GivenRoutes, Mixture
from roomwalk.training.scout.rollouts import assess
from roomwalk.training.scout.teacher import Teacher
from roomwalk.training.scout.vocabulary import lexicon_fingerprint
from roomwalk.training.torch_ops import TorchOps, as_numpy, trainable

log = logging.getLogger(__name__)


class Epoch(BaseModel):
    loss: float
    """Cross-entropy for each episode and member."""
    seconds: float
    sr: float | None = None
    """On the held-out buildings, as is `spl`."""
    spl: float | None = None


class Trainer:
    def __init__(
        self, start: ScoutModel, source: GivenRoutes, recipe: ScoutRecipe, key: str
    ) -> None:
        """`key` names the checkpoint, and must change with the data."""
        self._source, self._recipe = source, recipe
        weights, self._averages = (trainable(start.network.weights) for _ in range(2))
        self._learner = replace(
            start, network=replace(start.network, weights=weights, ops=TorchOps())
        )
        self.model = replace(
            start, network=replace(start.network, weights=as_numpy(self._averages))
        )
        """With a running average of the learner's weights, which is steadier."""
        self._optimisers = Optimisers(
            weights,
            {name for name in weights if "weight" in name},
            recipe.matrix_learning_rate,
            recipe.learning_rate,
            recipe.weight_decay,
        )
        self._batches_per_epoch = math.ceil(source.size / recipe.batch_size)
        key = fingerprint(key, lexicon_fingerprint(start.lexicon), recipe.model_dump_json())
        self.checkpoint = Checkpoint.named(key, [weights, self._averages], self._optimisers.both)

    def fit(self, held_out: Sequence[Example]) -> list[Epoch]:
        """Train, going on from the last whole epoch if there is a checkpoint."""
        history = [
            Epoch(**stored) for stored in (self.checkpoint.restore() or {}).get("epochs", [])
        ]
        epochs, batches = self._recipe.epochs, self._batches_per_epoch
        with Progress("Training", epochs * batches, len(history) * batches) as progress:
            for number in range(len(history), epochs):
                epoch = self._train_epoch(number, progress)
                if held_out:
                    epoch.sr, epoch.spl = assess(self.model, held_out)
                history.append(epoch)
                self.checkpoint.save({"epochs": [epoch.model_dump() for epoch in history]})
                scores = f", held-out SR {epoch.sr:.1f}, SPL {epoch.spl:.1f}" if held_out else ""
                log.info(f"Epoch {number + 1} of {epochs}: loss {epoch.loss:.2f}{scores}")
        return history

    def _train_epoch(self, number: int, progress: Progress) -> Epoch:
        started = time.monotonic()
        # Seeded by the epoch, so that a resumed run draws what an unbroken one would.
        rng = random.Random(f"{self._recipe.seed}/{number}")
        torch.manual_seed(rng.getrandbits(63))
        # In the very first epoch its own moves are noise, and teach nothing.
        exploring = self._recipe.exploring * (number > 0 or isinstance(self._source, Mixture))
        total = 0.0
        batches = batches_by_length(self._source.draw(number, rng), self._recipe.batch_size, rng)
        gc.collect()
        gc.freeze()  # Else a tenth of the time goes on searching the buildings for garbage.
        try:
            for index, examples in enumerate(batches):
                teacher = Teacher(self._learner, examples, exploring, rng)
                total += self._learn(teacher, number * self._batches_per_epoch + index + 1)
                progress.advance()
        finally:
            gc.unfreeze()
        return Epoch(loss=total / self._batches_per_epoch, seconds=time.monotonic() - started)

    def _learn(self, teacher: Teacher, step: int) -> float:
        recipe, network = self._recipe, self._learner.network
        choices, progress = teacher.losses()
        self._optimisers.step(
            choices + recipe.progress_loss * progress,
            done=step / (recipe.epochs * self._batches_per_epoch + 1),
            longest_gradient=5 * network.config.members**0.5,
        )
        with torch.no_grad():
            for name, average in self._averages.items():
                average.lerp_(network.weights[name], max(0.02, 2 / (step + 1)))
        return choices.item() / network.config.members


def plot_curve(history: Sequence[Epoch], path: Path) -> None:
    was_measured = history[0].sr is not None
    figure = Figure(figsize=(8 if was_measured else 4.5, 3), layout="constrained")
    panels = figure.subplots(1, 1 + was_measured, squeeze=False)[0]
    numbers = range(1, len(history) + 1)
    panels[0].plot(numbers, [epoch.loss for epoch in history], marker=".")
    panels[0].set_title("Training loss (it explores from epoch 2)", fontsize=10)
    if was_measured:
        panels[1].plot(
            numbers, [epoch.sr for epoch in history], marker="o", markersize=4, label="SR"
        )
        panels[1].plot(
            numbers, [epoch.spl for epoch in history], marker="s", markersize=4, label="SPL"
        )
        panels[1].set_title("Held-out buildings (%)", fontsize=10)
        panels[1].legend(frameon=False)
    for panel in panels:
        panel.set_xlabel("Epoch")
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.3)
    figure.savefig(path, dpi=110)
