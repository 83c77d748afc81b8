"""MapGPT (Chen et al., 2024): a map in words, and a plan that is rewritten at each step.

Every part that it uses is also in `roomwalk.parts`, so it is a model for an agent of your own.
"""

from dataclasses import replace

from pydantic import Field

from roomwalk.agents.base import Agent, Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.parts.conversation import lettered
from roomwalk.agents.parts.history import History
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.planner_prompt import LookSettings
from roomwalk.world.observation import Observation


class MapGPTSettings(LookSettings):
    stop_after: int = Field(default=3, ge=0)
    """How many moves it must make before it is offered a stop."""


class MapGPT(Agent):
    uses_llm = True
    template_names = ("mapgpt_*", "correction", "check_stop")
    settings_type = MapGPTSettings

    @classmethod
    def prepare(cls, settings: MapGPTSettings, supplies: Supplies) -> Prepared:
        settings.require_pictures(supplies)
        return Prepared(lambda briefing: cls(briefing, settings), uses_pictures=settings.look)

    def __init__(self, briefing: Briefing, settings: MapGPTSettings) -> None:
        super().__init__(briefing, settings)
        self.history, self.plan = History(), ""

    def decide(self, observation: Observation) -> Decision:
        if (move := self.history.arrive(observation)) and move.overruled:
            self.plan = ""
        options = lettered(way.id for way in observation.candidates)
        pictures = self.settings.pictures(observation, options)
        moves_made = sum(not move.blocked for move in self.history.moves)
        if moves_made >= self.settings.stop_after or not options:
            options[FINISHED] = FINISHED
        system, user = self.llm.templates.messages(
            "mapgpt_system",
            "mapgpt_step",
            instruction=self.instruction,
            history=self.history,
            plan=self.plan,
            observation=observation,
            options=options,
            pictures=list(pictures),
        )
        messages = [system, replace(user, images=tuple(pictures.values()))]
        choice = self.llm.choose(messages, options, fields=("Thought", "New plan"))
        self.plan = choice.fields.get("New plan", self.plan)
        notes = Notes(
            thought=choice.thought,
            decided_by="llm",
            probabilities=choice.probabilities,
            labels=choice.labels,
            reply_fields=choice.fields,
        )
        decision = Decision.of(choice.option, notes)
        self.history.leave(decision.route)
        return decision
