"""The bodies of a chat completion's request and reply. Servers leave out what they like."""

import base64
import json
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import reduce
from operator import getitem
from typing import Any

from roomwalk.llm.chat import ACTION, Message, Reply, Request, Usage, split_reasoning
from roomwalk.llm.server.providers import Endpoint
from roomwalk.llm.settings import ModelSettings

# Low enough that a thought of that length fits in the tokens, even with ids in it.
_CHARACTERS_PER_TOKEN = 2
_LONGEST_THOUGHT = 1500  # llama.cpp refuses a grammar with 2,000 repetitions or more.
_BYTES_PER_PROMPT_TOKEN = 3  # English has about 4, and viewpoint ids about 2.
_TOKENS_PER_IMAGE = 1000
NO_EFFORT = "reasoning_effort=none"
"""Among the refused fields, it says that the model takes a level of thinking but cannot stop."""
_MOST_TOKENS = 10**8
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


def request_body(
    model: str,
    request: Request,
    settings: ModelSettings,
    endpoint: Endpoint,
    may_think: bool,
    refused: Collection[str],
) -> dict[str, Any]:
    """`refused` are the fields to do without, or to find a substitute for."""
    settings = settings.for_request(request)
    answer_tokens = request.answer_tokens(settings.max_tokens)
    is_renamed = endpoint.is_openai or "max_tokens" in refused
    cap_field = "max_completion_tokens" if is_renamed else "max_tokens"
    body: dict[str, Any] = {
        "model": model,
        cap_field: answer_tokens + settings.thinking_tokens * may_think,
        "temperature": settings.sampling_temperature,
        "seed": request.seed,
        **endpoint.provider.extra_fields,
        **_thinking_switches(settings, endpoint, refused),
    }
    if settings.sampling_temperature > 0:
        body["top_p"] = settings.top_p
    messages = list(request.messages)
    if request.choices and settings.constrain and "response_format" not in refused:
        body["response_format"] = _choice_schema(request, answer_tokens, endpoint)
        # Prompts ask for labelled lines, and most servers never show the model the schema.
        note = f"Give that reply as JSON with the keys {', '.join(_schema_keys(request))}."
        messages[-1] = replace(messages[-1], text=f"{messages[-1].text}\n\n{note}")
    body["messages"] = [_message(message) for message in messages]
    return {name: value for name, value in body.items() if name not in refused}


def estimate_usage(request: Request, body: dict[str, Any]) -> Usage:
    """What a request may be billed for if its reply is lost: its prompt, and the longest reply."""
    text = sum(len(message.text.encode(errors="replace")) for message in request.messages)
    images = sum(len(message.images) for message in request.messages)
    read = text // _BYTES_PER_PROMPT_TOKEN + images * _TOKENS_PER_IMAGE
    return Usage(1, read, body.get("max_tokens") or body["max_completion_tokens"])


def _thinking_switches(
    settings: ModelSettings, endpoint: Endpoint, refused: Collection[str]
) -> dict[str, Any]:
    least = "low" if NO_EFFORT in refused else "none"
    effort = "medium" if settings.thinking else least
    thinking: dict[str, Any] = {"type": "disabled"}
    if settings.thinking and "thinking.budget_tokens" in refused:
        thinking = {"type": "adaptive"}  # Anthropic's newer models take nothing else.
    elif settings.thinking:
        thinking = {"type": "enabled", "budget_tokens": settings.thinking_tokens}
    switches = {
        "chat_template_kwargs": {"enable_thinking": settings.thinking},
        "reasoning_effort": effort,
        "reasoning": {"effort": effort},
        "thinking": thinking,
    }
    names = ["reasoning_effort"] if endpoint.is_openai else [*endpoint.provider.thinking_switches]
    if "reasoning_effort" in refused and not (endpoint.is_openai or settings.thinking):
        names.append("thinking")  # DeepSeek's switch, where a gateway hides that it is DeepSeek.
    return {name: switches[name] for name in names}


def _message(message: Message) -> dict[str, Any]:
    if not message.images:
        return {"role": message.role, "content": message.text}
    urls = [f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}" for jpeg in message.images]
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {"role": message.role, "content": [{"type": "text", "text": message.text}, *pictures]}


def _schema_keys(request: Request) -> dict[str, str]:
    """Each key with its field. The numbers keep the action last on a server that sorts them."""
    width = len(str(len(request.fields)))
    names = enumerate((name.lower() for name in request.fields), 1)
    keys = {f"{number:0{width}}_{name.replace(' ', '_')}": name for number, name in names}
    return keys | {ACTION.lower(): ACTION.lower()}


def _choice_schema(request: Request, answer_tokens: int, endpoint: Endpoint) -> dict[str, Any]:
    properties: dict[str, dict[str, Any]] = {}
    for key, name in _schema_keys(request).items():
        properties[key] = {"type": "string"}
        # Unbounded, a small model rambles up to the token limit and never reaches the action.
        # Other fields, such as a plan, are read again later and must be whole.
        if name == "thought" and not endpoint.is_openai:
            longest = min(answer_tokens * _CHARACTERS_PER_TOKEN, _LONGEST_THOUGHT)
            properties[key]["maxLength"] = longest
    properties[ACTION.lower()]["enum"] = list(request.choices)
    schema = {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }
    return {
        "type": "json_schema",
        "json_schema": {"name": "step", "strict": True, "schema": schema},
    }


def follows_schema(text: str, request: Request) -> bool:
    try:
        return dig(json.loads(text, strict=False), ACTION.lower()) in request.choices
    except (ValueError, RecursionError):
        return False


def with_plain_keys(text: str, request: Request) -> str:
    """A reply to our schema, whole or cut short, with its fields' own names for keys."""
    keys = _schema_keys(request)
    return re.sub(r'(?<=")\d+_[^"\\]+(?="\s*:)', lambda key: keys.get(key[0], key[0]), text)


@dataclass(frozen=True)
class Completion:
    """A reply, and what else its body shows."""

    reply: Reply
    shows_thinking: bool = False
    tokens_read: int = 0
    """0 if unknown. Known even where the reply's usage as a whole is not."""
    is_from_ollama: bool = False


def read_completion(body: object) -> Completion | None:
    """None if the server gave no answer, or broke it off."""
    message = dig(body, "choices", 0, "message")
    finish_reason = dig(body, "choices", 0, "finish_reason")
    cut_short = finish_reason == "length"
    inline, text = split_reasoning(_text(dig(message, "content")) or _text(dig(message, "refusal")))
    reasoning = _text(dig(message, "reasoning")) or _text(dig(message, "reasoning_content"))
    if not text and not cut_short and reasoning.lstrip().startswith("{"):
        text, reasoning = reasoning, ""  # LM Studio can file a constrained answer as reasoning.
    if finish_reason in _BROKEN_OFF or not (text or cut_short):
        return None
    reply = Reply(text, reasoning.strip() or inline, read_usage(body), cut_short)
    counts = dig(body, "usage")
    written = _count(counts, "completion_tokens")
    shows_thinking = (
        reply.reasoning
        or _count(counts, "completion_tokens_details", "reasoning_tokens")
        or 0 < written < reply.usage.completion_tokens
    )
    is_from_ollama = dig(body, "system_fingerprint") == "fp_ollama"
    return Completion(reply, bool(shows_thinking), _count(counts, "prompt_tokens"), is_from_ollama)


def read_usage(body: object) -> Usage:
    """A call whose counts cannot be right, or are given only in part, is an uncounted one."""
    counts = dig(body, "usage")
    total, written = _count(counts, "total_tokens"), _count(counts, "completion_tokens")
    read = _count(counts, "prompt_tokens") or (total - written if written else 0)
    written = max(written, total - read)  # Gemini and xAI count thinking only in the total.
    if read <= 0 or not written:
        return Usage(calls=1, uncounted_calls=1)
    cached = _count(counts, "prompt_tokens_details", "cached_tokens")
    cached = cached or _count(counts, "prompt_cache_hit_tokens")  # DeepSeek's name for it.
    return Usage(1, read, written, cached if cached <= read else 0)


def dig(value: Any, *keys: str | int) -> Any:
    """`value[key][key]...`, or None if any part is missing."""
    try:
        return reduce(getitem, keys, value)
    except (LookupError, TypeError):
        return None


def _count(counts: object, *keys: str) -> int:
    """0 for anything but a believable whole number. Some servers write 20.0."""
    value = dig(counts, *keys)
    is_sound = type(value) in (int, float) and 0 < value < _MOST_TOKENS and value % 1 == 0
    return int(value) if is_sound else 0


def _text(content: object) -> str:
    if isinstance(content, list):
        return "".join(_text(dig(part, "text")) for part in content)
    # JSON can carry half of a surrogate pair, which no file could then hold.
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""
