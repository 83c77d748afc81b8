"""Fitting how far `guided` should trust a given model, from the steps at which it was asked."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from roomwalk.agents.scout import act_name
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.files import yaml_text
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.records import EpisodeRecord, Step
from roomwalk.evaluation.run_folder import Run
from roomwalk.scout.acts import right_act
from roomwalk.storage import write_text

_GREATEST_WEIGHT = 10.0
_PRIOR_SPREAD = 3.0  # Keeps a handful of lucky answers from earning unbounded trust.


@dataclass(frozen=True)
class Trust:
    weight: float
    asked: int
    """Steps at which the model was asked and the right option was among those shown."""
    llm_right: float
    scout_right: float
    """Percent of those steps."""


def fitting_split(
    data: str | Path | None, split: str | None, episodes: str | Path | None
) -> str | None:
    """By default, paths that the scout has not learned. It learned nothing of the sample house."""
    is_sample = DataFolder(data).location == "sample"
    if split and re.search("(?i)unseen|test", split) and not is_sample:
        raise InputError(f"Nothing may be fitted on {split}. Use --split val_seen.")
    if split or episodes:
        return split
    return "train" if is_sample else "val_seen"


def write_guided_config(path: Path, listening: Run, settings: Mapping[str, object]) -> Trust:
    """`listening` is a run of `guided` in which the model was asked, but never obeyed."""
    if not listening.metrics.is_complete:
        raise RoomwalkError("Some episodes ended in an error. Run the same command to retry them.")
    trust = fit_trust(listening.episodes())
    config = {
        "agent": "guided",
        "model": listening.config.model,
        "base_url": listening.config.base_url,
        "settings": {**settings, "llm_weight": trust.weight},
    }
    write_text(path, yaml_text(config))
    return trust


def fit_trust(records: Iterable[EpisodeRecord]) -> Trust:
    """The weight under which the right options are likeliest."""
    from scipy.optimize import minimize_scalar

    cases = [case for record in records for case in _asked_steps(record)]
    fair = [(step, right) for step, right in cases if right in (*step.labels, "finished")]
    if not fair:
        raise InputError("The model was never asked a question. Raise --sample or ask_below.")

    def loss(weight: float) -> float:
        total = (weight / _PRIOR_SPREAD) ** 2 / 2
        for step, right in cases:
            odds = (
                probability * math.exp(weight * step.advice.get(name, 0))
                for name, probability in step.probabilities.items()
            )
            total += math.log(sum(odds)) - weight * step.advice.get(right, 0)
        return total

    best = minimize_scalar(loss, bounds=(0, _GREATEST_WEIGHT), method="bounded")
    return Trust(
        weight=round(float(best.x), 2),
        asked=len(fair),
        llm_right=100 * sum(_best(step.advice) == right for step, right in fair) / len(fair),
        scout_right=100
        * sum(_best(step.probabilities) == right for step, right in fair)
        / len(fair),
    )


def _asked_steps(record: EpisodeRecord) -> Iterator[tuple[Step, str]]:
    stood_at = set()
    for step in record.steps:
        stood_at.add(step.viewpoint)
        right = act_name(right_act(stood_at, record.reference), step.viewpoint)
        if step.advice and right in step.probabilities:
            yield step, right


def _best(probabilities: dict[str, float]) -> str:
    return max(probabilities, key=probabilities.__getitem__)
