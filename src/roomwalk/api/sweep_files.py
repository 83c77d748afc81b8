"""Sweep files: from rows, a grid and the command line to the arguments of each run."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, model_validator

from roomwalk.agents.parts.navigator import AgentSpec, settings_of
from roomwalk.agents.parts.registry import find_agent
from roomwalk.data.formats.fields import folded
from roomwalk.data.formats.files import checked, read_yaml
from roomwalk.errors import InputError, suggest
from roomwalk.evaluation.config_files import empty_options, merge, parse_config, setting_key
from roomwalk.evaluation.options import RunOptions
from roomwalk.evaluation.selection import DEFAULT_SPLIT
from roomwalk.numbers import Number
from roomwalk.storage import require_version

log = logging.getLogger(__name__)

SHIPPED = Path(__file__).parent / "sweeps"
_FORMAT_VERSION = 1
# These say which episodes a row is run on, and not what it does there.
_SELECTING = {"split", "episodes", "buildings", "ids", "limit", "sample", "repeats"}
# The first two head a table of their own. An address may hold a key.
_UNNAMED = {"split", "episodes", "base_url", "vqa_base_url"}

_Figures = dict[
    Annotated[Literal["tl", "ne", "sr", "osr", "spl"], BeforeValidator(setting_key)],
    Annotated[Number, Field(allow_inf_nan=False)],
]


class _Typed(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _as_people_type(cls, given: object) -> object:
        """Its own keys may be in any case, or left empty."""
        if not isinstance(given, dict):
            return given
        own = {key: setting_key(key) for key in given if setting_key(key) in cls.model_fields}
        if len(set(own.values())) < len(own):
            raise ValueError("has a key twice, spelled in two ways")
        return {own.get(k, k): v for k, v in given.items() if k not in own or v is not None}


class _Row(_Typed):
    """Any other key is a flag or a setting, as in a config file."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    name: str = ""
    paper: dict[str, _Figures] = {}
    """By split."""


class _File(_Typed):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    format_version: int = _FORMAT_VERSION
    title: str = ""
    notes: Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = []
    base: dict[str, Any] = {}
    rows: list[_Row] = Field(default=[_Row()], min_length=1)
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}


@dataclass
class PlannedRow:
    name: str
    options: RunOptions
    changes: list[str]
    """What the command line replaced of the row's own values, which its name no longer fits."""
    paper: dict[str, float] = field(default_factory=dict)

    @property
    def split(self) -> str:
        file = self.options.episodes
        return Path(file).stem if file else self.options.split or DEFAULT_SPLIT


@dataclass(frozen=True)
class Sweep:
    name: str
    title: str
    notes: list[str]
    rows: list[PlannedRow]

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
        points = _points(file, stored.grid, overrides)
        first = merge(merge(base, _own(file, stored.rows[0], points[0])), overrides)
        rows = [
            _plan_row(file, base, row, point, overrides, first.get("seed", 0))
            for point in points
            for row in _chosen_rows(file, stored.rows, only)
        ]
        # Under --row, a value of `base` may be meant for a row that was left out.
        _require_used(file, overrides if only else merge(base, overrides), overrides, rows)
        _require_distinct(file, rows)
        return cls(file.stem, stored.title or file.stem, stored.notes, rows)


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
        if emptied := empty_options({key: value}):
            return emptied <= overrides.keys()
        axis = parse_config(file, {key: value})
        return merge(axis, overrides) == overrides and axis != {"settings": {}}

    axes = {key: each for key, each in grid.items() if not all(is_fixed(key, v) for v in each)}
    return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]


def _own(file: Path, row: _Row, point: dict[str, Any]) -> dict[str, Any]:
    return merge(parse_config(file, row.model_extra or {}), parse_config(file, point))


def _plan_row(
    file: Path,
    base: dict[str, Any],
    row: _Row,
    point: dict[str, Any],
    overrides: Mapping[str, Any],
    first_seed: int,
) -> PlannedRow:
    own = _own(file, row, point)
    named_by = point if row.name else (row.model_extra or {}) | point
    parts = [
        f"{key}={value}" for key, value in named_by.items() if setting_key(key) not in _UNNAMED
    ]
    name = ", ".join(filter(None, [row.name, *parts])) or "base"
    if both := _flat(_own(file, row, {})).keys() & _flat(parse_config(file, point)).keys():
        log.warning(f"{file}, row {name!r}: the grid replaces its {min(both)}. Keep one of them.")
    emptied = empty_options((row.model_extra or {}) | point)
    kept = {key: each for key, each in merge(base, own).items() if key not in emptied}
    arguments = merge(kept, overrides)
    if arguments.get("sample") and arguments.get("seed", 0) != first_seed:
        arguments.setdefault("sample_seed", first_seed)  # One sample, so that rows can be paired.
    try:
        options = _options(arguments, own)
    except InputError as problem:
        raise InputError(f"{file}, row {name!r}: {problem}") from None
    final = _flat(options.model_dump(exclude_unset=True))
    changes = [
        f"{key}={final[key]}"
        for key, value in _flat(own).items()
        if key not in _SELECTING | _UNNAMED
        and str(final.get(key, value)).lower() != str(value).lower()
    ]
    planned = PlannedRow(name, options, changes)
    figures = {folded(split): each for split, each in row.paper.items()}
    planned.paper = {str(key): each for key, each in figures.get(folded(planned.split), {}).items()}
    if figures and not planned.paper:
        log.info(
            f"{name}: has the paper's figures for {', '.join(row.paper)}, not {planned.split}."
        )
    return planned


def _options(arguments: dict[str, Any], own: dict[str, Any]) -> RunOptions:
    """A model, a map or a setting that is meant for all rows reaches the agents that take it."""
    if "agent" not in arguments:
        raise InputError("names no agent. Add one, such as `agent: navgpt`, to it or to `base`.")
    if "out" in arguments:
        raise InputError("sets `out`, but a sweep names its own run folders. Use --out instead.")
    agent = find_agent(arguments["agent"])
    if agent.uses_llm and "model" not in arguments:
        raise InputError("needs a model. Add one, such as --model vllm/Qwen/Qwen3-8B.")
    takes = {"model": agent.uses_llm, "base_url": agent.uses_llm}
    takes["map"] = agent.uses_map or "map" in own
    known = {*settings_of(agent), *own["settings"]}
    flags = {key: each for key, each in arguments.items() if takes.get(key, True)}
    flags["settings"] = {key: each for key, each in flags["settings"].items() if key in known}
    options = RunOptions.parse(flags, "Option")
    AgentSpec.parse(options.agent, options.model, options.base_url, options.settings)
    return options


def _require_used(
    file: Path, shared: Mapping[str, Any], flags: Mapping[str, Any], rows: list[PlannedRow]
) -> None:
    agents = [find_agent(name) for name in {row.options.agent for row in rows}]
    known = {name for agent in agents for name in settings_of(agent)}
    for key in shared["settings"]:
        if key not in known:
            raise InputError(f"{file}: no row's agent has a setting {key!r}. {suggest(key, known)}")
    if shared.get("map") == "known" and not any(agent.uses_map for agent in agents):
        raise InputError(f"{file}: no row's agent makes use of a map. Drop --map known.")
    if {"model", "base_url"} & flags.keys() and not any(agent.uses_llm for agent in agents):
        log.warning("No row's agent uses a language model, so --model changes nothing.")


def _flat(arguments: Mapping[str, Any]) -> dict[str, Any]:
    flags = {key: each for key, each in arguments.items() if key != "settings"}
    return {**flags, **arguments["settings"]}


def _require_distinct(file: Path, planned: list[PlannedRow]) -> None:
    for (name, split), count in Counter((plan.name, plan.split) for plan in planned).items():
        if count > 1:
            raise InputError(f"{file}: {count} rows on {split} are named {name!r}. Rename one.")
