"""The speaker's training loop."""

import logging
import math
import random
from collections.abc import Sequence
from statistics import fmean

import torch

from roomwalk.data.folder import DataFolder
from roomwalk.progress import Progress
from roomwalk.scout.lexicon import Lexicon
from roomwalk.storage import fingerprint
from roomwalk.training.checkpoints import Checkpoint
from roomwalk.training.muon import Optimisers
from roomwalk.training.scout.examples import Variations, batches_by_length, examples_of
from roomwalk.training.scout.speaker import Speaker
from roomwalk.training.scout.vocabulary import lexicon_fingerprint
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)

_BATCH_SIZE = 48


class SpeakerTrainer:
    def __init__(
        self,
        data: DataFolder,
        episodes: Sequence[Episode],
        lexicon: Lexicon,
        epochs: int,
        seed: int,
    ) -> None:
        self._data, self._episodes, self._epochs, self._seed = data, episodes, epochs, seed
        torch.manual_seed(seed)
        self.speaker = Speaker(lexicon, [episode.instruction for episode in episodes])
        weights = dict(self.speaker.named_parameters())
        matrices = {name for name in weights if not name.startswith(("word_vectors", "out"))}
        self._optimisers = Optimisers(weights, matrices, 6e-3, 6e-3, 0.05)
        key = fingerprint(
            data.fingerprint(episodes), lexicon_fingerprint(lexicon), f"speaker/{epochs}/{seed}"
        )
        self.checkpoint = Checkpoint.named(key, [weights], self._optimisers.both)

    def fit(self, held_out: Sequence[Episode]) -> Speaker:
        """Train, going on from the last whole epoch if there is a checkpoint."""
        finished = (self.checkpoint.restore() or {}).get("epochs", 0)
        variations = Variations(self._data)
        size = math.ceil(len(self._episodes) / _BATCH_SIZE)
        with Progress("Training the speaker", self._epochs * size, finished * size) as progress:
            for number in range(finished, self._epochs):
                rng = random.Random(f"speaker/{self._seed}/{number}")
                torch.manual_seed(rng.getrandbits(63))
                examples = [
                    variations.mirror(example) if rng.random() < 0.5 else example
                    for example in examples_of(self._data, self._episodes)
                ]
                self.speaker.train()
                for index, batch in enumerate(batches_by_length(examples, _BATCH_SIZE, rng)):
                    done = (number * size + index + 1) / (self._epochs * size + 1)
                    self._optimisers.step(self.speaker.loss(batch), done, longest_gradient=1)
                    progress.advance()
                self.checkpoint.save({"epochs": number + 1})
                loss = f": held-out loss {self._loss(held_out):.3f}" if held_out else ""
                log.info(f"Speaker, epoch {number + 1} of {self._epochs}{loss}")
        return self.speaker

    @torch.no_grad()
    def _loss(self, episodes: Sequence[Episode]) -> float:
        self.speaker.eval()
        batches = batches_by_length(
            examples_of(self._data, episodes), _BATCH_SIZE, random.Random(0)
        )
        return fmean(self.speaker.loss(batch).item() for batch in batches)
