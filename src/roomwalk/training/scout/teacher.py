"""What the scout should have done at each turn, and the loss for not doing it."""

import math
import random
from collections.abc import Container, Sequence
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from roomwalk.scout.acts import Act
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.policy import probabilities
from roomwalk.scout.search import Search
from roomwalk.scout.tree import Option
from roomwalk.training.scout.rollouts import Turn
from roomwalk.training.scout.variations import Example

_FOLLOWS_TEACHER = 0.3
_STOPS_AT_GOAL = 0.7


def right_act(stood_at: Container[str], reference: Sequence[str]) -> Act:
    """The viewpoint after the furthest one reached on the reference path, or stop at its end."""
    furthest = max(index for index, each in enumerate(reference) if each in stood_at)
    if furthest == len(reference) - 1:
        return Act(reference[-1], stop=True)
    return Act(reference[furthest + 1], stop=False)


class Teacher:
    """Directs one batch of walks, and remembers each turn."""

    def __init__(
        self, model: ScoutModel, examples: Sequence[Example], exploring: float, rng: random.Random
    ) -> None:
        self._model, self._examples, self._rng = model, examples, rng
        self._explores = [rng.random() < exploring for _ in examples]
        self._turns: list[tuple[Turn, list[bool]]] = []
        self._progress: dict[Option, float] = {}

    def decide(self, turn: Turn) -> Act:
        reference = turn.episode.path
        right = right_act(turn.tree.places, reference)
        is_right = [(each.option.viewpoint, each.option.is_stop) == right for each in turn.options]
        if not any(is_right):  # It lies behind a one-way link.
            return Act(turn.here, stop=True)
        self._turns.append((turn, is_right))
        done = reference.index(right.viewpoint) - 0.5 + right.stop
        self._progress[turn.options[is_right.index(True)].option] = done / len(reference)
        obeys = self._rng.random() < (_STOPS_AT_GOAL if right.stop else _FOLLOWS_TEACHER)
        moves = [each for each in turn.options if not each.option.is_stop]
        if obeys or not moves or not self._explores[turn.index]:
            return right
        chances = probabilities(self._model, moves, doubt=0)
        return self._rng.choices(list(chances), list(chances.values()))[0]

    def losses(self, search: Search) -> tuple[Tensor, Tensor]:
        """Cross-entropy and the error in progress: for each episode, and summed over members."""
        starts = [0, *accumulate(verdict.scores.shape[1] for verdict in search.verdicts)]

        def row(option: Option) -> int:
            return starts[option.row[0]] + option.row[1]

        cells = [
            (row(each.option), each.detour, 1 + right)
            for turn, is_right in self._turns
            for each, right in zip(turn.options, is_right, strict=True)
        ]
        by_turn = torch.from_numpy(np.array(cells, np.float32)).split(
            [len(each) for _, each in self._turns]
        )
        table = pad_sequence(list(by_turn), batch_first=True)
        rows, detours, marks = table.unbind(-1)
        scores = torch.cat([verdict.scores for verdict in search.verdicts], 1)[:, rows.long()]
        scores = scores - self._model.network.detour_cost[:, None, None] * detours
        open_mass, right_mass = (
            scores.masked_fill(marks < least, -math.inf).logsumexp(-1) for least in (1, 2)
        )
        progress = torch.cat([verdict.progress for verdict in search.verdicts], 1)
        lag = progress[:, list(map(row, self._progress))] - torch.tensor(
            list(self._progress.values())
        )
        episodes = len(self._examples)
        return (open_mass - right_mass).sum() / episodes, lag.square().sum() / episodes
