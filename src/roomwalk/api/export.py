"""A run for other tools: chats for fine-tuning, a table of steps, or a figure."""

from collections.abc import Mapping
from pathlib import Path

from roomwalk.agents.base import Agent
from roomwalk.errors import InputError
from roomwalk.evaluation.config_files import checked_options
from roomwalk.evaluation.options import RunOptions
from roomwalk.evaluation.run_folder import Run
from roomwalk.report.exports import Export
from roomwalk.report.reference_walks import ReferenceWalks
from roomwalk.report.sources import open_source


def export(
    source: Run | str | Path | None = None,
    *,
    out: str | Path,
    format: str | None = None,
    episode: str | None = None,
    step: int | None = None,
    successes: bool = False,
    agent: str | type[Agent] | None = None,
    settings: Mapping[str, object] | None = None,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    limit: int | None = None,
) -> Path:
    """Write `chat`, `csv`, `svg`, `pdf` or `png` from a run or a file of predictions.

    A figure shows the map of one `episode` or, with `step`, that step of it. With no `source`,
    `agent` is led along the reference paths, by default those of train.
    """
    wanted = Export.checked(out, format, episode, step, successes, limit)
    if source is None:
        flags = {"agent": agent, "settings": settings, "ids": episode, "limit": limit}
        where = {"data": data, "split": split, "episodes": episodes}
        return wanted.write(ReferenceWalks(checked_options(RunOptions, flags | where)))
    if agent or settings:
        raise InputError("--agent and --set are for the reference paths. Drop them, or the run.")
    return wanted.write(open_source(source, data, split, episodes))
