"""TINA: Think, Interaction, and Action Framework for Zero-Shot Vision Language Navigation.

At each step the model thinks, has questions answered about the view toward each candidate, acts,
and writes a memory. Numbers are the paper's equations.
"""

from dataclasses import replace
from functools import partial

from roomwalk.agents.base import Decision
from roomwalk.agents.parts.memory import HistoryName
from roomwalk.agents.parts.paper_agent import PARTS_TEMPLATES, PaperAgent, PaperSettings
from roomwalk.agents.parts.pruning import PrunedView
from roomwalk.llm.chat import Message
from roomwalk.world.observation import Observation


class TinaSettings(PaperSettings):
    questioning: bool = True
    """Think first, then ask about each candidate before choosing, as TINA does."""
    history: HistoryName = "memorizer"
    """Who sums up each past step: a fixed sentence, the model as in NavGPT (`llm`), or TINA's
    `memorizer`. The last two cost one more call for every move."""
    think_with_ways: bool = False
    """Show where it can walk before it thinks. The paper shows that only afterwards."""


class Tina(PaperAgent):
    template_names = ("tina_*", *PARTS_TEMPLATES)
    settings_type = TinaSettings
    settings: TinaSettings

    def decide(self, observation: Observation) -> Decision:
        # (1) Visual perception, with each object's distance (5, 6).
        observation = self.perceive(observation)
        view = self.prune(observation)
        notes = view.notes()
        self.memory.arrive(observation, notes)
        prompt = partial(self._prompt, observation, view)
        # (2) A thought, from the descriptions, the instruction and the memory bank.
        notes.thought = self.fit(lambda: self.think(prompt()), notes)
        # (3) Questions from that thought, answered for each candidate.
        self.question(observation, view, notes)
        # (4) The action, in view of the answers.
        choice = self.fit(lambda: self.act(prompt(), observation, view, notes), notes)
        # (7) The memoriser sums the step up.
        return self.commit(observation, choice, notes)

    def _prompt(self, observation: Observation, view: PrunedView) -> tuple[Message, Message]:
        system, user = self.llm.templates.messages(
            "tina_system",
            "tina_think",
            instruction=self.instruction,
            memories=[step.observation for step in self.remembered],
            forgotten=len(self.memory.steps) - len(self.remembered),
            observation=observation,
            sectors=view.sectors,
            show_ways=self.settings.think_with_ways,
            distances=self.settings.distances,
        )
        if self.exemplars:
            examples = self.llm.templates.render("exemplars", exemplars=self.exemplars)
            user = replace(user, text=f"{examples}\n\n{user.text}")
        return system, user
