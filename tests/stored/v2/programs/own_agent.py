"""Your own agent: it walks toward the view that shares the most words with the instruction.

python examples/own_agent.py
roomwalk run --agent examples/own_agent.py:WordMatcher --set moves=5
"""

import re

import roomwalk
from roomwalk import Agent, Decision, Observation, Settings


def words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


class WordMatcherSettings(Settings):
    moves: int = 4


class WordMatcher(Agent):
    settings_type = WordMatcherSettings
    visited: tuple[str, ...] = ()  # Each episode gets a new agent.

    def decide(self, observation: Observation) -> Decision:
        self.visited += (observation.viewpoint,)
        shared = {
            way.id: words(self.instruction) & words(observation.sectors[way.sector].caption)
            for way in observation.candidates
            if way.id not in self.visited
        }
        if not shared or len(self.visited) > self.settings.moves:
            return Decision.finish("That is far enough.")
        best = max(shared, key=lambda viewpoint: len(shared[viewpoint]))
        return Decision.move(best, f"Words in common: {', '.join(sorted(shared[best])) or 'none'}.")


if __name__ == "__main__":
    ours = roomwalk.run(data="sample", agent=WordMatcher)
    baseline = roomwalk.run(data="sample", agent="random")
    print(roomwalk.compare(baseline, ours, names=["random", "word matcher"]))
