"""The `openai/` back end: any OpenAI-compatible server, with retries of our own."""

import logging
import random
import re
from dataclasses import replace
from time import sleep
from typing import Any

import openai

from roomwalk.errors import RoomwalkError, first_line
from roomwalk.llm.chat import (
    ChatModel,
    ModelFault,
    ModelUnavailable,
    PromptTooLong,
    Reply,
    Request,
    Usage,
)
from roomwalk.llm.server.faults import Fault, Kind, fault_inside, http_fault
from roomwalk.llm.server.providers import Endpoint, public_url
from roomwalk.llm.server.reply import billed, read_reply
from roomwalk.llm.server.request import request_body
from roomwalk.llm.server.throttle import Throttle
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
        self._client = openai.OpenAI(
            base_url=endpoint.url,
            api_key=endpoint.key or "none",
            max_retries=0,
            timeout=openai.Timeout(settings.timeout, connect=min(settings.timeout, 10)),
        )
        self._throttle = Throttle()
        self._refused_fields: frozenset[str] = frozenset()
        self._may_think = settings.thinking
        self._has_answered = False
        self._refusals = 0

    def complete(self, request: Request) -> Reply:
        may_think = self._may_think
        reply = self._send_until_answered(request, may_think)
        if reply.cut_short and not reply.text and not may_think:
            log.warning(f"{self._name} thinks even when asked not to, so it gets thinking_tokens.")
            self._may_think = True
            again = self._send_until_answered(request, may_think=True)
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

    def _send_until_answered(self, request: Request, may_think: bool) -> Reply:
        whole = request_body(self._name, request, self._settings, self._endpoint, may_think)
        failures, wasted = 0, Usage()
        while True:
            body = self._without_refused_fields(whole)
            try:
                reply = self._send(body)
                return replace(reply, usage=reply.usage + wasted) if wasted.calls else reply
            except Fault as fault:
                wasted += fault.usage
                if fault.kind is Kind.REFUSED and self._learn_refusal(fault, body):
                    continue
                if failures >= self._retries_for(fault):
                    self._refusals += fault.kind is Kind.REFUSED
                    raise self._explain(fault, wasted) from None
                if fault.kind is Kind.OVERLOADED:
                    self._throttle.overloaded()
                backoff = min(30.0, 0.5 * 2**failures) * random.uniform(0.75, 1)
                sleep(backoff if fault.retry_after is None else fault.retry_after)
                failures += 1

    def _send(self, body: dict[str, Any]) -> Reply:
        try:
            with self._throttle.slot():
                answer = self._client.post("/chat/completions", body=body, cast_to=object)
        except openai.APIStatusError as error:
            raise http_fault(error.status_code, error.body, error.response.headers) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__ or error
            never_connected = type(cause).__name__.startswith("Connect")
            kind = Kind.UNREACHABLE if never_connected else Kind.PASSING
            raise Fault(kind, first_line(cause)) from None
        except ValueError:
            raise Fault(Kind.PASSING, "a reply that is not valid JSON") from None
        if fault := fault_inside(answer):
            raise fault
        if (reply := read_reply(answer)) is None:
            raise Fault(Kind.PASSING, "a reply with no answer in it", usage=billed(answer))
        self._has_answered = True
        self._throttle.succeeded()
        return reply

    def _without_refused_fields(self, whole: dict[str, Any]) -> dict[str, Any]:
        body = {name: value for name, value in whole.items() if name not in self._refused_fields}
        if "max_tokens" in whole and "max_tokens" not in body:
            body["max_completion_tokens"] = whole["max_tokens"]
        return body

    def _learn_refusal(self, fault: Fault, body: dict[str, Any]) -> bool:
        """Stop sending the field that a refusal names, if we can do without it."""
        # Validation errors may quote the whole request, which names every field.
        complaint = re.split(r"""["']input["']:\s*\{""", fault.detail)[0]
        for name, words in _OPTIONAL_FIELDS.items():
            if name in body and re.search(words, complaint, re.IGNORECASE):
                if name not in self._refused_fields:
                    log.warning(f"The server refuses {name!r}, so requests go without it.")
                self._refused_fields |= {name}
                return True
        return False

    def _retries_for(self, fault: Fault) -> int:
        if fault.kind is Kind.UNREACHABLE:
            # One that answered before may be restarting; one that never did is not there.
            return min(self._settings.retries, 4) if self._has_answered else 0
        return self._settings.retries if fault.kind in (Kind.PASSING, Kind.OVERLOADED) else 0

    def _explain(self, fault: Fault, wasted: Usage) -> RoomwalkError:
        detail = self._endpoint.without_secrets(fault.detail)[:300]
        said = f"{public_url(self._endpoint.url)} ({detail})"
        match fault.kind:
            case Kind.TOO_LONG:
                return PromptTooLong(f"The prompt is too long for {said}. Raise its context size.")
            case Kind.UNREACHABLE:
                return ModelUnavailable(f"No server at {said}. Start it, or change --base-url.")
            case Kind.BAD_KEY:
                variable = self._endpoint.provider.key_variable
                return ModelUnavailable(f"The key was refused by {said}. Check {variable}.")
            case Kind.NO_CREDIT:
                return ModelUnavailable(f"The quota is used up at {said}. Add credit.")
            case Kind.NOT_FOUND:
                return ModelUnavailable(
                    f"No model {self._name!r} at {said}. "
                    "Check --model, and that --base-url ends in /v1."
                )
            # One refusal may be about one prompt, as a content filter's is.
            case Kind.REFUSED if not self._has_answered and self._refusals >= _TELLING_REFUSALS:
                return ModelUnavailable(f"Every request was refused by {said}. Check --model.")
        return ModelFault(f"No usable reply from {said}.", wasted)
