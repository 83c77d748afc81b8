"""The parts that the built-in agents are made of, for agents of your own. See docs/own-agent.md.

Importing this loads no torch: a part that needs a network loads it when it is made.
"""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from roomwalk.agents.parts.choosing import ChoiceSettings
from roomwalk.agents.parts.conversation import Choice, lettered, majority
from roomwalk.agents.parts.exemplars import ExemplarSettings
from roomwalk.agents.parts.history import History, Move
from roomwalk.agents.parts.landmarks import Describer
from roomwalk.agents.parts.memory import HistoryName, Memory, MemorySettings
from roomwalk.agents.parts.paper_agent import PaperAgent, PaperSettings
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.agents.parts.planner_prompt import LookSettings
from roomwalk.agents.parts.pruning import PrunedView, Pruner, PrunerName, PruningSettings
from roomwalk.agents.parts.questioning import Questioner, QuestioningSettings
from roomwalk.agents.parts.second_models import ModelFor
from roomwalk.agents.parts.templates import PromptSettings, Templates
from roomwalk.llm.chat import Message
from roomwalk.retrieval.exemplars import Exemplar, ExemplarMemory
from roomwalk.world.geometry import SECTOR_COUNT
from roomwalk.world.observation import Observation
from roomwalk.world.place_map import PlaceMap

__all__ = [
    "FINISHED",
    "Choice",
    "ChoiceSettings",
    "Describer",
    "Exemplar",
    "ExemplarMemory",
    "ExemplarSettings",
    "History",
    "HistoryName",
    "LookSettings",
    "Memory",
    "MemorySettings",
    "Message",
    "ModelFor",
    "Move",
    "PaperAgent",
    "PaperSettings",
    "PlaceMap",
    "PromptSettings",
    "PrunedView",
    "Pruner",
    "PrunerName",
    "PruningSettings",
    "Questioner",
    "QuestioningSettings",
    "ScoutScores",
    "Templates",
    "lettered",
    "majority",
    "observation_text",
]

_built_in_templates = cache(Templates)


def observation_text(
    observation: Observation, sectors: Sequence[int] = range(SECTOR_COUNT), distances: bool = True
) -> str:
    """As `navgpt` reads it: each sector's caption, objects and ways."""
    return _built_in_templates().render(
        "observation", observation=observation, sectors=sectors, distances=distances
    )


class ScoutScores:
    """Loaded once for a run; `start` gives the function that scores one episode."""

    def __init__(self, weights: Path | None = None) -> None:
        from roomwalk.scout.model import SHIPPED_SCOUT, load_scout

        self.weights = {"scout": Path(weights or SHIPPED_SCOUT)}
        """For `Prepared`, which then marks the run as trained on R2R."""
        self._model = load_scout(self.weights["scout"] if weights else None)

    def start(self, instruction: str) -> Callable[[Observation], dict[str, float]]:
        """Show it each observation in turn, for chances named as in `Notes.probabilities`."""
        from roomwalk.agents.scout import by_name
        from roomwalk.scout.walker import Walker

        walker = Walker(self._model, instruction)
        return lambda observation: by_name(walker.weigh(observation), observation.viewpoint)
