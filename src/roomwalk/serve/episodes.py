"""/v1/episodes: the client owns the loop, and the server keeps an agent for each episode."""

import asyncio
import logging
import secrets
import traceback
from collections import OrderedDict
from dataclasses import dataclass, field
from time import monotonic
from typing import Annotated, Any

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Body, Header, HTTPException
from fastapi.exceptions import RequestValidationError
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from roomwalk.agents.base import checked_instruction
from roomwalk.agents.parts.live import LiveAgent
from roomwalk.agents.parts.navigator import Navigator
from roomwalk.data.limits import MOST_VIEWPOINTS
from roomwalk.errors import InputError, RoomwalkError, first_line
from roomwalk.storage import fingerprint
from roomwalk.world.observation import Observation
from roomwalk.world.observation_json import Json, ObservationJson

log = logging.getLogger(__name__)

MOST_EPISODES = 256
MOST_IDLE_SECONDS = 600
MOST_STEPS = 200
_STEPS_AT_ONCE = 64

_NOTES = ("thought", "probabilities", "confidence", "answer", "choices", "warnings")
_PROBLEMS = {
    402: "The server's --budget is spent.",
    404: "The episode is not open.",
    409: "The agent has stopped at this place.",
    422: "A field is wrong. Nothing has changed.",
    429: "Too many episodes are open.",
    502: "The language model failed. The step can be sent again.",
}
_EXAMPLE = {
    "viewpoint": "hall",
    "heading": 90,
    "summary": "a hallway",
    "views": [{"heading": 0, "caption": "an open door to a kitchen"}],
    "candidates": [{"id": "kitchen", "heading": 5, "distance": 2.5}],
}


def _checked_instruction(text: str) -> str:
    try:
        return checked_instruction(text)
    except InputError as problem:
        raise ValueError(first_line(problem)) from None


Instruction = Annotated[str, AfterValidator(_checked_instruction)]


class NewEpisode(Json):
    instruction: Instruction
    max_steps: Annotated[int, Field(strict=True, ge=1, le=MOST_STEPS)] | None = None
    """By default the server's --max-steps."""
    max_metres: Annotated[float, Field(strict=True, gt=0)] | None = None
    """The agent stops before a move that would take it farther. Candidates then need distances."""
    seed: Annotated[str, Field(max_length=300)] | None = None
    """A number or a text. `SEED/INSTR_ID` makes the random choices of `roomwalk run`."""
    known_map: list[ObservationJson] = Field(default_factory=list, max_length=MOST_VIEWPOINTS)
    """An observation of every place, from a robot that has mapped the building."""


class EpisodeId(BaseModel):
    id: str


class StepReply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    route: tuple[str, ...]
    """The places to walk through. Where a move fails, send the next step from where you are."""
    stop: bool
    """The episode is over once the whole route is walked."""
    end: str | None
    """With a stop: `finished`, `not_found`, `unsure`, `not_understood` or `max_steps`."""
    thought: str
    probabilities: dict[str, float]
    """By place, `finished` and `finished at PLACE`, from an agent that has them."""
    confidence: float | None
    answer: str
    choices: list[str]
    """With `unsure`: the places that may have been meant."""
    warnings: list[str]


class Problem(BaseModel):
    detail: str
    field: str | None = None


@dataclass
class OpenEpisode:
    agent: LiveAgent
    used_at: float
    stops_at: str | None = None
    """Where the last decision ends the episode, if it was a stop."""
    replies: dict[str, tuple[str, StepReply]] = field(default_factory=dict)
    """By Idempotency-Key, with the fingerprint of the observation."""
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    def step(self, seen: ObservationJson, key: str | None) -> StepReply:
        observation = Observation.from_json(seen)
        if not key:
            return self._decide(observation)
        sent = fingerprint(repr(observation))
        if key not in self.replies:
            self.replies[key] = sent, self._decide(observation)
        if self.replies[key][0] != sent:
            reason = "was sent before with another observation. Give each step its own"
            error = {"loc": ("header", "Idempotency-Key"), "msg": reason, "type": "value_error"}
            raise RequestValidationError([error])
        return self.replies[key][1]

    def _decide(self, observation: Observation) -> StepReply:
        if observation.viewpoint == self.stops_at:
            raise HTTPException(409, "The agent has stopped here. Start another episode.")
        try:
            decision = self.agent.decide(observation)
        except RoomwalkError:
            raise
        except Exception as bug:
            log.warning(f"The agent failed.\n{traceback.format_exc()}")
            raise HTTPException(500, f"The agent failed: {bug!r:.300}") from None
        finally:
            self.agent.llm.take_calls()  # Nothing records them, and prompts are long.
        self.stops_at = (observation.viewpoint, *decision.route)[-1] if decision.stop else None
        return StepReply(
            route=decision.route,
            stop=decision.stop,
            end=decision.end if decision.stop else None,
            **{name: getattr(decision.notes, name) for name in _NOTES},
        )


class OpenEpisodes:
    """Least recently used first. Only the event loop touches it, so it needs no lock."""

    def __init__(self) -> None:
        self._by_id: OrderedDict[str, OpenEpisode] = OrderedDict()

    def add(self, agent: LiveAgent) -> str:
        self.make_room()
        self._by_id[name := secrets.token_hex(16)] = OpenEpisode(agent, monotonic())
        return name

    def make_room(self) -> None:
        for name in [name for name, episode in self._by_id.items() if _has_expired(episode)]:
            del self._by_id[name]
        if len(self._by_id) < MOST_EPISODES:
            return
        if not (stopped := next((name for name, e in self._by_id.items() if e.stops_at), None)):
            detail = f"{MOST_EPISODES} episodes are open, which is the limit. Delete one, or wait."
            raise HTTPException(429, detail, {"Retry-After": "5"})
        del self._by_id[stopped]

    def use(self, name: str) -> OpenEpisode:
        episode = self._by_id.get(name)
        if episode is None or _has_expired(episode):
            raise HTTPException(
                404,
                f"There is no such episode. It was deleted, had stopped, or lay idle for "
                f"{MOST_IDLE_SECONDS // 60} minutes. Start another.",
            )
        episode.used_at = monotonic()
        self._by_id.move_to_end(name)
        return episode

    def remove(self, name: str) -> None:
        self.use(name)
        del self._by_id[name]


def _has_expired(episode: OpenEpisode) -> bool:
    return monotonic() - episode.used_at > MOST_IDLE_SECONDS and not episode.lock.locked()


def _problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": _PROBLEMS[status]} for status in statuses}


def episode_routes(navigator: Navigator, max_steps: int, seed: int) -> APIRouter:
    router = APIRouter(prefix="/v1/episodes", tags=["Episodes"])
    episodes = OpenEpisodes()
    # Its own, so that steps that wait on a model leave threads for the page.
    threads = CapacityLimiter(_STEPS_AT_ONCE)

    def start(new: NewEpisode) -> LiveAgent:
        return navigator.start(
            new.instruction,
            max_steps=new.max_steps or max_steps,
            seed=new.seed or seed,
            known_map=[Observation.from_json(place) for place in new.known_map],
            max_metres=new.max_metres,
        )

    @router.post("", status_code=201, responses=_problems(429, 422))
    async def start_an_episode(
        new: Annotated[NewEpisode, Body(examples=[{"instruction": "Go into the kitchen."}])],
    ) -> EpisodeId:
        episodes.make_room()  # Before the work, so that a refusal is quick.
        return EpisodeId(id=episodes.add(await to_thread.run_sync(start, new)))

    @router.post("/{id}/steps", responses=_problems(402, 404, 409, 422, 502))
    async def take_a_step(
        id: str,
        seen: Annotated[ObservationJson, Body(examples=[_EXAMPLE])],
        key: Annotated[
            str | None,
            Header(
                alias="Idempotency-Key",
                max_length=255,
                description="A step that is sent again with the same key is taken once.",
            ),
        ] = None,
    ) -> StepReply:
        episode = episodes.use(id)
        async with episode.lock:
            try:
                return await to_thread.run_sync(episode.step, seen, key, limiter=threads)
            finally:
                episode.used_at = monotonic()

    @router.delete("/{id}", status_code=204, responses=_problems(404))
    async def end_an_episode(id: str) -> None:
        episodes.remove(id)

    return router
