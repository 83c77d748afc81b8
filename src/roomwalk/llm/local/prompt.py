"""Messages as the text that a local model reads, by its own chat template."""

import re
from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

from roomwalk.llm.chat import Message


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
    return str(
        tokenizer.apply_chat_template(
            turns, tokenize=False, add_generation_prompt=True, enable_thinking=thinking
        )
    )


def _as_plain_text(tokenizer: Any, text: str) -> str:
    """An instruction that spells out a control token must not end its turn."""
    for token in tokenizer.added_tokens_decoder.values():
        if token.special:
            text = text.replace(token.content, f"{token.content[0]}\u200b{token.content[1:]}")
    return text
