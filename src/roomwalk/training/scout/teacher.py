"""What the scout should have done at each step, and the loss for not doing it."""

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
from roomwalk.scout.tree import Edge, Tree
from roomwalk.training.scout.examples import Example

_FOLLOWS_TEACHER = 0.3
_STOPS_AT_GOAL = 0.7


def right_act(stood_at: Container[str], reference: Sequence[str]) -> Act:
    """The viewpoint after the furthest one reached on the reference path, or stop at its end."""
    furthest = max(index for index, each in enumerate(reference) if each in stood_at)
    if furthest == len(reference) - 1:
        return Act(reference[-1], stop=True)
    return Act(reference[furthest + 1], stop=False)


class Teacher:
    """Directs one batch of walks, and remembers what was open at each step."""

    def __init__(
        self, model: ScoutModel, examples: Sequence[Example], exploring: float, rng: random.Random
    ) -> None:
        self._model, self._examples, self._rng = model, examples, rng
        self._explores = [rng.random() < exploring for _ in examples]
        self._steps: list[tuple[dict[Edge, float], Act]] = []
        self._progress: dict[Edge, float] = {}

    def decide(self, index: int, tree: Tree, here: str, is_last: bool) -> Act:
        reference, edges = self._examples[index].episode.path, tree.open_edges(here)
        right = right_act(tree.nodes, reference)
        right_edge = next((edge for edge in edges if edge.act == right), None)
        if right_edge is None:  # It lies behind a one-way link.
            return Act(here, stop=True)
        self._steps.append((edges, right))
        done = reference.index(right.viewpoint) - 0.5 + right.stop
        self._progress[right_edge] = done / len(reference)
        obeys = self._rng.random() < (_STOPS_AT_GOAL if right.stop else _FOLLOWS_TEACHER)
        moves = {edge: detour for edge, detour in edges.items() if not edge.act.stop}
        if obeys or not moves or not self._explores[index]:
            return right
        chances = probabilities(self._model, moves, doubt=0)
        return self._rng.choices(list(chances), list(chances.values()))[0]

    def losses(self, search: Search) -> tuple[Tensor, Tensor]:
        """Cross-entropy and the error in progress: for each episode, and summed over members."""
        starts = [0, *accumulate(output.scores.shape[1] for output in search.outputs)]

        def row(edge: Edge) -> int:
            return starts[edge.row[0]] + edge.row[1]

        cells = [
            (row(edge), detour, 1 + (edge.act == right))
            for edges, right in self._steps
            for edge, detour in edges.items()
        ]
        by_step = torch.from_numpy(np.array(cells, np.float32)).split(
            [len(edges) for edges, _ in self._steps]
        )
        rows, detours, marks = pad_sequence(list(by_step), batch_first=True).unbind(-1)
        scores = torch.cat([output.scores for output in search.outputs], 1)[:, rows.long()]
        scores = scores - self._model.network.detour_cost[:, None, None] * detours
        open_mass, right_mass = (
            scores.masked_fill(marks < least, -math.inf).logsumexp(-1) for least in (1, 2)
        )
        progress = torch.cat([output.progress for output in search.outputs], 1)
        lag = progress[:, list(map(row, self._progress))] - torch.tensor(
            list(self._progress.values())
        )
        episodes = len(self._examples)
        return (open_mass - right_mass).sum() / episodes, lag.square().sum() / episodes
