"""Turning messages into a local model's prompt, by its own chat template."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

from jinja2 import TemplateError

from roomwalk.llm.chat import THINKING_TAGS, Message, ThinkingTags

# SmolLM3's and Llama 3's templates print the date, and a seed must give one walk on every day.
_TODAY = re.compile(r"""strftime_now\((["'][^"']*["'])\)""")
_FIXED_DATE = date(2026, 1, 1)
_TEMPLATE_COMMANDS = ("/think", "/no_think", "/system_override")
_PLACEHOLDER = "REPLY-GOES-HERE"


def thinking_tags(tokenizer: Any) -> ThinkingTags | None:
    """How the model marks its reasoning. None if it has no thinking mode that we know."""
    known = tokenizer.get_chat_template()
    if "enable_thinking" in known:
        known += "".join(tokenizer.get_added_vocab())
    found = (tags for tags in THINKING_TAGS if tags.start in known or tags.end in known)
    return next(found, None)


def render_prompt(tokenizer: Any, messages: Sequence[Message], thinking: bool) -> str:
    """With `thinking` it ends inside an open block of reasoning, and otherwise outside any."""
    turns = [
        {"role": message.role, "content": _as_plain_text(tokenizer, message.text)}
        for message in messages
    ]
    try:
        prompt = _apply_template(tokenizer, turns, thinking)
    except TemplateError:
        if turns[0]["role"] != "system":
            raise
        # Some templates, such as Gemma 2's, have no system role.
        opening = {"role": "user", "content": f"{turns[0]['content']}\n\n{turns[1]['content']}"}
        prompt = _apply_template(tokenizer, [opening, *turns[2:]], thinking)
    tags = thinking_tags(tokenizer)
    if tags is None or thinking == prompt.rstrip().endswith(tags.start):
        return prompt
    return prompt + (f"{tags.start}\n" if thinking else tags.closing)


def render_follow_up(tokenizer: Any, question: str) -> str:
    """The text that ends the model's turn, asks `question`, and opens its answer.

    It is added to the tokens so far. Rendering the whole chat again would drop the reasoning.
    """
    chat = [Message("user", "Go."), Message("assistant", _PLACEHOLDER), Message("user", question)]
    return render_prompt(tokenizer, chat, thinking=False).partition(_PLACEHOLDER)[2]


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
    special = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
    for word in (*special, *(_TEMPLATE_COMMANDS if thinking_tags(tokenizer) else ())):
        text = text.replace(word, f"{word[0]}\u200b{word[1:]}")
    return text
