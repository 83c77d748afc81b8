"""Telling a model that never gives a valid action from an agent that fails to navigate."""

from contextlib import closing

from roomwalk.errors import RoomwalkError
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.runner import Records

MOST_UNANSWERED = 5
"""Episodes in a row."""


def stopping_if_unanswered(records: Records, has_answered: bool = False) -> Records:
    """Stop when the model gives no valid action at all, or none for several episodes in a row.

    An episode that ends in an invalid reply is held back until a valid action shows that the model
    works, so that an outage is never scored. `has_answered`: it worked on an earlier try.
    """
    held: list[EpisodeRecord] = []
    with closing(records):
        for record in records:
            if is_answered(record):
                has_answered = True
                yield from held
                held = []
            if record.end != "invalid_reply":
                yield record
                continue
            held.append(record)
            if len(held) == MOST_UNANSWERED:
                raise no_valid_action(held[-1])
    if held and not has_answered:
        raise no_valid_action(held[-1])
    yield from held


def is_answered(record: EpisodeRecord) -> bool:
    return any(step.choice is not None for step in record.steps)


def no_valid_action(last: EpisodeRecord) -> RoomwalkError:
    reply = "".join(step.reply for step in last.steps[-1:])
    quoted = f" Its last reply was {reply[:200]!r}." if reply else ""
    return RoomwalkError(
        f"The model gives no valid action, so the run has stopped.{quoted} "
        "Check the server, or choose another --model. Those episodes were not scored."
    )
