"""Config files, and merging them with the options that a user gave directly."""

import logging
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from roomwalk.data.formats.fields import is_blank, tidy
from roomwalk.data.formats.files import read_yaml
from roomwalk.errors import InputError
from roomwalk.evaluation.options import Options, RunOptions

log = logging.getLogger(__name__)

PRESETS = Path(__file__).parent / "presets"
_ALTERNATIVES = ({"split", "episodes"}, {"limit", "sample"})
_KEYS = RunOptions.model_fields.keys() - {"config", "on_step", "settings"}
_FIELD_OF_FLAG = {flag.name: name for name, flag in RunOptions.flags().items() if name in _KEYS}

Kind = TypeVar("Kind", bound=Options)


def checked_options(
    kind: type[Kind], arguments: Mapping[str, Any], without: Collection[str] = ()
) -> Kind:
    """Options from a user's arguments, laid over their `config` file. None means not given."""
    given = {name: value for name, value in arguments.items() if value is not None}
    takes = kind.model_fields.keys() - set(without)
    stored = read_config(Path(config)) if (config := given.pop("config", None)) else {}
    if unused := sorted(stored.keys() - {*takes, "settings"}):
        log.info(f"{config}: leaving out {', '.join(unused)}, which this command does not take.")
    values = merge({name: value for name, value in stored.items() if name not in unused}, given)
    if "settings" not in takes:
        del values["settings"]
    return kind.parse(values, "Option")


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` wins, also over its alternative: a `sample` there replaces a `limit` here."""
    replaced = {name for group in _ALTERNATIVES if group & changes.keys() for name in group}
    settings = {**base.get("settings", {}), **changes.get("settings", {})}
    kept = {name: value for name, value in base.items() if name not in replaced}
    return {**kept, **changes, "settings": settings}


def read_config(file: Path) -> dict[str, Any]:
    """Keyword arguments for `run`, from a file or from the preset of that name."""
    presets = {preset.stem: preset for preset in sorted(PRESETS.glob("*.yaml"))}
    if not file.exists() and str(file) not in presets:
        raise InputError(f"{file}: no such file. Give one, or a preset: {', '.join(presets)}.")
    file = file if file.exists() else presets[str(file)]
    return parse_config(file, read_yaml(file) or {})


def parse_config(file: Path, content: object) -> dict[str, Any]:
    """A key that is no option is taken for a setting, and checked by the part that owns it."""
    values = _by_name(file, content)
    settings = _by_name(file, values.pop("settings", None) or {})
    given: dict[str, Any] = {}
    for key, value in values.items():
        if (name := _FIELD_OF_FLAG.get(key, key)) not in _KEYS:
            if settings.setdefault(key, value) != value:
                raise InputError(f"{file}: has {key!r} twice, once under settings. Keep one.")
        elif name != key and name in values:
            raise InputError(f"{file}: has both {key!r} and {name!r}. Keep one.")
        elif isinstance(value, str) and re.search(r"[\x00-\x1f]", value):
            # In double quotes, the \n and \t of a Windows path are read as a line break and a tab.
            raise InputError(
                f"{file}, {name}: {value!r} has a control character. Write it on one line, in "
                "single quotes if it has backslashes."
            )
        elif not is_blank(value):
            given[name] = str(value) if name in ("agent", "model") else value
    if ":" not in given.get("agent", ":"):  # A class's name keeps its capitals.
        given["agent"] = given["agent"].lower()
    try:
        options = RunOptions.parse(given, "Option")
    except InputError as problem:
        raise InputError(f"{file}: {problem}") from None
    return {name: getattr(options, name) for name in given} | {"settings": settings}


def empty_options(content: Mapping[str, Any]) -> set[str]:
    """The options that a config sets to null, which `parse_config` leaves out."""
    keys = [setting_key(key) for key, value in content.items() if is_blank(value)]
    return {_FIELD_OF_FLAG.get(key, key) for key in keys} & _KEYS


def setting_key(written: object) -> str:
    """`Max Steps`, `max-steps` and `--max-steps` are all `max_steps`.

    Unlike `fold_keys` it needs no list of names, which only the agent, found later, can give.
    """
    return re.sub("[ -]", "_", tidy(str(written)).lower().lstrip("-"))


def _by_name(file: Path, given: object) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise InputError(f"{file}: is not a config. Write lines such as `agent: navgpt`.")
    values = {}
    for written, value in given.items():
        if (key := setting_key(written)) in values:
            raise InputError(f"{file}: has {key!r} twice, spelled in two ways. Keep one.")
        values[key] = value.strip() if isinstance(value, str) else value
    return values
