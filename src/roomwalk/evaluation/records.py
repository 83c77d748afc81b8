"""What a run folder stores. docs/formats.md describes it for readers in other tools."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from roomwalk.agents.base import Notes
from roomwalk.agents.parts.conversation import Call
from roomwalk.data.benchmarks import BENCHMARKS
from roomwalk.evaluation.metrics import Metrics
from roomwalk.evaluation.statistics import Scores
from roomwalk.llm.chat import Usage
from roomwalk.world.episode import R2R, Episode

FORMAT_VERSION = 2
"""Version 1 lacks only fields that have defaults, so the same types read it."""

End = Literal["finished", "not_found", "max_steps", "invalid_reply", "error"]


class Option(BaseModel):
    id: str
    heading: float
    elevation: float
    distance: float | None
    sector: int


class Step(Notes):
    """One decision, with the agent's notes on it."""

    viewpoint: str
    heading: float
    options: list[Option]
    """Every neighbour, pruned or not."""
    choice: str | None
    """The viewpoint walked to, or `finished`; None if the step came to no decision."""
    route: list[str] = Field(default_factory=list)
    """The viewpoints walked through: more than one when going back."""
    arrived_at: str | None = None
    """Where the agent really got to, if a move of the route failed."""
    prompt: str = ""
    """That of the call that made the choice, with `reply` and `reasoning`."""
    reply: str = ""
    reasoning: str = ""
    other_calls: list[Call] = Field(default_factory=list)


class Outcome(BaseModel):
    """How an episode went. Small enough to keep one in memory for each."""

    instr_id: str
    path: list[str]
    end: End
    error: str | None = None
    metrics: Metrics | None = None
    """None for an `error`, and where the goal is withheld."""
    usage: Usage = Usage()
    cached_usage: Usage = Usage()
    """The part of `usage` that the reply cache answered."""
    seconds: float = 0.0


class EpisodeRecord(Outcome):
    """A line of episodes.jsonl."""

    scan: str
    instruction: str
    heading: float
    reference: list[str]
    benchmark: str = R2R.name
    goal_viewpoints: tuple[str, ...] | None = None
    """Where the walk would succeed, for a benchmark that lists them."""
    overridden: dict[str, Any] = Field(default_factory=dict)
    """The settings that the server refused or ignored, with what held instead."""
    steps: list[Step] = Field(default_factory=list)

    def episode(self) -> Episode:
        return Episode(
            self.instr_id,
            self.scan,
            self.instruction,
            self.heading,
            tuple(self.reference),
            BENCHMARKS.get(self.benchmark, R2R),
            self.goal_viewpoints,
        )

    @property
    def answer(self) -> str:
        """A sentence for the user on where the walk ended, and how sure the agent is of it."""
        last, here = self.steps[-1] if self.steps else Notes(), self.path[-1]
        if last.answer and self.end in ("finished", "not_found"):
            return last.answer
        sure = "" if last.confidence is None else f", {last.confidence:.0%} sure"
        return {
            "finished": f"Arrived at {here}{sure}.",
            "not_found": f"Found no such place, and stopped at {here}.",
            "max_steps": f"The steps ran out at {here}{sure}. Raise --max-steps to go further.",
            "invalid_reply": f"Stopped at {here}, since the model named no valid move.",
            "error": f"Stopped at {here} by an error: {self.error}",
        }[self.end]

    def outcome(self) -> Outcome:
        return Outcome(**{name: getattr(self, name) for name in Outcome.model_fields})


class RunConfig(BaseModel):
    """config.json."""

    format_version: int = FORMAT_VERSION
    data: str
    split: str | None = None
    episodes_file: str | None = None
    episodes: int
    buildings: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    failed_in: str | None = None
    limit: int | None = None
    sample: int | None = None
    sample_seed: int | None = None
    agent: str
    model: str | None
    base_url: str | None
    seed: int
    max_steps: int
    settings: dict[str, Any]
    trained_on_r2r: bool
    text_only: bool
    """The agent saw stored text and no pictures."""
    harness_check: bool
    """The agent was given the reference path, so the scores say nothing about navigation."""
    map: Literal["unknown", "known"] = "unknown"
    """With `known`, the agent had the graph and every place's observation."""
    selected_from: int | None = None
    """How many episodes the split or file has, where the run takes only some of them."""
    overridden: dict[str, Any] = {}
    """The settings that the server refused or ignored, with the values that were asked for.
    `settings` has what held instead."""
    resumed_despite: list[str] = []
    """What had changed when `--resume-anyway` went on with the run."""
    fingerprints: dict[str, str]
    versions: dict[str, str]


class RunSummary(Scores):
    """metrics.json. Episodes that ended in `error` are counted in `ends`, and not scored."""

    format_version: int = FORMAT_VERSION
    ends: dict[End, int]
    usage: Usage
    """Of the episodes recorded."""
    cached_usage: Usage
    """The part of `usage` that the reply cache answered."""
    paid_usage: Usage
    """All that reached the model over every try, also for episodes that did not end."""
    cost: float | None = None
    """Of `paid_usage`, in US dollars; None if the price is unknown."""
    seconds: float
    """Summed over episodes, so more than the time on the clock when they ran side by side."""

    @property
    def is_complete(self) -> bool:
        return not self.absent and not self.ends.get("error")
