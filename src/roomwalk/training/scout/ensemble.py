"""The last stage: the first stage's networks rejoin the second's, to walk whole routes.

The second stage costs a few points on such routes in new buildings, and the first knows no other
kind of command.
"""

import random
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from roomwalk.scout.lexicon import Lexicon
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.network import READER_WEIGHT, widened
from roomwalk.scout.route_classifier import ROUTE_CLASSIFIER_LAYOUT, RouteClassifier
from roomwalk.training.scout.commands import WORDING, return_wording
from roomwalk.training.torch_ops import TorchOps, as_numpy, trainable
from roomwalk.weights.layout import initial_weights

_EPOCHS = 10
_BATCH_SIZE = 128


def joined_ensemble(
    first: ScoutModel, second: ScoutModel, routes: Sequence[str], goals: Sequence[str]
) -> ScoutModel:
    config, lexicon = second.network.config, second.lexicon
    weights = widened(first.network.weights, ScoutModel.untrained(lexicon, config).network.weights)
    weights["goes_on.bias"] = weights["goes_on.bias"].clip(min=-6)
    for name, values in second.network.weights.items():
        if reader := READER_WEIGHT.fullmatch(name):
            weights[f"{reader[1]}{int(reader[2]) + config.members}{reader[3]}"] = values
        else:
            weights[name] = np.concatenate([weights[name], values])
    config = config.model_copy(update={"members": 2 * config.members})
    return ScoutModel(
        lexicon,
        replace(second.network, config=config, weights=weights),
        route_classifier=_fit_route_classifier(lexicon, routes, goals),
        knows_tours=second.knows_tours,
    )


def _fit_route_classifier(
    lexicon: Lexicon, routes: Sequence[str], goals: Sequence[str]
) -> RouteClassifier:
    torch.manual_seed(0)
    rng, weights = random.Random(0), trainable(initial_weights(ROUTE_CLASSIFIER_LAYOUT, 0))
    classifier = RouteClassifier(lexicon, weights, TorchOps())
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.05)
    for epoch in range(_EPOCHS):
        kinds = ((routes, 1.0), (_other_commands(routes, goals, rng), 0.0))
        rows = [(lexicon.read_instruction(text), label) for texts, label in kinds for text in texts]
        # Roughly by length: that saves padding, and still mixes the two kinds.
        rows.sort(key=lambda row: len(row[0]) * rng.uniform(0.4, 1.6))
        batches = [rows[start : start + _BATCH_SIZE] for start in range(0, len(rows), _BATCH_SIZE)]
        for index, batch in enumerate(rng.sample(batches, len(batches))):
            optimiser.param_groups[0]["lr"] = 1e-2 * (1 - (epoch + index / len(batches)) / _EPOCHS)
            optimiser.zero_grad()
            sentences, labels = zip(*batch, strict=True)
            log_odds = classifier.log_odds(sentences)
            binary_cross_entropy_with_logits(log_odds, torch.tensor(labels)).backward()
            optimiser.step()
    return RouteClassifier(lexicon, as_numpy(weights))


def _other_commands(routes: Sequence[str], goals: Sequence[str], rng: random.Random) -> list[str]:
    """As many as there are routes: openings, joined routes, goals and commands of a few words."""
    others = []
    for route in routes:
        clauses = re.split(r"(?=[.,] | and | then )", route.strip(". "))
        opening = "".join(clauses[: rng.randint(1, max(1, min(3, len(clauses) - 1)))])
        others += rng.choices(
            [
                opening + rng.choice(["", "."]),
                f"{route} {rng.choice(routes)}",
                f"{opening} {return_wording(rng)}",
                rng.choice(goals or [opening]),
                rng.choice(WORDING.split("|")).replace("{}", "room")[:60],
            ],
            [16, 16, 1, 4, 1],
        )
    return others
