"""An episode's line to the language model. It keeps every call for the record."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from pydantic import BaseModel

from roomwalk.agents.parsing import parse_choice, parse_thought
from roomwalk.agents.templates import Templates
from roomwalk.errors import InputError
from roomwalk.llm.chat import ChatModel, Message, Reply, Request, Usage

if TYPE_CHECKING:
    from roomwalk.agents.base import Notes

TRIES = 3
DECIDING = "action"


class Call(BaseModel):
    purpose: str
    prompt: str
    reply: str
    reasoning: str = ""


@dataclass(frozen=True)
class Choice:
    option: str
    thought: str
    reply: str
    probabilities: dict[str, float] = field(default_factory=dict)
    """For each option, from a back end that scores them."""


class InvalidReply(Exception):
    """The model named no valid option, even after being corrected."""

    notes: "Notes | None" = None
    """What the agent had noted by then, for the step's record."""


class Conversation:
    def __init__(self, model: ChatModel | None, seed: str, templates: Templates) -> None:
        self._model = model
        self._seeds = random.Random(seed)
        self._templates = templates
        self._calls: list[Call] = []
        self.usage = self.cached_usage = Usage()
        self.overridden: dict[str, object] = {}

    def ask(
        self,
        prompt: str | Sequence[Message],
        *,
        purpose: str = "question",
        max_tokens: int | None = None,
    ) -> str:
        """The model's answer in its own words. `purpose` names the call in the record."""
        request = Request(_messages(prompt), max_tokens=max_tokens, seed=self._next_seed())
        return self._call(request, purpose).text

    def choose(
        self,
        prompt: str | Sequence[Message],
        options: Iterable[str] | Mapping[str, str],
        *,
        fields: Sequence[str] = ("Thought",),
    ) -> Choice:
        """Have the model pick one of `options`; the prompt should ask for `Action: X`.

        A mapping gives the label that the prompt shows for each option, as label to option.
        After two corrections in vain, the episode ends as `invalid_reply`.
        """
        shown = dict(options) if isinstance(options, Mapping) else {each: each for each in options}
        accepted = {option: option for option in shown.values()} | shown
        messages = _messages(prompt)
        for _ in range(TRIES):
            request = Request(messages, tuple(shown), tuple(fields), seed=self._next_seed())
            reply = self._call(request, DECIDING)
            if option := parse_choice(reply.text, accepted, reply.cut_short):
                probabilities = {shown[name]: each for name, each in reply.probabilities.items()}
                return Choice(option, parse_thought(reply.text), reply.text, probabilities)
            correction = self._templates.render("correction", options=list(shown))
            messages += (Message("assistant", reply.text or "..."), Message("user", correction))
        raise InvalidReply

    def take_calls(self) -> list[Call]:
        """The calls made since this was last asked."""
        calls, self._calls = self._calls, []
        return calls

    def _next_seed(self) -> int:
        return self._seeds.getrandbits(31)

    def _call(self, request: Request, purpose: str) -> Reply:
        if self._model is None:
            raise InputError("This agent asks a model. Give its class `uses_llm = True`.")
        reply = self._model.complete(request)
        self.usage += reply.usage
        self.overridden |= reply.overridden
        if reply.from_cache:
            self.cached_usage += reply.usage
        prompt = "\n\n".join(f"[{each.role}]\n{each.text}" for each in request.messages)
        self._calls.append(
            Call(purpose=purpose, prompt=prompt, reply=reply.text, reasoning=reply.reasoning)
        )
        return reply


def _messages(prompt: str | Sequence[Message]) -> tuple[Message, ...]:
    return (Message("user", prompt),) if isinstance(prompt, str) else tuple(prompt)
