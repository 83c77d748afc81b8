"""From an agent's name, or `module:Class`, to its class. `--help` reads this, so it stays light."""

import importlib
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
    "retrieval": "roomwalk.agents.retrieval:Retrieval",
    "navgpt": "roomwalk.agents.navgpt:NavGPT",
    "stay": "roomwalk.agents.baselines:Stay",
    "random": "roomwalk.agents.baselines:RandomWalk",
    "reference": "roomwalk.agents.baselines:Reference",
}
"""A line here is all that a built-in agent needs: the CLI, the docs and the tests read it."""

DEFAULT_AGENT, DEFAULT_AGENT_WITH_MODEL = "scout", "guided"


def find_agent(name: str) -> "type[Agent]":
    from roomwalk.agents.base import Agent
    from roomwalk.agents.parts.own_code import import_own

    source, colon, class_name = AGENTS.get(name, name).rpartition(":")
    if not colon:
        raise InputError(
            f"Unknown agent {name!r}. {suggest(name, AGENTS)} Your own is named as module:Class."
        )
    try:
        module = importlib.import_module(source) if name in AGENTS else import_own(source)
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
