"""The `hf/` back end: loads a transformers model, and prompts it by its own chat template."""

import re
from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import cached_file

from roomwalk.errors import InputError
from roomwalk.hardware import pack_linear_layers, pick_device, pick_dtype
from roomwalk.llm.chat import (
    ChatModel,
    Message,
    ModelUnavailable,
    PromptTooLong,
    Reply,
    Request,
    Usage,
)
from roomwalk.llm.local.decoding import Decoder
from roomwalk.llm.local.engine import Engine
from roomwalk.llm.local.int8 import check_int8_runs_on, quantise
from roomwalk.llm.settings import ModelSettings
from roomwalk.pretrained import loading

_TOKENS_FOR_LABELS = 48
# SmolLM3's and Llama 3's templates print the date, and a seed must give one walk on every day.
_TODAY = re.compile(r"""strftime_now\((["'][^"']*["'])\)""")
_FIXED_DATE = date(2026, 1, 1)
_TEMPLATE_COMMANDS = ("/think", "/no_think", "/system_override")


class TransformersModel(ChatModel):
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
            model = _load(name, device, settings.dtype)
        own_window = getattr(model.config.get_text_config(), "max_position_embeddings", 32768)
        self._window = min(own_window, settings.context_tokens or own_window)
        ends = model.generation_config.eos_token_id
        ends = [self._tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self._end_tokens = sorted({token for token in ends if token is not None})
        self._engine = Engine(model)
        dtype = torch.int8 if settings.dtype == "int8" else model.dtype
        self.revision = f"{_weights_stamp(name)} {dtype}"

    def complete(self, request: Request) -> Reply:
        if any(message.images for message in request.messages):
            raise ModelUnavailable(
                f"hf/{self._name} is run as a text model and cannot be shown pictures. "
                "Serve a vision model and use --model openai/NAME."
            )
        settings = self._settings.for_request(request)
        text = render_prompt(self._tokenizer, request.messages, settings.thinking)
        prompt = self._tokenizer.encode(text, add_special_tokens=False, verbose=False)
        answer_tokens = request.answer_tokens(settings.max_tokens)
        room = self._window - len(prompt) - answer_tokens - _TOKENS_FOR_LABELS
        if room < 0:
            raise PromptTooLong(
                f"A prompt of {len(prompt)} tokens leaves no room for a reply in the "
                f"{self._window} of hf/{self._name}. Use a model with a longer context."
            )
        with torch.inference_mode(), self._engine.cache_for(prompt) as cache:
            reused, logits = cache.reusable(prompt), partial(self._engine.logits, cache)
            rng = torch.Generator().manual_seed(request.seed)
            decoder = Decoder([*prompt], logits, self._tokenizer, self._end_tokens, settings, rng)
            limit = min(room, settings.thinking_tokens)
            reasoning = decoder.think(limit) if settings.thinking else ""
            if request.choices and settings.constrain:
                text, probabilities = decoder.fill_in(request, answer_tokens)
            else:
                text, probabilities = decoder.write(answer_tokens), {}
        usage = Usage(1, len(prompt), len(decoder.tokens) - len(prompt), reused)
        return Reply(text, reasoning, usage, decoder.cut_short, probabilities)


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


def has_thinking_mode(tokenizer: Any) -> bool:
    return bool(re.search("<think>|enable_thinking", str(tokenizer.chat_template)))


def render_prompt(tokenizer: Any, messages: Sequence[Message], thinking: bool) -> str:
    """With `thinking` it ends inside an open `<think>` block, and otherwise outside any."""
    turns = [
        {"role": each.role, "content": _as_plain_text(tokenizer, each.text)} for each in messages
    ]
    try:
        prompt = _apply_template(tokenizer, turns, thinking)
    except TemplateError:
        if turns[0]["role"] != "system":
            raise
        # Some templates, such as Gemma's, have no system role.
        opening = {"role": "user", "content": f"{turns[0]['content']}\n\n{turns[1]['content']}"}
        prompt = _apply_template(tokenizer, [opening, *turns[2:]], thinking)
    is_open = prompt.rstrip().endswith("<think>")
    if thinking == is_open:
        return prompt
    return prompt + ("<think>\n" if thinking else "\n</think>\n\n")


def _apply_template(tokenizer: Any, turns: list[dict[str, str]], thinking: bool) -> str:
    template = _TODAY.sub(lambda call: _FIXED_DATE.strftime(call[1]), tokenizer.get_chat_template())
    return str(
        tokenizer.apply_chat_template(
            turns,
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=thinking,
            chat_template=template,
        )
    )


def _as_plain_text(tokenizer: Any, text: str) -> str:
    """An instruction that spells out a control token must not end its turn, or switch thinking."""
    special = [each.content for each in tokenizer.added_tokens_decoder.values() if each.special]
    for word in (*special, *(_TEMPLATE_COMMANDS if has_thinking_mode(tokenizer) else ())):
        text = text.replace(word, f"{word[0]}\u200b{word[1:]}")
    return text
