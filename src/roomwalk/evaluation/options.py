"""The options of the commands that run an agent, each declared once.

A field here becomes a keyword of the public functions (api/keywords.py) and a key of config files.
With a `Flag` it is also on the command line (cli/options.py), and its docstring is the help text.
`--help` imports this file, so it must stay light.
"""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from roomwalk.agents.parts.registry import AGENTS
from roomwalk.errors import InputError, require_positive
from roomwalk.settings import Settings

if TYPE_CHECKING:
    from roomwalk.agents.base import Agent
    from roomwalk.evaluation.rollout import OnStep
    from roomwalk.evaluation.run_folder import Run
    from roomwalk.llm.chat import ChatModel

    _Agent = str | type[Agent]
    _Model = str | ChatModel
    _Run = str | Path | Run
else:  # These are slow to import, and are checked where they are used.
    _Agent = _Model = _Run = OnStep = Any


@dataclass(frozen=True)
class Flag:
    """Puts a field on the command line, under its own name unless `name` is given."""

    metavar: str | None = None
    name: str | None = None
    is_count: bool = False
    """The value must be 1 or more."""


_COUNT = Flag("N", is_count=True)
_ONE_OR_MANY = BeforeValidator(lambda names: (names,) if isinstance(names, str | int) else names)
_AS_TUPLE = AfterValidator(tuple)
_IN_ANY_CASE = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)


def _as_folder(given: Any) -> str | None:
    # Unlike Path.expanduser, this keeps a name such as ~old, which is nobody's home.
    return os.path.expanduser(getattr(given, "folder", given)) if given else None  # noqa: PTH111


_FOLDER = AfterValidator(_as_folder)


class Options(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    data: Annotated[str | Path | None, Flag("DIR")] = None
    """The data folder, or 'sample' for the built-in house. By default $ROOMWALK_DATA, then what
    `roomwalk data fetch` installed, then the sample."""

    def given(self) -> dict[str, Any]:
        """The options that were set, as keyword arguments."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def changed(self, **values: object) -> Self:
        return self.model_copy(update=values)

    @classmethod
    def flags(cls) -> dict[str, Flag]:
        return {
            name: mark
            for name, field in cls.model_fields.items()
            for mark in field.metadata
            if isinstance(mark, Flag)
        }

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        counts = [name for name, flag in self.flags().items() if flag.is_count]
        require_positive(**{name: getattr(self, name) for name in counts})
        return self


class _Seeded(Options):
    seed: Annotated[int, Flag("N")] = 0
    """The seed of everything that is random. By default 0."""


class EpisodeOptions(_Seeded):
    """Which episodes to take, and how many at once."""

    split: Annotated[str | None, Flag("NAME")] = None
    """A split of the data, such as val_seen."""
    episodes: Annotated[str | Path | None, Flag("FILE")] = None
    """A file of episodes, to use instead of a split."""
    buildings: Annotated[Sequence[str], _ONE_OR_MANY, _AS_TUPLE, Flag("NAME", "building")] = ()
    """Take only this building's episodes. May be repeated."""
    ids: Annotated[Sequence[str], _ONE_OR_MANY, _AS_TUPLE, Flag("ID", "id")] = ()
    """Take only this episode. May be repeated."""
    failed_in: Annotated[_Run | None, _FOLDER, Flag("RUN")] = None
    """Take only the episodes that this earlier run failed."""
    limit: Annotated[int | None, _COUNT] = None
    """Take only the first N episodes."""
    sample: Annotated[int | None, _COUNT] = None
    """Take N episodes at random, spread over the buildings."""
    sample_seed: int | None = None
    """Draws the sample, so that runs with different seeds can share one. By default `seed`."""
    concurrency: Annotated[int | None, _COUNT] = None
    """How many episodes run at once. By default 4 for a server, and 8 for hf/ on a GPU."""

    @model_validator(mode="after")
    def _check_alternatives(self) -> Self:
        if self.split and self.episodes:
            raise InputError("--split and --episodes both name the episodes. Give one of them.")
        if self.limit and self.sample:
            raise InputError(
                "--limit takes the first episodes, and --sample random ones. Give one of them."
            )
        return self


class AgentOptions(Options):
    """Which agent and model to load."""

    agent: Annotated[_Agent | None, Flag("NAME")] = Field(
        default=None,
        description=f"One of {', '.join(AGENTS)}; or your own, as file.py:Class or module:Class.",
    )
    model: Annotated[_Model | None, Flag("PROVIDER/NAME")] = None
    """The language model. hf/NAME runs in this process. openai/, ollama/, vllm/, llamacpp/,
    lmstudio/, openrouter/, anthropic/, deepseek/ and gemini/ use a server."""
    base_url: Annotated[str | None, Flag("URL")] = None
    """The address of the model's server. It usually ends in /v1."""
    settings: Annotated[Mapping[str, Any], Flag("KEY=VALUE", "set")] = {}
    """Change a setting of the agent or the model. May be repeated."""
    config: Annotated[str | Path | None, Flag("FILE")] = None
    """A YAML file of options and settings, or the name of a preset."""
    map: Annotated[Literal["unknown", "known"] | None, _IN_ANY_CASE, Flag("known|unknown")] = None
    """Whether the agent is given a map of the building. By default it is under go and serve."""
    budget: Annotated[float | None, Flag("DOLLARS")] = None
    """Stop calling paid models once this much has been spent."""

    @model_validator(mode="after")
    def _check_budget(self) -> Self:
        if self.budget is not None and not 0 < self.budget < math.inf:
            raise InputError(f"--budget is {self.budget}. Give an amount in US dollars, above 0.")
        return self


class StepTestOptions(AgentOptions, EpisodeOptions):
    pass


class WalkOptions(_Seeded, AgentOptions):
    max_steps: Annotated[int | None, _COUNT] = None
    """The most decisions in one episode. By default 15, or a benchmark's own limit."""


class _Recorded(WalkOptions):
    out: Annotated[str | Path | None, _FOLDER, Flag("DIR")] = None
    """The folder for the results. By default one under runs/."""
    on_step: OnStep | None = Field(default=None, exclude=True)
    """Is called with the episode and the step, after each decision."""


class RunOptions(_Recorded, EpisodeOptions):
    repeats: Annotated[int | None, _COUNT] = None
    """Run the same episodes N times, with different seeds."""
    engine: Annotated[str, _IN_ANY_CASE, Flag("local|ray")] = "local"
    """Where episodes run: on this machine, or on the Ray cluster at $RAY_ADDRESS."""
    resume_anyway: Annotated[bool, Flag()] = False
    """Resume a run although its settings or code have changed. The result is marked."""


class GoOptions(_Recorded):
    start: Annotated[str | None, Flag("PLACE", "from")] = None
    """Where to start: a place's id or title, or BUILDING/PLACE. By default the first place."""
    heading: Annotated[float, Flag("DEGREES")] = 0.0
    """Which way to face at the start, clockwise from north. By default 0."""
    pose: Annotated[tuple[float, float, float] | None, Flag("X Y YAW")] = None
    """Where a robot starts on its map: x and y in metres, and yaw in radians, as in ROS."""

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if self.pose and (self.start or self.heading):
            raise InputError("--pose gives the start and the heading. Drop --from and --heading.")
        return self

    def for_run(self) -> RunOptions:
        shared = RunOptions.model_fields.keys() & self.model_fields_set
        return RunOptions(**{name: getattr(self, name) for name in shared})
