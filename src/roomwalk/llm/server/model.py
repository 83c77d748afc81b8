"""The back end for any OpenAI-compatible server. It adapts to what the server refuses."""

import logging
import re
from dataclasses import replace
from typing import Any

from roomwalk.errors import RoomwalkError
from roomwalk.llm.chat import ChatModel, ModelFault, ModelUnavailable, PromptTooLong, Reply, Request
from roomwalk.llm.server.client import Client, ServerError
from roomwalk.llm.server.protocol import request_body
from roomwalk.llm.server.providers import Endpoint, public_url
from roomwalk.llm.settings import ModelSettings

log = logging.getLogger(__name__)

# Fields that a request can do without, and the words by which a refusal names each.
_OPTIONAL_FIELDS = {
    "chat_template_kwargs": "chat_template_kwargs|enable_thinking",
    "reasoning_effort": "reasoning.effort",
    "reasoning": "reasoning",
    "response_format": "response_format|json_schema|grammar|structured.output",
    "max_tokens": "max_tokens",
    "temperature": "temperature",
    "top_p": "top_p",
    "seed": "seed",
}
_SMALLEST_CUT_PROMPT = 1024
_TELLING_REFUSALS = 3


class ServerModel(ChatModel):
    def __init__(self, name: str, endpoint: Endpoint, settings: ModelSettings) -> None:
        endpoint.require_key()
        self._name, self._endpoint, self._settings = name, endpoint, settings
        self._client = Client(endpoint, settings)
        self._refused_fields: frozenset[str] = frozenset()
        self._may_think = settings.thinking
        self._refusals = 0

    def complete(self, request: Request) -> Reply:
        may_think = self._may_think
        reply = self._ask(request, may_think)
        if reply.cut_short and not reply.text and not may_think:
            log.warning(f"{self._name} thinks even when asked not to, so it gets thinking_tokens.")
            self._may_think = True
            again = self._ask(request, may_think=True)
            reply = replace(again, usage=reply.usage + again.usage)
        if self._settings.thinking and reply.cut_short and not reply.reasoning:
            # The template opened the <think> block, and the reply never got to close it.
            reply = replace(reply, text="", reasoning=reply.text)
        # A word is at least one token, so a lower count means that part of the prompt was dropped.
        words = sum(len(message.text.split()) for message in request.messages)
        if _SMALLEST_CUT_PROMPT <= reply.usage.prompt_tokens < 0.95 * words:
            raise PromptTooLong(
                f"The server read only {reply.usage.prompt_tokens} tokens of a {words}-word "
                "prompt. Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH).",
                reply.usage,
            )
        return reply

    def _ask(self, request: Request, may_think: bool) -> Reply:
        whole = request_body(self._name, request, self._settings, self._endpoint, may_think)
        while True:
            body = {name: each for name, each in whole.items() if name not in self._refused_fields}
            if "max_tokens" in whole and "max_tokens" not in body:
                body["max_completion_tokens"] = whole["max_tokens"]
            try:
                return self._client.complete(body)
            except ServerError as error:
                if error.kind != "refused" or not self._learn_refusal(error, body):
                    self._refusals += error.kind == "refused"
                    raise self._explain(error) from None

    def _learn_refusal(self, error: ServerError, body: dict[str, Any]) -> bool:
        """Stop sending the field that a refusal names, if we can do without it."""
        # Validation errors may quote the whole request, which names every field.
        complaint = re.split(r"""["']input["']:\s*\{""", error.detail)[0]
        for name, words in _OPTIONAL_FIELDS.items():
            if name in body and re.search(words, complaint, re.IGNORECASE):
                if name not in self._refused_fields:
                    log.warning(f"The server refuses {name!r}, so requests go without it.")
                self._refused_fields |= {name}
                return True
        return False

    def _explain(self, error: ServerError) -> RoomwalkError:
        detail = self._endpoint.without_secrets(error.detail)[:300]
        said = f"{public_url(self._endpoint.url)} ({detail})"
        match error.kind:
            case "too_long":
                return PromptTooLong(f"The prompt is too long for {said}. Raise its context size.")
            case "down":
                return ModelUnavailable(f"No server at {said}. Start it, or change --base-url.")
            case "bad_key":
                variable = self._endpoint.provider.key_variable
                return ModelUnavailable(f"The key was refused by {said}. Check {variable}.")
            case "no_credit":
                return ModelUnavailable(f"The quota is used up at {said}. Add credit.")
            case "no_model":
                return ModelUnavailable(
                    f"No model {self._name!r} at {said}. "
                    "Check --model, and that --base-url ends in /v1."
                )
            # One refusal may be about one prompt, as a content filter's is.
            case "refused" if not self._client.has_answered and self._refusals >= _TELLING_REFUSALS:
                return ModelUnavailable(f"Every request was refused by {said}. Check --model.")
        return ModelFault(f"No usable reply from {said}.", error.usage)
