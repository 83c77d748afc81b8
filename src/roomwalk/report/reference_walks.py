"""An agent led along the reference paths, so that its prompts can be exported with answers."""

import logging
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence

from roomwalk.agents.base import Briefing
from roomwalk.agents.parts.conversation import Choice, Conversation, InvalidReply
from roomwalk.agents.parts.navigator import Navigator
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.planner_prompt import split_plan
from roomwalk.agents.parts.registry import find_agent
from roomwalk.agents.parts.templates import Templates
from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.exemplars import reference_thoughts
from roomwalk.evaluation.loading import agent_spec, load_navigator
from roomwalk.evaluation.marks import Mark
from roomwalk.evaluation.options import RunOptions
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.rollout import Rollout
from roomwalk.evaluation.selection import select_episodes
from roomwalk.evaluation.statistics import Scores
from roomwalk.llm.chat import ACTION, ChatModel, Message, Reply, Request
from roomwalk.progress import Progress
from roomwalk.report.sources import WalksInData
from roomwalk.world.building import Building
from roomwalk.world.env import BuildingEnv, Walk
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)


class _ReferenceModel(ChatModel):
    """Stands in for the language model, and says what it was last given."""

    reply = ""

    def complete(self, request: Request) -> Reply:
        return Reply(self.reply)


class _ReferenceConversation(Conversation):
    """Answers each choice with the next move of the reference path."""

    def __init__(
        self, building: Building, episode: Episode, walk: Walk, templates: Templates
    ) -> None:
        self._teacher = _ReferenceModel()
        super().__init__(self._teacher, episode.instr_id, templates)
        self._path, self._walk = episode.path, walk
        seen = list(building.observe_along(episode.path, episode.heading))
        self._thoughts = reference_thoughts(episode.instruction, seen)
        self._plan = split_plan("", episode.instruction)

    @property
    def _moves_made(self) -> int:
        walked = tuple(self._walk.path)
        if walked != self._path[: len(walked)]:
            raise InvalidReply("The agent left the reference path without asking.")
        return len(walked) - 1

    def ask(
        self,
        prompt: str | Sequence[Message],
        *,
        purpose: str = "question",
        max_tokens: int | None = None,
        temperature: float | None = None,
    ) -> str:
        """A path answers no other question, and the agents do without."""
        if purpose not in ("thought", "memory"):
            return ""
        thought = self._thoughts[self._moves_made]
        self._teacher.reply = f"Thought: {thought}" if purpose == "thought" else thought
        return super().ask(prompt, purpose=purpose)

    def choose(
        self,
        prompt: str | Sequence[Message],
        options: Iterable[str] | Mapping[str, str],
        *,
        fields: Sequence[str] = ("Thought",),
        temperature: float | None = None,
    ) -> Choice:
        shown = dict(options) if isinstance(options, Mapping) else {name: name for name in options}
        right = (*self._path[1:], FINISHED)[self._moves_made]
        label = next((label for label, option in shown.items() if option == right), None)
        if label is None:
            raise InvalidReply("The right move was not offered.")
        parts = self._reply_parts()
        lines = [f"{name}: {parts[name]}" for name in fields if name in parts]
        self._teacher.reply = "\n".join([*lines, f"{ACTION}: {label}"])
        return super().choose(prompt, shown, fields=fields)

    def _reply_parts(self) -> dict[str, str]:
        """A path has no reasons, so these quote the instruction. Its plan is spread evenly."""
        thought, plan = self._thoughts[self._moves_made], self._plan
        done = min(len(plan) - 1, self._moves_made * len(plan) // max(1, len(self._path) - 1))
        return {
            "Thought": thought,
            "Reason": thought,
            "Plan": " ".join(f"{number}) {goal}" for number, goal in enumerate(plan, 1)),
            "Progress": str(done + 1),
            "New plan": "; ".join(plan[done:]),
        }


class ReferenceWalks(WalksInData):
    """The agent walks as far as it can be led. No language model is called."""

    def __init__(self, options: RunOptions) -> None:
        if options.agent is None:
            raise InputError("Give a run to export or, for the reference paths, an --agent.")
        kind = find_agent(options.agent) if isinstance(options.agent, str) else options.agent
        if not kind.uses_llm:
            raise InputError(f"The {options.agent} agent has no prompts. Try --agent planner.")
        if not (options.split or options.episodes):
            options = options.changed(split="train")
        spec = agent_spec(options.changed(model=_ReferenceModel()))
        chosen = select_episodes(options)
        super().__init__(chosen, [episode for episode in chosen.episodes if episode.has_goal])
        if not self._episodes:
            raise InputError(f"{chosen.name} has no reference paths. Use --split train.")
        self.title, self.summary = spec.name, Scores(episodes=0)
        self.marks = [Mark(kind="reference_path", label="reference path")]
        self._navigator = load_navigator(spec, options, chosen, with_model=False)
        self._max_steps = chosen.max_steps

    def records(self) -> Iterator[EpisodeRecord]:
        cut_short = 0
        with Progress("Episodes", self.expected) as progress:
            for episode in self._episodes:
                steps = max(self._max_steps, len(episode.path))
                record = _led(self._navigator, self._data, episode, steps)
                if record.error:
                    raise RoomwalkError(f"Episode {record.instr_id}: {record.error}")
                cut_short += record.end != "finished" or record.path != record.reference
                progress.advance()
                yield record
        if cut_short:
            log.warning(
                f"In {cut_short} of {self.expected} episodes the agent did not offer the right "
                "move, or did not ask. Their chats end there."
            )


def _led(navigator: Navigator, data: DataFolder, episode: Episode, steps: int) -> EpisodeRecord:
    building = data.building(episode.scan)
    walk = Walk(BuildingEnv(building, episode.start, episode.heading), steps)
    llm = _ReferenceConversation(building, episode, walk, navigator.templates)
    briefing = Briefing(episode.instruction, steps, random.Random(episode.instr_id), llm)
    agent = navigator.prepared.start(briefing)
    return Rollout(episode, walk, lambda: (agent, llm), graph=building.graph).run()
