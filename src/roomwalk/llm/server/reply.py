"""Reading a chat completion. The SDK validates nothing, and servers leave out what they like."""

from typing import Any

from roomwalk.llm.chat import Reply, Usage, split_reasoning


def read_reply(body: object) -> Reply | None:
    """The reply, or None if the body holds no answer of any kind."""
    choices = _at(body, "choices")
    if not isinstance(choices, list) or not choices:
        return None
    message = _at(choices[0], "message")
    inline_reasoning, text = split_reasoning(
        _text(_at(message, "content")) or _text(_at(message, "refusal"))
    )
    reasoning = _text(_at(message, "reasoning")) or _text(_at(message, "reasoning_content"))
    finish_reason = _at(choices[0], "finish_reason")
    if not text and finish_reason != "length" and reasoning.lstrip().startswith("{"):
        text, reasoning = reasoning, ""  # LM Studio can file a constrained answer as reasoning.
    if _at(message, "content") is None and not (text or reasoning or finish_reason == "length"):
        return None
    return Reply(
        text, reasoning.strip() or inline_reasoning, _usage(body), finish_reason == "length"
    )


def billed(body: object) -> Usage:
    """What a body with no answer still says that it cost."""
    usage = _usage(body)
    return Usage() if usage.uncounted_calls else usage


def _usage(body: object) -> Usage:
    prompt_tokens = _at(body, "usage", "prompt_tokens")
    if not isinstance(prompt_tokens, int):
        return Usage(calls=1, uncounted_calls=1)
    return Usage(
        calls=1,
        prompt_tokens=prompt_tokens,
        completion_tokens=_count(_at(body, "usage", "completion_tokens")),
        prefix_tokens=_count(_at(body, "usage", "prompt_tokens_details", "cached_tokens")),
    )


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _count(value: object) -> int:
    return value if isinstance(value, int) else 0


def _text(content: object) -> str:
    if isinstance(content, list):
        return "".join(_text(_at(part, "text")) for part in content)
    # JSON can carry half of a surrogate pair, which no file could then hold.
    return content.encode(errors="replace").decode() if isinstance(content, str) else ""
