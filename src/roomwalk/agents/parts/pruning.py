"""Keeping only the most promising directions of an observation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Protocol

from pydantic import Field, field_validator

from roomwalk.agents.base import Notes
from roomwalk.agents.parts.history import History
from roomwalk.agents.parts.wording import direction_text, history_line
from roomwalk.settings import NotInIdentity, Settings
from roomwalk.world.geometry import SECTOR_COUNT
from roomwalk.world.observation import Candidate, Observation

if TYPE_CHECKING:
    from roomwalk.retrieval.candidates import CandidateRetriever

_SECTORS = range(SECTOR_COUNT)

PrunerName = Literal["none", "retriever", "scout", "frontal"]


class PruningSettings(Settings):
    pruner: PrunerName = "none"
    """What ranks the 8 directions: the paper's retriever, the scout, or the most frontal first."""
    top_directions: int = Field(default=5, ge=1, le=SECTOR_COUNT)
    """How many directions the pruner keeps."""
    pruner_weights: Annotated[Path | None, NotInIdentity] = None
    """A file from `roomwalk train`, in place of the shipped weights."""

    @field_validator("pruner", mode="before")
    @classmethod
    def _off_means_none(cls, value: object) -> object:
        return "none" if str(value).lower() in ("none", "off", "false", "no") else value


class DirectionScorer(Protocol):
    """Serves one episode, and is shown each observation in turn."""

    def score(self, observation: Observation) -> Sequence[float]: ...


class FrontalScorer:
    def score(self, observation: Observation) -> list[float]:
        return [
            max(
                (1 - abs(way.heading) / 180 for way in observation.candidates_in(sector)), default=0
            )
            for sector in _SECTORS
        ]


class RetrieverScorer:
    """Keeps its own template history, which is what it was trained on, whatever the prompt uses."""

    def __init__(self, retriever: "CandidateRetriever", instruction: str) -> None:
        self._retriever, self._instruction = retriever, instruction
        self._history = History()
        self._lines: list[str] = []

    def score(self, observation: Observation) -> list[float]:
        move = self._history.arrive(observation)
        if move:  # A blocked move is none here, since this history is told of no decisions.
            self._lines.append(history_line(move.way, observation))
        directions = [direction_text(observation, sector) for sector in _SECTORS]
        scores = self._retriever.probabilities(self._instruction, self._lines, directions)
        return [float(score) for score in scores]


def ranked_sectors(scores: Sequence[float], occupied: Sequence[bool]) -> list[int]:
    """Best first. Those with a way out lead, so pruning never leaves the agent without a move."""
    return sorted(_SECTORS, key=lambda sector: (not occupied[sector], -scores[sector]))


@dataclass(frozen=True)
class PrunedView:
    """The sectors of one observation that reach the prompt."""

    sectors: Sequence[int] = _SECTORS
    scores: list[float] = field(default_factory=list)

    def candidates(self, observation: Observation) -> list[Candidate]:
        return [way for way in observation.candidates if way.sector in self.sectors]

    def notes(self) -> Notes:
        dropped = [sector for sector in _SECTORS if sector not in self.sectors]
        return Notes(decided_by="llm", sector_scores=self.scores, pruned_sectors=dropped)


class Pruner:
    """Loaded once for a run; `start` gives the function that prunes one episode."""

    def __init__(self, settings: PruningSettings) -> None:
        self._count = settings.top_directions
        self._new_scorer: Callable[[str], DirectionScorer] | None = None
        self.weights: dict[str, Path] = {}
        if settings.pruner == "frontal":
            self._new_scorer = lambda _: FrontalScorer()
        elif settings.pruner == "retriever":
            from roomwalk.retrieval.candidates import SHIPPED_HEAD, CandidateRetriever

            self.weights["pruner"] = settings.pruner_weights or SHIPPED_HEAD
            retriever = CandidateRetriever.load(self.weights["pruner"])
            retriever.embedder.load()
            self._new_scorer = lambda instruction: RetrieverScorer(retriever, instruction)
        elif settings.pruner == "scout":
            from roomwalk.scout.model import SHIPPED_SCOUT, load_scout
            from roomwalk.scout.walker import Walker

            self.weights["pruner"] = settings.pruner_weights or SHIPPED_SCOUT
            scout = load_scout(settings.pruner_weights)
            self._new_scorer = lambda instruction: Walker(scout, instruction)

    def start(self, instruction: str) -> Callable[[Observation], PrunedView]:
        if self._new_scorer is None:
            return lambda _: PrunedView()
        scorer = self._new_scorer(instruction)

        def prune(observation: Observation) -> PrunedView:
            scores = scorer.score(observation)
            occupied = [bool(observation.candidates_in(sector)) for sector in _SECTORS]
            worth = [
                score if occupied[sector] or observation.sectors[sector].seen else -1
                for sector, score in enumerate(scores)
            ]
            best = ranked_sectors(worth, occupied)[: self._count]
            return PrunedView(sorted(best), [round(score, 4) for score in scores])

        return prune
