"""A run's options: one typed object, made from flags, keyword arguments and config files."""

import logging
import math
import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, field_validator, model_validator

from roomwalk.data.formats.fields import tidy
from roomwalk.data.formats.files import read_yaml
from roomwalk.errors import InputError, require_positive
from roomwalk.settings import Settings

log = logging.getLogger(__name__)

PRESETS = Path(__file__).parent / "presets"
_ALTERNATIVES = ({"split", "episodes"}, {"limit", "sample"})
_COUNTS = {"limit", "sample", "max_steps", "repeats", "concurrency"}
_FLAG_NAMES = {"building": "buildings", "id": "ids"}

_Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda each: [each] if isinstance(each, str | int) else each)
]


class RunOptions(Settings):
    """docs/settings.md says what each means. A field's name is its flag's, and its config key."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    data: str | Path | None = None
    split: str | None = None
    episodes: str | Path | None = None
    buildings: _Names = ()
    ids: _Names = ()
    failed_in: str | Path | None = None
    limit: int | None = None
    sample: int | None = None
    sample_seed: int | None = None
    """Draws the sample, so that runs with different seeds can share one. By default `seed`."""
    agent: Any = None
    """A name, or a subclass of `Agent`."""
    model: Any = None
    """A name, or a `ChatModel`."""
    base_url: str | None = None
    settings: dict[str, Any] = {}  # noqa: RUF012
    map: Literal["unknown", "known"] | None = None
    seed: int = 0
    max_steps: int | None = None
    repeats: int | None = None
    concurrency: int | None = None
    budget: float | None = None
    engine: str = "local"
    out: str | Path | None = None
    resume_anyway: bool = False

    @classmethod
    def of(cls, arguments: Mapping[str, Any]) -> Self:
        """From a public function's `locals()`, where None is not given and `config` is a file."""
        given = {key: each for key, each in arguments.items() if key in cls.model_fields}
        given["failed_in"] = getattr(given.get("failed_in"), "folder", given.get("failed_in"))
        takes = arguments.keys() | {"sample_seed"}
        return cls.parse(with_config(arguments.get("config"), given, takes), "Option")

    def changed(self, **values: object) -> Self:
        return self.model_copy(update=values)

    @field_validator("map", "engine", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("out", "failed_in")
    @classmethod
    def _with_home(cls, path: str | Path | None) -> str | Path | None:
        return path and os.path.expanduser(path)  # noqa: PTH111 (it keeps a name that has no home)

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_positive(**self.model_dump(include=_COUNTS))
        if self.budget is not None and not 0 < self.budget < math.inf:
            raise InputError(f"--budget is {self.budget}. Give US dollars, above 0.")
        if self.split and self.episodes:
            raise InputError("--split and --episodes both name the episodes. Give one of them.")
        if self.limit and self.sample:
            raise InputError(
                "--limit takes the first episodes and --sample a spread. Give one of them."
            )
        return self


def with_config(
    config: str | Path | None, given: Mapping[str, Any], takes: Collection[str]
) -> dict[str, Any]:
    """What was given wins over the file. `takes` names the options that the command has."""
    stored = read_config(Path(config)) if config else {}
    if unused := sorted(stored.keys() - {*takes, "settings"}):
        log.warning(f"{config}: this command has no use for its {', '.join(unused)}.")
    given = {name: value for name, value in given.items() if value is not None}
    given["settings"] = given.get("settings", {})
    return merge({name: each for name, each in stored.items() if name not in unused}, given)


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` wins, also over its alternative: a `sample` there replaces a `limit` here."""
    replaced = {name for group in _ALTERNATIVES if group & changes.keys() for name in group}
    settings = {**base.get("settings", {}), **changes.get("settings", {})}
    kept = {name: value for name, value in base.items() if name not in replaced}
    return {**kept, **changes, "settings": settings}


def read_config(file: Path) -> dict[str, Any]:
    """Keyword arguments for `run`, from a file or from the preset of that name."""
    presets = {each.stem: each for each in sorted(PRESETS.glob("*.yaml"))}
    if not file.exists() and str(file) not in presets:
        raise InputError(f"{file}: no such file. Give one, or a preset: {', '.join(presets)}.")
    file = file if file.exists() else presets[str(file)]
    return parse_config(file, read_yaml(file) or {})


def parse_config(file: Path, content: object) -> dict[str, Any]:
    """A key that is no option is taken for a setting, and checked by the part that owns it."""
    values = _tidied(file, content)
    settings = _tidied(file, values.pop("settings", None) or {})
    flags: dict[str, Any] = {}
    for key, value in values.items():
        if (name := _FLAG_NAMES.get(key, key)) not in RunOptions.model_fields:
            if settings.setdefault(key, value) != value:
                raise InputError(f"{file}: has {key!r} twice, once under settings. Keep one.")
        elif isinstance(value, bool) and name in (*_COUNTS, "seed", "sample_seed", "budget"):
            raise InputError(f"{file}, {name}: is a yes or a no. Give a number.")
        elif name != key and name in values:
            raise InputError(f"{file}: has both {key!r} and {name!r}. Keep one.")
        elif isinstance(value, str) and re.search(r"[\x00-\x1f]", value):
            # In double quotes, the \n and \t of a Windows path are read as a line break and a tab.
            raise InputError(
                f"{file}, {name}: {value!r} has a control character. Write it on one line, in "
                "single quotes if it has backslashes."
            )
        elif value not in (None, ""):
            flags[name] = str(value) if name in ("agent", "model") else value
    if ":" not in flags.get("agent", ":"):  # A class's name keeps its capitals.
        flags["agent"] = flags["agent"].lower()
    try:
        options = RunOptions.parse(flags, "Option")
    except InputError as problem:
        raise InputError(f"{file}: {problem}") from None
    return {name: getattr(options, name) for name in flags} | {"settings": settings}


def empty_options(content: Mapping[str, Any]) -> set[str]:
    """The options that a config sets to null, which `parse_config` leaves out."""
    keys = [setting_key(key) for key, value in content.items() if value in (None, "")]
    flags = RunOptions.model_fields.keys() - {"settings"}
    return {_FLAG_NAMES.get(key, key) for key in keys} & flags


def setting_key(written: object) -> str:
    """`Max Steps`, `max-steps` and `--max-steps` are all `max_steps`."""
    return re.sub("[ -]", "_", tidy(str(written)).lower().lstrip("-"))


def _tidied(file: Path, given: object) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(f"{file}: is not a config. Write lines such as `agent: navgpt`.")
    values = {}
    for written, value in given.items():
        if (key := setting_key(written)) in values:
            raise InputError(f"{file}: has {key!r} twice, spelled in two ways. Keep one.")
        values[key] = value.strip() if isinstance(value, str) else value
    return values
