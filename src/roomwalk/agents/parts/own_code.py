"""A user's own agent: importing its file, and fingerprinting the files that it is made of."""

import hashlib
import importlib
import importlib.util
import inspect
import sys
import uuid
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from roomwalk.agents.base import Agent
from roomwalk.storage import fingerprint

_imported_for_agent: set[str] = set()
"""The modules beside the last agent file that nothing had imported before it."""
_added_paths: list[str] = []


def import_own(source: str) -> ModuleType:
    """A file is run afresh, since Python would hand back any earlier module of the same name."""
    is_path = source.endswith(".py")
    file = Path(source if is_path else f"{source}.py").expanduser().resolve()
    _look_in(file.parent)
    if not is_path and (source in sys.modules or not file.is_file()):
        return importlib.import_module(source)
    for name, beside in _modules_beside(file, file.parent).items():
        if name not in sys.modules:
            _imported_for_agent.add(name)
            with suppress(OSError):  # Bytecode is dated to the second, and misses a quick edit.
                Path(importlib.util.cache_from_source(str(beside))).unlink()
    module = ModuleType(f"{file.stem}_{hashlib.sha256(bytes(file)).hexdigest()[:8]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # Pydantic and dataclasses look a class's module up.
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def source_fingerprints(agent: type[Agent]) -> dict[str, str]:
    """So that an edited agent is never passed off under the results of its earlier self."""
    parts: list[str | Path] = []
    for kind in _own_classes(agent):
        if file := _file_of(kind):
            depth = kind.__module__.count(".") + (file.name == "__init__.py")
            root = file.parents[min(depth, len(file.parents) - 1)]
            parts += [file, *sorted(_modules_beside(file, root).values())]
        else:
            parts.append(_token(kind))
    return {"agent": fingerprint(_file_of(agent) or _token(agent)), "imports": fingerprint(*parts)}


def has_source_files(agent: type[Agent]) -> bool:
    """False for a class from a notebook, in which an edit cannot be seen."""
    return all(map(_file_of, _own_classes(agent)))


def is_built_in(agent: type) -> bool:
    return agent.__module__.startswith("roomwalk.")


def _look_in(folder: Path) -> None:
    """As `python -m` would, look beside the user, and no longer beside the last agent file."""
    while _imported_for_agent:
        sys.modules.pop(_imported_for_agent.pop(), None)
    sys.path[:] = [entry for entry in sys.path if entry not in _added_paths]
    _added_paths[:] = [] if str(folder) in sys.path else [str(folder)]
    sys.path += _added_paths
    importlib.invalidate_caches()


class _Finder(ModuleFinder):
    def import_module(self, partname: str, fqname: str, parent: Any) -> Any:
        """Python's own finder fails on a package with no __init__.py."""
        spec = PathFinder.find_spec(partname, (parent.__path__ or []) if parent else self.path)
        if spec is None or spec.origin or fqname in self.excludes:
            return super().import_module(partname, fqname, parent)
        package: Any = self.add_module(fqname)
        package.__path__ = list(spec.submodule_search_locations or ())
        return package


def _modules_beside(file: Path, root: Path) -> dict[str, Path]:
    """Those under `root` that `file` imports, at any depth and from inside functions too."""
    finder = _Finder([str(root)], excludes=["roomwalk"])
    with suppress(SyntaxError, ValueError, ImportError):  # Importing it will say so.
        if file.parent == root:
            finder.load_file(str(file))
        else:
            finder.import_hook(".".join(file.relative_to(root).with_suffix("").parts))
    files = {name: vars(module)["__file__"] for name, module in finder.modules.items()}
    return {name: Path(found) for name, found in files.items() if found and Path(found) != file}


def _own_classes(agent: type[Agent]) -> list[type]:
    return [kind for kind in agent.__mro__ if issubclass(kind, Agent) and not is_built_in(kind)]


def _file_of(agent: type) -> Path | None:
    with suppress(OSError, TypeError):
        if (file := Path(inspect.getfile(agent)).absolute()).is_file():
            return file
    return None


@cache
def _token(agent: type) -> str:
    """Stands in for the source of a class with no file, and matches no other class."""
    return uuid.uuid4().hex
