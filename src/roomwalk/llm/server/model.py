"""The back end for any OpenAI-compatible server. It finds out what the server really does."""

import logging
import re
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any

from roomwalk.llm.chat import (
    CallFailed,
    ChatModel,
    ModelFault,
    ModelUnavailable,
    PromptTooLong,
    Reply,
    Request,
)
from roomwalk.llm.server.client import Client, Kind, ServerError
from roomwalk.llm.server.protocol import (
    NO_EFFORT,
    Completion,
    dig,
    follows_schema,
    request_body,
    with_plain_keys,
)
from roomwalk.llm.server.providers import PROVIDERS, Endpoint, public_url
from roomwalk.llm.settings import ModelSettings

log = logging.getLogger(__name__)

# Fields that a request can do without, and the words by which a refusal names each.
_OPTIONAL_FIELDS = {
    "temperature": "temperature",
    "top_p": "top_p",
    "chat_template_kwargs": "chat_template_kwargs|enable_thinking",
    "reasoning_effort": "reasoning.effort|not support thinking|thinking.(mode|level)",
    "reasoning": "reasoning",
    "response_format": "response_format|json_schema|grammar|structured.output",
    "thinking.budget_tokens": "thinking.(type.)?enabled|budget_tokens",
    "thinking": "thinking",
    "max_tokens": "max_tokens",
    "seed": "seed",
}
_SAMPLING = {"temperature", "top_p"}
_ADVICE: dict[Kind, tuple[type[CallFailed], str]] = {
    "down": (ModelUnavailable, "No server at {said}. Start it, or change --base-url."),
    "bad_key": (ModelUnavailable, "The key was refused by {said}. Check {key_variable}."),
    "no_credit": (ModelUnavailable, "The quota is used up at {said}. Add credit."),
    "daily_quota": (
        ModelUnavailable,
        "Today's quota is used up at {said}. Run the same command tomorrow, or raise the quota.",
    ),
    "moved": (
        ModelUnavailable,
        "Requests are redirected by {said}. If you trust the new address, give it as --base-url.",
    ),
    "cap_too_large": (
        ModelUnavailable,
        "The longest reply that we allow is more than the whole context window of {said}. "
        "Lower max_tokens and thinking_tokens, or raise its --max-model-len.",
    ),
    "no_model": (
        ModelUnavailable,
        "No model {name!r} at {said}. Check --model, and that --base-url ends in /v1.",
    ),
    "not_pulled": (
        ModelUnavailable,
        "No model {name!r} at {said}. Check --model; for Ollama, run: ollama pull {name}",
    ),
    "too_long": (PromptTooLong, "The prompt is too long for {said}. Raise its context size."),
    "over_rate": (
        PromptTooLong,
        "One request is more than your account may send in a minute to {said}. "
        "Raise that limit, or lower max_tokens and thinking_tokens.",
    ),
    "moderated": (ModelFault, "This prompt was blocked by the content filter of {said}."),
}
_SMALLEST_CUT_PROMPT = 1024
_OLLAMA_DEFAULT_WINDOW = 4096
_TELLING_REFUSALS = 3
_WIDEN = "Raise its context length (for Ollama, start it with OLLAMA_CONTEXT_LENGTH=16384)"


class ServerModel(ChatModel):
    concurrency = 4

    def __init__(self, name: str, endpoint: Endpoint, settings: ModelSettings) -> None:
        endpoint.require_key()
        self._name, self._endpoint, self._settings = name, endpoint, settings
        self._client = Client(endpoint, settings)
        provider = endpoint.provider
        ignored_now = provider.ignores_when_thinking if settings.thinking else ()
        self._refused = {*provider.ignores, *ignored_now}
        self._may_think = settings.thinking
        self._schema_may_stop_thinking = settings.thinking and not endpoint.is_openai
        self._refusals = 0
        self._warned: set[str] = set()
        if "gpt-oss" in name.lower():  # It always thinks, and told not to, answers with nothing.
            self._refused.add(NO_EFFORT)
            self._may_think = True

    def complete(self, request: Request) -> Reply:
        may_think = self._may_think
        answer = self._ask(request, may_think)
        is_spent = answer.reply.cut_short and (answer.shows_thinking or not answer.reply.text)
        if is_spent and not may_think:
            self._warn(f"{self._name} reaches max_tokens before it answers, so it gets more.")
            self._may_think = True
            answer = self._ask_again(request, answer)
        elif self._schema_may_stop_thinking and follows_schema(answer.reply.text, request):
            answer = self._try_without_schema(request, answer)
        if (thought := answer.reply.overridden.get("thinking")) is not None:
            did, asked = ("thought", "false") if thought else ("did not think", "true")
            self._warn(f"{self._name} {did}, though thinking={asked}. The record says so.")
        return answer.reply

    def _try_without_schema(self, request: Request, answer: Completion) -> Completion:
        """vLLM with no reasoning parser applies the schema from the first token: no thinking."""
        if "constrain" in answer.reply.overridden:
            return answer
        if "thinking" in answer.reply.overridden:
            free = self._ask_again(request, answer, without=["response_format"])
            if free.reply.reasoning:
                self._warn(
                    "The server does not think under a schema, so requests go without one. "
                    "For vLLM, start it with --reasoning-parser."
                )
                self._refused.add("response_format")
                return free
            # The first request's usage has been reported, so the reply bears the second's.
            answer = replace(answer, reply=replace(answer.reply, usage=free.reply.usage))
        self._schema_may_stop_thinking = "response_format" in self._refused
        return answer

    def _ask_again(
        self, request: Request, first: Completion, without: Collection[str] = ()
    ) -> Completion:
        request.before_retry(first.reply.usage)
        return self._ask(request, True, without)

    def _ask(self, request: Request, may_think: bool, without: Collection[str] = ()) -> Completion:
        while True:
            refused = self._refused.union(without)
            body = request_body(
                self._name, request, self._settings, self._endpoint, may_think, refused
            )
            try:
                answer = self._client.complete(request, body)
                break
            except ServerError as error:
                if self._may_need_a_level(error, body):
                    may_think, without = True, [*without, NO_EFFORT]
                elif error.kind != "refused" or not self._learn_refusal(error, request, body):
                    raise self._explain(error) from None
                request.before_retry(error.usage)
        if NO_EFFORT in without:
            self._refused.add(NO_EFFORT)
            self._may_think = True
        self._check_window(request, answer)
        reply = answer.reply
        if "response_format" in body:
            reply = replace(reply, text=with_plain_keys(reply.text, request))
        is_unmarked = reply.cut_short and not answer.shows_thinking and reply.text[:1] != "{"
        if self._settings.thinking and is_unmarked:
            # The template opened the <think> block, and the reply never got to close it.
            reply = replace(reply, text="", reasoning=reply.text)
        overridden = self._overridden(request, body, replace(answer, reply=reply))
        return replace(answer, reply=replace(reply, overridden=overridden))

    def _may_need_a_level(self, error: ServerError, body: dict[str, Any]) -> bool:
        """Ollama gives nothing but empty replies for gpt-oss, whatever name the user gave it."""
        is_ollama = self._endpoint.provider == PROVIDERS["ollama"]
        is_told_not_to_think = body.get("reasoning_effort") == "none"
        is_always_empty = error.kind == "empty" and not self._client.has_answered
        return is_ollama and is_told_not_to_think and is_always_empty

    def _learn_refusal(self, error: ServerError, request: Request, body: dict[str, Any]) -> bool:
        """Stop sending the field that a refusal names, if we can do without it."""
        # Validation errors may quote the whole request, which names every field.
        complaint = re.split(r"""["']input["']:\s*\{""", error.detail)[0]
        named = {
            name: found.start()
            for name, words in _OPTIONAL_FIELDS.items()
            if dig(body, *name.split(".")) is not None
            and (found := re.search(words, complaint, re.IGNORECASE))
        }
        if named:
            # The first: "temperature must be 1 with thinking" is about the temperature.
            name = min(named, key=named.__getitem__)
            if name in _SAMPLING and named.keys() >= _SAMPLING:
                # Some take only one of the two. Keep the one that the user chose.
                settings = self._settings.for_request(request)
                chose_top_p = settings.top_p != ModelSettings().top_p
                name = "temperature" if chose_top_p and settings.temperature is None else "top_p"
            self._warn(f"The server refuses {name!r}, so requests go without it.")
            self._refused.add(name)
        return bool(named)

    def _overridden(
        self, request: Request, body: dict[str, Any], answer: Completion
    ) -> dict[str, object]:
        settings = self._settings.for_request(request)
        provider, reply = self._endpoint.provider, answer.reply
        overridden: dict[str, object] = {}
        if "temperature" not in body:
            overridden["temperature"] = None
        elif body["temperature"] > provider.highest_temperature:
            overridden["temperature"] = provider.highest_temperature
        if "top_p" not in body and settings.sampling_temperature > 0:
            overridden["top_p"] = None
        is_held = reply.cut_short or follows_schema(reply.text, request)
        if request.choices and settings.constrain and not ("response_format" in body and is_held):
            overridden["constrain"] = False
        thought = answer.shows_thinking
        if settings.thinking:
            # A token is at least one byte, so more tokens than that were spent out of sight.
            unseen = not reply.text or reply.usage.completion_tokens > len(reply.text.encode()) + 16
            thought |= unseen or (provider.hides_thinking and "thinking" in body)
        if thought != settings.thinking:
            overridden["thinking"] = thought
        return overridden

    def _check_window(self, request: Request, answer: Completion) -> None:
        """Refuse a reply that was written without all of the prompt in view."""
        settings, read, usage = self._settings, answer.tokens_read, answer.reply.usage
        is_ollama = answer.is_from_ollama or self._endpoint.provider == PROVIDERS["ollama"]
        window = settings.context_tokens or (self._ollama_window if is_ollama else None)
        text = " ".join(message.text for message in request.messages)
        # A word is at least one token, so a lower count means that part of the prompt was dropped.
        is_too_few = 0 < read < 0.95 * len(text.split())
        is_cut = is_too_few and read >= _SMALLEST_CUT_PROMPT
        if window and len(text) > 2 * window:
            # Ollama drops whole messages, and then keeps 4 or 5 tokens and half of the rest.
            is_cut |= is_too_few or (is_ollama and read - window // 2 in (2, 3))
        if is_cut:
            raise PromptTooLong(
                f"The server read only {read} tokens of a longer prompt. {_WIDEN}.", usage
            )
        may_overrun = read <= _OLLAMA_DEFAULT_WINDOW < read + usage.completion_tokens
        if is_ollama and not window and self._may_think and may_overrun:
            raise ModelUnavailable(
                f"Ollama does not tell the context window of {self._name}, and this reply would "
                f"overrun the default of {_OLLAMA_DEFAULT_WINDOW} tokens. {_WIDEN}, "
                "and set context_tokens to match.",
                usage,
            )
        if window and read + usage.completion_tokens > window:
            vars(self).pop("_ollama_window", None)  # The user may now restart it with a larger one.
            # Ollama then goes on writing, and forgets the start of the prompt to make room.
            problem = (
                f"A prompt of {read} tokens and its reply of {usage.completion_tokens} overran the "
                f"{window}-token window of {self._name}, which loses the instruction. {_WIDEN}"
            )
            if self._may_think and settings.thinking_tokens >= window:  # No shorter prompt helps.
                raise ModelUnavailable(f"{problem}, or lower thinking_tokens.", usage)
            raise PromptTooLong(f"{problem}.", usage)

    @cached_property
    def _ollama_window(self) -> int | None:
        """Ollama tells it only for a model that is loaded, so this is read after a reply."""
        loaded = dig(self._client.get(self._endpoint.address("/api/ps", above="/v1")), "models")
        names = (self._name.lower(), f"{self._name.lower()}:latest")
        for model in loaded if isinstance(loaded, list) else []:
            window = dig(model, "context_length")
            if str(dig(model, "model")).lower() in names and isinstance(window, int):
                return window
        return None

    def _explain(self, error: ServerError) -> CallFailed:
        detail = self._endpoint.without_secrets(error.detail)[:300]
        kind, advice = _ADVICE.get(error.kind, (ModelFault, "No usable reply from {said}."))
        self._refusals += error.kind == "refused"
        # One refusal may be about one prompt.
        is_telling = self._refusals >= _TELLING_REFUSALS and not self._client.has_answered
        if error.kind == "refused" and is_telling:
            kind, advice = ModelUnavailable, "Every request was refused by {said}. Check --model."
        message = advice.format(
            said=f"{public_url(self._endpoint.url)} ({detail})",
            name=self._name,
            key_variable=self._endpoint.provider.key_variable,
        )
        return kind(message, error.usage)

    def _warn(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message)
