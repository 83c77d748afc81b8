"""Choosing a local model's tokens: free text, labelled lines, and one of a set of options."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import torch
from torch import Tensor
from transformers import TopPLogitsWarper

from roomwalk.llm.chat import ACTION, Request
from roomwalk.llm.settings import ModelSettings

_END_OF_LINE = re.compile(rf"(?<=\S)\s*\n|\s*\b{ACTION}:")
_END_OF_REASONING = re.compile("</think>")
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
    _generator: torch.Generator
    cut_short: bool = False

    def think(self, limit: int) -> str:
        reasoning = self.write(limit, _END_OF_REASONING)
        self.tokens += self._encode("\n</think>\n\n")
        return reasoning

    def fill_in(self, request: Request, answer_tokens: int) -> tuple[str, dict[str, float]]:
        """We write each label and the model its line; then the options are scored."""
        lines, left = [], answer_tokens
        for index, label in enumerate(request.fields, 1):
            self.tokens += self._encode(f"{label}:")
            # A plan may take nearly all: each later line is sure of a quarter of an even share.
            reserved = (len(request.fields) - index) * answer_tokens // (4 * len(request.fields))
            start = len(self.tokens)
            line = self.write(max(0, left - reserved), _END_OF_LINE)
            left -= len(self.tokens) - start
            lines.append(f"{label}: {line}")
            self.tokens += self._encode("\n")
        self.tokens += self._encode(f"{ACTION}:")
        probabilities = option_probabilities(
            lambda tokens: self._logits(tokens, ())[0],
            self.tokens,
            {choice: self._encode_after(f"{ACTION}:", f" {choice}") for choice in request.choices},
            [*self._end_tokens, self._encode("\n")[-1]],
        )
        scores = torch.tensor(list(probabilities.values())).log()
        choice = request.choices[self._sample(scores)]
        return "\n".join([*lines, f"{ACTION}: {choice}"]), probabilities

    def write(self, limit: int, until: re.Pattern[str] | None = None) -> str:
        """Let the model go on. What matches `until` is left out of the text and the tokens."""
        start, text = len(self.tokens), ""
        self.cut_short = False
        for token in islice(self._next_tokens(), limit):
            if token in self._end_tokens:
                break
            self.tokens.append(token)
            text = self._tokenizer.decode(self.tokens[start:])
            if until and (end := until.search(text)):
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
                yield (token := self._sample(logits))
                if token != guessed:
                    break

    def _sample(self, logits: Tensor) -> int:
        if (temperature := self._settings.sampling_temperature) == 0:
            return int(logits.argmax())
        nucleus = TopPLogitsWarper(self._settings.top_p)(None, logits[None] / temperature)[0]
        return int(torch.multinomial(nucleus.softmax(0), 1, generator=self._generator))

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _encode_after(self, lead: str, text: str) -> Sequence[int]:
        """SentencePiece spells a word differently at the start of a text."""
        return self._encode(lead + text)[len(self._encode(lead)) :]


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


def option_probabilities(
    logits_after: Callable[[Sequence[int]], Tensor],
    context: Sequence[int],
    options: Mapping[str, Sequence[int]],
    end_tokens: Sequence[int],
) -> dict[str, float]:
    """What decoding restricted to the options would give each of them.

    Summed log-probabilities favour `finished` over a 28-token id, and averaged ones favour the
    id, whose tail is a mere copy. Here the model is asked only where options part ways, and a
    token that no other option offers costs nothing. `end_tokens` tell "room1" from "room12".
    """
    probabilities: dict[str, float] = {}

    def share_out(names: list[str], depth: int, mass: float) -> None:
        if len(names) == 1:
            probabilities[names[0]] = mass
            return
        branches: dict[int | None, list[str]] = defaultdict(list)
        for name in names:
            branches[options[name][depth] if depth < len(options[name]) else None].append(name)
        if list(branches) == [None]:  # The tokenizer cannot tell these apart.
            probabilities.update(dict.fromkeys(names, mass / len(names)))
            return
        if len(branches) == 1:
            share_out(names, depth + 1, mass)
            return
        logits = logits_after([*context, *options[names[0]][:depth]])
        scores = logits.new_tensor(
            [
                float(logits[list(end_tokens)].logsumexp(0) if token is None else logits[token])
                for token in branches
            ]
        )
        for branch, share in zip(branches.values(), scores.softmax(0).tolist(), strict=True):
            share_out(branch, depth + 1, mass * share)

    share_out(list(options), 0, 1.0)
    return {name: probabilities[name] for name in options}
