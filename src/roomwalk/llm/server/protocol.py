"""The bodies of a chat completion's request and reply. Servers leave out what they like."""

import base64
from functools import reduce
from operator import getitem
from typing import Any

from roomwalk.llm.chat import ACTION, Message, Reply, Request, Usage, split_reasoning
from roomwalk.llm.server.providers import Endpoint
from roomwalk.llm.settings import ModelSettings

# Low enough that a line of that length fits in its share of the tokens, even with ids in it.
_CHARACTERS_PER_TOKEN = 2
_LONGEST_LINE = 1500  # llama.cpp refuses a grammar with 2,000 repetitions or more.


def request_body(
    model: str, request: Request, settings: ModelSettings, endpoint: Endpoint, may_think: bool
) -> dict[str, Any]:
    answer_tokens = request.answer_tokens(settings.max_tokens)
    cap_field = "max_completion_tokens" if endpoint.is_openai else "max_tokens"
    body: dict[str, Any] = {
        "model": model,
        "messages": [_message(message) for message in request.messages],
        cap_field: answer_tokens + settings.thinking_tokens * may_think,
        "temperature": settings.sampling_temperature,
        "seed": request.seed,
        **endpoint.provider.extra_fields,
    }
    if settings.sampling_temperature > 0:
        body["top_p"] = settings.top_p
    effort = "medium" if settings.thinking else "none"
    switches = {
        "chat_template_kwargs": {"enable_thinking": settings.thinking},
        "reasoning_effort": effort,
        "reasoning": {"effort": effort},
    }
    body |= {name: switches[name] for name in endpoint.provider.thinking_switches}
    if endpoint.is_openai:
        body.pop("chat_template_kwargs", None)
    if request.choices and settings.constrain:
        body["response_format"] = _choice_schema(request, answer_tokens, endpoint)
    return body


def _message(message: Message) -> dict[str, Any]:
    if not message.images:
        return {"role": message.role, "content": message.text}
    urls = [f"data:image/jpeg;base64,{base64.b64encode(each).decode()}" for each in message.images]
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {"role": message.role, "content": [{"type": "text", "text": message.text}, *pictures]}


def _choice_schema(request: Request, answer_tokens: int, endpoint: Endpoint) -> dict[str, Any]:
    line: dict[str, Any] = {"type": "string"}
    if request.fields and not endpoint.is_openai:
        # Unbounded, a small model rambles up to the token limit and never reaches the action.
        share = answer_tokens * _CHARACTERS_PER_TOKEN // len(request.fields)
        line["maxLength"] = min(share, _LONGEST_LINE)
    properties = {name.lower(): line for name in request.fields}
    properties[ACTION.lower()] = {"type": "string", "enum": list(request.choices)}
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


def read_reply(body: object) -> Reply | None:
    """The reply, or None if the body holds no answer of any kind."""
    message = dig(body, "choices", 0, "message")
    inline_reasoning, text = split_reasoning(
        _text(dig(message, "content")) or _text(dig(message, "refusal"))
    )
    reasoning = _text(dig(message, "reasoning")) or _text(dig(message, "reasoning_content"))
    finish_reason = dig(body, "choices", 0, "finish_reason")
    if not text and finish_reason != "length" and reasoning.lstrip().startswith("{"):
        text, reasoning = reasoning, ""  # LM Studio can file a constrained answer as reasoning.
    if dig(message, "content") is None and not (text or reasoning or finish_reason == "length"):
        return None
    return Reply(
        text, reasoning.strip() or inline_reasoning, _usage(body), finish_reason == "length"
    )


def billed(body: object) -> Usage:
    """What a body with no answer still says that it cost."""
    usage = _usage(body)
    return Usage() if usage.uncounted_calls else usage


def _usage(body: object) -> Usage:
    prompt_tokens = dig(body, "usage", "prompt_tokens")
    if not isinstance(prompt_tokens, int):
        return Usage(calls=1, uncounted_calls=1)
    return Usage(
        calls=1,
        prompt_tokens=prompt_tokens,
        completion_tokens=_count(dig(body, "usage", "completion_tokens")),
        prefix_tokens=_count(dig(body, "usage", "prompt_tokens_details", "cached_tokens")),
    )


def dig(value: Any, *keys: str | int) -> Any:
    """`value[key][key]...`, or None if any part is missing."""
    try:
        return reduce(getitem, keys, value)
    except (LookupError, TypeError):
        return None


def _count(value: object) -> int:
    return value if isinstance(value, int) else 0


def _text(content: object) -> str:
    if isinstance(content, list):
        return "".join(_text(dig(part, "text")) for part in content)
    # JSON can carry half of a surrogate pair, which no file could then hold.
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""
