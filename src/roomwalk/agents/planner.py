"""`planner`: a zero-shot LLM agent with compact prompts, a map and a tracked plan."""

import re

from pydantic import Field

from roomwalk.agents.base import Agent, Briefing, Decision, Notes, Prepared, Supplies
from roomwalk.agents.parsing import FINISHED
from roomwalk.agents.planning import Planning, PlanningSettings
from roomwalk.agents.templates import Templates
from roomwalk.scout.acts import Act
from roomwalk.world.observation import Observation

_METRES_PER_SHARED_WORD = 3.0


class PlannerSettings(PlanningSettings):
    skipped_options: int = Field(default=2, ge=0)
    """How many ways that it passed by earlier are offered again at each step."""


class Planner(Agent):
    uses_llm = True
    settings_type = PlannerSettings
    settings: PlannerSettings

    @classmethod
    def prepare(cls, settings: PlannerSettings, supplies: Supplies) -> Prepared:
        settings.require_pictures(supplies)
        templates = Templates(settings.prompts)
        return Prepared(
            lambda briefing: cls(briefing, settings, templates), uses_pictures=settings.look
        )

    def __init__(self, briefing: Briefing, settings: PlannerSettings, templates: Templates) -> None:
        super().__init__(briefing, settings)
        self._planning = Planning(self.instruction, self.llm, templates, settings.look)

    def decide(self, observation: Observation) -> Decision:
        planning = self._planning
        planning.arrive(observation)
        viewpoints = [*(each.id for each in observation.candidates), *self._skipped(observation)]
        is_last = len(planning.log.lines) == self.max_steps - 1
        advice = planning.advise(
            observation, [Act(each, stop=False) for each in viewpoints], is_last
        )
        notes = Notes(
            thought=advice.thought,
            decided_by="llm",
            probabilities={
                FINISHED if act.stop else act.viewpoint: each
                for act, each in advice.probabilities.items()
            },
            labels={act.viewpoint: label for label, act in advice.labels.items()},
            memory=planning.progress,
            warnings=planning.truncation.warnings,
        )
        route = planning.log.map.routes_from(observation.viewpoint).to(advice.act.viewpoint)
        return Decision(route, advice.act.stop, notes)

    def _skipped(self, observation: Observation) -> list[str]:
        """Those whose captions share most words with the instruction, and then the nearest."""
        log = self._planning.log
        walks = log.map.routes_from(observation.viewpoint).lengths
        wanted = _telling_words(self.instruction)

        def appeal(viewpoint: str) -> float:
            sighting = log.sightings[viewpoint]
            caption = sighting.seen_from.sectors[sighting.candidate.sector].caption
            shared = wanted & _telling_words(sighting.candidate.caption or caption)
            return _METRES_PER_SHARED_WORD * len(shared) - walks[viewpoint]

        in_sight = {each.id for each in observation.candidates}
        skipped = [each for each in walks if each not in log.arrivals and each not in in_sight]
        return sorted(skipped, key=appeal, reverse=True)[: self.settings.skipped_options]


def _telling_words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower())) - {"with", "room", "into", "from", "that"}
