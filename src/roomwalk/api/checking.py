"""What a data folder holds, and which agents it supports."""

from dataclasses import dataclass
from pathlib import Path

from roomwalk.progress import Progress
from roomwalk.world.data_folder import DataFolder
from roomwalk.world.inspection import Contents, inspect_folder


@dataclass(frozen=True)
class Checked:
    contents: Contents
    agents: dict[str, str]
    """For each group of agents, whether it can run here."""


def check_data(data: str | Path | None = None) -> Checked:
    """Read every file of a data folder, as `roomwalk data check` does."""
    contents = inspect(DataFolder(data))
    return Checked(contents, _support(contents))


def inspect(data: DataFolder) -> Contents:
    with Progress("Checking", len(data.scans()) + len(data.splits())) as progress:
        return inspect_folder(data, progress.advance)


def _support(contents: Contents) -> dict[str, str]:
    blind = {"stay, random, reference": "yes" if contents.viewpoints else "no: they need a graph"}
    if not contents.with_text:
        return blind | {"navgpt, retrieval, tina, planner, scout, guided": "no: they need text"}
    count = contents.with_text
    yes = "yes" if count == contents.buildings else f"in {count} of {contents.buildings} buildings"
    has_train = any(each.name == "train" and each.with_text for each in contents.splits)
    answers = "pictures" if contents.with_pictures else "stored text, as there are no pictures"
    return blind | {
        "navgpt, planner, scout, guided": yes,
        "retrieval": yes
        if has_train
        else f"{yes}, with --set exemplar_file=FILE or exemplars=0, as there is no train split",
        "tina": f"{yes}, answering from {answers}",
    }
