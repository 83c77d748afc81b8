"""What a local model has already read, kept so that it reads only what is new."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

_SPARE_TOKENS = 512
_SPARE_TAPES = 4


class Tape:
    """The keys and values of a sequence of tokens. It can be rewound to any prefix."""

    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.own_cache: Any = None
        """Used instead by models whose layers we do not know. It cannot be rewound."""
        self._layers: dict[int, Tensor] = {}

    def reusable(self, tokens: Sequence[int]) -> int:
        """How many leading tokens need not be read. The last always is, for its logits."""
        shared = 0
        for held, wanted in zip(self.tokens, tokens[:-1], strict=False):
            if held != wanted:
                break
            shared += 1
        return shared if self.own_cache is None or shared == len(self.tokens) else 0

    def write(self, layer: int, start: int, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        """Store (heads, tokens, size) from position `start`, and give back all up to their end.

        In place: the caches of transformers copy all that they hold for every new token.
        """
        heads, count, size = keys.shape
        room, end = self._layers.get(layer), start + count
        if room is None or end > room.shape[2]:
            larger = keys.new_empty(2, heads, end + _SPARE_TOKENS, size)
            if room is not None:
                larger[:, :, :start] = room[:, :, :start]
            room = self._layers[layer] = larger
        room[0, :, start:end], room[1, :, start:end] = keys, values
        return room[0, :, :end], room[1, :, :end]

    def copy_of_start(self, length: int) -> "Tape":
        copy = Tape()
        if length and self.own_cache is None:
            copy.tokens = self.tokens[:length]
            for layer, room in self._layers.items():
                copy.write(layer, 0, room[0, :, :length], room[1, :, :length])
        return copy


class TapeShelf:
    """The last few tapes, so that one episode's or summariser's prompt does not evict another's."""

    def __init__(self) -> None:
        self._idle: list[Tape] = []
        self.lent: list[Tape] = []
        self._most_lent = 0

    def lend(self, prompt: Sequence[int]) -> Tape:
        tapes = [*reversed(self._idle), *self.lent, Tape()]
        tape = max(tapes, key=lambda each: each.reusable(prompt))
        shared = tape.reusable(prompt)
        # Where little is shared, the tape is another prompt's, which will want it again.
        if tape in self._idle and shared >= len(tape.tokens) / 2:
            self._idle.remove(tape)
        else:
            tape = tape.copy_of_start(shared)
        self.lent.append(tape)
        self._most_lent = max(self._most_lent, len(self.lent))
        return tape

    def take_back(self, tape: Tape) -> None:
        self.lent.remove(tape)
        self._idle.append(tape)
        del self._idle[: -(2 * self._most_lent + _SPARE_TAPES)]
