"""An agent built from `roomwalk.parts`, with a template and a reply field of its own.

python examples/own_parts.py ollama/qwen3:8b [BASE_URL]
roomwalk run --agent examples/own_parts.py:Spotter --model ollama/qwen3:8b --set pruner=scout
"""

import argparse
from pathlib import Path

import roomwalk
from roomwalk import Agent, Decision, Observation, parts
from roomwalk.agents.base import Prepared


class SpotterSettings(parts.PruningSettings, parts.ExemplarSettings):
    exemplars: int = 1


class Spotter(Agent):
    uses_llm = True
    settings_type = SpotterSettings
    template_folder = Path(__file__).parent / "own_parts_templates"

    @classmethod
    def prepare(cls, settings, supplies):
        """Once for a run. What `Prepared` is told of the parts goes into the run's identity."""
        pruner, scout = parts.Pruner(settings), parts.ScoutScores()
        memory = settings.load_exemplars(supplies)
        return Prepared(
            lambda briefing: cls(briefing, settings, pruner, scout, memory),
            fingerprints={"exemplars": memory.fingerprint},
            weights=pruner.weights | scout.weights,
            exemplar_routes=memory.routes,
        )

    def __init__(self, briefing, settings, pruner, scout, memory):
        super().__init__(briefing, settings)
        self.prune, self.score = pruner.start(self.instruction), scout.start(self.instruction)
        self.exemplars = memory.nearest(self.instruction, settings.exemplars)
        self.history, self.landmark = parts.History(), "none"

    def decide(self, observation: Observation) -> Decision:
        self.history.arrive(observation)
        view = self.prune(observation)
        ways = [way.id for way in observation.candidates if way.sector in view.sectors]
        options = parts.lettered(ways) | {parts.FINISHED: parts.FINISHED}
        prompt = self.llm.templates.render(
            "spotter",
            instruction=self.instruction,
            exemplars=self.exemplars,
            history=self.history,
            landmark=self.landmark,
            surroundings=parts.observation_text(observation, view.sectors),
            options=options,
            chances=self.score(observation),
        )
        choice = self.llm.choose(prompt, options, fields=("Thought", "Landmark"))
        self.landmark = choice.fields.get("Landmark", self.landmark)
        notes = view.notes()
        notes.thought, notes.reply_fields = choice.thought, choice.fields
        notes.labels = choice.labels
        decision = Decision.of(choice.option, notes)
        self.history.leave(decision.route)
        return decision


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Run the Spotter in the sample house.")
    parser.add_argument("model", help="such as ollama/qwen3:8b")
    parser.add_argument("base_url", nargs="?")
    run = roomwalk.run(
        data="sample",
        agent=Spotter,
        limit=2,
        settings={"pruner": "frontal"},
        **vars(parser.parse_args()),
    )
    for step in next(run.episodes()).steps:
        print(f"{step.viewpoint}. Landmark: {step.reply_fields.get('Landmark', 'none')}")
