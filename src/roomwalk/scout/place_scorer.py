"""A second, smaller network: is a command a goal, and which place is it, if any?"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from roomwalk.scout.lexicon import MOST_WORDS, Floats, Lexicon, split_words
from roomwalk.scout.network import BiLSTM
from roomwalk.scout.place_index import MATCHES, TRAITS, PlaceIndex

_WIDTH = 64
_MATCH_SUMS = 12


def words_of(command: str) -> list[str]:
    """With no punctuation, which says more about who typed it than about what it asks."""
    return [word for word in split_words(command)[:MOST_WORDS] if word.isalnum()] or ["?"]


class PlaceScorer(nn.Module):
    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__()
        self._lexicon = lexicon
        self.words = nn.Linear(lexicon.arrays["vectors"].shape[1], _WIDTH)
        self.reader = BiLSTM(1, _WIDTH)
        self.pooling = nn.Linear(_WIDTH, 1)
        self.is_goal = nn.Sequential(nn.Linear(2 * _WIDTH, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, 1))
        self.in_building = nn.Sequential(nn.Linear(_WIDTH + 2 * MATCHES, _WIDTH), nn.GELU())
        self.gates = nn.Linear(_WIDTH, 2 * MATCHES * _MATCH_SUMS)
        self.sums = nn.Linear(2 * _MATCH_SUMS, _WIDTH)
        self.traits = nn.Linear(TRAITS, _WIDTH)
        self.command = nn.Linear(2 * _WIDTH + 1, 2 * _WIDTH)
        self.place = nn.Sequential(nn.Linear(2 * _WIDTH, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, 1))
        self.nowhere = nn.Sequential(nn.Linear(3 * _WIDTH, _WIDTH), nn.GELU(), nn.Linear(_WIDTH, 1))

    def goal_chances(self, commands: Sequence[str]) -> list[float]:
        """That each names a place to find, and is not a route to follow."""
        _, _, gist = self._read([words_of(each) for each in commands])
        chances: list[float] = self.is_goal(gist).sigmoid().flatten().tolist()
        return chances

    def forward(
        self,
        index: PlaceIndex,
        commands: Sequence[str],
        traits: Floats,
        is_known: Tensor,
        is_whole: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Scores (commands, places and then "none of them"), and the log-odds of being a goal.

        `is_known` (commands, places) hides places in training. `is_whole` says of each command
        whether the known places are all that the building has.
        """
        sentences = [words_of(each) for each in commands]
        words, is_word, gist = self._read(sentences)
        found = np.zeros((*is_known.shape, words.shape[1], MATCHES), np.float32)
        for row, sentence in enumerate(sentences):
            found[row, :, : len(sentence)] = index.matches(sentence)
        matches = torch.from_numpy(found).mul_(is_known[..., None, None])
        best, usual = matches.amax(1), matches.sum(1) / is_known.sum(1)[:, None, None]
        words = self.in_building(torch.cat([words, best, 2 * usual], -1)) * is_word
        # Each word decides how much each way of seeing it counts, also against its best place.
        matches = torch.cat([matches, (matches / (best[:, None] + 0.05)).square()], -1)
        gates = self.gates(words).view(len(commands), -1, _MATCH_SUMS)
        sums = matches.flatten(2) @ gates

        starts, ends = torch.from_numpy(index.links).T

        def around(values: Tensor) -> Tensor:
            """The mean over each place's known neighbours."""
            known = torch.cat([values, torch.ones_like(values[..., :1])], -1) * is_known[..., None]
            total = torch.zeros_like(known).index_add_(1, starts, known.index_select(1, ends))
            return total[..., :-1] / total[..., -1:].clamp(min=1)

        gain, bias = self.command(torch.cat([gist, is_whole[:, None]], -1))[:, None].chunk(2, -1)
        hidden = self.sums(torch.cat([sums, sums - around(sums)], -1)) + bias
        hidden = functional.gelu(hidden + (1 + gain) * self.traits(torch.from_numpy(traits)))
        hidden = functional.dropout(hidden, 0.1, self.training)
        hiding = -1e4 * ~is_known[..., None]
        scores = self.place(torch.cat([hidden, around(hidden)], -1)) + hiding
        overall = [(hidden + hiding).amax(1), words.amax(1), bias[:, 0]]
        nowhere = self.nowhere(torch.cat(overall, -1))
        return torch.cat([scores[..., 0], nowhere], 1), self.is_goal(gist)[:, 0]

    @torch.inference_mode()
    def chances(
        self, index: PlaceIndex, command: str, traits: Floats, is_whole: bool
    ) -> tuple[dict[str, float], float]:
        """That each place is the one, if any is; and that none is."""
        is_known = torch.ones(1, len(index.viewpoints), dtype=torch.bool)
        (scores,), _ = self(index, [command], traits[None], is_known, torch.tensor([is_whole]))
        places = dict(zip(index.viewpoints, scores[:-1].softmax(0).tolist(), strict=True))
        return places, float(scores.softmax(0)[-1])

    def _read(self, sentences: Sequence[Sequence[str]]) -> tuple[Tensor, Tensor, Tensor]:
        """Each word in its context, which of them are not padding, and each sentence's gist."""
        lengths = torch.tensor([len(each) for each in sentences])
        longest = int(lengths.max())
        padded = [word for each in sentences for word in [*each, *[""] * (longest - len(each))]]
        vectors = torch.from_numpy(self._lexicon.word_vectors(padded))
        if self.training:  # As if it did not know the word: the index still matches it.
            vectors = vectors * (torch.rand(len(vectors), 1) > 0.08)
        words = functional.dropout(self.words(12 * vectors), 0.2, self.training)
        words = words.view(len(sentences), longest, -1)
        words = words + 2 * self.reader(words[None], lengths)[0]
        is_word = (torch.arange(longest) < lengths[:, None])[..., None]
        weights = (self.pooling(words) - 1e4 * ~is_word).softmax(1)
        gist = torch.cat([(weights * words).sum(1), (words - 1e4 * ~is_word).amax(1)], -1)
        return words, is_word, functional.dropout(gist, 0.2, self.training)
