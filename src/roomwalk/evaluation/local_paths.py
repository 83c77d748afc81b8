"""Keeps this machine's folders out of config.json, which people share.

The file holds only the last part of an absolute path. The whole paths go to the user's cache, so
on the machine that made a run, a later command still finds its data.
"""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from roomwalk.errors import InputError
from roomwalk.evaluation.records import RunConfig
from roomwalk.storage import cache_folder, fingerprint, write_text

_FIELDS = {"data", "episodes_file", "failed_in", "agent", "model", "settings", "overridden"}


def without_folders(value: Any) -> Any:
    """`/home/ann/R2R` becomes `R2R`, and `hf//home/ann/tuned` becomes `hf/tuned`."""
    if isinstance(value, dict):
        return {key: without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(without_folders, value))
    if not isinstance(value, str):
        return value
    path = Path(value.removeprefix("hf/"))
    # Text such as "/no_think" is no path, and a name at the root tells nothing.
    if not path.is_absolute() or len(path.parts) < 3 or any(map(value.__contains__, "\n\0")):
        return value
    name = "./sample" if path.name == "sample" else path.name  # Not the sample house.
    return "hf/" * value.startswith("hf/") + name


def shareable(config: RunConfig) -> RunConfig:
    return config.model_copy(update=without_folders(config.model_dump(include=_FIELDS)))


def for_storing(config: RunConfig) -> RunConfig:
    """The shareable config, with the key under which its whole paths are now in the cache."""
    stored, whole = shareable(config), config.model_dump(include=_FIELDS)
    if hidden := {name: value for name, value in whole.items() if value != getattr(stored, name)}:
        text = json.dumps(hidden, sort_keys=True)
        stored.local_paths = fingerprint(text)
        with suppress(InputError, OSError):  # Later commands then ask for --data.
            write_text(_file(stored.local_paths), text)
    return stored


def restored(config: RunConfig) -> RunConfig:
    """With its whole paths if this machine has them. `local_paths` is then None."""
    if config.local_paths:
        with suppress(InputError, OSError, ValueError):
            whole = json.loads(_file(config.local_paths).read_text(encoding="utf-8"))
            kept = {
                name: value
                for name, value in whole.items()
                if without_folders(value) == getattr(config, name)  # Unless edited since.
            }
            return config.model_copy(update=kept | {"local_paths": None})
    return config


def _file(key: str) -> Path:
    return cache_folder("local_paths") / f"{key}.v1.json"
