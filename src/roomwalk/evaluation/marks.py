"""Marks: what a reader must know before trusting a score. They are stored, and shown with it."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict


class Mark(BaseModel):
    model_config = ConfigDict(frozen=True)

    kind: str
    """A stable name for programs, such as `known_map`. A result has one mark of a kind."""
    label: str
    """A few words, for a table."""
    sentence: str = ""
    """For a page. Empty where the label says it all."""


def labels(marks: Iterable[Mark]) -> list[str]:
    return [mark.label for mark in marks]


def partial_split(split: str, present: int, total: int) -> Mark:
    return Mark(
        kind="partial_split",
        label=f"partial split, {present:,} of {total:,}",
        sentence=f"The data folder has the buildings for only {present:,} of the {total:,} "
        f"episodes of {split}, so these are not the scores of the whole split.",
    )


def partial_predictions(present: int, total: int) -> Mark:
    return Mark(
        kind="partial_predictions",
        label=f"predictions for {present:,} of {total:,}",
        sentence=f"The file has predictions for only {present:,} of the {total:,} episodes. "
        "The scores leave the others out.",
    )


def sampled_repeats(temperature: float) -> Mark:
    return Mark(
        kind="sampled_repeats",
        label=f"sampled at temperature {temperature:g}",
        sentence=f"Repeats of a greedy model would all be alike, so these use temperature "
        f"{temperature:g}. A single run uses 0 by default.",
    )


def trained_paths(roles: Iterable[str], learned: int, total: int) -> Mark:
    return Mark(
        kind="trained_paths",
        label=f"leak: trained on {learned:,} of these {total:,}",
        sentence=f"The {' and the '.join(roles)} saw the paths of {learned:,} of these {total:,} "
        "episodes in training, so the scores are too high.",
    )


def exemplar_instructions(shown: int, total: int) -> Mark:
    return Mark(
        kind="exemplar_instructions",
        label=f"leak: exemplars repeat {shown:,} of these {total:,}",
        sentence=f"The instructions of {shown:,} of these {total:,} episodes are also among the "
        "exemplars, so the prompts may show the answer.",
    )
