"""Why an episode failed, told from its record alone."""

from itertools import pairwise
from typing import Literal, NamedTuple

from roomwalk.evaluation.records import EpisodeRecord

Failure = Literal[
    "invalid_reply",
    "passed_goal",
    "right_way_pruned",
    "looped",
    "wrong_first_move",
    "stopped_early",
    "out_of_steps",
    "strayed",
]


class Wording(NamedTuple):
    title: str
    meaning: str


FAILURES: dict[Failure, Wording] = {
    "invalid_reply": Wording("Invalid reply", "The model named no option, even when corrected."),
    "passed_goal": Wording("Passed the goal", "It was in the goal zone, and walked on."),
    "right_way_pruned": Wording(
        "Right way pruned", "The next move of the reference path was not offered."
    ),
    "looped": Wording("Looped", "It walked an edge twice in the same direction."),
    "wrong_first_move": Wording(
        "Wrong first move", "It got no further on the reference path than the start."
    ),
    "stopped_early": Wording("Stopped early", "It stopped on the reference path, too soon."),
    "out_of_steps": Wording("Out of steps", "It was on the reference path at the step limit."),
    "strayed": Wording("Strayed later", "It followed part of the reference path, and left it."),
}
"""In the order in which they are tried. A failure has the first kind that fits."""


def failure_kind(record: EpisodeRecord) -> Failure | None:
    """None for a success, and for an episode that was not scored."""
    if record.metrics is None or record.metrics.sr:
        return None
    walked = set(record.path)
    furthest = max(index for index, each in enumerate(record.reference) if each in walked)
    moves = list(pairwise(record.path))
    if record.end == "invalid_reply":
        return "invalid_reply"
    if record.metrics.osr:
        return "passed_goal"
    if _was_pruned(record, *record.reference[furthest : furthest + 2]):
        return "right_way_pruned"
    if len(set(moves)) < len(moves):
        return "looped"
    if moves and furthest == 0:
        return "wrong_first_move"
    if record.path[-1] in record.reference:
        return "stopped_early" if record.end == "finished" else "out_of_steps"
    return "strayed"


def _was_pruned(record: EpisodeRecord, here: str, ahead: str) -> bool:
    return any(
        option.id == ahead and option.sector in step.pruned_sectors
        for step in record.steps
        if step.viewpoint == here
        for option in step.options
    )
