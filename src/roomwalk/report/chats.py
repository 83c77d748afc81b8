"""Chats for fine-tuning: the calls in a record, or an agent's prompts along the reference path."""

import logging
import random
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from roomwalk.agents.base import Briefing
from roomwalk.agents.parts.conversation import DECIDING, Call, Choice, Conversation, InvalidReply
from roomwalk.agents.parts.navigator import Navigator
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.planner_prompt import split_plan
from roomwalk.agents.parts.templates import Templates
from roomwalk.data.folder import DataFolder
from roomwalk.errors import RoomwalkError
from roomwalk.evaluation.exemplars import reference_thoughts
from roomwalk.evaluation.records import EpisodeRecord, Step
from roomwalk.evaluation.rollout import Rollout
from roomwalk.llm.chat import ACTION, ChatModel, Message, Reply, Request
from roomwalk.progress import Progress
from roomwalk.world.building import Building
from roomwalk.world.env import BuildingEnv, Walk
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)

_ROLE = re.compile(r"(?:\A|\n\n)\[(system|user|assistant)\]\n")


def chats_of(record: EpisodeRecord) -> Iterator[dict[str, object]]:
    """One for each call whose reply was used."""
    replies = [step.reply for step in record.steps]
    replies += [call.reply for step in record.steps for call in step.other_calls]
    quoted = [text for text in (record.instruction, *replies) if _ROLE.search(text)]
    for number, step in enumerate(record.steps, 1):
        for call in _used_calls(step):
            answer = {"role": "assistant", "content": call.reply}
            yield {
                "messages": [*_messages(call.prompt, quoted), answer],
                "instr_id": record.instr_id,
                "step": number,
                "purpose": call.purpose,
                "reasoning": call.reasoning,
            }


def _used_calls(step: Step) -> Iterator[Call]:
    """A reply that came after a correction is given to the prompt as it was first put."""
    yield from (call for call in step.other_calls if call.purpose != DECIDING and call.reply)
    # `guided` goes on alone after replies that were all invalid, and then notes no advice.
    if step.prompt and step.choice is not None and (step.advice or step.decided_by != "scout"):
        tries = (call.prompt for call in step.other_calls if call.purpose == DECIDING)
        first = next((each for each in tries if step.prompt.startswith(each)), step.prompt)
        yield Call(purpose=DECIDING, prompt=first, reply=step.reply, reasoning=step.reasoning)


def _messages(transcript: str, quoted: Iterable[str]) -> list[dict[str, str]]:
    """The record has a prompt as one text. What only looks like a role in `quoted` stays text."""
    for text in quoted:
        transcript = transcript.replace(text, text.replace("]\n", "]\0\n"))
    _, *parts = _ROLE.split(transcript)
    return [
        {"role": role, "content": text.replace("]\0\n", "]\n")}
        for role, text in zip(parts[::2], parts[1::2], strict=True)
    ]


class ReferenceModel(ChatModel):
    """Stands in for the language model, and says what it was last given."""

    reply = ""

    def complete(self, request: Request) -> Reply:
        return Reply(self.reply)


class _ReferenceConversation(Conversation):
    """Answers each choice with the next move of the reference path."""

    def __init__(
        self, building: Building, episode: Episode, walk: Walk, templates: Templates
    ) -> None:
        self._teacher = ReferenceModel()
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
    ) -> Choice:
        shown = dict(options) if isinstance(options, Mapping) else {each: each for each in options}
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


def reference_records(
    navigator: Navigator, data: DataFolder, episodes: Sequence[Episode], max_steps: int
) -> Iterator[EpisodeRecord]:
    """The agent walks as far as it can be led. No language model is called."""
    cut_short = 0
    with Progress("Episodes", len(episodes)) as progress:
        for episode in episodes:
            record = _led(navigator, data, episode, max(max_steps, len(episode.path)))
            if record.error:
                raise RoomwalkError(f"Episode {record.instr_id}: {record.error}")
            cut_short += record.end != "finished" or record.path != record.reference
            progress.advance()
            yield record
    if cut_short:
        log.warning(
            f"In {cut_short} of {len(episodes)} episodes the agent did not offer the right move, "
            "or did not ask. Their chats end there."
        )


def _led(navigator: Navigator, data: DataFolder, episode: Episode, steps: int) -> EpisodeRecord:
    building = data.building(episode.scan)
    walk = Walk(BuildingEnv(building, episode.start, episode.heading), steps)
    llm = _ReferenceConversation(building, episode, walk, navigator.templates)
    briefing = Briefing(episode.instruction, steps, random.Random(episode.instr_id), llm)
    agent = navigator.prepared.start(briefing)
    return Rollout(episode, walk, lambda: (agent, llm), graph=building.graph).run()
