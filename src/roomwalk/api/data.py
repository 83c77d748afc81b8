"""What a data folder holds, and which agents it supports."""

from dataclasses import dataclass
from pathlib import Path

from roomwalk.agents.parts.registry import AGENTS, find_agent
from roomwalk.data.folder import DataFolder
from roomwalk.data.inspection import Contents, inspect_folder


@dataclass(frozen=True)
class Checked:
    contents: Contents
    agents: dict[str, str]
    """For each group of agents, whether it can run here."""


def check_data(data: str | Path | None = None) -> Checked:
    """Read every file of a data folder, as `roomwalk data check` does."""
    found = inspect_folder(DataFolder(data))
    readers = [name for name in AGENTS if find_agent(name).needs_text]
    blind = [name for name in AGENTS if name not in readers]
    answers = {found.buildings: "yes", 0: "no: they need text"}
    in_some = f"in {found.with_text} of {found.buildings} buildings"
    return Checked(
        found,
        {
            ", ".join(blind): "yes" if found.viewpoints else "no: they need a graph",
            ", ".join(readers): answers.get(found.with_text, in_some),
        },
    )
