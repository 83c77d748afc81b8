"""A user's own agent: importing its file, and fingerprinting the code that it is made of."""

import hashlib
import importlib
import inspect
import sys
from pathlib import Path
from types import ModuleType

from roomwalk.agents.base import Agent
from roomwalk.storage import fingerprint

_imported_beside: dict[str, ModuleType] = {}
"""The modules that the last agent file imported from its own folder."""
_added_paths: list[str] = []


def import_own(source: str) -> ModuleType:
    """A file is run afresh, since Python would hand back any earlier module of the same name."""
    is_path = source.endswith(".py")
    file = Path(source if is_path else f"{source}.py").expanduser().resolve()
    _look_in(file.parent)
    before = set(sys.modules)
    try:
        if is_path or (file.is_file() and source not in sys.modules):
            return _run_file(file)
        return importlib.import_module(source)
    finally:
        for name in sys.modules.keys() - before:
            if _is_in(file.parent, sys.modules[name]):
                _imported_beside[name] = sys.modules[name]


def _look_in(folder: Path) -> None:
    """As `python -m` would, look beside the user, and no longer beside the last agent file."""
    for name, module in _imported_beside.items():
        if sys.modules.get(name) is module:
            del sys.modules[name]
    _imported_beside.clear()
    sys.path[:] = [each for each in sys.path if each not in _added_paths]
    _added_paths[:] = [] if str(folder) in sys.path else [str(folder)]
    sys.path += _added_paths
    importlib.invalidate_caches()


def _run_file(file: Path) -> ModuleType:
    module = ModuleType(f"{file.stem}_{hashlib.sha256(bytes(file)).hexdigest()[:8]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # Pydantic and dataclasses look a class's module up.
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def _is_in(folder: Path, module: ModuleType) -> bool:
    """Whether it was imported from that folder, and not from a virtual environment inside it."""
    file, top = getattr(module, "__dict__", {}).get("__file__"), module.__name__.partition(".")[0]
    if not file or top == "roomwalk":
        return False
    return Path(file) == folder / f"{top}.py" or Path(file).is_relative_to(folder / top)


def source_fingerprints(agent: type[Agent], was_imported_by_us: bool) -> dict[str, str]:
    """So that an edited agent is never passed off under the results of its earlier self."""
    own = [each for each in agent.__mro__ if issubclass(each, Agent) and not is_built_in(each)]
    bases = [part for each in own[1:] for part in _code_of(each)]
    beside = sorted(Path(str(each.__file__)) for each in _imported_beside.values())
    beside = beside if was_imported_by_us else []
    return {"agent": fingerprint(*_code_of(agent)), "imports": fingerprint(*bases, *beside)}


def _code_of(agent: type[Agent]) -> list[Path | bytes]:
    try:
        if (file := Path(inspect.getfile(agent))).is_file():
            return [file]
    except (OSError, TypeError):
        pass
    # Defined in a notebook.
    methods = [each.__code__ for each in vars(agent).values() if inspect.isfunction(each)]
    return [code.co_code + repr(code.co_consts).encode() for code in methods]


def is_built_in(agent: type) -> bool:
    return agent.__module__.startswith("roomwalk.")
