"""The episode loop: observe, ask the agent, move, record."""

import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from roomwalk.agents.base import Agent, Decision, IllegalMove, LegalMoves, Notes
from roomwalk.agents.parts.calls import DECIDING, Call, deciding_call
from roomwalk.agents.parts.conversation import Conversation, InvalidReply
from roomwalk.agents.parts.navigator import Navigator
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.data.folder import DataFolder
from roomwalk.errors import RoomwalkError, first_line
from roomwalk.evaluation.metrics import measure_episode
from roomwalk.evaluation.records import End, EpisodeRecord, Step, episode_fields
from roomwalk.llm.chat import ChatModel, ModelFault, Usage
from roomwalk.places.names import name_of
from roomwalk.tours.robot_map_poses import poses_along
from roomwalk.world.building import Building
from roomwalk.world.env import BuildingEnv, Walk
from roomwalk.world.episode import Episode
from roomwalk.world.graph import Graph
from roomwalk.world.observation import Observation
from roomwalk.world.robot import Pose

OnStep = Callable[[Episode, Step], None]


class Rollout:
    """One agent in one env. It raises only what no other episode would escape, like a bad key."""

    agent: Agent

    def __init__(
        self,
        episode: Episode,
        walk: Walk,
        start_agent: Callable[[], tuple[Agent, Conversation]],
        *,
        graph: Graph | None = None,
        known_map: Building | None = None,
        title_of: Callable[[str], str] | None = None,
        on_step: OnStep | None = None,
        poses_of: Callable[[list[str]], Sequence[Pose]] = lambda path: (),
    ) -> None:
        """With no `graph`, as in a live walk, the episode is not scored."""
        self._episode, self._graph, self._on_step = episode, graph, on_step
        self._title_of, self._poses_of = title_of, poses_of
        self._legal = LegalMoves(known_map)
        self._steps: list[Step] = []
        self._llm: Conversation | None = None
        self._error: str | None = None
        self.walk = walk
        self.end: End | None = None
        self.seconds = 0.0
        with self._ending_on_error():
            self.agent, self._llm = start_agent()

    def run(self) -> EpisodeRecord:
        while not self.end:
            self.step()
        return self.record()

    def step(self) -> None:
        observation, decision, notes, arrived_at = self.walk.observation, None, None, None
        with self._ending_on_error():
            try:
                decision = self._legal.checked(self.agent.decide(observation), observation)
                notes = decision.notes
                if not self.walk.step(decision.route, decision.stop):
                    arrived_at = self.walk.path[-1]
            except InvalidReply as invalid:
                notes = invalid.notes
                raise
            finally:
                calls = self._llm.take_calls() if self._llm else []
                self._steps.append(step := _step(observation, decision, notes, arrived_at, calls))
                if self._title_of:
                    step.titles = _titles(step, self.walk.path[-1], self._title_of)
                if self._on_step:
                    self._on_step(self._episode, self._steps[-1])
            if self.walk.is_over:
                self.end = decision.end if self.walk.has_stopped else "max_steps"

    def abort(self, cause: BaseException) -> None:
        self.end, self._error = "error", first_line(cause)

    def record(self) -> EpisodeRecord:
        assert self.end
        episode, path, llm, metrics = self._episode, self.walk.path, self._llm, None
        if self._graph and episode.has_goal and self.end != "error":
            metrics = measure_episode(self._graph, episode, path, self.end == "finished")
        return EpisodeRecord(
            **episode_fields(episode),
            path=path,
            end=self.end,
            error=self._error,
            metrics=metrics,
            usage=llm.usage if llm else Usage(),
            cached_usage=llm.cached_usage if llm else Usage(),
            overridden=llm.overridden if llm else {},
            seconds=round(self.seconds, 3),
            poses=[*self._poses_of(path)],
            steps=self._steps,
        )

    @contextmanager
    def _ending_on_error(self) -> Iterator[None]:
        """Also counts the time, which is then this episode's own when many take turns."""
        started = time.perf_counter()
        try:
            yield
        except InvalidReply:
            self.end = "invalid_reply"
        except (ModelFault, IllegalMove) as fault:
            self.end, self._error = "error", str(fault)
        except (RoomwalkError, MemoryError):
            raise
        except Exception as bug:
            # Enough for the author of an agent to find the line.
            frame = traceback.extract_tb(bug.__traceback__)[-1]
            where = f"{Path(frame.filename).name}, line {frame.lineno}"
            self.end, self._error = "error", f"{type(bug).__name__}: {first_line(bug)} ({where})"
        self.seconds += time.perf_counter() - started


@dataclass(frozen=True)
class RolloutFactory:
    """Starts a navigator on episodes in stored buildings."""

    navigator: Navigator
    data: DataFolder
    seed: int
    max_steps: int
    map_is_known: bool = False
    reads_command: bool = False
    """The instruction is a user's command, as under `go`, and not a benchmark's route."""

    def with_model(self, model: ChatModel | None) -> Self:
        return replace(self, navigator=replace(self.navigator, model=model))

    def __call__(
        self,
        episode: Episode,
        on_step: OnStep | None = None,
        earlier_walks: Sequence[Sequence[str]] = (),
    ) -> Rollout:
        building = self.data.building(episode.scan)
        known_map = building if self.map_is_known else None
        return Rollout(
            episode,
            Walk(BuildingEnv(building, episode.start, episode.heading), self.max_steps),
            lambda: self.navigator.start_episode(
                episode,
                self.max_steps,
                self.seed,
                known_map,
                reads_command=self.reads_command,
                earlier_walks=earlier_walks,
            ),
            graph=building.graph,
            title_of=partial(_title, building) if self.reads_command else None,
            known_map=known_map,
            on_step=on_step,
            poses_of=lambda path: poses_along(building, path, episode.heading, episode.pose),
        )


def _title(building: Building, viewpoint: str) -> str:
    scene = building.scenes[viewpoint]
    return name_of(building, viewpoint) if scene.title or scene.room or scene.summary else ""


def _titles(step: Step, here: str, title_of: Callable[[str], str]) -> dict[str, str]:
    places = [step.viewpoint, *step.route, here, *(option.id for option in step.options)]
    return {place: title for place in places if (title := title_of(place))}


def _deciding(
    observation: Observation, decision: Decision | None, calls: list[Call]
) -> Call | None:
    if decision is None or decision.notes.advice:  # The reply that failed, or that was weighed.
        return next((call for call in reversed(calls) if call.purpose == DECIDING), None)
    end = decision.route[-1] if decision.route else FINISHED
    neighbours = [way.id for way in observation.candidates]
    return deciding_call(calls, (end, f"{FINISHED} at {end}"), neighbours, decision.notes.thought)


def _step(
    observation: Observation,
    decision: Decision | None,
    notes: Notes | None,
    arrived_at: str | None,
    calls: list[Call],
) -> Step:
    deciding = _deciding(observation, decision, calls)
    options: list[Any] = [
        {
            "id": way.id,
            "heading": round(way.heading, 1),
            "elevation": round(way.elevation, 1),
            "distance": None if way.distance is None else round(way.distance, 2),
            "sector": way.sector,
        }
        for way in observation.candidates
    ]
    return Step(
        viewpoint=observation.viewpoint,
        heading=round(observation.heading, 2),
        options=options,
        choice=decision and (FINISHED if decision.stop else decision.route[-1]),
        route=list(decision.route) if decision else [],
        arrived_at=arrived_at,
        other_calls=[call for call in calls if call is not deciding],
        **(deciding.model_dump(exclude={"purpose", "option"}) if deciding else {}),
        **(vars(notes) if notes else {}),
    )
