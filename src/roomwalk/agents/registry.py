"""From an agent's name, or `module:Class`, to its class."""

import importlib
import sys
from pathlib import Path

from roomwalk.agents.base import Agent
from roomwalk.errors import InputError, first_line, suggest

REFERENCE = "reference"
"""Not in the table: it needs the reference path, so `evaluation` supplies it."""

AGENTS = {
    "stay": "roomwalk.agents.baselines:Stay",
    "random": "roomwalk.agents.baselines:RandomWalk",
    "navgpt": "roomwalk.agents.navgpt:NavGPT",
    "retrieval": "roomwalk.agents.navgpt:RetrievalNavGPT",
    "tina": "roomwalk.agents.tina:Tina",
    "planner": "roomwalk.agents.planner:Planner",
    "scout": "roomwalk.agents.scout:Scout",
    "guided": "roomwalk.agents.guided:Guided",
}


def find_agent(name: str) -> type[Agent]:
    module_name, colon, class_name = AGENTS.get(name, name).rpartition(":")
    if not colon:
        raise InputError(
            f"Unknown agent {name!r}. {suggest(name, [*AGENTS, REFERENCE])} "
            "Your own is named as module:Class."
        )
    if name not in AGENTS:
        # As `python -m` would, look beside the user; a file's path is taken too.
        file = Path(module_name)
        folder, module_name = (
            (file.parent, file.stem) if file.suffix == ".py" else (Path(), module_name)
        )
        if str(folder.resolve()) not in sys.path:
            sys.path.append(str(folder.resolve()))
    try:
        found = getattr(importlib.import_module(module_name), class_name)
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise InputError(
            f"--agent {name} cannot be imported ({first_line(error)}). "
            "Name it as module:Class or path/to/file.py:Class."
        ) from None
    if not (isinstance(found, type) and issubclass(found, Agent)):
        raise InputError(f"--agent {name} is not an agent. Make it a subclass of roomwalk.Agent.")
    return found
