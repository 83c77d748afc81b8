"""A call to the language model as a run's record keeps it."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.llm.chat import Message

DECIDING = "action"
"""The purpose of every call that asks for a choice."""


class Call(BaseModel):
    purpose: str
    prompt: str
    reply: str
    reasoning: str = ""
    roles: list[tuple[str, int]] = Field(default_factory=list)
    """The role and the length of each message in `prompt`. Empty in runs of release 0.1."""
    option: str | None = None
    """The option that the reply chose, if it was asked for one and was accepted."""
    choice_share: float | None = None
    """From a back end that scores the options: how much of the model's probability they held."""

    @property
    def rejected(self) -> bool:
        return self.purpose == DECIDING and self.option is None

    def messages(self) -> list[tuple[str, str]]:
        """The role and the text of each message."""
        messages, position = [], 0
        for role, length in self.roles:
            position += len(_heading(role))
            messages.append((role, self.prompt[position : position + length]))
            position += length + len(_GAP)
        return messages


_GAP = "\n\n"


def transcript(messages: Sequence[Message]) -> str:
    """A prompt as the record stores it."""
    return _GAP.join(_heading(message.role) + message.text for message in messages)


def _heading(role: str) -> str:
    return f"[{role}]\n"


def deciding_call(
    calls: Sequence[Call], taken: Sequence[str], neighbours: Sequence[str], thought: str
) -> Call | None:
    """Of a step's calls, the one whose reply is the reason for the action.

    `taken` has the names that the action goes by. An agent may also offer names of its own, such
    as "left"; the last such call counts, unless the same prompt was answered in different ways.
    """
    accepted = [call for call in calls if call.option is not None]
    if agreeing := [call for call in accepted if call.option in taken]:
        quoted = [call for call in agreeing if thought and thought in " ".join(call.reply.split())]
        return (quoted or agreeing)[-1]
    if not accepted or accepted[-1].option in (FINISHED, *neighbours):
        return None
    answers = {call.option for call in accepted if call.prompt == accepted[-1].prompt}
    return accepted[-1] if len(answers) == 1 else None
