"""NavGPT: Explicit Reasoning in Vision-and-Language Navigation with Large Language Models.

Gengze Zhou, Yicong Hong and Qi Wu, 2023. It is the baseline of both papers that we follow. At each
step the model reads the eight directions and a summary of its earlier steps, writes a thought, and
names a viewpoint.
"""

from dataclasses import replace

from roomwalk.agents.base import Decision, Notes
from roomwalk.agents.parts.conversation import Choice
from roomwalk.agents.parts.paper_agent import PARTS_TEMPLATES, PaperAgent
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.pruning import PrunedView
from roomwalk.llm.chat import Message
from roomwalk.world.observation import Observation


class NavGPT(PaperAgent):
    template_names = ("navgpt_*", *PARTS_TEMPLATES)

    def decide(self, observation: Observation) -> Decision:
        observation = self.perceive(observation)
        view = self.prune(observation)  # All eight directions, unless a pruner is set.
        notes = view.notes()
        self.memory.arrive(observation, notes)
        return self.commit(observation, self.reason_and_act(observation, view, notes), notes)

    def reason_and_act(self, observation: Observation, view: PrunedView, notes: Notes) -> Choice:
        """In one call or, with `questioning`, with the questions between thought and action."""
        if not self.settings.questioning:
            options = [*(way.id for way in view.candidates(observation)), FINISHED]
            return self.fit(
                lambda: self.llm.choose(self._prompt(observation, view), options), notes
            )
        notes.thought = self.fit(lambda: self.think(self._prompt(observation, view)), notes)
        self.question(observation, view, notes)
        return self.fit(
            lambda: self.act(self._prompt(observation, view), observation, view, notes), notes
        )

    def _prompt(self, observation: Observation, view: PrunedView) -> tuple[Message, Message]:
        moves = self.memory.history.moves
        system, user = self.llm.templates.messages(
            "navgpt_system",
            "navgpt_step",
            instruction=self.instruction,
            exemplars=self.exemplars,
            start=moves[0].start if moves else observation,
            history=self.remembered,
            forgotten=len(moves) - len(self.remembered),
            observation=observation,
            sectors=view.sectors,
            distances=self.settings.distances,
        )
        if self.settings.questioning:
            user = replace(user, text=f"{user.text}\n\n{self.llm.templates.render('navgpt_think')}")
        return system, user
