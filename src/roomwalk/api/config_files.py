"""Config files: the flags and settings of a command, kept in YAML or JSON."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter

from roomwalk.errors import InputError
from roomwalk.world.formats.files import checked, read_yaml

PRESETS = Path(__file__).parent / "presets"
_ALTERNATIVES = ({"split", "episodes"}, {"limit", "sample"})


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
        content = {
            str(key).strip().lower().replace("-", "_"): each for key, each in content.items()
        }
    config = checked(file, content, TypeAdapter(_Config), "lines such as `agent: navgpt`")
    flags = {name: getattr(config, name) for name in _Config.model_fields}
    flags["settings"] = config.settings | (config.model_extra or {})
    return {name: value for name, value in flags.items() if value is not None}


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """`changes` wins, also over its alternative: a `sample` there replaces a `limit` here."""
    replaced = {name for group in _ALTERNATIVES if group & changes.keys() for name in group}
    settings = {**base.get("settings", {}), **changes.get("settings", {})}
    kept = {name: value for name, value in base.items() if name not in replaced}
    return {**kept, **changes, "settings": settings}
