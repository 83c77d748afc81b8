"""The `hf/` back end: a transformers model in this process."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from random import Random
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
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
from roomwalk.llm.local.choosing import (
    answer_log_probabilities,
    ask_for_a_letter,
    assign_letters,
    tokens_that_end_a_letter,
)
from roomwalk.llm.local.decoding import Decoder
from roomwalk.llm.local.engine import Engine, KVCache
from roomwalk.llm.local.int8 import check_int8_runs_on, quantise
from roomwalk.llm.local.template import render_follow_up, render_prompt, thinking_tags
from roomwalk.llm.settings import ModelSettings
from roomwalk.pretrained import loading

_TOKENS_FOR_LABELS = 48
_GPU_CONCURRENCY = 8
_DECODING_VERSION = 2  # Raise it when the same weights would reply otherwise.


class TransformersModel(ChatModel):
    def __init__(self, name: str, settings: ModelSettings) -> None:
        self._name, self._settings = name, settings
        device = pick_device(settings.device)
        with loading(name):
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            if not self._tokenizer.chat_template:
                raise InputError(f"hf/{name} has no chat template. Use an instruct model.")
            self._tags = thinking_tags(self._tokenizer)
            if settings.thinking and not self._tags:
                raise InputError(
                    f"hf/{name} has no thinking mode. Use one that has, such as Qwen3, "
                    "or set thinking=false."
                )
            model = _load(name, device, settings.dtype)
        own_window = getattr(model.config.get_text_config(), "max_position_embeddings", 32768)
        self._window = min(own_window, settings.context_tokens or own_window)
        ends = model.generation_config.eos_token_id
        ends = [self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self._end_tokens = sorted({token for token in ends if token is not None})
        self._engine = Engine(model)
        dtype = torch.int8 if settings.dtype == "int8" else model.dtype
        self.revision = f"{_weights_stamp(name)} {dtype} v{_DECODING_VERSION}"
        if device.type != "cpu" and self._engine.batches:
            self.concurrency = _GPU_CONCURRENCY

    def complete(self, request: Request) -> Reply:
        if any(message.images for message in request.messages):
            raise ModelUnavailable(
                f"hf/{self._name} is run as a text model and cannot be shown pictures. "
                "Serve a vision model and use --model openai/NAME."
            )
        settings = self._settings.for_request(request)
        letters = assign_letters(request.choices if settings.constrain else ())
        prompt, follow_up = self._prompts(request, letters)
        answer_tokens = request.answer_tokens(settings.max_tokens)
        room = self._window - len(prompt) - answer_tokens - _TOKENS_FOR_LABELS - len(follow_up)
        if room < 0:
            raise PromptTooLong(
                f"A prompt of {len(prompt)} tokens leaves no room for a reply in the "
                f"{self._window} of hf/{self._name}. Use a model with a longer context."
            )
        with torch.inference_mode(), self._engine.cache_for(prompt) as cache:
            reused, logits = cache.reusable(prompt), partial(self._engine.logits, cache)
            rng = Random(request.seed)
            decoder = Decoder([*prompt], logits, self._tokenizer, self._end_tokens, settings, rng)
            reasoning = ""
            if settings.thinking and self._tags:
                reasoning = decoder.think(min(room, settings.thinking_tokens), self._tags)
            if letters:
                lines = decoder.fill_in(request.fields, answer_tokens)
                reply = self._choose(cache, decoder, lines, follow_up, letters)
            else:
                reply = Reply(decoder.write(answer_tokens))
        written = len(decoder.tokens) - len(prompt) + bool(letters)
        usage = Usage(1, len(prompt) + len(follow_up), written, reused)
        return replace(reply, reasoning=reasoning, usage=usage, cut_short=decoder.cut_short)

    def _prompts(self, request: Request, letters: dict[str, str]) -> tuple[list[int], list[int]]:
        """The tokens before the model's reply, and those after it that ask for a letter."""
        messages, follow_up = list(request.messages), ""
        if letters:
            messages, question = ask_for_a_letter(messages, letters)
            if request.fields or self._settings.thinking:
                follow_up = render_follow_up(self._tokenizer, question)
            else:  # There is nothing to write first, so one turn is enough.
                messages[-1] = replace(messages[-1], text=f"{messages[-1].text}\n\n{question}")
        prompt = render_prompt(self._tokenizer, messages, self._settings.thinking)
        return self._encode(prompt), self._encode(follow_up)

    def _choose(
        self,
        cache: KVCache,
        decoder: Decoder,
        lines: list[str],
        follow_up: list[int],
        letters: dict[str, str],
    ) -> Reply:
        answers = [self._encode(letter) for letter in letters.values()]
        logits = self._engine.logits_of_branches(cache, decoder.tokens + follow_up, answers)
        scores = answer_log_probabilities(logits, answers, self._letter_endings)
        choice = list(letters)[decoder.sample(scores)]
        return Reply(
            "\n".join([*lines, f"{ACTION}: {choice}"]),
            probabilities=dict(zip(letters, scores.softmax(0).tolist(), strict=True)),
            choice_share=min(1.0, float(scores.exp().sum())),
        )

    @cached_property
    def _letter_endings(self) -> torch.Tensor:
        return tokens_that_end_a_letter(self._tokenizer, self._end_tokens)

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))


def _load(name: str, device: torch.device, dtype_name: str) -> Any:
    load = partial(AutoModelForCausalLM.from_pretrained, name, use_safetensors=True)
    if dtype_name == "int8":
        check_int8_runs_on(device)
        quantise(model := load(dtype="auto"))
    else:
        dtype = pick_dtype(device, dtype_name, AutoConfig.from_pretrained(name).model_type)
        model = load(dtype=dtype).to(device)
        pack_linear_layers(model, for_decoding=True)
    return model.eval()


def _weights_stamp(name: str) -> str:
    """A hub model's commit, or when the files of a local folder last changed."""
    folder = Path(cached_file(name, "config.json", local_files_only=True)).parent
    if not Path(name).is_dir():
        return folder.name
    return f"{folder.resolve()} {max(file.stat().st_mtime_ns for file in folder.iterdir())}"
