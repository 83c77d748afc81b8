"""Layers for an ensemble whose members run side by side, along the first dimension.

One pass then serves every member, for little more overhead than one of them.
"""

import torch
from torch import Tensor, nn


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


class BothWays(nn.Module):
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
