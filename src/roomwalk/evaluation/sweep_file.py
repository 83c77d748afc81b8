"""Sweep files: from rows, a grid and the command line to the options of each run."""

import json
import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter

from roomwalk.agents.parts.navigator import settings_of
from roomwalk.agents.parts.registry import find_agent
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.fields import AnyKeyCase, folded
from roomwalk.data.formats.files import checked, read_yaml
from roomwalk.errors import InputError, suggest
from roomwalk.evaluation.config_files import empty_options, merge, parse_config, setting_key
from roomwalk.evaluation.loading import agent_spec
from roomwalk.evaluation.options import RunOptions
from roomwalk.evaluation.selection import DEFAULT_SPLIT
from roomwalk.evaluation.sweep_papers import Figures, PaperSetup, PerEpisode, PublishedRow
from roomwalk.llm.settings import OPERATIONAL
from roomwalk.storage import fingerprint, require_version

SHIPPED = Path(__file__).parent / "sweeps"
MOST_ROWS = 1000

_FORMAT_VERSION = 1
# These say which episodes a row is run on, and not what it does there.
_SELECTING = {"split", "episodes", "buildings", "ids", "limit", "sample", "repeats"}
# These may change between two tries at one row.
_FREE = {"concurrency", "budget", "engine", "resume_anyway", *OPERATIONAL}
_OF_THE_SWEEP = {
    "out": "a sweep names its own run folders. Use --out instead",
    "budget": "a budget is for the whole sweep. Put it in `base`, or use --budget",
}

_Arguments = dict[str, Any]
"""A run's options by name, with its settings under `settings`."""


class _Row(AnyKeyCase):
    """Any other key is an option or a setting, as in a config file."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    name: str = ""
    paper: dict[str, Figures] = {}  # noqa: RUF012
    """By split."""
    paper_per_episode: PerEpisode = PerEpisode()


class _File(AnyKeyCase):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    format_version: int = _FORMAT_VERSION
    title: str = ""
    notes: Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = []  # noqa: RUF012
    paper_model: str = ""
    published: list[PublishedRow] = []  # noqa: RUF012
    base: dict[str, Any] = {}  # noqa: RUF012
    rows: list[_Row] = Field(default=[_Row()], min_length=1)
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}  # noqa: RUF012


@dataclass(frozen=True)
class PlannedRow:
    name: str
    split: str
    options: RunOptions
    changes: list[str]
    """What the command line replaced of the row's own values, which its name no longer fits."""
    paper: dict[str, float]
    paper_per_episode: PerEpisode
    paper_setup: PaperSetup | None
    """None for a row that has no paper's figures on its split."""

    @property
    def folder_name(self) -> str:
        """Named after the row's options too, so that a trial and the full run do not collide.

        Stored sweeps are found by this name, so it must not change.
        """
        values = self.options.model_dump(exclude_unset=True)
        values |= values.pop("settings")
        location = DataFolder(self.options.data).location
        data = "the sample house" if location == "sample" else Path(location).name
        values |= {"data": data, "split": self.split}
        if self.options.map == "unknown":
            del values["map"]
        if self.options.repeats:
            values["repeats"] = True  # More seeds go beside those that are there.
        defining = {
            key: re.sub(r"^([-+]?\d+),(\d+)$", r"\1.\2", str(value))  # 0,5 is 0.5.
            for key, value in values.items()
            if key not in _FREE and not key.endswith("base_url")
        }
        words = re.sub(r"[^a-z0-9]+", "_", f"{self.name[:60]} {self.split[:40]}".lower())
        return f"{words.strip('_')}-{fingerprint(json.dumps(defining, sort_keys=True))[:8]}"


@dataclass(frozen=True)
class Sweep:
    name: str
    title: str
    notes: list[str]
    published: list[PublishedRow]
    rows: list[PlannedRow]
    budget: float | None

    @classmethod
    def read(cls, source: str | Path, overrides: Mapping[str, Any], only: Sequence[str]) -> Self:
        """Every row is checked here, so that a mistake in the last does not wait for the first.

        `overrides` are the command line's options, and `only` names the rows to keep.
        """
        file = _find(Path(source).expanduser())
        content = read_yaml(file)
        if isinstance(content, dict):
            require_version(file, content.get("format_version", _FORMAT_VERSION), _FORMAT_VERSION)
        keys = f"the keys {', '.join(list(_File.model_fields)[1:])}"
        stored = checked(file, content, TypeAdapter(_File), keys)
        if not stored.model_fields_set & {"rows", "grid"}:
            raise InputError(f"{file}: has nothing to sweep. Give it `rows`, a `grid`, or both.")
        planner = _Planner(file, stored, {"settings": {}, **overrides})
        rows = planner.plan(only)
        budget = merge(planner.base, overrides).get("budget")
        return cls(
            file.stem, stored.title or file.stem, stored.notes, stored.published, rows, budget
        )


def shipped_sweeps() -> dict[str, Path]:
    return {file.stem: file for file in sorted(SHIPPED.glob("*.yaml"))}


def _find(source: Path) -> Path:
    shipped = shipped_sweeps()
    if not source.is_file() and str(source) not in shipped:
        raise InputError(
            f"{source}: no such file. Give one, or a shipped sweep: {', '.join(shipped)}."
        )
    return source if source.is_file() else shipped[str(source)]


class _Planner:
    def __init__(self, file: Path, stored: _File, overrides: _Arguments) -> None:
        self._file, self._stored, self._overrides = file, stored, overrides
        self.base = parse_config(file, stored.base)

    def plan(self, only: Sequence[str]) -> list[PlannedRow]:
        rows = self._chosen_rows(only)
        points = self._points(len(rows))
        first = self._own(self._stored.rows[0], points[0])
        seed = merge(merge(self.base, first), self._overrides).get("seed", 0)
        planned = [self._plan_row(row, point, seed) for point in points for row in rows]
        # Under --row, a value of `base` may be meant for a row that was left out.
        self._require_used(self._overrides if only else merge(self.base, self._overrides), planned)
        for (name, split), count in Counter((row.name, row.split) for row in planned).items():
            if count > 1:
                raise self._mistake(f"{count} rows on {split} are named {name!r}. Rename one.")
        return planned

    def _mistake(self, text: str) -> InputError:
        return InputError(f"{self._file}: {text}")

    def _chosen_rows(self, only: Sequence[str]) -> list[_Row]:
        names = {row.name for row in self._stored.rows if row.name}
        for name in only:
            if name not in names:
                raise self._mistake(f"has no row {name!r}. {suggest(name, names)}")
        return [row for row in self._stored.rows if not only or row.name in only]

    def _points(self, rows: int) -> list[dict[str, Any]]:
        """Every combination of the grid, less the axes that the command line has fixed."""

        def is_fixed(key: str, value: object) -> bool:
            if emptied := empty_options({key: value}):
                return emptied <= self._overrides.keys()
            axis = parse_config(self._file, {key: value})
            return merge(axis, self._overrides) == self._overrides and axis != {"settings": {}}

        axes = {
            key: values
            for key, values in self._stored.grid.items()
            if not all(is_fixed(key, value) for value in values)
        }
        if (count := rows * math.prod(map(len, axes.values()))) > MOST_ROWS:
            size = f"{count:,}" if count < 10**15 else "far too many"
            raise self._mistake(
                f"its rows and grid make {size} runs, and the limit is {MOST_ROWS:,}. "
                "Give the grid fewer values, or split the sweep."
            )
        return [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]

    def _own(self, row: _Row, point: dict[str, Any]) -> _Arguments:
        own, of_grid = (parse_config(self._file, part) for part in (row.model_extra or {}, point))
        for key in _flat(own).keys() & _flat(of_grid).keys():
            raise self._mistake(f"both a row and the grid set {key}. Keep one of them.")
        return merge(own, of_grid)

    def _plan_row(self, row: _Row, point: dict[str, Any], first_seed: int) -> PlannedRow:
        own, written = self._own(row, point), (row.model_extra or {}) | point
        named_by = point if row.name else written
        parts = [f"{key}={value}" for key, value in named_by.items() if _is_named(setting_key(key))]
        name = ", ".join(filter(None, [row.name, *parts])) or "base"
        emptied = empty_options(written)
        in_file = {key: value for key, value in merge(self.base, own).items() if key not in emptied}
        arguments = merge(in_file, self._overrides)
        if arguments.get("sample") and arguments.get("seed", 0) != first_seed:
            arguments.setdefault("sample_seed", first_seed)  # So that rows can be paired.
        try:
            for key in ({*own} | ({*self.base} - {"budget"})) & _OF_THE_SWEEP.keys():
                raise InputError(f"sets `{key}`, but {_OF_THE_SWEEP[key]}.")
            options = _options(arguments, own)
            agent_spec(options)
            split = Path(options.episodes).stem if options.episodes else options.split
            split = split or DEFAULT_SPLIT
            figures = {folded(key): value for key, value in row.paper.items()}.get(folded(split))
            model = own.get("model") or self._stored.paper_model or in_file.get("model")
            setup = PaperSetup.of(_options(in_file, own), model) if figures else None
        except InputError as problem:
            raise InputError(f"{self._file}, row {name!r}: {problem}") from None
        final = _flat(options.model_dump(exclude_unset=True))
        changes = [
            f"{key}={final[key]}"
            for key, value in _flat(own).items()
            if _is_named(key)
            and key not in _SELECTING
            and str(final.get(key, value)).lower() != str(value).lower()
        ]
        paper = figures.model_dump(exclude_none=True) if figures else {}
        return PlannedRow(name, split, options, changes, paper, row.paper_per_episode, setup)

    def _require_used(self, shared: Mapping[str, Any], rows: list[PlannedRow]) -> None:
        agents = [find_agent(name) for name in {str(row.options.agent) for row in rows}]
        known = {name for agent in agents for name in settings_of(agent)}
        for key in shared["settings"]:
            if key not in known:
                raise self._mistake(f"no row's agent has a setting {key!r}. {suggest(key, known)}")
        if shared.get("map") == "known" and not any(agent.uses_map for agent in agents):
            raise self._mistake("no row's agent makes use of a map. Drop --map known.")
        names_model = {"model", "base_url"} & self._overrides.keys()
        if names_model and not any(agent.uses_llm for agent in agents):
            raise self._mistake("no row's agent uses a language model. Drop --model.")


def _is_named(key: str) -> bool:
    """Whether a row's name has it. A split heads the columns, and an address may hold a key."""
    return key not in ("split", "episodes") and not key.endswith("base_url")


def _options(arguments: _Arguments, own: _Arguments) -> RunOptions:
    """A model, a map or a setting that is meant for all rows reaches the agents that take it."""
    if "agent" not in arguments:
        raise InputError("names no agent. Add one, such as `agent: navgpt`, to it or to `base`.")
    agent = find_agent(arguments["agent"])
    takes = {
        "model": agent.uses_llm,
        "base_url": agent.uses_llm,
        "map": agent.uses_map or "map" in own,
    }
    known = {*settings_of(agent), *own["settings"]}
    flags = {key: value for key, value in arguments.items() if takes.get(key, True)}
    flags["settings"] = {key: value for key, value in flags["settings"].items() if key in known}
    return RunOptions.parse(flags, "Option")


def _flat(arguments: Mapping[str, Any]) -> dict[str, Any]:
    flags = {key: value for key, value in arguments.items() if key != "settings"}
    return {**flags, **arguments["settings"]}
