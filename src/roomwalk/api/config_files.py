"""Config files: the flags and settings of a command, kept in YAML or JSON."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

from roomwalk.data.formats.fields import tidy
from roomwalk.data.formats.files import checked, read_yaml
from roomwalk.errors import InputError

PRESETS = Path(__file__).parent / "presets"
_ALTERNATIVES = ({"split", "episodes"}, {"limit", "sample"})
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+")
_THOUSANDS_OR_DECIMAL = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


class _Config(BaseModel):
    """Any other key is taken for a setting, and checked by the part that owns it."""

    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True, str_strip_whitespace=True)

    data: str | None = None
    split: str | None = None
    episodes: str | None = None
    agent: str | None = None
    model: str | None = None
    base_url: str | None = None
    limit: int | None = None
    sample: int | None = None
    seed: int | None = None
    max_steps: int | None = None
    concurrency: int | None = None
    budget: float | None = None
    engine: str | None = None
    out: str | None = None
    settings: dict[str, Any] = {}


def read_config(file: Path) -> dict[str, Any]:
    """Keyword arguments for `run`, from a file or from the preset of that name."""
    presets = {each.stem: each for each in sorted(PRESETS.glob("*.yaml"))}
    if not file.exists() and str(file) not in presets:
        raise InputError(f"{file}: no such file. Give one, or a preset: {', '.join(presets)}.")
    file = file if file.exists() else presets[str(file)]
    return parse_config(file, read_yaml(file) or {})


def parse_config(file: Path, content: object) -> dict[str, Any]:
    if isinstance(content, dict):
        content = _tidied(file, content)
        inner = content.pop("settings", None) or {}
        content["settings"] = _tidied(file, inner) if isinstance(inner, dict) else inner
    config = checked(file, content, TypeAdapter(_Config), "lines such as `agent: navgpt`")
    flags = {name: getattr(config, name) for name in _Config.model_fields}
    flags["settings"] = config.settings | (config.model_extra or {})
    for name, value in flags.items():
        # In double quotes, the \n and \t of a Windows path are read as a line break and a tab.
        if isinstance(value, str) and re.search(r"[\x00-\x1f]", value):
            raise InputError(
                f"{file}, {name}: {value!r} has a control character. Write it on one line, in "
                "single quotes if it has backslashes."
            )
    for name in ("agent", "engine"):
        if flags[name] and ":" not in flags[name]:  # A class's name keeps its capitals.
            flags[name] = flags[name].lower()
    return {name: value for name, value in flags.items() if value not in (None, "")}


def setting_key(written: object) -> str:
    """`Max Steps`, `max-steps` and `--max-steps` are all `max_steps`."""
    return re.sub("[ -]", "_", tidy(str(written)).lower().lstrip("-"))


def setting_value(value: object, where: str) -> object:
    """Text loses stray spaces, and a decimal comma becomes a point."""
    if not isinstance(value, str):
        return value
    text = value.strip()
    if _THOUSANDS_OR_DECIMAL.fullmatch(text):
        raise InputError(
            f"{where}: {text} could mean {text.replace(',', '')} or {text.replace(',', '.')}. "
            "Write one of those."
        )
    return text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text


def _tidied(file: Path, given: Mapping[object, object]) -> dict[str, object]:
    values: dict[str, object] = {}
    for written, value in given.items():
        if (key := setting_key(written)) in values:
            raise InputError(f"{file}: has {key!r} twice, spelled in two ways. Keep one.")
        values[key] = setting_value(value, f"{file}, {key}")
    return values


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` wins, also over its alternative: a `sample` there replaces a `limit` here."""
    replaced = {name for group in _ALTERNATIVES if group & changes.keys() for name in group}
    settings = {**base.get("settings", {}), **changes.get("settings", {})}
    kept = {name: value for name, value in base.items() if name not in replaced}
    return {**kept, **changes, "settings": settings}
