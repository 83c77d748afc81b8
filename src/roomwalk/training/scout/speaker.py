"""The speaker: a network that writes an instruction for a path. Only training uses it.

Each word is about one step of the path, which is a move or the stop, and later words are about
the same step or a later one. That makes it a hidden Markov model over an LSTM that reads the words
so far. So it can describe a path of any length, and can say which step a person's word is about.
"""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from roomwalk.scout.features import MATCH_SIZE, TEXT_SIZE, window_weights, words_seen
from roomwalk.scout.lexicon import PADDING, UNKNOWN, Lexicon, padded
from roomwalk.training.scout.examples import Example
from roomwalk.world.observation import Candidate, Observation

_END = PADDING
"""The token before a sentence's first word, and after its last."""
_FEWEST_USES = 10
_MOST_WORDS = 70
_WIDTH = 192
_STEP_WIDTH = 128
_GEOMETRY_SIZE = 19
_CAPTION_GAIN = 0.3  # With more, it learns the buildings by heart.
_LONGEST_JUMP = 4
"""In steps, from one word to the next."""
_TEMPERATURE = 0.7
_BATCH_SIZE = 256
_NEVER = -1e4


class Sentence(NamedTuple):
    words: list[str]
    steps: list[float]
    """For each word, the step that it is about: 0 is the first move."""


class _Paths(NamedTuple):
    steps: Tensor
    """(paths, steps, width), each with the steps on either side of it."""
    seen: Tensor
    """(paths, steps, windows, vocabulary): each word's strength there, and at the next step."""
    last: Tensor
    """The number of each path's stop."""


class Speaker(nn.Module):
    def __init__(self, lexicon: Lexicon, instructions: Sequence[str]) -> None:
        """It writes the common words of `instructions`."""
        super().__init__()
        uses = Counter(row for text in instructions for row in lexicon.read_instruction(text))
        common = {row for row, count in uses.items() if count >= _FEWEST_USES}
        self._lexicon, self._rows = lexicon, np.array(sorted({_END, UNKNOWN, *common}))
        self._token_of = {row: token for token, row in enumerate(self._rows.tolist())}
        self.word_vectors = nn.Embedding(len(self._rows), _STEP_WIDTH)
        self.reader = nn.LSTM(_STEP_WIDTH, _WIDTH, batch_first=True)
        self.step = nn.Linear(_GEOMETRY_SIZE + TEXT_SIZE, _STEP_WIDTH)
        self.neighbours = nn.Linear(3 * _STEP_WIDTH, _STEP_WIDTH)
        self.from_words = nn.Linear(_WIDTH, 2 * _STEP_WIDTH)
        self.from_step = nn.Linear(_STEP_WIDTH, 2 * _STEP_WIDTH)
        self.jump = nn.Linear(_STEP_WIDTH, _LONGEST_JUMP + 2)
        self.mix = nn.Linear(_STEP_WIDTH, _STEP_WIDTH)
        self.copy = nn.Linear(_STEP_WIDTH, 2 * MATCH_SIZE)
        self.out = nn.Linear(_STEP_WIDTH, len(self._rows))
        self.dropout = nn.Dropout(0.15)

    def loss(self, examples: Sequence[Example]) -> Tensor:
        """Cross-entropy for each word, over every way to share the words among the steps."""
        likelihoods, _, lengths = self._read(examples)
        return -likelihoods.sum() / lengths.sum()

    def align(self, examples: Sequence[Example]) -> Iterator[list[float]]:
        """For each word of each instruction, the mean of the steps that it may be about."""
        self.eval()
        for start in range(0, len(examples), _BATCH_SIZE // 4):
            likelihoods, emissions, lengths = self._read(examples[start : start + _BATCH_SIZE // 4])
            # This gradient is the posterior, as the forward-backward algorithm would give it.
            (posterior,) = torch.autograd.grad(likelihoods.sum(), emissions)
            means = (posterior * torch.arange(posterior.shape[-1])).sum(-1)
            for row, length in zip(means.tolist(), lengths.tolist(), strict=True):
                yield row[: length - 1]

    def describe(self, examples: Sequence[Example], rng: random.Random) -> list[Sentence | None]:
        """A new sentence for each path, or None where it did not come to an end."""
        self.eval()
        generator = torch.Generator().manual_seed(rng.getrandbits(63))
        return [
            sentence
            for start in range(0, len(examples), _BATCH_SIZE)
            for sentence in self._write(examples[start : start + _BATCH_SIZE], generator)
        ]

    @torch.no_grad()
    def _write(
        self, examples: Sequence[Example], generator: torch.Generator
    ) -> list[Sentence | None]:
        def draw(log_odds: Tensor) -> Tensor:
            noise = torch.rand(len(log_odds), 1, generator=generator)
            cumulative = log_odds.softmax(-1).cumsum(-1)
            return (cumulative < noise * cumulative[:, -1:]).sum(-1)

        paths, memory = self._encode(examples), None
        sentences = [Sentence([], []) for _ in examples]
        rows = torch.arange(len(examples))
        tokens, step = torch.full_like(rows, _END), torch.zeros_like(rows)
        for _ in range(_MOST_WORDS):
            read, memory = self.reader(self.word_vectors(tokens[:, None]), memory)
            hidden = self._hidden(read, paths.steps[rows])
            everyone = torch.arange(len(rows))
            step = draw(self._jumps(hidden, paths.last[rows])[everyone, step, 0])
            scores = self._word_scores(hidden[everyone, step], paths.seen[rows, step])[:, 0]
            scores[:, UNKNOWN] = _NEVER
            scores[step < paths.last[rows], _END] = _NEVER
            tokens = draw(scores / _TEMPERATURE)
            going = tokens != _END
            rows, tokens, step = rows[going], tokens[going], step[going]
            memory = (memory[0][:, going], memory[1][:, going])
            for row, token, at in zip(rows.tolist(), tokens.tolist(), step.tolist(), strict=True):
                sentences[row].words.append(self._lexicon.words[self._rows[token]])
                sentences[row].steps.append(at)
            if not len(rows):
                break
        unfinished = set(rows.tolist())
        return [
            None if row in unfinished or not sentence.words else sentence
            for row, sentence in enumerate(sentences)
        ]

    def _read(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor, Tensor]:
        """Each sentence's log-likelihood, each word's at each step, and the sentences' lengths."""
        texts = [self._lexicon.read_instruction(each.episode.instruction) for each in examples]
        sentences = [[_END, *(self._token_of.get(r, UNKNOWN) for r in t), _END] for t in texts]
        tokens, paths = torch.from_numpy(padded(sentences)), self._encode(examples)
        lengths = torch.tensor([len(sentence) - 1 for sentence in sentences])
        read, _ = self.reader(self.dropout(self.word_vectors(tokens[:, :-1])))
        hidden = self._hidden(self.dropout(read), paths.steps)
        count, steps, words, _ = hidden.shape
        scores = self._word_scores(hidden.flatten(0, 1), paths.seen.flatten(0, 1))
        targets = tokens[:, None, 1:].expand(-1, steps, -1)
        losses = functional.cross_entropy(scores.flatten(0, 1), targets.flatten(), reduction="none")
        emissions = -losses.view(count, steps, words).mT
        forward = torch.where(torch.arange(steps) == 0, 0, _NEVER).expand(count, -1)
        by_word = []
        jumps = self._jumps(hidden, paths.last)
        for jump, emission in zip(jumps.unbind(2), emissions.unbind(1), strict=True):
            forward = (forward[..., None] + jump).logsumexp(1) + emission
            by_word.append(forward)
        ends = torch.stack(by_word)[lengths - 1, torch.arange(count), paths.last]
        return ends, emissions, lengths

    def _hidden(self, read: Tensor, steps: Tensor) -> Tensor:
        """(paths, steps, words, width), from the words so far and each step."""
        words, word_gates = self.from_words(read)[:, None].chunk(2, -1)
        here, step_gates = self.from_step(steps)[:, :, None].chunk(2, -1)
        both = words + here + word_gates * step_gates
        return functional.gelu(functional.layer_norm(both, both.shape[-1:]))

    def _jumps(self, hidden: Tensor, last: Tensor) -> Tensor:
        """(paths, from, words, to): the log-probability of the next word's step."""
        by_length, steps = self.jump(hidden), torch.arange(hidden.shape[1])
        lengths = steps - steps[:, None]
        index = lengths.clip(0, _LONGEST_JUMP)[None, :, None].expand(*hidden.shape[:3], -1)
        is_stop = (steps == last[:, None])[:, None, None]
        scores = by_length.gather(-1, index) + by_length[..., -1:] * is_stop
        is_open = (lengths >= 0)[None, :, None] & (steps <= last[:, None])[:, None, None]
        jumps: Tensor = scores.masked_fill(~is_open, _NEVER).log_softmax(-1)
        return jumps.masked_fill(~is_open, _NEVER)

    def _word_scores(self, hidden: Tensor, seen: Tensor) -> Tensor:
        """(steps, words, vocabulary). A word scores more where the step's captions mention it."""
        hidden = hidden + functional.gelu(self.mix(hidden))
        return torch.baddbmm(self.out(hidden), 3 * self.copy(hidden), seen)

    def _encode(self, examples: Sequence[Example]) -> _Paths:
        geometry, directions, places = [], [], []
        for example in examples:
            path = example.episode.path
            observations = example.building.observe_along(path, example.episode.heading)
            for number, seen in enumerate(observations):
                ways = [way for way in seen.candidates if way.id in path[number + 1 : number + 2]]
                geometry.append(_geometry(seen, ways[0] if ways else None, number == 0))
                directions.append((seen.heading + (ways[0].heading if ways else 0)) % 360)
                places.append(self._lexicon.read_place(seen))
        weights = window_weights(np.array(directions, np.float32))
        tokens = np.tile(self._rows, (len(places), 1))
        matches = words_seen(self._lexicon, places, tokens, np.arange(len(places)), weights)
        vectors = np.array([place.vectors for place in places])
        rooms = np.array([place.rooms for place in places])
        text = np.hstack([(weights[:, :1] @ vectors)[:, 0], vectors[:, -1], 12 * rooms])
        captions = functional.dropout(torch.from_numpy(_CAPTION_GAIN * text), 0.2, self.training)
        inputs = torch.cat([2 * torch.tensor(geometry, dtype=torch.float32), captions], 1)

        last = torch.tensor([len(example.episode.path) - 1 for example in examples])
        numbers, first = torch.arange(int(last.max()) + 1), (last + 1).cumsum(0) - last - 1
        # A path's first step stands in for the one before it, and its stop for those after it.
        rows = (numbers[:, None] + torch.tensor([-1, 0, 1])).clip(min=0)
        rows = first[:, None, None] + torch.minimum(rows, last[:, None, None])
        steps = functional.gelu(self.step(inputs))[rows]
        mixed = steps[:, :, 1] + functional.gelu(self.neighbours(steps.flatten(2)))
        return _Paths(mixed, torch.from_numpy(matches)[rows[..., 1:]].flatten(2, 3), last)


def _geometry(seen: Observation, way: Candidate | None, is_first: bool) -> list[float]:
    """Of one step, where `way` is None for the stop. Nothing tells how long the path is."""
    turns = [other.heading for other in seen.candidates if other is not way]
    turn, length = (way.heading, way.distance or 0) if way else (0, 0)
    angle, rise = math.radians(turn), length * math.sin(math.radians(way.elevation if way else 0))
    return [
        way is None,
        is_first,
        is_first * math.sin(angle),
        is_first * math.cos(angle),
        math.sin(angle),
        math.cos(angle),
        math.sin(2 * angle),
        math.cos(2 * angle),
        math.tanh(3 * math.sin(angle)),
        min(length, 9) / 3,
        min(max(rise, -1.5), 1.5),
        rise > 0.3,
        rise < -0.3,
        len(turns) / 6,
        any(abs(other) < 35 for other in turns),
        any(35 <= other < 135 for other in turns),
        any(-135 < other <= -35 for other in turns),
        any(other.elevation > 15 for other in seen.candidates),
        any(other.elevation < -15 for other in seen.candidates),
    ]
