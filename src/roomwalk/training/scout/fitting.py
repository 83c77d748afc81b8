"""The last stage: the rule for going back and stopping, and the calibration of stops.

Both are fitted on episodes that the scout did not learn from.
"""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from roomwalk.data.benchmarks import R4R
from roomwalk.progress import Progress
from roomwalk.scout.acts import Act, right_act
from roomwalk.scout.calibration import Calibration, Line, log_odds
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.policy import Rule
from roomwalk.scout.walker import Walker
from roomwalk.training.platt import platt_scaling
from roomwalk.training.scout.examples import TOUR_SPACING, Example, in_tour, thinned
from roomwalk.training.scout.mixture import Mixture
from roomwalk.training.scout.rollouts import Outcome, plan_in_batches, walk_in_batches

FIRST_RULE = Rule(
    move=0.7,
    words=35,
    no_scale=1.5,
    on_a_map=1.5,
    on_a_map_with_no_scale=2.3,
    no_scale_detour=0.4,
    staying=1,
)
_STRIDES = {
    "move": (0.15, ("routes", "joined", "short")),
    "detour": (0.3, ("routes", "joined", "short")),
    "leg": (0.6, ("routes", "joined", "short")),
    "no_scale": (0.4, ("tours",)),
    "no_scale_detour": (0.12, ("tours",)),
    "on_a_map": (0.4, ("routes on a map",)),
    "on_a_map_with_no_scale": (0.4, ("tours on a map",)),
}
"""For each setting of the rule: how far it moves at a time, and the walks that judge it."""
_METRICS = {"joined": ("ndtw",), "tours": ("sr", "sr", "spl")}
"""Other walks are judged by SR, SPL and nDTW. SR alone would reward wandering, but it counts twice
in a tour, where a move costs only a click."""
_MOST_STRIDES = 3
_FEWEST_STOPS = 20
"""Of right ones and of wrong ones, to fit a line to."""


class Tracks(NamedTuple):
    routes: list[Example]
    tours: list[Example]
    joined: list[Example]
    short: list[Example]

    @classmethod
    def of(cls, routes: list[Example], mixture: Mixture | None) -> "Tracks":
        """With no mixture of the same episodes, there are only the routes."""
        if not mixture:
            return cls(routes, [], [], [])
        rng, count, tours = random.Random(0), len(routes) // 3, []
        thin = cache(thinned)
        for route in routes:
            if route.building.graph.has_scale:
                graph, stands_for = thin(route.building.graph, TOUR_SPACING)
                episode = in_tour(route.episode, stands_for)
                tours.append(Example.of(episode, replace(route.building, graph=graph)))
        joined = [
            replace(example, episode=replace(example.episode, benchmark=R4R()))
            for example in mixture.joined(count, 0, rng)
        ]
        return cls(routes, tours, joined, mixture.short(count, 0, rng))


def fit_rule(model: ScoutModel, tracks: Tracks) -> Rule:
    """One setting at a time moves by strides, for as long as the walks' total score rises."""
    rule = model.rule._replace(temperature=_temperature(model, tracks.routes))
    score = cache(lambda rule, kind: _score(replace(model, rule=rule), tracks, kind))
    with Progress("Fitting when to go back and stop", len(_STRIDES)) as progress:
        for name, (stride, kinds) in _STRIDES.items():
            first = getattr(rule, name)
            for sign in (1, -1):
                for count in range(1, _MOST_STRIDES + 1):
                    tried = rule._replace(**{name: round(first + sign * count * stride, 2)})
                    if sum(score(tried, kind) - score(rule, kind) for kind in kinds) <= 0:
                        break
                    rule = tried
                if getattr(rule, name) != first:
                    break
            progress.advance()
    return rule


def fit_calibration(model: ScoutModel, tracks: Tracks) -> Calibration:
    scaled = [*tracks.routes, *tracks.short]
    return Calibration(
        with_scale=_line(walk_in_batches(model, scaled)),
        with_no_scale=_line(walk_in_batches(model, tracks.tours)),
        on_a_map=_line(plan_in_batches(model, scaled)),
        on_a_map_with_no_scale=_line(plan_in_batches(model, tracks.tours)),
    )


def _score(model: ScoutModel, tracks: Tracks, kind: str) -> float:
    """The sum over the walks of one kind, each by the mean of that kind's metrics."""
    walk = plan_in_batches if kind.endswith(" on a map") else walk_in_batches
    outcomes = walk(model, getattr(tracks, kind.removesuffix(" on a map")))
    names = _METRICS.get(kind, ("sr", "spl", "ndtw"))
    return sum(getattr(each.metrics, name) for each in outcomes for name in names) / len(names)


def _temperature(model: ScoutModel, routes: Sequence[Example]) -> float:
    """The one under which the right acts, on the scout's own walks, are likeliest."""
    steps: list[tuple[dict[Act, float], Act]] = []

    def note(example: Example, walker: Walker, probabilities: dict[Act, float]) -> None:
        right = right_act(walker.tree.nodes, example.episode.path)
        if probabilities.get(right):
            steps.append((probabilities, right))

    for _ in walk_in_batches(model, routes, note):
        pass

    def loss(factor: float) -> float:
        return sum(
            math.log(sum(probability ** (1 / factor) for probability in probabilities.values()))
            - math.log(probabilities[right]) / factor
            for probabilities, right in steps
        )

    best = minimize_scalar(loss, bounds=(0.5, 4), method="bounded", options={"xatol": 0.01})
    return round(model.rule.temperature * float(best.x), 2)


def _line(outcomes: Iterable[Outcome]) -> Line:
    stops = [(log_odds(outcome.confidence), outcome.metrics.sr > 0) for outcome in outcomes]
    right = sum(is_right for _, is_right in stops)
    if min(right, len(stops) - right) < _FEWEST_STOPS:
        return 1, 0
    said, labels = np.array(stops, np.float32).T
    slope, offset = platt_scaling(said, labels, np.ones_like(said)).tolist()
    return round(slope, 2), round(offset, 2)
