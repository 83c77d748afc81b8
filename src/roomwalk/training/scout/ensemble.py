"""The last stage: the first stage's networks rejoin the second's, to walk whole routes.

The second stage costs a few points on such routes in new buildings, and the first knows no other
kind of command.
"""

import random
import re
from collections.abc import Sequence

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from roomwalk.scout.lexicon import Lexicon
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.route_classifier import RouteClassifier
from roomwalk.training.scout.commands import WORDING, return_wording

_EPOCHS = 10
_BATCH_SIZE = 128


def joined_ensemble(
    first: ScoutModel, second: ScoutModel, routes: Sequence[str], goals: Sequence[str]
) -> ScoutModel:
    shape, lexicon = second.network.shape, second.lexicon
    widened = ScoutModel.untrained(lexicon, shape).network
    widened.load_smaller(first.network.state_dict())
    widened.goes_on.bias.data.clamp_(min=-6)
    tensors = widened.state_dict()
    for name, each in second.network.state_dict().items():
        if member := re.fullmatch(r"(reader\.\w+\.)(\d+)(\..+)", name):
            tensors[f"{member[1]}{int(member[2]) + shape.members}{member[3]}"] = each
        else:
            tensors[name] = torch.cat([tensors[name], each])
    model = ScoutModel.untrained(lexicon, shape.model_copy(update={"members": 2 * shape.members}))
    model.network.load_state_dict(tensors)
    model.network.eval()
    model.knows_tours = second.knows_tours
    model.route_classifier = _fit_route_classifier(lexicon, routes, goals)
    return model


def _fit_route_classifier(
    lexicon: Lexicon, routes: Sequence[str], goals: Sequence[str]
) -> RouteClassifier:
    torch.manual_seed(0)
    rng, classifier = random.Random(0), RouteClassifier(lexicon)
    optimiser = torch.optim.AdamW(classifier.parameters(), weight_decay=0.05)
    for epoch in range(_EPOCHS):
        kinds = ((routes, 1.0), (_other_commands(routes, goals, rng), 0.0))
        rows = [(lexicon.read_instruction(each), label) for texts, label in kinds for each in texts]
        # Roughly by length: that saves padding, and still mixes the two kinds.
        rows.sort(key=lambda row: len(row[0]) * rng.uniform(0.4, 1.6))
        batches = [rows[start : start + _BATCH_SIZE] for start in range(0, len(rows), _BATCH_SIZE)]
        for index, batch in enumerate(rng.sample(batches, len(batches))):
            optimiser.param_groups[0]["lr"] = 1e-2 * (1 - (epoch + index / len(batches)) / _EPOCHS)
            optimiser.zero_grad()
            sentences, labels = zip(*batch, strict=True)
            binary_cross_entropy_with_logits(classifier(sentences), torch.tensor(labels)).backward()
            optimiser.step()
    return classifier.eval()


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
