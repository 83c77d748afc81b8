"""The `hf/` back end: a transformers model in this process."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, TopPLogitsWarper
from transformers.utils import cached_file

from roomwalk.errors import InputError
from roomwalk.hardware import pack_linear_layers, pick_device, pick_dtype
from roomwalk.llm.chat import (
    ACTION,
    ChatModel,
    ModelUnavailable,
    PromptTooLong,
    Reply,
    Request,
    Usage,
)
from roomwalk.llm.local.batching import Batcher
from roomwalk.llm.local.forward_pass import ForwardPass
from roomwalk.llm.local.guessing import guess_next
from roomwalk.llm.local.option_scoring import option_probabilities
from roomwalk.llm.local.prompt import has_thinking_mode, render_prompt
from roomwalk.llm.settings import ModelSettings
from roomwalk.pretrained import loading

_END_OF_LINE = re.compile(rf"(?<=\S)\s*\n|\s*\b{ACTION}:")
_END_OF_REASONING = re.compile("</think>")
_TOKENS_FOR_LABELS = 48


@dataclass
class _Draft:
    """The prompt and the reply so far."""

    logits_along: Callable[[Sequence[int], Sequence[int]], torch.Tensor]
    tokens: list[int]
    generator: torch.Generator
    cut_short: bool = False


class LocalModel(ChatModel):
    def __init__(self, name: str, settings: ModelSettings) -> None:
        self._name, self._settings = name, settings
        device = pick_device(settings.device)
        with loading(name):
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            if not self._tokenizer.chat_template:
                raise InputError(f"hf/{name} has no chat template. Use an instruct model.")
            if settings.thinking and not has_thinking_mode(self._tokenizer):
                raise InputError(
                    f"hf/{name} has no thinking mode. Use one that has, such as Qwen3, "
                    "or set thinking=false."
                )
            model = AutoModelForCausalLM.from_pretrained(
                name, dtype=pick_dtype(device, settings.dtype), use_safetensors=True
            )
        pack_linear_layers(model.to(device).eval())
        own_window = getattr(model.config.get_text_config(), "max_position_embeddings", 32768)
        self._window = min(own_window, settings.context_tokens or own_window)
        ends = model.generation_config.eos_token_id
        ends = [self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self._end_tokens = sorted({token for token in ends if token is not None})
        self._batcher = Batcher(ForwardPass(model))
        self.revision = f"{_weights_stamp(name)} {model.dtype}"
        """Changes when the weights behind the name do."""

    def complete(self, request: Request) -> Reply:
        if any(message.images for message in request.messages):
            raise ModelUnavailable(
                f"hf/{self._name} is run as a text model and cannot be shown pictures. "
                "Serve a vision model and use --model openai/NAME."
            )
        settings = self._settings
        prompt = self._encode(render_prompt(self._tokenizer, request.messages, settings.thinking))
        answer_tokens = request.answer_tokens(settings.max_tokens)
        room = self._window - len(prompt) - answer_tokens - _TOKENS_FOR_LABELS
        if room < 0:
            raise PromptTooLong(
                f"A prompt of {len(prompt)} tokens leaves no room for a reply in the "
                f"{self._window} of hf/{self._name}. Use a model with a longer context."
            )
        with torch.inference_mode(), self._batcher.tape_for(prompt) as tape:
            reused = tape.reusable(prompt)
            generator = torch.Generator().manual_seed(request.seed)
            draft = _Draft(partial(self._batcher.logits_along, tape), list(prompt), generator)
            reasoning = ""
            if self._settings.thinking:
                limit = min(room, self._settings.thinking_tokens)
                reasoning = self._write(draft, limit, _END_OF_REASONING)
                draft.tokens += self._encode("\n</think>\n\n")
            probabilities: dict[str, float] = {}
            if request.choices and self._settings.constrain:
                text, probabilities = self._fill_in(draft, request, answer_tokens)
            else:
                text = self._write(draft, answer_tokens, None)
        usage = Usage(1, len(prompt), len(draft.tokens) - len(prompt), reused)
        return Reply(text, reasoning, usage, draft.cut_short, probabilities)

    def _fill_in(
        self, draft: _Draft, request: Request, answer_tokens: int
    ) -> tuple[str, dict[str, float]]:
        """We write each label and the model its line; then the options are scored."""
        lines = []
        for label in request.fields:
            draft.tokens += self._encode(f"{label}:")
            line = self._write(draft, answer_tokens // len(request.fields), _END_OF_LINE)
            lines.append(f"{label}: {line}")
            draft.tokens += self._encode("\n")
        draft.tokens += self._encode(f"{ACTION}:")
        probabilities = option_probabilities(
            lambda tokens: draft.logits_along(tokens, ())[0],
            draft.tokens,
            {choice: self._encode_after(f"{ACTION}:", f" {choice}") for choice in request.choices},
            [*self._end_tokens, self._encode("\n")[-1]],
        )
        scores = torch.tensor(list(probabilities.values())).log()
        choice = request.choices[self._sample(scores, draft.generator)]
        return "\n".join([*lines, f"{ACTION}: {choice}"]), probabilities

    def _write(self, draft: _Draft, limit: int, until: re.Pattern[str] | None) -> str:
        """Let the model go on. What matches `until` is left out of the text and the draft."""
        start, text = len(draft.tokens), ""
        draft.cut_short = False
        for token in islice(self._next_tokens(draft), limit):
            if token in self._end_tokens:
                break
            draft.tokens.append(token)
            text = self._tokenizer.decode(draft.tokens[start:])
            if until and (end := until.search(text)):
                text = text[: end.start()]
                draft.tokens[start:] = self._encode(text)
                break
        else:
            draft.cut_short = True
        return text.strip()

    def _next_tokens(self, draft: _Draft) -> Iterator[int]:
        """The caller adds each to the draft. Guesses save passes, and never decide a token."""
        while True:
            guess = guess_next(draft.tokens)
            rows = draft.logits_along(draft.tokens, guess)
            for logits, guessed in zip(rows, [*guess, None], strict=False):
                yield (token := self._sample(logits, draft.generator))
                if token != guessed:
                    break

    def _sample(self, logits: torch.Tensor, generator: torch.Generator) -> int:
        if (temperature := self._settings.sampling_temperature) == 0:
            return int(logits.argmax())
        nucleus = TopPLogitsWarper(self._settings.top_p)(None, logits[None] / temperature)[0]
        return int(torch.multinomial(nucleus.softmax(0), 1, generator=generator))

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _encode_after(self, lead: str, text: str) -> Sequence[int]:
        """SentencePiece spells a word differently at the start of a text."""
        return self._encode(lead + text)[len(self._encode(lead)) :]


def _weights_stamp(name: str) -> str:
    """A hub model's commit, or when the files of a local folder last changed."""
    folder = Path(cached_file(name, "config.json", local_files_only=True)).parent
    if not Path(name).is_dir():
        return folder.name
    return f"{folder.resolve()} {max(file.stat().st_mtime_ns for file in folder.iterdir())}"
