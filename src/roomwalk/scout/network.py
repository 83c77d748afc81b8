"""The scout's network. Every tensor that it makes has the ensemble's members first."""

from dataclasses import dataclass

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from roomwalk.scout.features import GEOMETRY_SIZE, MATCH_SIZE, Sights
from roomwalk.scout.layers import BothWays, Dense, GatedUpdate, dropout
from roomwalk.scout.lexicon import CAPTION_SIZE, PADDING, UNKNOWN, WORD_SIZE
from roomwalk.settings import Settings

_SHIFTS = 21  # How many words around the last attention can steer the next.
_CAPTION_LOUDNESS = 0.25  # Louder, the network learns the training buildings by heart.


class Shape(Settings):
    members: int = Field(default=4, ge=1)
    """Networks in the ensemble. Their scores are averaged."""
    width: int = Field(default=128, ge=8, multiple_of=2)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    blind: bool = False
    """Hide all captions: the control that shows how much geometry alone can do."""


@dataclass(frozen=True)
class Reading:
    """A batch of instructions."""

    words: Tensor
    """(members, instructions, words, width)"""
    gates: Tensor
    """How much seeing each word draws attention, and how much it counts as evidence."""
    padding: Tensor
    positions: Tensor
    """How far through its instruction each word is, from 0 to 1."""
    caption_gain: Tensor

    def select(self, rows: Tensor) -> "Reading":
        return Reading(*(each.index_select(1, rows) for each in vars(self).values()))


@dataclass(frozen=True)
class State:
    """Where the network has got to at each of several places."""

    memory: Tensor
    attention: Tensor
    coverage: Tensor
    """All attention paid so far."""
    score: Tensor


@dataclass(frozen=True)
class Verdict:
    """On each option of a `Sights`."""

    scores: Tensor
    attention: Tensor
    progress: Tensor
    """The centre of the attention, from 0 to 1."""
    carry: Tensor
    """What `Network.follow` needs if the option is taken."""


class Network(nn.Module):
    instruction_vectors: Tensor

    def __init__(self, shape: Shape, instruction_vectors: Tensor) -> None:
        super().__init__()
        self.shape = shape
        members, width = shape.members, shape.width
        self.register_buffer("instruction_vectors", instruction_vectors, persistent=False)
        self.frozen_words = Dense(members, WORD_SIZE, width)
        self.own_words = nn.Parameter(0.1 * torch.randn(members, len(instruction_vectors), width))
        self.reader = BothWays(members, width)
        self.word_gates = Dense(members, width, 2 * MATCH_SIZE)
        self.first_memory = Dense(members, width, width)
        self.geometry_in = Dense(members, GEOMETRY_SIZE, width)
        self.geometry_out = Dense(members, width, width)
        self.caption = Dense(members, 2 * CAPTION_SIZE, width)
        self.from_memory = Dense(members, width, 2 * width)
        self.query = Dense(members, width, width)
        self.shift = Dense(members, 2 * _SHIFTS, 2)
        self.mix = Dense(members, 3 * width + MATCH_SIZE + 2, width)
        self.out = Dense(members, width, 1)
        self.update = GatedUpdate(members, 2 * width, width)
        self.detour_cost = nn.Parameter(torch.full((members,), 0.1))
        """The score lost for each metre of walking back."""

    def read(self, tokens: Tensor) -> tuple[Reading, State]:
        members, padding = self.shape.members, tokens == PADDING
        lengths = (~padding).sum(1)
        distinct, inverse = tokens.flatten().unique(return_inverse=True)
        table = self.frozen_words(self.instruction_vectors[distinct].expand(members, -1, -1))
        table = table + self.own_words.index_select(1, distinct)
        words = table.index_select(1, inverse).unflatten(1, tokens.shape)
        if self.training:
            forgotten = torch.rand(members, *tokens.shape, 1) < 0.05
            words = torch.where(forgotten, self.own_words[:, None, None, UNKNOWN], words)
        words = self._drop(words)
        words = self._drop(words + 2 * self.reader(words, lengths))
        gain = torch.full((members, len(tokens), 2 * CAPTION_SIZE), _CAPTION_LOUDNESS)
        reading = Reading(
            words=words,
            gates=self.word_gates(words.flatten(1, 2)).unflatten(1, tokens.shape).mT.contiguous(),
            padding=(-1e4 * padding)[None],
            positions=(torch.arange(tokens.shape[1]) / lengths[:, None])[None],
            # Whole channels go missing for an episode, as if it were another building.
            caption_gain=functional.dropout(gain, 0.3, self.training) * (not self.shape.blind),
        )
        mean_word = ((~padding / lengths[:, None])[:, None] @ words).squeeze(2)
        first_word = torch.zeros(members, *tokens.shape)
        first_word[..., 0] = 1
        memory = self.first_memory(mean_word).tanh()
        return reading, State(memory, first_word, 0 * first_word, torch.zeros(members, len(tokens)))

    def judge(self, reading: Reading, state: State, sights: Sights) -> Verdict:
        members, places = state.score.shape
        slots = sights.place_of * sights.most_options + sights.slot_of

        def of_place(values: Tensor) -> Tensor:
            return values.index_select(1, sights.place_of)

        def padded(rows: Tensor) -> Tensor:
            room = rows.new_zeros(members, places * sights.most_options, rows.shape[-1])
            return room.index_copy_(1, slots, rows).view(members, places, -1, rows.shape[-1])

        def packed(grid: Tensor) -> Tensor:
            return grid.flatten(1, 2).index_select(1, slots)

        geometry = functional.gelu(self.geometry_in(sights.geometry.expand(members, -1, -1)))
        captions = self.caption(sights.captions * of_place(reading.caption_gain))
        options = 3 * self.geometry_out(geometry) + captions
        memory_query, memory_bias = of_place(self.from_memory(state.memory)).chunk(2, -1)

        # Each option asks the instruction for itself, drawn to words seen that way.
        queries = padded((self.query(options) + memory_query) * self.shape.width**-0.5)
        matches = sights.matches.flatten(0, 1)[slots] * (0.0 if self.shape.blind else 2.0)
        draws, counts = (of_place(reading.gates).unflatten(2, (2, -1)) * matches[:, None]).unbind(2)
        affinity = packed(queries @ reading.words.mT) + draws.sum(2)
        attention = (affinity + self._expected_next(reading, state, sights)).softmax(-1)
        phrases = packed(padded(attention) @ reading.words)

        evidence = 2 * ((matches + counts) * attention[:, :, None]).sum(-1)
        progress = (attention * of_place(reading.positions)).sum(-1, keepdim=True)
        coverage = of_place(state.coverage)
        repetition = (attention * coverage).sum(-1, keepdim=True)
        joined = torch.cat(
            [options, phrases, options * phrases, evidence, progress, repetition], -1
        )
        mixed = functional.layer_norm(self.mix(joined) + memory_bias, [self.shape.width])
        hidden = self._drop(functional.gelu(mixed))
        scores = of_place(state.score)[..., None] + self.out(hidden)
        carry = [hidden, phrases, of_place(state.memory), attention, coverage + attention, scores]
        return Verdict(scores.squeeze(-1), attention, progress.squeeze(-1), torch.cat(carry, -1))

    def follow(self, carry: Tensor) -> State:
        """The state at the far end of some options."""
        width = self.shape.width
        words = (carry.shape[-1] - 3 * width - 1) // 2
        inputs, memory, attention, coverage, score = carry.split(
            [2 * width, width, words, words, 1], -1
        )
        return State(self.update(inputs, memory), attention, coverage, score.squeeze(-1))

    def _expected_next(self, reading: Reading, state: State, sights: Sights) -> Tensor:
        """A convolution over past attention, which keeps it moving on through the instruction."""
        past = functional.pad(torch.stack([state.attention, state.coverage], 2), [_SHIFTS // 2] * 2)
        windows = past.unfold(-1, _SHIFTS, 1).transpose(2, 3).flatten(3).flatten(1, 2)
        shifted = 3 * self.shift(windows).unflatten(1, state.attention.shape[1:]).mT
        for_stop_and_move: Tensor = (shifted + reading.padding[:, :, None]).flatten(1, 2)
        return for_stop_and_move.index_select(1, 2 * sights.place_of + sights.slot_of.sign())

    def _drop(self, values: Tensor) -> Tensor:
        return dropout(values, self.shape.dropout * self.training)
