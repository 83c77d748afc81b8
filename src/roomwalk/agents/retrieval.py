"""Learning to Retrieve Navigable Candidates for Efficient Vision-and-Language Navigation.

The paper adds two retrievers to NavGPT. One opens the prompt with similar routes that were walked
well, and the other keeps only the most promising directions. Numbers are the paper's equations.
"""

from pydantic import Field

from roomwalk.agents.base import Decision
from roomwalk.agents.navgpt import NavGPT
from roomwalk.agents.parts.paper_agent import PaperSettings
from roomwalk.agents.parts.pruning import PrunerName
from roomwalk.world.observation import Observation


class RetrievalSettings(PaperSettings):
    exemplars: int = Field(default=3, ge=0)
    """How many similar successful routes open the prompt."""
    pruner: PrunerName = "retriever"
    """What ranks the 8 directions: the paper's retriever, the scout, or the most frontal first."""


class Retrieval(NavGPT):
    """Its `exemplars` are retrieved once, when the episode starts (8)."""

    settings_type = RetrievalSettings

    def decide(self, observation: Observation) -> Decision:
        # (1, 2) A summary of the scene, and eight directions as candidates.
        observation = self.perceive(observation)
        # (3) The candidate retriever scores them (9 to 11), and the best are kept.
        view = self.prune(observation)
        notes = view.notes()
        # (5) The last action, and where it led, join the history.
        self.memory.arrive(observation, notes)
        # (6, 7) From that state, the model picks a viewpoint that was kept or `finished` (4).
        choice = self.reason_and_act(observation, view, notes)
        return self.commit(observation, choice, notes)
