"""An episode's calls to the language model: made, corrected, fitted to its window, recorded."""

import random
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import TypeVar

from roomwalk.agents.parts.calls import DECIDING, Call, transcript
from roomwalk.agents.parts.choosing import CHECKING, VOTING_TEMPERATURE, ChoiceSettings
from roomwalk.agents.parts.notes import Notes
from roomwalk.agents.parts.parsing import FINISHED, parse_choice, parse_fields, parse_thought
from roomwalk.agents.parts.second_models import ModelsByPurpose
from roomwalk.agents.parts.templates import Templates
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.llm.chat import ChatModel, Message, PromptTooLong, Reply, Request, Usage

TRIES = 3
LEAST_CHOICE_SHARE = 0.25
"""Where the options hold less of a local model's probability, it meant to say something else."""

T = TypeVar("T")


@dataclass(frozen=True)
class Choice:
    option: str
    thought: str
    reply: str
    probabilities: dict[str, float] = field(default_factory=dict)
    """For each option: from a back end that scores them, or its share of the votes."""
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
    """`settings` apply to every choice. `samples`: the model's own temperature is above 0."""

    def __init__(
        self,
        model: ChatModel | None,
        seed: str,
        templates: Templates,
        settings: ChoiceSettings | None = None,
        samples: bool = False,
    ) -> None:
        self._model, self._settings, self._samples = model, settings or ChoiceSettings(), samples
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
        temperature: float | None = None,
    ) -> str:
        """The model's answer in its own words. `purpose` names the call in the record."""
        request = Request(_messages(prompt), max_tokens=max_tokens, temperature=temperature)
        return self._call(request, purpose, purpose).text

    def choose(
        self,
        prompt: str | Sequence[Message],
        options: Iterable[str] | Mapping[str, str],
        *,
        fields: Sequence[str] = ("Thought",),
        temperature: float | None = None,
    ) -> Choice:
        """Have the model pick one of `options`; the prompt should ask for `Action: X`.

        A mapping gives the label that the prompt shows for each option, as label to option.
        `fields` names the labelled lines that the prompt asks for before the action.
        After two corrections in vain, the episode ends as `invalid_reply`.
        """
        shown = dict(options) if isinstance(options, Mapping) else {name: name for name in options}
        request = Request(_messages(prompt), tuple(shown), tuple(fields), temperature=temperature)
        if self._settings.votes == 1:
            choice = self._choose_once(request, shown)
        else:
            if temperature is None and not self._samples:
                request = replace(request, temperature=VOTING_TEMPERATURE)
            choice = self._vote(request, shown)
        if self._settings.check_stop and choice.option == FINISHED and len(shown) > 1:
            return self._check_stop(replace(request, temperature=temperature), shown, choice)
        return choice

    def take_calls(self) -> list[Call]:
        """The calls made since this was last asked."""
        calls, self._calls = self._calls, []
        return calls

    def _vote(self, request: Request, shown: Mapping[str, str]) -> Choice:
        votes = []
        for _ in range(self._settings.votes):
            with suppress(InvalidReply):
                votes.append(self._choose_once(request, shown))
        if not votes:
            raise InvalidReply
        return majority(votes)

    def _check_stop(self, request: Request, shown: Mapping[str, str], stop: Choice) -> Choice:
        """The second answer stands, unless it names no option."""
        second_look = self.templates.render("check_stop", options=list(shown))
        try:
            choice = self._choose_once(
                _continued(request, stop.reply, second_look), shown, CHECKING
            )
        except InvalidReply:
            return stop
        return replace(choice, fields=stop.fields | choice.fields)

    def _choose_once(
        self, request: Request, shown: Mapping[str, str], part: str = DECIDING
    ) -> Choice:
        accepted = {option: option for option in shown.values()} | dict(shown)
        for tries_left in reversed(range(TRIES)):
            reply = self._call(request, DECIDING, part)
            option = parse_choice(reply.text, accepted, reply.cut_short, request.fields)
            share = self._calls[-1].choice_share
            if option and (share is None or share >= LEAST_CHOICE_SHARE or not tries_left):
                self._calls[-1].option = option
                return Choice(
                    option,
                    parse_thought(reply.text, request.fields),
                    reply.text,
                    {shown[label]: value for label, value in reply.probabilities.items()},
                    parse_fields(reply.text, request.fields),
                    {name: label for label, name in shown.items() if label != name},
                )
            correction = self.templates.render("correction", options=list(shown))
            request = _continued(request, reply.text or "...", correction)
        raise InvalidReply

    def _call(self, request: Request, purpose: str, part: str) -> Reply:
        """`purpose` goes into the record, and `part` picks the model."""
        model = self._model
        if model is None:
            raise InputError("This agent asks a model. Give its class `uses_llm = True`.")
        if isinstance(model, ModelsByPurpose):
            model = model.for_purpose(part)
        reply = model.complete(replace(request, seed=self._seeds.getrandbits(31)))
        self.usage += reply.usage
        self.overridden |= reply.overridden
        if reply.from_cache:
            self.cached_usage += reply.usage
        self._calls.append(
            Call(
                purpose=purpose,
                prompt=transcript(request.messages),
                reply=reply.text,
                reasoning=reply.reasoning,
                roles=[(message.role, len(message.text)) for message in request.messages],
                choice_share=reply.choice_share,
            )
        )
        return reply


def majority(choices: Sequence[Choice]) -> Choice:
    """The last of those that name the commonest option, with each option's share of the votes."""
    counts = Counter(choice.option for choice in choices)
    winner = max(reversed(choices), key=lambda choice: counts[choice.option])
    shares = {option: count / len(choices) for option, count in counts.items()}
    return replace(winner, probabilities=shares)


def _continued(request: Request, reply: str, prompt: str) -> Request:
    turns = (Message("assistant", reply), Message("user", prompt))
    return replace(request, messages=(*request.messages, *turns))


def lettered(options: Iterable[str]) -> dict[str, str]:
    """A label for each option, as `choose` takes them: A to Z, then A2 to Z2."""
    numbered = ((*divmod(index, 26), option) for index, option in enumerate(options))
    return {f"{ascii_uppercase[n]}{lap + 1 if lap else ''}": option for lap, n, option in numbered}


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
