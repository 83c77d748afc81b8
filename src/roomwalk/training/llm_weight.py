"""Fitting how far `guided` should trust a given model, from the steps at which it was asked."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from scipy.optimize import minimize_scalar

from roomwalk.agents.scout import act_name
from roomwalk.errors import InputError
from roomwalk.evaluation.records import EpisodeRecord, Step
from roomwalk.training.scout.teacher import right_act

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


def fit_trust(records: Iterable[EpisodeRecord]) -> Trust:
    """The weight under which the right options are likeliest."""
    cases = [case for record in records for case in _asked_steps(record)]
    fair = [(step, right) for step, right in cases if right in (*step.labels, "finished")]
    if not fair:
        raise InputError("The model was never asked a question. Raise --sample or ask_below.")

    def loss(weight: float) -> float:
        total = (weight / _PRIOR_SPREAD) ** 2 / 2
        for step, right in cases:
            odds = (
                each * math.exp(weight * step.advice.get(name, 0))
                for name, each in step.probabilities.items()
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
