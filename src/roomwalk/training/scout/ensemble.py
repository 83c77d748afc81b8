"""The last stage: the first stage's networks rejoin the second's, to walk whole routes.

The second stage costs a few points on such routes in new buildings, and the first knows no other
kind of command.
"""

import random
import re
from collections.abc import Sequence
from itertools import accumulate

import torch
from torch.nn import functional

from roomwalk.scout.lexicon import Floats, Lexicon
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.route_classifier import active_weights, weight_count
from roomwalk.training.scout.commands import WORDING, return_wording

_DECAY = 1e-4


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
    others = _other_commands(routes, goals, random.Random(0))
    model.route_classifier = _fit_route_classifier(lexicon, routes, others)
    return model


def _fit_route_classifier(lexicon: Lexicon, routes: Sequence[str], others: Sequence[str]) -> Floats:
    size = lexicon.instruction_words
    rows = [active_weights(lexicon.read_instruction(each), size) for each in (*routes, *others)]
    active = torch.tensor([index for row in rows for index in row])
    starts = torch.tensor([0, *accumulate(map(len, rows[:-1]))])
    is_route = (torch.arange(len(rows)) < len(routes)).float()
    weights = torch.zeros(weight_count(size), 1, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        log_odds = functional.embedding_bag(active, weights, starts, mode="sum")[:, 0]
        error = functional.binary_cross_entropy_with_logits(log_odds, is_route)
        total = error + _DECAY * weights.square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach()[:, 0].numpy()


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
            [8, 7, 1, 3, 1],
        )
    return others
