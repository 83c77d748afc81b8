"""Choosing a local model's tokens: its reasoning, free text, and labelled lines."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import Any

from torch import Tensor

from roomwalk.llm.chat import ACTION, ThinkingTags
from roomwalk.llm.settings import ModelSettings

_END_OF_LINE = re.compile(rf"(?<=\S)\s*\n|\s*\b{ACTION}:")
_START_OF_LIST = re.compile(r"\s*(1[.)]|[-*])\s")
_END_OF_LIST = re.compile(rf"(?<=\S)\s*\n\s*([^\s\d*-]|\*\*)|\s*\b{ACTION}:")
_LONGEST_MATCH = 4
_TOKENS_FOR_EACH_MATCHED = 2


@dataclass
class Decoder:
    """Writes one reply."""

    tokens: list[int]
    """The prompt and the reply so far."""
    _logits: Callable[[Sequence[int], Sequence[int]], Tensor]
    _tokenizer: Any
    _end_tokens: Sequence[int]
    _settings: ModelSettings
    _random: Random
    cut_short: bool = False

    def think(self, limit: int, tags: ThinkingTags) -> str:
        reasoning = self.write(limit, re.compile(re.escape(tags.end)).search)
        self.tokens += self._encode(tags.closing)
        return reasoning

    def fill_in(self, fields: Sequence[str], answer_tokens: int) -> list[str]:
        """We write each label, and the model writes the rest of its line."""
        lines: list[str] = []
        left = answer_tokens
        for index, label in enumerate(fields, 1):
            self.tokens += self._encode(f"\n{label}:" if lines else f"{label}:")
            # A plan may take nearly all: each later line is sure of a quarter of an even share.
            reserved = (len(fields) - index) * answer_tokens // (4 * len(fields))
            start = len(self.tokens)
            line = self.write(max(0, left - reserved), _end_of_field)
            left -= len(self.tokens) - start
            lines.append(f"{label}: {line}")
        return lines

    def write(self, limit: int, until: Callable[[str], re.Match[str] | None] | None = None) -> str:
        """Let the model go on. What `until` finds is left out of the text and the tokens."""
        start, text = len(self.tokens), ""
        self.cut_short = False
        for token in islice(self._next_tokens(), limit):
            if token in self._end_tokens:
                break
            self.tokens.append(token)
            text = self._tokenizer.decode(self.tokens[start:])
            if until and (end := until(text)):
                text = text[: end.start()]
                self.tokens[start:] = self._encode(text)
                break
        else:
            self.cut_short = True
        return text.strip()

    def _next_tokens(self) -> Iterator[int]:
        """The caller adds each to `tokens`. Guesses save passes, and never decide a token."""
        while True:
            guess = guess_next(self.tokens)
            rows = self._logits(self.tokens, guess)
            for logits, guessed in zip(rows, [*guess, None], strict=False):
                yield (token := self.sample(logits))
                if token != guessed:
                    break

    def sample(self, logits: Tensor) -> int:
        """Nucleus sampling where the logits are, so that only the token leaves a GPU."""
        if (temperature := self._settings.sampling_temperature) == 0:
            return int(logits.argmax())
        probabilities, tokens = (logits / temperature).softmax(0).sort(descending=True)
        totals = probabilities.cumsum(0)
        nucleus = totals.where(totals - probabilities < self._settings.top_p, 0).max()
        return int(tokens[(totals < nucleus * self._random.random()).sum()])

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))


def _end_of_field(text: str) -> re.Match[str] | None:
    """A field is one line, but a model may write a plan as a list, with a line for each item."""
    return (_END_OF_LIST if _START_OF_LIST.match(text) else _END_OF_LINE).search(text)


def guess_next(tokens: Sequence[int]) -> Sequence[int]:
    """What followed the last time that the text ended as it does now.

    Thoughts and plans quote the instruction and the captions. A wrong guess costs only time.
    """
    last = len(tokens) - 1
    longest, found = 0, last
    for end in range(last - 1, -1, -1):
        length = 0
        while length <= min(end, _LONGEST_MATCH - 1):
            if tokens[end - length] != tokens[last - length]:
                break
            length += 1
        if length > longest:
            longest, found = length, end
        if longest == _LONGEST_MATCH:
            break
    return tokens[found + 1 : found + 1 + longest * _TOKENS_FOR_EACH_MATCHED]
