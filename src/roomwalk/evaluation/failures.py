"""What went wrong in an episode that failed. The kinds are independent: several may apply."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

Failure = Literal[
    "invalid_reply",
    "not_found",
    "unsure",
    "not_understood",
    "passed_goal",
    "right_way_pruned",
    "looped",
    "wrong_first_move",
    "stopped_early",
    "out_of_steps",
    "strayed",
]


class FailureText(NamedTuple):
    title: str
    meaning: str


FAILURES: dict[Failure, FailureText] = {
    "invalid_reply": FailureText(
        "Invalid reply", "The model named no option, even when corrected."
    ),
    "not_found": FailureText("Not found", "It said that the building has no such place."),
    "unsure": FailureText("Unsure", "It could not tell which place was meant."),
    "not_understood": FailureText("Not understood", "It read no request to go anywhere."),
    "passed_goal": FailureText(
        "Passed the goal", "It stood where a stop would have succeeded, and walked on."
    ),
    "right_way_pruned": FailureText(
        "Right way pruned", "The next move of the reference path was not offered."
    ),
    "looped": FailureText("Looped", "It came back to a viewpoint where it had been."),
    "wrong_first_move": FailureText(
        "Wrong first move", "Its first move was not the reference path's."
    ),
    "stopped_early": FailureText("Stopped early", "It stopped on the reference path, too soon."),
    "out_of_steps": FailureText("Out of steps", "It reached the step limit."),
    "strayed": FailureText("Strayed later", "It followed part of the reference path, and left it."),
}


def failures_of(
    path: Sequence[str],
    reference: Sequence[str],
    end: str,
    passed_goal: bool,
    pruned_moves: Collection[tuple[str, str]],
) -> list[Failure]:
    """Every kind that applies to a walk that failed, in the order of `FAILURES`."""
    right_moves = list(pairwise(reference))
    moves = list(pairwise(path))
    furthest = max((index for index, place in enumerate(reference) if place in path), default=0)
    applies: dict[Failure, bool] = {
        "passed_goal": passed_goal,
        # An agent that got past a pruned move by another way did not fail through it.
        "right_way_pruned": tuple(reference[furthest : furthest + 2]) in pruned_moves,
        "looped": len(set(path)) < len(path),
        "wrong_first_move": bool(moves) and moves[:1] != right_moves[:1],
        "stopped_early": end == "finished" and path[-1] in reference[:-1] and not passed_goal,
        "out_of_steps": end == "max_steps",
        "strayed": any(
            before in right_moves and move not in right_moves and move[0] != reference[-1]
            for before, move in pairwise(moves)
        ),
    }
    return [kind for kind in FAILURES if applies.get(kind, kind == end)]
