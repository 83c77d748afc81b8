"""A language model follows a spoken-style instruction through a real building.

The names in `__all__` are the public API. They load on first use, so the command starts fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from roomwalk.agents.base import Agent, Decision
    from roomwalk.api.comparing import compare
    from roomwalk.api.perceiving import perceive
    from roomwalk.api.reporting import write_report
    from roomwalk.api.running import estimate, go, run
    from roomwalk.api.scoring import score
    from roomwalk.api.sweeping import sweep
    from roomwalk.errors import InputError, RoomwalkError
    from roomwalk.evaluation.run_folder import Run
    from roomwalk.llm.chat import ChatModel, Message, Reply, Request, Usage
    from roomwalk.settings import Settings
    from roomwalk.world.observation import Observation

__all__ = [
    "Agent",
    "ChatModel",
    "Decision",
    "InputError",
    "Message",
    "Observation",
    "Reply",
    "Request",
    "RoomwalkError",
    "Run",
    "Settings",
    "Usage",
    "compare",
    "estimate",
    "go",
    "perceive",
    "run",
    "score",
    "sweep",
    "write_report",
]

_HOMES = {
    "agents.base": ("Agent", "Decision"),
    "api.comparing": ("compare",),
    "api.perceiving": ("perceive",),
    "api.reporting": ("write_report",),
    "api.running": ("estimate", "go", "run"),
    "api.scoring": ("score",),
    "api.sweeping": ("sweep",),
    "errors": ("InputError", "RoomwalkError"),
    "evaluation.run_folder": ("Run",),
    "llm.chat": ("ChatModel", "Message", "Reply", "Request", "Usage"),
    "settings": ("Settings",),
    "world.observation": ("Observation",),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"roomwalk.{module}"), name)
    raise AttributeError(f"module 'roomwalk' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
