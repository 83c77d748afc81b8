"""The planner's one call: show lettered options, track the plan, read the choice."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_uppercase

from roomwalk.agents.base import Supplies
from roomwalk.agents.conversation import Conversation
from roomwalk.agents.parsing import FINISHED, labelled_parts
from roomwalk.agents.route_log import RouteLog, stairs, when
from roomwalk.agents.templates import PromptSettings, Templates
from roomwalk.agents.truncation import Truncation
from roomwalk.agents.wording import bearing_phrase, gist, metres, nearest_objects
from roomwalk.errors import InputError
from roomwalk.perception.looking import candidate_view
from roomwalk.scout.acts import Act
from roomwalk.world.observation import Candidate, Observation

_CAPTION_WORDS = 28
_MOST_SUB_GOALS = 12


class PlanningSettings(PromptSettings):
    look: bool = False
    """Show the model each candidate's picture. Needs pictures, and a vision model on a server."""

    def require_pictures(self, supplies: Supplies) -> None:
        if self.look and not supplies.has_pictures:
            raise InputError(
                "Setting look=true needs pictures, and this data has only text. "
                "Use a building that `roomwalk perceive` made, or Matterport's skyboxes."
            )


@dataclass(frozen=True)
class Offer:
    label: str
    text: str


@dataclass(frozen=True)
class Advice:
    act: Act
    thought: str
    labels: dict[str, Act]
    probabilities: dict[Act, float]
    """From a back end that scores the options."""


class Planning:
    """Serves one episode. It is told of every arrival, and asked at some or all of them."""

    def __init__(
        self, instruction: str, llm: Conversation, templates: Templates, look: bool
    ) -> None:
        self._instruction, self._llm, self._templates, self._look = (
            instruction,
            llm,
            templates,
            look,
        )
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

    def advise(self, observation: Observation, acts: Sequence[Act], is_last: bool) -> Advice:
        """Stopping here is always offered, beside `acts`."""
        stop = Act(observation.viewpoint, stop=True)
        labelled = {
            _label(index): act for index, act in enumerate(each for each in acts if each != stop)
        }
        return self.truncation.fit(
            lambda: self._ask(observation, labelled, is_last), len(self.log.lines)
        )

    def _ask(self, observation: Observation, labelled: dict[str, Act], is_last: bool) -> Advice:
        near = {each.id: each for each in observation.candidates}
        pictured = {
            label: candidate_view(observation, near[act.viewpoint])
            for label, act in labelled.items()
            if self._look and observation.pictures and act.viewpoint in near
        }
        system, user = self._templates.messages(
            "planner_system",
            "planner_step",
            instruction=self._instruction,
            plan=self.plan,
            log=self.log.lines[self.truncation.forgotten :],
            forgotten=self.truncation.forgotten,
            observation=observation,
            offers=[
                Offer(label, self._describe(act, near, observation))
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
        return Advice(acts[choice.option], choice.thought, labelled, probabilities)

    def _describe(self, act: Act, near: dict[str, Candidate], observation: Observation) -> str:
        if act.stop:
            moves = self.log.arrivals[act.viewpoint]
            place = self.log.summary_of(act.viewpoint)
            return f"go back and stop where you were {when(moves)}: {place}"
        if (candidate := near.get(act.viewpoint)) is None:
            sighting = self.log.sightings[act.viewpoint]
            view = _view(sighting.candidate, sighting.seen_from, _CAPTION_WORDS // 2)
            return f"go back to a way skipped {when(sighting.moves_made)}: {view}"
        way = ", ".join(
            filter(None, [bearing_phrase(candidate), stairs(candidate), metres(candidate.distance)])
        )
        if act.viewpoint in self.log.arrivals:
            return f"{way}: visited {when(self.log.arrivals[act.viewpoint])}"
        objects = [
            each.name
            for each in nearest_objects(observation.sectors[candidate.sector])
            if each.name.lower() in self._instruction.lower()
        ]
        landmarks = f" (near: {', '.join(objects)})" if objects else ""
        return f"{way}: {_view(candidate, observation, _CAPTION_WORDS)}{landmarks}"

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
