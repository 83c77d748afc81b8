"""Both papers in one agent: exemplars, the pruner, questions, the memoriser and three votes.

python examples/own_parts_crossed.py ollama/qwen3:8b [BASE_URL]
"""

import sys

import roomwalk
from roomwalk import Decision, Observation, parts


class CrossedSettings(parts.PaperSettings, parts.ChoiceSettings):
    exemplars: int = 3
    pruner: parts.PrunerName = "retriever"
    questioning: bool = True
    history: parts.HistoryName = "memorizer"
    votes: int = 3


class Crossed(parts.PaperAgent):
    settings_type = CrossedSettings

    def decide(self, observation: Observation) -> Decision:
        view = self.prune(observation)
        notes = view.notes()
        self.memory.arrive(observation, notes)
        lines = [
            *(f"Example: {shown.instruction}\n{shown.summary()}\n" for shown in self.exemplars),
            f"Follow this route through a building: {self.instruction}",
            *(f"Earlier: {step.observation}" for step in self.remembered),
            parts.observation_text(observation, view.sectors),
            'Do not choose yet. Reply with one line that starts with "Thought:".',
        ]
        prompt = [parts.Message("user", "\n".join(lines))]
        notes.thought = self.think(prompt)
        self.question(observation, view, notes)
        return self.commit(observation, self.act(prompt, observation, view, notes), notes)


if __name__ == "__main__":
    model, base_url, *_ = *sys.argv[1:], None
    print(
        roomwalk.run(data="sample", agent=Crossed, model=model, base_url=base_url, limit=1).folder
    )
