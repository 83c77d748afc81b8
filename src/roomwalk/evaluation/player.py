"""Playing one episode into a record, however it ends."""

import random
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from roomwalk.agents.base import Agent, Briefing
from roomwalk.agents.conversation import Conversation, InvalidReply
from roomwalk.agents.parsing import FINISHED
from roomwalk.agents.templates import Templates
from roomwalk.data.folder import DataFolder
from roomwalk.errors import RoomwalkError, first_line
from roomwalk.evaluation.loop import IllegalMove, walk
from roomwalk.evaluation.metrics import measure
from roomwalk.evaluation.records import End, EpisodeRecord, Step
from roomwalk.evaluation.reference import ReferenceReplay
from roomwalk.llm.chat import ChatModel, ModelFault
from roomwalk.world.episode import Episode

OnStep = Callable[[Episode, Step], None]
Play = Callable[[Episode, OnStep | None], EpisodeRecord]


@dataclass(frozen=True)
class Player:
    data: DataFolder
    start_agent: Callable[[Briefing], Agent] | None
    """None replays the reference path."""
    model: ChatModel | None
    templates: Templates
    seed: int
    max_steps: int

    def play(self, episode: Episode, on_step: OnStep | None = None) -> EpisodeRecord:
        """Raises only what no other episode would escape, such as a bad key."""
        started = time.perf_counter()
        # Seeded by the episode, so that neither order nor concurrency changes a result.
        seed = f"{self.seed}/{episode.instr_id}"
        llm = Conversation(self.model, seed, self.templates)
        briefing = Briefing(episode.instruction, self.max_steps, random.Random(seed), llm)
        building = self.data.building(episode.scan)
        steps: list[Step] = []

        def record(step: Step) -> None:
            steps.append(step)
            if on_step:
                on_step(episode, step)

        end: End
        error = None
        try:
            agent = (
                self.start_agent(briefing) if self.start_agent else ReferenceReplay(episode.path)
            )
            first_sight = building.observe(episode.start, episode.heading)
            walk(agent, llm, building, first_sight, self.max_steps, record)
            end = "finished" if steps[-1].choice == FINISHED else "max_steps"
        except InvalidReply:
            end = "invalid_reply"
        except (ModelFault, IllegalMove) as fault:
            end, error = "error", str(fault)
        except RoomwalkError:
            raise
        except Exception as bug:
            end, error = "error", _describe(bug)
        path = [episode.start, *(viewpoint for step in steps for viewpoint in step.route)]
        is_scored = episode.has_goal and end != "error"
        return EpisodeRecord(
            instr_id=episode.instr_id,
            path=path,
            end=end,
            error=error,
            metrics=measure(building.graph, episode.path, path, end == "finished")
            if is_scored
            else None,
            usage=llm.usage,
            cached_usage=llm.cached_usage,
            seconds=round(time.perf_counter() - started, 3),
            scan=episode.scan,
            instruction=episode.instruction,
            heading=episode.heading,
            reference=list(episode.path),
            steps=steps,
        )


def _describe(bug: Exception) -> str:
    """Enough for the author of an agent to find the line."""
    frame = traceback.extract_tb(bug.__traceback__)[-1]
    return f"{type(bug).__name__}: {first_line(bug)} ({frame.filename}, line {frame.lineno})"
