"""The scout's network: an ensemble whose members run side by side, in one pass.

Every tensor has the members first. The attribute names are keys in users' weight files.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional

from roomwalk.scout.features import GEOMETRY_SIZE, MATCH_SIZE, TEXT_SIZE, Features
from roomwalk.scout.lexicon import PADDING, UNKNOWN, WORD_SIZE, Floats
from roomwalk.settings import Settings

_SHIFTS = 21  # How many words around the last attention can steer the next.
_CAPTION_GAIN = 0.25  # With more, the network learns the training buildings by heart.


class Shape(Settings):
    members: int = Field(default=4, ge=1)
    """Networks in the ensemble. Their scores are averaged."""
    width: int = Field(default=128, ge=8, multiple_of=2)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    blind: bool = False
    """Hide all captions: the control that shows how much geometry alone can do."""


@dataclass(frozen=True)
class Encoding:
    """A batch of instructions."""

    words: Tensor
    """(members, instructions, words, width)"""
    gates: Tensor
    """How much seeing each word draws attention, and how much it counts as evidence."""
    padding: Tensor
    positions: Tensor
    """How far through its instruction each word is, from 0 to 1."""
    caption_gain: Tensor

    def select(self, rows: Tensor) -> "Encoding":
        return Encoding(*(each.index_select(1, rows) for each in vars(self).values()))


@dataclass(frozen=True)
class State:
    """Where the network has got to at each of several nodes."""

    memory: Tensor
    attention: Tensor
    coverage: Tensor
    """All attention paid so far."""
    score: Tensor

    def select(self, rows: Tensor) -> "State":
        return State(*(each.index_select(1, rows) for each in vars(self).values()))


@dataclass(frozen=True)
class Output:
    """For each edge of a `Features`."""

    scores: Tensor
    """(members, edges, 2): its own, and for a stop that of starting a new leg there."""
    attention: Tensor
    progress: Tensor
    """The centre of the attention, from 0 to 1."""
    carry: Tensor
    """What `Network.advance` needs if the edge is taken."""

    @cached_property
    def mean_attention(self) -> Floats:
        return self.attention.detach().mean(0).numpy()


class Network(nn.Module):
    instruction_vectors: Tensor

    def __init__(self, shape: Shape, instruction_vectors: Tensor) -> None:
        super().__init__()
        self.shape = shape
        members, width = shape.members, shape.width
        self.register_buffer("instruction_vectors", instruction_vectors, persistent=False)
        self.frozen_words = Dense(members, WORD_SIZE, width)
        self.own_words = nn.Parameter(0.1 * torch.randn(members, len(instruction_vectors), width))
        self.reader = BiLSTM(members, width)
        self.word_gates = Dense(members, width, 2 * MATCH_SIZE)
        self.first_memory = Dense(members, width, width)
        self.geometry_in = Dense(members, GEOMETRY_SIZE, width)
        self.geometry_out = Dense(members, width, width)
        self.caption = Dense(members, TEXT_SIZE, width)
        self.from_memory = Dense(members, width, 2 * width)
        self.query = Dense(members, width, width)
        self.shift = Dense(members, 2 * _SHIFTS, 2)
        self.mix = Dense(members, 3 * width + MATCH_SIZE + 2, width)
        self.rivals = Dense(members, width, width)
        self.compare_in = Dense(members, width, width)
        self.compare_out = Dense(members, width, width)
        nn.init.zeros_(self.compare_out.weight)
        self.out = Dense(members, width, 1)
        self.goes_on = Dense(members, width, 1)
        """At a stop: the log-odds that the instruction goes on with another leg."""
        nn.init.constant_(self.goes_on.bias, -3)
        self.update = GatedUpdate(members, 2 * width, width)
        self.detour_cost = nn.Parameter(torch.full((members,), 0.1))
        """The score lost for each metre of walking back."""

    def encode(self, tokens: Tensor) -> tuple[Encoding, State]:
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
        gain = torch.full((members, len(tokens), TEXT_SIZE), _CAPTION_GAIN)
        encoding = Encoding(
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
        return encoding, State(
            memory, first_word, 0 * first_word, torch.zeros(members, len(tokens))
        )

    def score(self, encoding: Encoding, state: State, features: Features) -> Output:
        members, nodes = state.score.shape
        slots = features.node_of * features.most_edges + features.slot_of

        def of_node(values: Tensor) -> Tensor:
            return values.index_select(1, features.node_of)

        def padded(rows: Tensor) -> Tensor:
            room = rows.new_zeros(members, nodes * features.most_edges, rows.shape[-1])
            return room.index_copy_(1, slots, rows).view(members, nodes, -1, rows.shape[-1])

        def packed(grid: Tensor) -> Tensor:
            return grid.flatten(1, 2).index_select(1, slots)

        geometry = functional.gelu(self.geometry_in(features.geometry.expand(members, -1, -1)))
        captions = self.caption(features.captions * of_node(encoding.caption_gain))
        edges = 3 * self.geometry_out(geometry) + captions
        memory_query, memory_bias = of_node(self.from_memory(state.memory)).chunk(2, -1)

        # Each edge asks the instruction for itself, drawn to words seen that way.
        queries = padded((self.query(edges) + memory_query) * self.shape.width**-0.5)
        matches = features.matches * (0.0 if self.shape.blind else 2.0)
        draws, counts = (of_node(encoding.gates).unflatten(2, (2, -1)) * matches[:, None]).unbind(2)
        affinity = packed(queries @ encoding.words.mT) + draws.sum(2)
        attention = (affinity + self._expected_next(encoding, state, features)).softmax(-1)
        phrases = packed(padded(attention) @ encoding.words)

        evidence = 2 * ((matches + counts) * attention[:, :, None]).sum(-1)
        progress = (attention * of_node(encoding.positions)).sum(-1, keepdim=True)
        coverage = of_node(state.coverage)
        repetition = (attention * coverage).sum(-1, keepdim=True)
        joined = torch.cat([edges, phrases, edges * phrases, evidence, progress, repetition], -1)
        mixed = functional.layer_norm(self.mix(joined) + memory_bias, [self.shape.width])
        hidden = functional.gelu(mixed)
        # Each edge is set beside the best that its node offers. Padding counts as 0, and whether
        # a node has any depends on its batch, so 0 is the floor for all.
        rivals = of_node(self.rivals(padded(hidden).amax(2).clamp(min=0)))
        hidden = hidden + self.compare_out(functional.gelu(self.compare_in(hidden) + rivals))
        hidden = self._drop(hidden)
        scores = of_node(state.score)[..., None] + self.out(hidden)
        goes_on, is_stop = self.goes_on(hidden), features.slot_of[:, None] == 0
        scores = scores + is_stop * functional.logsigmoid(torch.cat([-goes_on, goes_on], -1))
        carry = [hidden, phrases, of_node(state.memory), attention, coverage + attention, scores]
        return Output(scores, attention, progress.squeeze(-1), torch.cat(carry, -1))

    def advance(self, carry: Tensor, starts_leg: Tensor) -> State:
        """The state at the far end of some edges."""
        width = self.shape.width
        words = (carry.shape[-1] - 3 * width - 2) // 2
        inputs, memory, attention, coverage, scores = carry.split(
            [2 * width, width, words, words, 2], -1
        )
        score = torch.where(starts_leg, scores[..., 1], scores[..., 0])
        return State(self.update(inputs, memory), attention, coverage, score)

    def load_smaller(self, tensors: Mapping[str, Tensor]) -> None:
        """Take the weights of a network that lacks some words, inputs or layers: they add 0."""
        tensors, own = dict(tensors), self.state_dict()
        new_matches = MATCH_SIZE - tensors["word_gates.bias"].shape[-1] // 2
        for name in ("word_gates.weight", "word_gates.bias"):
            halves = tensors[name].unflatten(-1, (2, -1))
            tensors[name] = functional.pad(halves, [0, new_matches]).flatten(-2)
        mix = tensors["mix.weight"]
        gap = mix.new_zeros(len(mix), new_matches, mix.shape[-1])
        tensors["mix.weight"] = torch.cat([mix[:, :-2], gap, mix[:, -2:]], 1)
        for name in ("own_words", "geometry_in.weight", "caption.weight"):
            missing = own[name].shape[1] - tensors[name].shape[1]
            tensors[name] = functional.pad(tensors[name], [0, 0, 0, missing])
        # It never starts a second leg.
        tensors.setdefault("goes_on.weight", torch.zeros_like(own["goes_on.weight"]))
        tensors.setdefault("goes_on.bias", torch.full_like(own["goes_on.bias"], -1e4))
        for name, each in own.items():
            if name.startswith(("rivals.", "compare_in.")):
                tensors.setdefault(name, each)
            elif name.startswith("compare_out."):
                tensors.setdefault(name, torch.zeros_like(each))
        self.load_state_dict(tensors)

    def _expected_next(self, encoding: Encoding, state: State, features: Features) -> Tensor:
        """A convolution over past attention, which keeps it moving on through the instruction."""
        past = functional.pad(torch.stack([state.attention, state.coverage], 2), [_SHIFTS // 2] * 2)
        windows = past.unfold(-1, _SHIFTS, 1).transpose(2, 3).flatten(3).flatten(1, 2)
        shifted = 3 * self.shift(windows).unflatten(1, state.attention.shape[1:]).mT
        for_stop_and_move: Tensor = (shifted + encoding.padding[:, :, None]).flatten(1, 2)
        return for_stop_and_move.index_select(1, 2 * features.node_of + features.slot_of.sign())

    def _drop(self, values: Tensor) -> Tensor:
        return dropout(values, self.shape.dropout * self.training)


class Dense(nn.Module):
    """(members, rows, inputs) to (members, rows, outputs), with each member's own weights."""

    def __init__(self, members: int, inputs: int, outputs: int) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(members, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))

    def forward(self, rows: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, rows, self.weight)


class GatedUpdate(nn.Module):
    """A recurrent step: a gate mixes the old state with one proposed from state and inputs."""

    def __init__(self, members: int, inputs: int, width: int) -> None:
        super().__init__()
        self.both = Dense(members, inputs + width, 2 * width)

    def forward(self, inputs: Tensor, state: Tensor) -> Tensor:
        gate, proposed = self.both(torch.cat([inputs, state], -1)).chunk(2, -1)
        return torch.lerp(state, proposed.tanh(), gate.sigmoid())


class BiLSTM(nn.Module):
    """A bidirectional LSTM over padded sentences, several times faster than one on packed ones."""

    def __init__(self, members: int, width: int) -> None:
        super().__init__()
        self.onward, self.backward = (
            nn.ModuleList(nn.LSTM(width, width // 2, batch_first=True) for _ in range(members))
            for _ in range(2)
        )

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        """(members, sentences, words, width) in and out."""
        _, sentences, longest, _ = words.shape
        # Reversed within each sentence's own length, so that padding is read last both ways.
        within = (lengths[:, None] - 1 - torch.arange(longest)) % longest
        order = (within + torch.arange(sentences)[:, None] * longest).flatten()

        def reverse(each: Tensor) -> Tensor:
            return each.flatten(0, 1).index_select(0, order).view(each.shape)

        return torch.stack(
            [
                torch.cat([onward(each)[0], reverse(backward(reverse(each))[0])], -1)
                for each, onward, backward in zip(words, self.onward, self.backward, strict=True)
            ]
        )


def dropout(values: Tensor, rate: float) -> Tensor:
    """As torch's, whose Bernoulli draws take a fifth of the training time on a CPU."""
    if not rate:
        return values
    noise = torch.empty((values.numel() + 7) // 8, dtype=torch.int64).random_(-(2**63), None)
    kept = noise.view(torch.uint8)[: values.numel()].view(values.shape) >= round(rate * 256)
    return values * (kept * (1 / (1 - rate)))
