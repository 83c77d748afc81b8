"""`planner`: a zero-shot LLM agent with compact prompts, a map and a tracked plan."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from pydantic import Field

from roomwalk.agents.base import Agent, Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.conversation import Conversation, Truncation
from roomwalk.agents.parsing import FINISHED, labelled_parts
from roomwalk.agents.templates import PromptSettings
from roomwalk.agents.wording import (
    bearing_phrase,
    gist,
    metres,
    nearest_objects,
    place_phrase,
    slope,
    turn_phrase,
)
from roomwalk.errors import InputError
from roomwalk.perception.looking import candidate_view
from roomwalk.scout.acts import Act
from roomwalk.world.observation import Candidate, Observation
from roomwalk.world.place_map import PlaceMap

_METRES_PER_SHARED_WORD = 3.0
_CAPTION_WORDS = 28
_PLACE_WORDS = 10
_MOST_SUB_GOALS = 12


class LookSettings(PromptSettings):
    look: bool = False
    """Show the model each candidate's picture. Needs pictures, and a vision model on a server."""

    def require_pictures(self, supplies: Supplies) -> None:
        if self.look and not supplies.has_pictures:
            raise InputError(
                "Setting look=true needs pictures, and this data has only text. "
                "Use a building that `roomwalk perceive` made, or Matterport's skyboxes."
            )


class PlannerSettings(LookSettings):
    skipped_options: int = Field(default=2, ge=0)
    """How many ways that it passed by earlier are offered again at each step."""


class Planner(Agent):
    uses_llm = True
    settings_type = PlannerSettings
    settings: PlannerSettings

    @classmethod
    def prepare(cls, settings: PlannerSettings, supplies: Supplies) -> Prepared:
        settings.require_pictures(supplies)
        return Prepared(lambda briefing: cls(briefing, settings), uses_pictures=settings.look)

    def __init__(self, briefing: Briefing, settings: PlannerSettings) -> None:
        super().__init__(briefing, settings)
        self._prompt = PlannerPrompt(self.instruction, self.llm, settings.look)

    def decide(self, observation: Observation) -> Decision:
        prompt = self._prompt
        prompt.arrive(observation)
        viewpoints = [*(each.id for each in observation.candidates), *self._skipped(observation)]
        is_last = len(prompt.log.lines) == self.max_steps - 1
        reply = prompt.ask(observation, [Act(each, stop=False) for each in viewpoints], is_last)
        notes = Notes(
            thought=reply.thought,
            decided_by="llm",
            probabilities={
                FINISHED if act.stop else act.viewpoint: each
                for act, each in reply.probabilities.items()
            },
            labels={act.viewpoint: label for label, act in reply.labels.items()},
            memory=prompt.progress,
            warnings=prompt.truncation.warnings,
        )
        route = prompt.log.map.routes_from(observation.viewpoint).to(reply.act.viewpoint)
        return Decision(route, reply.act.stop, notes)

    def _skipped(self, observation: Observation) -> list[str]:
        """Those whose captions share most words with the instruction, and then the nearest."""
        log = self._prompt.log
        walks = log.map.routes_from(observation.viewpoint).lengths
        wanted = _telling_words(self.instruction)

        def appeal(viewpoint: str) -> float:
            way = log.ways[viewpoint]
            caption = way.seen_from.sectors[way.candidate.sector].caption
            shared = wanted & _telling_words(way.candidate.caption or caption)
            return _METRES_PER_SHARED_WORD * len(shared) - walks[viewpoint]

        in_sight = {each.id for each in observation.candidates}
        skipped = [each for each in walks if each not in log.arrivals and each not in in_sight]
        return sorted(skipped, key=appeal, reverse=True)[: self.settings.skipped_options]


def _telling_words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower())) - {"with", "room", "into", "from", "that"}


@dataclass(frozen=True)
class LetteredOption:
    label: str
    text: str


@dataclass(frozen=True)
class PlannerReply:
    act: Act
    thought: str
    labels: dict[str, Act]
    probabilities: dict[Act, float]
    """From a back end that scores the options."""


class PlannerPrompt:
    """Serves one episode. It is told of every arrival, and asked at some or all of them."""

    def __init__(self, instruction: str, llm: Conversation, look: bool) -> None:
        self._instruction, self._llm, self._look = instruction, llm, look
        self.log = RouteLog()
        self.truncation = Truncation()
        self.plan: list[str] = []
        self._sub_goal = 0

    def arrive(self, observation: Observation) -> None:
        self.log.arrive(observation, f" (sub-goal {self._sub_goal})" if self._sub_goal else "")
        self._sub_goal = 0

    @property
    def progress(self) -> str:
        if not self._sub_goal:
            return ""
        return f"Sub-goal {self._sub_goal} of {len(self.plan)}: {self.plan[self._sub_goal - 1]}"

    def ask(self, observation: Observation, acts: Sequence[Act], is_last: bool) -> PlannerReply:
        """Stopping here is always offered, beside `acts`."""
        stop = Act(observation.viewpoint, stop=True)
        labelled = {
            _label(index): act for index, act in enumerate(each for each in acts if each != stop)
        }
        return self.truncation.fit(
            lambda: self._ask_once(observation, labelled, is_last), len(self.log.lines)
        )

    def _ask_once(
        self, observation: Observation, labelled: dict[str, Act], is_last: bool
    ) -> PlannerReply:
        near = {each.id: each for each in observation.candidates}
        pictured = {
            label: candidate_view(observation, near[act.viewpoint])
            for label, act in labelled.items()
            if self._look and observation.pictures and act.viewpoint in near
        }
        system, user = self._llm.templates.messages(
            "planner_system",
            "planner_step",
            instruction=self._instruction,
            plan=self.plan,
            log=self.log.lines[self.truncation.forgotten :],
            forgotten=self.truncation.forgotten,
            observation=observation,
            offers=[
                LetteredOption(label, self._describe(act, near, observation))
                for label, act in labelled.items()
            ],
            pictures=list(pictured),
            is_last=is_last,
        )
        fields = ("Progress", "Thought") if self.plan else ("Plan", "Progress", "Thought")
        options = {label: act.viewpoint for label, act in labelled.items()} | {FINISHED: FINISHED}
        messages = [system, replace(user, images=tuple(pictured.values()))]
        choice = self._llm.choose(messages, options, fields=fields)
        self._track(labelled_parts(choice.reply))
        acts = {act.viewpoint: act for act in labelled.values()}
        acts[FINISHED] = Act(observation.viewpoint, stop=True)
        probabilities = {acts[name]: each for name, each in choice.probabilities.items()}
        return PlannerReply(acts[choice.option], choice.thought, labelled, probabilities)

    def _describe(self, act: Act, near: dict[str, Candidate], observation: Observation) -> str:
        if act.stop:
            moves = self.log.arrivals[act.viewpoint]
            place = self.log.summary_of(act.viewpoint)
            return f"go back and stop where you were {when(moves)}: {place}"
        if (candidate := near.get(act.viewpoint)) is None:
            way = self.log.ways[act.viewpoint]
            view = _view(way.candidate, way.seen_from, _CAPTION_WORDS // 2)
            return f"go back to a way skipped {when(way.moves_made)}: {view}"
        turn = ", ".join(
            filter(None, [bearing_phrase(candidate), stairs(candidate), metres(candidate.distance)])
        )
        if act.viewpoint in self.log.arrivals:
            return f"{turn}: visited {when(self.log.arrivals[act.viewpoint])}"
        objects = [
            each.name
            for each in nearest_objects(observation.sectors[candidate.sector])
            if each.name.lower() in self._instruction.lower()
        ]
        landmarks = f" (near: {', '.join(objects)})" if objects else ""
        return f"{turn}: {_view(candidate, observation, _CAPTION_WORDS)}{landmarks}"

    def _track(self, parts: dict[str, str]) -> None:
        self.plan = self.plan or split_plan(parts.get("plan", ""), self._instruction)
        number = re.search(r"\d{1,3}", parts.get("progress", ""))
        self._sub_goal = int(number[0]) if number and int(number[0]) <= len(self.plan) else 0


def split_plan(written: str, instruction: str) -> list[str]:
    """The model's numbered sub-goals or, if it gave none, the instruction's own sentences."""
    goals = re.split(r"(?:^|\s|\")\(?\d{1,2}[.):]\s", written)[1:]
    if len(goals) < 2:
        goals = re.split(r"[.;!]\s+|,?\s+(?:and\s+)?then\s+", instruction)
    tidy = [gist(goal.strip(' ",[]'), 25) for goal in goals if goal.strip()]
    return tidy[: _MOST_SUB_GOALS - 1] + tidy[_MOST_SUB_GOALS - 1 :][-1:]


def _view(candidate: Candidate, seen_from: Observation, words: int) -> str:
    return gist(candidate.caption or seen_from.sectors[candidate.sector].caption, words)


def _label(index: int) -> str:
    """A to Z, then A2 to Z2."""
    lap, letter = divmod(index, len(ascii_uppercase))
    return ascii_uppercase[letter] + (str(lap + 1) if lap else "")


@dataclass(frozen=True)
class SeenWay:
    """A viewpoint as it looked from a neighbour."""

    candidate: Candidate
    seen_from: Observation
    moves_made: int


class RouteLog:
    def __init__(self) -> None:
        self.map = PlaceMap()
        self.lines: list[str] = []
        self.arrivals: dict[str, int] = {}
        """For each place stood in, the number of moves that first reached it."""
        self.ways: dict[str, SeenWay] = {}
        """The latest of each viewpoint."""
        self._places: dict[str, Observation] = {}
        self._previous: Observation | None = None

    def arrive(self, observation: Observation, remark: str = "") -> None:
        """`remark` is about the move that led here."""
        if self._previous:
            self.lines.append(self._describe_move(self._previous, observation) + remark)
        self._previous = self._places[observation.viewpoint] = observation
        self.map.add(observation)
        self.arrivals.setdefault(observation.viewpoint, len(self.lines))
        for candidate in observation.candidates:
            self.ways[candidate.id] = SeenWay(candidate, observation, len(self.lines))

    def summary_of(self, viewpoint: str) -> str:
        return place_phrase(self._places[viewpoint].summary, _PLACE_WORDS)

    def _describe_move(self, before: Observation, now: Observation) -> str:
        move = next((each for each in before.candidates if each.id == now.viewpoint), None)
        if move is None:
            way = f"returned to a way skipped {when(self.ways[now.viewpoint].moves_made)}"
        else:
            way = ", ".join(filter(None, [turn_phrase(move), stairs(move)]))
        return f"{way}: {place_phrase(now.summary, _PLACE_WORDS)}"


def when(moves_made: int) -> str:
    return f"after move {moves_made}" if moves_made else "at the start"


def stairs(candidate: Candidate) -> str:
    return f"stairs {slope(candidate)}" if slope(candidate) else ""
