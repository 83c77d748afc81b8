"""Is an instruction one whole route, as R2R's are? Word order tells, so an LSTM reads it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from roomwalk.scout.lexicon import WORD_SIZE, Lexicon

_USUAL_WORDS = 30


class RouteClassifier(nn.Module):
    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__()
        self._vectors = torch.from_numpy(lexicon.arrays["instruction_vectors"])
        self.words = nn.Linear(WORD_SIZE, 32)
        self.reader = nn.LSTM(32, 48, batch_first=True)
        self.out = nn.Linear(48 + 1, 1)

    def forward(self, sentences: Sequence[Sequence[int]]) -> Tensor:
        """The log-odds for each."""
        lengths = torch.tensor([len(each) for each in sentences])
        tokens = pad_sequence([torch.tensor(each) for each in sentences], batch_first=True)
        words = functional.dropout(self.words(self._vectors)[tokens], 0.1, self.training)
        last = self.reader(words)[0][torch.arange(len(sentences)), lengths - 1]
        log_odds: Tensor = self.out(torch.cat([last, (lengths[:, None] / _USUAL_WORDS).log()], 1))
        return log_odds[:, 0]
