"""From an agent's name, or `module:Class`, to its class. `--help` reads this, so it stays light."""

import hashlib
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from roomwalk.errors import InputError, RoomwalkError, first_line, suggest

if TYPE_CHECKING:
    from roomwalk.agents.base import Agent

AGENTS = {
    "scout": "roomwalk.agents.scout:Scout",
    "guided": "roomwalk.agents.guided:Guided",
    "planner": "roomwalk.agents.planner:Planner",
    "mapgpt": "roomwalk.agents.mapgpt:MapGPT",
    "tina": "roomwalk.agents.tina:Tina",
    "retrieval": "roomwalk.agents.navgpt:RetrievalNavGPT",
    "navgpt": "roomwalk.agents.navgpt:NavGPT",
    "stay": "roomwalk.agents.baselines:Stay",
    "random": "roomwalk.agents.baselines:RandomWalk",
    "reference": "roomwalk.agents.baselines:Reference",
}
"""A line here is all that a built-in agent needs: the CLI, the docs and the tests read it."""

DEFAULT_AGENT, DEFAULT_AGENT_WITH_MODEL = "scout", "guided"

_imported_beside: dict[str, ModuleType] = {}
"""The modules that the last agent file imported from its own folder."""
_added_paths: list[str] = []


def find_agent(name: str) -> "type[Agent]":
    from roomwalk.agents.base import Agent

    source, colon, class_name = AGENTS.get(name, name).rpartition(":")
    if not colon:
        raise InputError(
            f"Unknown agent {name!r}. {suggest(name, AGENTS)} Your own is named as module:Class."
        )
    try:
        module = importlib.import_module(source) if name in AGENTS else _import_own(source)
        found = getattr(module, class_name)
    except (ImportError, AttributeError, SyntaxError, ValueError, OSError) as error:
        if name in AGENTS:
            raise RoomwalkError(
                f"A library that the {name} agent needs will not load ({first_line(error)}). "
                "Install it again, or free some memory."
            ) from None
        raise InputError(
            f"--agent {name} cannot be imported ({first_line(error)}). "
            "Name it as module:Class or path/to/file.py:Class, and install what it imports."
        ) from None
    if not (isinstance(found, type) and issubclass(found, Agent)):
        raise InputError(f"--agent {name} is not an agent. Make it a subclass of roomwalk.Agent.")
    return found


def _import_own(source: str) -> ModuleType:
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


def files_beside() -> list[Path]:
    """What the last agent file imported from its own folder, which is part of that agent."""
    return sorted(Path(str(module.__file__)) for module in _imported_beside.values())
