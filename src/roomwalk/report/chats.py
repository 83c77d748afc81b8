"""Chats for fine-tuning, from the calls in an episode's record."""

import re
from collections.abc import Iterator

from roomwalk.agents.parts.calls import DECIDING, Call
from roomwalk.evaluation.records import EpisodeRecord, Step

_HEADING = re.compile(r"(?:\A|\n\n)\[(system|user|assistant)\]\n")


def chats_of(record: EpisodeRecord) -> Iterator[dict[str, object]]:
    """One for each call whose reply was used."""
    for number, step in enumerate(record.steps, 1):
        for call in _used_calls(step):
            asked = call.messages() if call.roles else _messages_before_format_3(call, record)
            messages = [*asked, ("assistant", call.reply)]
            yield {
                "messages": [{"role": role, "content": text} for role, text in messages],
                "instr_id": record.instr_id,
                "step": number,
                "purpose": call.purpose,
                "reasoning": call.reasoning,
            }


def _used_calls(step: Step) -> Iterator[Call]:
    """A reply that came after a correction is given to the prompt as it was first put."""
    yield from (call for call in step.other_calls if call.purpose != DECIDING and call.reply)
    # Where the scout decided, the model's reply was overruled.
    if not step.prompt or step.choice is None or step.decided_by == "scout":
        return
    tries = [call for call in step.other_calls if call.purpose == DECIDING]
    first = [call for call in tries if step.prompt.startswith(call.prompt)]
    corrected = [call for call in first if call.prompt != step.prompt]
    # Before format 3, a step kept the last of several choices, which need not be the one taken.
    if step.roles or len(corrected) == len(tries):
        asked = first[0] if first else step
        yield Call(
            purpose=DECIDING,
            prompt=asked.prompt,
            roles=asked.roles,
            reply=step.reply,
            reasoning=step.reasoning,
        )


def _messages_before_format_3(call: Call, record: EpisodeRecord) -> list[tuple[str, str]]:
    """Those records have a prompt as one text. A heading in what was quoted there stays text."""
    replies = [step.reply for step in record.steps]
    replies += [other.reply for step in record.steps for other in step.other_calls]
    transcript = call.prompt
    for quoted in filter(_HEADING.search, (record.instruction, *replies)):
        transcript = transcript.replace(quoted, quoted.replace("]\n", "]\0\n"))
    _, *parts = _HEADING.split(transcript)
    texts = [text.replace("]\0\n", "]\n") for text in parts[1::2]]
    return list(zip(parts[::2], texts, strict=True))
