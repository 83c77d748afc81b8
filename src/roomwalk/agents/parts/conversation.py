"""An episode's calls to the language model: made, corrected, fitted to its window, recorded."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import TypeVar

from pydantic import BaseModel

from roomwalk.agents.parts.notes import Notes
from roomwalk.agents.parts.parsing import parse_choice, parse_fields, parse_thought
from roomwalk.agents.parts.templates import Templates
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.llm.chat import ChatModel, Message, PromptTooLong, Reply, Request, Usage

TRIES = 3
DECIDING = "action"

T = TypeVar("T")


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
    fields: dict[str, str] = field(default_factory=dict)
    """What the model wrote for each field that was asked for, but for the thought."""
    labels: dict[str, str] = field(default_factory=dict)
    """For each option that was shown under a label, that label."""


class InvalidReply(RoomwalkError):
    """The model named no valid option, even after being corrected."""

    notes: Notes | None = None
    """What the agent had noted by then, for the step's record."""

    def __init__(self, message: str = f"The model named no valid option in {TRIES} tries.") -> None:
        super().__init__(message)


@contextmanager
def keeping(notes: Notes) -> Iterator[None]:
    """Should the reply be invalid, the step's record still gets these notes."""
    try:
        yield
    except InvalidReply as error:
        error.notes = notes
        raise


class Conversation:
    def __init__(self, model: ChatModel | None, seed: str, templates: Templates) -> None:
        self._model = model
        self._seeds = random.Random(seed)
        self.templates = templates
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
        `fields` names the labelled lines that the prompt asks for before the action.
        After two corrections in vain, the episode ends as `invalid_reply`.
        """
        shown = dict(options) if isinstance(options, Mapping) else {each: each for each in options}
        accepted = {option: option for option in shown.values()} | shown
        messages = _messages(prompt)
        for _ in range(TRIES):
            request = Request(messages, tuple(shown), tuple(fields), seed=self._next_seed())
            reply = self._call(request, DECIDING)
            if option := parse_choice(reply.text, accepted, reply.cut_short, fields):
                return Choice(
                    option,
                    parse_thought(reply.text, fields),
                    reply.text,
                    {shown[name]: each for name, each in reply.probabilities.items()},
                    parse_fields(reply.text, fields),
                    {each: label for label, each in shown.items() if label != each},
                )
            correction = self.templates.render("correction", options=list(shown))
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
        prompt = transcript(request.messages)
        self._calls.append(
            Call(purpose=purpose, prompt=prompt, reply=reply.text, reasoning=reply.reasoning)
        )
        return reply


def lettered(options: Iterable[str]) -> dict[str, str]:
    """A label for each option, as `choose` takes them: A to Z, then A2 to Z2."""
    numbered = ((*divmod(index, 26), each) for index, each in enumerate(options))
    return {f"{ascii_uppercase[n]}{lap + 1 if lap else ''}": each for lap, n, each in numbered}


def transcript(messages: Sequence[Message]) -> str:
    """A prompt as the record stores it."""
    return "\n\n".join(f"[{each.role}]\n{each.text}" for each in messages)


def _messages(prompt: str | Sequence[Message]) -> tuple[Message, ...]:
    return (Message("user", prompt),) if isinstance(prompt, str) else tuple(prompt)


class Truncation:
    """What one episode's prompts leave out. It only grows, so their prefix stays cached."""

    def __init__(self, exemplars: int = 0) -> None:
        self._exemplars_offered = exemplars
        self.exemplars = exemplars
        """How many of the exemplars, best first, are still shown."""
        self.forgotten = 0
        """How many of the oldest steps are left out."""

    def fit(self, attempt: Callable[[], T], history_length: int) -> T:
        """Call `attempt` until its prompt fits: exemplars go first, then old history."""
        while True:
            try:
                return attempt()
            except PromptTooLong:
                if self.exemplars:
                    self.exemplars -= 1
                elif self.forgotten < history_length:
                    self.forgotten += (history_length - self.forgotten + 1) // 2
                else:
                    raise

    @property
    def warnings(self) -> list[str]:
        counts = {
            "exemplars": self._exemplars_offered - self.exemplars,
            "oldest steps": self.forgotten,
        }
        left = " and ".join(f"{count} of its {name}" for name, count in counts.items() if count)
        return [f"The prompt was too long for the model, so it left out {left}."] if left else []
