"""Flags, `--set` and `--config`, merged into the keyword arguments of a library function."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from roomwalk.errors import InputError


def merged(config: Path | None, assignments: Sequence[str] | None, **flags: Any) -> dict[str, Any]:
    """The command line wins over the file. Flags that neither gives are left out."""
    from roomwalk.api.config_files import merge, read_config

    given = {name: value for name, value in flags.items() if value is not None}
    given["settings"] = dict(map(_assignment, assignments or ()))
    stored = read_config(config) if config else {}
    return merge(
        {name: each for name, each in stored.items() if name in {*flags, "settings"}}, given
    )


def _assignment(text: str) -> tuple[str, object]:
    from roomwalk.api.config_files import setting_key, setting_value

    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"--set {text} has no value. Write it as --set {text}=VALUE.")
    return setting_key(key), None if value in ("", "null") else setting_value(value, f"--set {key}")
