"""Finished pieces of work, kept in the output folder so that none is done twice."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter

from roomwalk.storage import fingerprint, write_json

T = TypeVar("T")

_CACHE_VERSION = 1


class WorkCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def once(self, kind: str, inputs: Sequence[object], shape: type[T], work: Callable[[], T]) -> T:
        """The result of `work`, which must depend on nothing but `inputs`."""
        path = self._folder / f"{kind}-{fingerprint(*map(repr, inputs))}.json"
        adapter = TypeAdapter(shape)
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] == _CACHE_VERSION:
                return adapter.validate_python(stored["result"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            pass  # A damaged entry costs only doing the work again.
        result = work()
        write_json(
            path, {"version": _CACHE_VERSION, "result": adapter.dump_python(result, mode="json")}
        )
        return result
