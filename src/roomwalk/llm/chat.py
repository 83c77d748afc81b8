"""What every back end takes and returns."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from roomwalk.errors import RoomwalkError

ACTION = "Action"
FINISHED = "finished"
"""The choice that means to stop."""

retry_listener: ContextVar[Callable[["Usage"], None]] = ContextVar("retry_listener")
"""Set by a budget for the length of a call. It is no field, so that a request stays plain data."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str
    images: tuple[bytes, ...] = ()
    """JPEG files, for a model that can see."""


@dataclass(frozen=True, slots=True)
class Request:
    messages: tuple[Message, ...]
    choices: tuple[str, ...] = ()
    """If given, the reply should end in `Action: X` with X among these. A back end that can
    enforce that does; the others ignore it, and the prompt must ask for it."""
    fields: tuple[str, ...] = ("Thought",)
    """The labelled lines that come before the action, when there are choices."""
    max_tokens: int | None = None
    """A cap for this reply, where it should be shorter than the `max_tokens` setting."""
    seed: int = 0
    temperature: float | None = None
    """For this call, in place of the `temperature` setting."""

    def before_retry(self, wasted: "Usage") -> None:
        """A back end that tries again calls this first, with what the failed try may be billed for.

        It raises if the budget is spent. Call it in the thread that called `complete`.
        """
        if listener := retry_listener.get(None):
            listener(wasted)

    def answer_tokens(self, setting: int) -> int:
        return min(self.max_tokens or setting, setting)


@dataclass(frozen=True, slots=True)
class Usage:
    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    prefix_tokens: int = 0
    """The part of `prompt_tokens` that the model had cached from an earlier prompt."""
    uncounted_calls: int = 0
    """Calls whose server reported no token counts."""
    saved_seconds: float = field(default=0.0, compare=False)
    """For replies that came from the reply cache: how long they took when they were made."""

    def counts(self) -> tuple[int, ...]:
        tokens = (self.prompt_tokens, self.completion_tokens, self.prefix_tokens)
        return (self.calls, *tokens, self.uncounted_calls)

    def __add__(self, other: "Usage") -> "Usage":
        total = Usage(*map(operator.add, self.counts(), other.counts()))
        return replace(total, saved_seconds=self.saved_seconds + other.saved_seconds)

    def __sub__(self, other: "Usage") -> "Usage":
        rest = Usage(*map(operator.sub, self.counts(), other.counts()))
        return replace(rest, saved_seconds=self.saved_seconds - other.saved_seconds)


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    reasoning: str = ""
    """What a thinking model wrote before its answer."""
    usage: Usage = field(default=Usage(calls=1, uncounted_calls=1))
    cut_short: bool = False
    """The reply stopped at the token limit."""
    probabilities: Mapping[str, float] = field(default_factory=dict)
    """For each of the request's choices, from a back end that scores them."""
    from_cache: bool = False
    overridden: Mapping[str, object] = field(default_factory=dict)
    """The settings that the server refused or ignored, each with what held instead: None for the
    server's own default."""
    choice_share: float | None = None
    """From a back end that scores the choices: how much of the model's probability they held."""


class ChatModel(ABC):
    """A back end. `complete` may be called from several threads at once."""

    revision: str = ""
    """Change it when the model's replies would, so that two models never share a run."""
    concurrency: int = 1
    """How many episodes should be in flight, where the user does not say."""

    @abstractmethod
    def complete(self, request: Request) -> Reply: ...


class CallFailed(RoomwalkError):
    def __init__(self, message: str, usage: Usage | None = None) -> None:
        super().__init__(message)
        self.usage = usage or Usage()
        """What the last request may be billed for all the same."""


class ModelFault(CallFailed):
    """This call failed, though others may succeed. Its episode ends as `error`."""


class PromptTooLong(ModelFault):
    """The prompt does not fit the model's context window."""


class ModelUnavailable(CallFailed):
    """No call can succeed until the user changes something, so the run stops."""


class ThinkingTags(NamedTuple):
    start: str
    end: str
    closing: str
    """`end` with the white space that the model was trained on."""


THINKING_TAGS = (
    ThinkingTags("<think>", "</think>", "\n</think>\n\n"),
    ThinkingTags("<|channel>thought", "<channel|>", "<channel|>"),  # Gemma 4.
)


def split_reasoning(text: str) -> tuple[str, str]:
    """The reasoning and the answer of a reply that may hold a block such as `<think>`.

    Some chat templates put the opening tag in the prompt, and a reply that was cut short
    lacks the closing one.
    """
    for start, end, _ in THINKING_TAGS:
        if end in text:
            reasoning, _, answer = text.rpartition(end)
            return reasoning.replace(start, "").strip(), answer.strip()
        if start in text:
            answer, _, reasoning = text.partition(start)
            return reasoning.strip(), answer.strip()
    return "", text.strip()
