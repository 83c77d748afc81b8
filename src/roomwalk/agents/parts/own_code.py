"""A user's own agent: importing its file, and fingerprinting the code that it is made of."""

import ast
import hashlib
import importlib
import importlib.util
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType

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


def _look_in(folder: Path) -> None:
    """As `python -m` would, look beside the user, and no longer beside the last agent file."""
    while _imported_for_agent:
        sys.modules.pop(_imported_for_agent.pop(), None)
    sys.path[:] = [each for each in sys.path if each not in _added_paths]
    _added_paths[:] = [] if str(folder) in sys.path else [str(folder)]
    sys.path += _added_paths
    importlib.invalidate_caches()


def _modules_beside(file: Path, root: Path) -> dict[str, Path]:
    """Those under `root` that `file` imports, at any depth and from inside functions too."""
    found: dict[str, Path] = {}
    files = [file]
    for each in files:
        for parts in _imports_in(each, root):
            for length in range(1, len(parts) + 1):
                name, path = ".".join(parts[:length]), root.joinpath(*parts[:length])
                for source in (path / "__init__.py", path.with_suffix(".py")):
                    if name not in found and parts[0] != "roomwalk" and source.is_file():
                        found[name] = source
                        files.append(source)
    return found


def _imports_in(file: Path, root: Path) -> Iterator[list[str]]:
    with suppress(SyntaxError, ValueError):  # Importing it will say so.
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".") for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                package = file.relative_to(root).parts[: -node.level] if node.level else ()
                module = node.module.split(".") if node.module else []
                yield from ([*package, *module, alias.name] for alias in node.names)


def source_fingerprints(agent: type[Agent]) -> dict[str, str]:
    """So that an edited agent is never passed off under the results of its earlier self."""
    parts: list[str | Path] = []
    for each in agent.__mro__:
        if issubclass(each, Agent) and not is_built_in(each):
            if file := _file_of(each):
                depth = each.__module__.count(".") + (file.name == "__init__.py")
                root = file.parents[min(depth, len(file.parents) - 1)]
                parts += [file, *sorted(_modules_beside(file, root).values())]
            else:
                parts += _definition(each, set())
    if own := _file_of(agent):
        return {"agent": fingerprint(own), "imports": fingerprint(*parts)}
    # All that format 1 recorded of a notebook's agent. Nested code prints with its address.
    codes = [each.__code__ for each in vars(agent).values() if inspect.isfunction(each)]
    old = [code.co_code + re.sub(" at 0x.*?>", "", repr(code.co_consts)).encode() for code in codes]
    return {"agent": fingerprint(*old), "imports": fingerprint(*parts)}


def _file_of(agent: type) -> Path | None:
    """None in a notebook."""
    with suppress(OSError, TypeError):
        if (file := Path(inspect.getfile(agent)).absolute()).is_file():
            return file
    return None


def _definition(value: object, seen: set[int]) -> Iterator[str]:
    """What a notebook's class is made of: its code and plain values, and the globals they name."""
    value = getattr(value, "__func__", None) or getattr(value, "fget", value)
    if isinstance(value, str | bytes | int | float | Path | None):
        yield repr(value)
    elif isinstance(value, set | frozenset):
        yield from sorted(part for each in value for part in _definition(each, seen))
    elif id(value) not in seen:
        seen.add(id(value))
        for each in _members(value):
            yield from _definition(each, seen)


def _members(value: object) -> list[object]:
    if isinstance(value, CodeType):
        return [value.co_code, *value.co_names, *value.co_consts]
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, list | tuple):
        return list(value)
    if getattr(value, "__module__", None) != "__main__":
        return []
    if inspect.isclass(value):
        return [each for name, each in vars(value).items() if not name.startswith("__pydantic")]
    if inspect.isfunction(value):
        codes, scope = [value.__code__], value.__globals__
        for code in codes:
            codes += [each for each in code.co_consts if isinstance(each, CodeType)]
        named = [scope.get(name) for code in codes for name in code.co_names]
        return [value.__code__, *(value.__defaults__ or ()), *named]
    return []


def is_built_in(agent: type) -> bool:
    return agent.__module__.startswith("roomwalk.")
