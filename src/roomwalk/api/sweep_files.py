"""Sweep files: from rows, a grid and the command line to the arguments of each run."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from roomwalk.agents.navigator import AgentSpec, settings_of
from roomwalk.agents.registry import find_agent
from roomwalk.api.options import merge, parse_config
from roomwalk.api.selection import DEFAULT_SPLIT
from roomwalk.data.formats.files import checked, read_yaml
from roomwalk.errors import InputError, require_positive, suggest
from roomwalk.llm.settings import ModelSettings
from roomwalk.storage import require_version

SHIPPED = Path(__file__).parent / "sweeps"
_FORMAT_VERSION = 1
# These say which episodes a row is run on, and not what it does there.
_SELECTING = {"split", "episodes", "limit", "sample"}
# The first two head a table of their own. An address may hold a key.
_UNNAMED = {"split", "episodes", "base_url", "base-url", "vqa_base_url"}

_Figures = dict[
    Literal["tl", "ne", "sr", "osr", "spl"], Annotated[float, Field(allow_inf_nan=False)]
]


class _Row(BaseModel):
    """Any other key is a flag or a setting, as in a config file."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    name: str = ""
    paper: dict[str, _Figures] = {}
    """By split."""


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    format_version: int = _FORMAT_VERSION
    title: str = ""
    notes: list[str] = []
    base: dict[str, Any] = {}
    rows: list[_Row] = Field(default=[_Row()], min_length=1)
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}


@dataclass(frozen=True)
class PlannedRow:
    """One row of the table."""

    name: str
    arguments: dict[str, Any]
    """For `run`."""
    paper: dict[str, float] = field(default_factory=dict)
    changes: list[str] = field(default_factory=list)
    """What the command line replaced of the row's own values, which its name no longer fits."""

    @property
    def split(self) -> str:
        file = self.arguments.get("episodes")
        return Path(file).stem if file else self.arguments.get("split", DEFAULT_SPLIT)


@dataclass(frozen=True)
class Sweep:
    name: str
    title: str
    notes: list[str]
    planned: list[PlannedRow]

    @classmethod
    def read(cls, source: str | Path, overrides: Mapping[str, Any], only: Sequence[str]) -> Self:
        """Every row is checked here, so that a slip in the last does not wait for the first."""
        file = _find(Path(source))
        content = read_yaml(file)
        if isinstance(content, dict):
            require_version(file, content.get("format_version", _FORMAT_VERSION), _FORMAT_VERSION)
        stored = checked(
            file, content, TypeAdapter(_File), "the keys title, notes, base, rows, grid"
        )
        if not stored.model_fields_set & {"rows", "grid"}:
            raise InputError(f"{file}: has nothing to sweep. Give it `rows`, a `grid`, or both.")
        base = parse_config(file, stored.base)
        planned = [
            _plan_row(file, base, row, point, overrides)
            for point in _points(file, stored.grid, overrides)
            for row in _chosen_rows(file, stored.rows, only)
        ]
        agents = {each.arguments["agent"] for each in planned}
        # Under --row, a setting of `base` may be meant for a row that was left out.
        _require_used(file, {**({} if only else base["settings"]), **overrides["settings"]}, agents)
        _require_distinct(file, planned)
        return cls(file.stem, stored.title or file.stem, stored.notes, planned)


def shipped_sweeps() -> dict[str, Path]:
    return {file.stem: file for file in sorted(SHIPPED.glob("*.yaml"))}


def _find(source: Path) -> Path:
    shipped = shipped_sweeps()
    if not source.is_file() and str(source) not in shipped:
        raise InputError(
            f"{source}: no such file. Give one, or a shipped sweep: {', '.join(shipped)}."
        )
    return source if source.is_file() else shipped[str(source)]


def _chosen_rows(file: Path, rows: list[_Row], only: Sequence[str]) -> list[_Row]:
    names = [row.name for row in rows if row.name]
    for name in only:
        if name not in names:
            raise InputError(f"{file}: has no row {name!r}. {suggest(name, set(names))}")
    return [row for row in rows if not only or row.name in only]


def _points(
    file: Path, grid: Mapping[str, list[Any]], overrides: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """Every combination of the grid, less the axes that the command line has fixed."""

    def is_fixed(key: str, value: object) -> bool:
        axis = parse_config(file, {key: value})
        return merge(axis, overrides) == overrides and axis != {"settings": {}}

    axes = {key: each for key, each in grid.items() if not all(is_fixed(key, v) for v in each)}
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _plan_row(
    file: Path, base: dict[str, Any], row: _Row, point: dict[str, Any], overrides: Mapping[str, Any]
) -> PlannedRow:
    written = row.model_extra or {}
    own = merge(parse_config(file, written), parse_config(file, point))
    named_by = point if row.name else written | point
    parts = [f"{key}={value}" for key, value in named_by.items() if key not in _UNNAMED]
    name = ", ".join(filter(None, [row.name, *parts])) or "base"
    try:
        arguments = _combined(base, own, overrides)
    except InputError as problem:
        raise InputError(f"{file}, row {name!r}: {problem}") from None
    final = _flat(arguments)
    changes = [
        f"{key}={final[key]}"
        for key, value in _flat(own).items()
        if key not in _SELECTING | _UNNAMED
        and str(final.get(key, value)).lower() != str(value).lower()
    ]
    plan = PlannedRow(name, arguments, changes=changes)
    figures = row.paper.get(plan.split, {})
    return replace(plan, paper={str(metric): each for metric, each in figures.items()})


def _combined(
    base: dict[str, Any], own: dict[str, Any], overrides: Mapping[str, Any]
) -> dict[str, Any]:
    """A setting meant for all rows reaches only the agents that have it."""
    arguments = merge(merge(base, own), overrides)
    if "agent" not in arguments:
        raise InputError("names no agent. Add one, such as `agent: navgpt`, to it or to `base`.")
    if "out" in arguments:
        raise InputError("sets `out`, but a sweep names its own run folders. Use --out instead.")
    known = _settings_of(arguments["agent"])
    arguments["settings"] = {
        key: each
        for key, each in arguments["settings"].items()
        if key in {*known, *own["settings"]}
    }
    if not ModelSettings.model_fields.keys() <= known:
        arguments = {
            key: each for key, each in arguments.items() if key not in ("model", "base_url")
        }
    elif "model" not in arguments:
        raise InputError("needs a model. Add one, such as --model vllm/Qwen/Qwen3-8B.")
    require_positive(
        **{key: arguments.get(key) for key in ("limit", "sample", "max_steps", "concurrency")}
    )
    AgentSpec.parse(
        arguments["agent"], arguments.get("model"), arguments.get("base_url"), arguments["settings"]
    )
    return arguments


def _require_used(file: Path, settings: Iterable[str], agents: set[str]) -> None:
    known = {name for agent in agents for name in _settings_of(agent)}
    for key in settings:
        if key not in known:
            raise InputError(f"{file}: no row's agent has a setting {key!r}. {suggest(key, known)}")


def _settings_of(agent_name: str) -> set[str]:
    return settings_of(find_agent(agent_name))


def _flat(arguments: Mapping[str, Any]) -> dict[str, Any]:
    flags = {key: each for key, each in arguments.items() if key != "settings"}
    return {**flags, **arguments["settings"]}


def _require_distinct(file: Path, planned: list[PlannedRow]) -> None:
    for (name, split), count in Counter((plan.name, plan.split) for plan in planned).items():
        if count > 1:
            raise InputError(f"{file}: {count} rows on {split} are named {name!r}. Rename one.")
