"""/v1/walks: the server walks a command through one of its own buildings, and streams the steps."""

import logging
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, HTTPException
from fastapi.responses import StreamingResponse
from pydantic import Field
from pydantic_core import to_json
from starlette.types import Receive, Scope, Send

from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.records import EpisodeRecord, Step
from roomwalk.evaluation.rollout import RolloutFactory
from roomwalk.llm.budget import BudgetSpent
from roomwalk.places.names import name_of
from roomwalk.places.plan import choice_names
from roomwalk.serve.episodes import Instruction, Problem
from roomwalk.tours.robot_map_poses import start_at
from roomwalk.world.building import Building
from roomwalk.world.episode import Episode
from roomwalk.world.observation_json import Json
from roomwalk.world.robot import Pose

log = logging.getLogger(__name__)

MOST_WALKS = 16
_SHOWN = {"viewpoint", "route", "thought", "probabilities", "attended_words", "choice", "warnings"}
# The cause may name the model's address, part of its key or a file, so only the owner is told it.
_FAILED = "The guide could not answer. Try again in a moment."
_BUDGET_SPENT = "The guide has used up its budget. Please tell the owner."
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    404: {"model": Problem, "description": "There is no such building or place."},
    422: {"model": Problem, "description": "A field is wrong, or the robot cannot be at the pose."},
    429: {"model": Problem, "description": "Too many walks are under way."},
}


class NewWalk(Json):
    instruction: Instruction
    building: str | None = None
    """By default the first."""
    start: str | None = None
    """A place's id. Give this or `pose`."""
    heading: float = 0.0
    """With `start`: where the visitor faces, in degrees clockwise from north."""
    pose: tuple[float, float, float] | None = None
    """On a robot's map: x and y in metres, and yaw in radians anticlockwise from +x."""
    earlier_walks: list[Annotated[list[str], Field(min_length=1, max_length=1000)]] = Field(
        default_factory=list, max_length=50
    )
    """This visitor's earlier paths, oldest first, for "go back" and "another"."""


class _WalkResponse(StreamingResponse):
    """Calls `ended` however the response ends, even if its first line was never asked for."""

    def __init__(self, lines: AsyncIterator[bytes], ended: Callable[[], None]) -> None:
        super().__init__(lines, media_type="application/x-ndjson")
        self._ended = ended

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._ended()


def walk_routes(start: RolloutFactory, building_of: Callable[..., Building]) -> APIRouter:
    router = APIRouter(tags=["Walks"])
    under_way = 0  # Only the event loop touches it, so a burst cannot slip past the limit.

    def ended() -> None:
        nonlocal under_way
        under_way -= 1

    def episode_of(asked: NewWalk) -> tuple[Building, Episode]:
        if (asked.start is None) == (asked.pose is None):
            raise InputError("A walk starts at `start` or at `pose`. Give one of them.")
        if asked.pose and "heading" in asked.model_fields_set:
            raise InputError("`pose` has a yaw of its own. Leave `heading` out.")
        earlier = [place for walk in asked.earlier_walks for place in walk]
        building = building_of(asked.building, *([] if asked.pose else [asked.start]), *earlier)
        pose = Pose(*asked.pose) if asked.pose else None
        place, heading = start_at(building, pose) if pose else (asked.start or "", asked.heading)
        return building, Episode(
            "go_0", building.name, asked.instruction, heading, (place,), pose=pose
        )

    @router.post("/v1/walks", response_class=StreamingResponse, responses=_PROBLEMS)
    async def walk(asked: NewWalk) -> StreamingResponse:
        """Gives JSON Lines: each step as it is decided, and then `end`, `answer` and `poses`."""
        nonlocal under_way
        building, episode = await to_thread.run_sync(episode_of, asked)
        if under_way >= MOST_WALKS:
            detail = "Too many walks are under way. Try again in a moment."
            raise HTTPException(429, detail, {"Retry-After": "5"})
        under_way += 1
        return _WalkResponse(lines(asked, building, episode), ended)

    async def lines(asked: NewWalk, building: Building, episode: Episode) -> AsyncIterator[bytes]:
        """A visitor who leaves cancels this, so no more of the model is paid for."""
        steps: list[Step] = []
        earlier = tuple(map(tuple, asked.earlier_walks))
        try:
            rollout = await to_thread.run_sync(
                lambda: start(episode, lambda _, step: steps.append(step), earlier_walks=earlier)
            )
            while not rollout.end:
                await to_thread.run_sync(rollout.step)
                yield to_json({"step": steps.pop().model_dump(include=_SHOWN)}) + b"\n"
            last = await to_thread.run_sync(lambda: _outcome(building, rollout.record()))
        except RoomwalkError as error:
            log.warning(f"A walk failed: {error}")
            answer = _BUDGET_SPENT if isinstance(error, BudgetSpent) else _FAILED
            last = {"end": "error", "answer": answer}
        yield to_json(last) + b"\n"

    return router


def _outcome(building: Building, record: EpisodeRecord) -> dict[str, Any]:
    if record.end in ("error", "invalid_reply"):
        log.warning(f"A walk failed: {record.error or 'the model named no valid action.'}")
        return {"end": record.end, "answer": _FAILED}
    here, choices = record.path[-1], record.steps[-1].choices
    # The record's own answer names a flag, which a visitor cannot change.
    ran_out = record.end == "max_steps" and f"The steps ran out at {name_of(building, here)}."
    return {
        "end": record.end,
        "answer": ran_out or record.answer,
        "path": record.path,
        "poses": record.poses,
        "choices": _choices(building, here, choices) if choices else [],
    }


def _choices(building: Building, here: str, places: Sequence[str]) -> list[dict[str, Any]]:
    """Each comes with its route, so that picking one needs no second command."""
    return [
        {"place": place, "label": label, "route": route}
        for place, label in zip(places, choice_names(building, places), strict=True)
        if (route := building.graph.route(here, place)) or place == here
    ]
