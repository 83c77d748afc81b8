"""Next-token logits for any token sequence, reading again only what is new."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers.cache_utils import DynamicCache, DynamicLayer

_SPARE_TOKENS = 512
_MOST_TAPES = 4


class _RoomyLayer(DynamicLayer):  # type: ignore[misc]
    """Appends in place. The stock layer copies all that it holds for every new token."""

    _room: Tensor | None = None

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        if not self.is_initialized:
            self.lazy_initialization(keys, values)
        if keys.shape != values.shape:
            return super().update(keys, values)  # type: ignore[no-any-return]
        held = self.get_seq_length()
        end = held + keys.shape[-2]
        if self._room is None or end > self._room.shape[-2]:
            room = keys.new_empty(2, *keys.shape[:2], end + _SPARE_TOKENS, keys.shape[-1])
            if self._room is not None:
                room[..., :held, :] = self._room[..., :held, :]
            self._room = room
        self._room[0, ..., held:end, :] = keys
        self._room[1, ..., held:end, :] = values
        self.keys, self.values = self._room[..., :end, :]
        return self.keys, self.values


class Tape:
    """A KV cache and the tokens that it stands for."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._clear()

    def _clear(self) -> None:
        self.tokens: list[int] = []
        self._cache = DynamicCache(config=self._model.config)
        # Sliding-window and recurrent layers cannot go back, so those models read again.
        self._can_rewind = all(type(layer) is DynamicLayer for layer in self._cache.layers)
        if self._can_rewind:
            self._cache.layers = [_RoomyLayer() for _ in self._cache.layers]

    def reusable(self, tokens: Sequence[int]) -> int:
        """How many leading tokens need not be read. The last always is, for its logits."""
        shared = 0
        for held, wanted in zip(self.tokens, tokens[:-1], strict=False):
            if held != wanted:
                break
            shared += 1
        return shared if self._can_rewind or shared == len(self.tokens) else 0

    def logits_after(self, tokens: Sequence[int]) -> Tensor:
        kept = self.reusable(tokens)
        if kept == 0:
            self._clear()
        elif kept < len(self.tokens):
            self._cache.crop(kept - len(self.tokens))
        self.tokens = []  # If the model fails halfway, the cache must not be trusted.
        unread = torch.tensor([tokens[kept:]], device=self._model.device)
        output = self._model(unread, past_key_values=self._cache, use_cache=True, logits_to_keep=1)
        self.tokens = list(tokens)
        logits: Tensor = output.logits[0, -1].float().cpu()
        return logits

    def copy_of_start(self, length: int) -> "Tape":
        copy = Tape(self._model)
        if length and self._can_rewind:
            for source, target in zip(self._cache.layers, copy._cache.layers, strict=True):
                target.update(source.keys[..., :length, :], source.values[..., :length, :])
            copy.tokens = self.tokens[:length]
        return copy


class TapeShelf:
    """The last few tapes, so that a summariser's prompt does not evict the navigator's."""

    def __init__(self, model: Any) -> None:
        self._tapes = [Tape(model)]

    def tape_for(self, prompt: Sequence[int]) -> Tape:
        tape = max(reversed(self._tapes), key=lambda each: each.reusable(prompt))
        shared = tape.reusable(prompt)
        if shared < len(tape.tokens) / 2:
            tape = tape.copy_of_start(shared)
        self._tapes = [each for each in self._tapes if each is not tape][1 - _MOST_TAPES :]
        self._tapes.append(tape)
        return tape
