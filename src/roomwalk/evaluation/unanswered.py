"""Telling a model that never gives a valid action from an agent that fails to navigate."""

from contextlib import closing

from roomwalk.errors import RoomwalkError
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.runner import Records

_MOST_IN_A_ROW = 5


def stopping_if_unanswered(records: Records, has_answered: bool = False) -> Records:
    """Stop when the model gives no valid action at all, or none for several episodes in a row.

    An episode that ends in an invalid reply is held back until a valid action shows that the model
    works, so that an outage is never scored. `has_answered`: it worked on an earlier try.
    """
    held: list[EpisodeRecord] = []
    with closing(records):
        for record in records:
            if any(step.choice is not None for step in record.steps):
                has_answered = True
                yield from held
                held = []
            if record.end != "invalid_reply":
                yield record
                continue
            held.append(record)
            if len(held) == _MOST_IN_A_ROW:
                raise _no_valid_action(held)
    if held and not has_answered:
        raise _no_valid_action(held)
    yield from held


def _no_valid_action(records: list[EpisodeRecord]) -> RoomwalkError:
    reply = "".join(step.reply for step in records[-1].steps[-1:])
    quoted = f" Its last reply was {reply[:200]!r}." if reply else ""
    return RoomwalkError(
        f"The model gives no valid action, so the run has stopped.{quoted} "
        "Check the server, or choose another --model. Those episodes were not scored."
    )
