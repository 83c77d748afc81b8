"""What a run folder stores. docs/formats.md describes it for readers in other tools."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, computed_field

from roomwalk.agents.base import Notes
from roomwalk.agents.parts.calls import Call
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.data.benchmarks import BENCHMARKS
from roomwalk.evaluation.failures import Failure, failures_of
from roomwalk.evaluation.marks import Mark
from roomwalk.evaluation.metrics import Metrics
from roomwalk.evaluation.statistics import Scores
from roomwalk.llm.chat import Usage
from roomwalk.world.episode import R2R, Episode

FORMAT_VERSION = 3
"""Versions 1 and 2 lack fields that have defaults, and the marks, which `Run` adds as it reads."""

End = Literal[
    "finished", "not_found", "unsure", "not_understood", "max_steps", "invalid_reply", "error"
]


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
    roles: list[tuple[str, int]] = Field(default_factory=list)
    """The role and the length of each message in `prompt`. Empty before format 3."""
    choice_share: float | None = None
    """From a back end that scores the options: how much of the model's probability they held."""
    other_calls: list[Call] = Field(default_factory=list)
    titles: dict[str, str] = Field(default_factory=dict)
    """By id, what a person would call the places that this step names. Only for a command."""

    def title(self, viewpoint: str) -> str:
        return self.titles.get(viewpoint, viewpoint)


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


class StoredEpisode(Outcome):
    """A line of episodes.jsonl without its steps, which is much quicker to read."""

    scan: str
    instruction: str
    heading: float
    reference: list[str]
    benchmark: str = R2R.name
    goal_viewpoints: tuple[str, ...] | None = None
    """Where the walk would succeed, for a benchmark that lists them."""
    overridden: dict[str, Any] = Field(default_factory=dict)
    """The settings that the server refused or ignored, with what held instead."""
    poses: list[tuple[float, float, float]] = Field(default_factory=list)
    """On a robot's map, the (x, y, yaw) to drive through, from the start. Otherwise empty."""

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


def episode_fields(episode: Episode) -> dict[str, Any]:
    """The fields of a `StoredEpisode` from which its `episode()` is made again."""
    return {
        "instr_id": episode.instr_id,
        "scan": episode.scan,
        "instruction": episode.instruction,
        "heading": episode.heading,
        "reference": list(episode.path),
        "benchmark": episode.benchmark.name,
        "goal_viewpoints": episode.goal_viewpoints,
    }


class EpisodeRecord(StoredEpisode):
    """A line of episodes.jsonl."""

    steps: list[Step] = Field(default_factory=list)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def failures(self) -> list[Failure]:
        """Every kind that applies. Empty for a success, and for an episode with no score."""
        if self.metrics is None or self.metrics.sr:
            return []
        pruned = {
            (step.viewpoint, option.id)
            for step in self.steps
            if step.pruned_sectors
            for option in step.options
            if option.sector in step.pruned_sectors
        }
        return failures_of(self.path, self.reference, self.end, bool(self.metrics.osr), pruned)

    @property
    def answer(self) -> str:
        """A sentence for the user on where the walk ended, and how sure the agent is of it."""
        if not self.steps:
            return f"Did not start, because of an error: {self.error}"
        last = self.steps[-1]
        # An agent stops by itself at a limit of metres, and then says so.
        ran_out = self.end == "max_steps" and last.choice != FINISHED
        if last.answer and not ran_out and self.end not in ("invalid_reply", "error"):
            return last.answer
        here = last.title(self.path[-1])
        sure = "" if last.confidence is None else f", {last.confidence:.0%} sure"
        stopped = f"{'Stopped' if self.path[1:] else 'Stayed'} at {here}"
        return {
            "finished": f"{'Arrived' if self.path[1:] else 'Stayed'} at {here}{sure}.",
            "not_found": f"Found no such place. {stopped}.",
            "unsure": f"Could not tell which place is meant. {stopped}.",
            "not_understood": f"Did not understand where to go. {stopped}.",
            "max_steps": f"The steps ran out at {here}. Raise --max-steps to go further.",
            "invalid_reply": f"{stopped}, since the model named no valid move.",
            "error": f"{stopped}, because of an error: {self.error}",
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
    marks: list[Mark] = []
    """What a reader must know before trusting the scores. Every table and page shows them."""
    local_paths: str | None = Field(default=None, pattern="^[0-9a-f]+$")
    """Where the cache of the machine that made the run has its whole paths (local_paths.py)."""
    fingerprints: dict[str, str]
    versions: dict[str, str]

    @property
    def data_if_here(self) -> str | None:
        """None if the data folder has moved, or the run comes from another machine."""
        return self.data if self.data == "sample" or Path(self.data).is_dir() else None

    def update_marks(self) -> None:
        """Put the marks that follow from the other fields after those that were found otherwise."""
        asked = ", ".join(f"{name}={value}" for name, value in self.overridden.items())
        share = f"{self.episodes:,} of {self.selected_from or 0:,}"
        implied = {
            "harness_check": self.harness_check
            and (
                "harness check",
                "This agent was given the reference path. Its scores check the harness, and say "
                "nothing about navigation.",
            ),
            "known_map": self.map == "known"
            and (
                "known map",
                "The agent knew the map and every place in it, so its scores are not comparable "
                "with those of agents that explore.",
            ),
            "subset": self.selected_from
            and (share, f"This run takes {share} episodes. Its scores cover only those."),
            "failures": self.failed_in and ("an earlier run's failures", ""),
            "overridden": asked
            and (
                f"the server overrode {', '.join(self.overridden)}",
                f"The server refused or ignored {asked}.",
            ),
            "resumed": self.resumed_despite
            and (
                "resumed despite changes",
                "The run was resumed despite changes, so its episodes may not be alike: "
                f"{'; '.join(self.resumed_despite)}.",
            ),
            "trained": self.trained_on_r2r and ("trained on R2R", ""),
            "text_only": self.text_only and self.model and ("text-only", ""),
        }
        self.marks = [mark for mark in self.marks if mark.kind not in implied] + [
            Mark(kind=kind, label=texts[0], sentence=texts[1])
            for kind, texts in implied.items()
            if isinstance(texts, tuple)
        ]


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
    full_cost: float | None = None
    """What the run would have cost with no reply cache: `cost`, and that of `cached_usage`."""
    seconds: float
    """Summed over episodes, so more than the time on the clock when they ran side by side."""

    @property
    def is_complete(self) -> bool:
        return not self.absent and not self.ends.get("error")
