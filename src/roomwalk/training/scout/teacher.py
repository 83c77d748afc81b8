"""What the scout should have done at each step, and the loss for not doing it."""

import math
import random
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from roomwalk.scout.acts import Act, right_act
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.policy import Rule, edge_probabilities
from roomwalk.scout.search import Search
from roomwalk.scout.tree import Edge, Leg, Tree
from roomwalk.training.scout.examples import Example

_FOLLOWS_TEACHER = 0.3
_STOPS_AT_GOAL = 0.7
_SPARE_STEPS = 4  # Beyond the longest reference path of a batch, for detours.


def _right_step(tree: Tree, example: Example) -> tuple[Act, Leg, float]:
    """The right act, the leg that it leads into, and how far through the instruction it is."""
    leg, read = tree.first_leg, 0.0
    for number, (path, share) in enumerate(example.legs, 1):
        act = right_act(leg.nodes, path)
        progress = read + share * (path.index(act.viewpoint) - 0.5 + act.stop) / len(path)
        onward = leg.nodes[act.viewpoint].next_leg if act.stop else None
        if onward is None or number == len(example.legs):
            break
        leg, read = onward.leg, read + share
        if not leg.nodes:
            return onward.act, leg, progress
    return act, leg, progress


class Teacher:
    """Leads one batch of walks, and remembers what was open at each step."""

    def __init__(
        self, model: ScoutModel, examples: Sequence[Example], exploring: float, rng: random.Random
    ) -> None:
        self._model, self._examples, self._rng = model, examples, rng
        self._explores = [rng.random() < exploring for _ in examples]
        self._steps: list[tuple[dict[Edge, float], list[bool]]] = []
        self._progress: dict[Edge, float] = {}
        self._goes_on: dict[Edge, bool] = {}
        """For each stop on a right leg, whether another leg follows."""
        instructions = [example.episode.instruction for example in examples]
        self.search = Search(model.lexicon, model.network, instructions)
        self.trees = [Tree(model.knows_tours) for _ in examples]
        self._lead()

    def _lead(self) -> None:
        arrivals: dict[int, Edge | None] = dict.fromkeys(range(len(self._examples)))
        longest = max(sum(len(path) for path, _ in example.legs) for example in self._examples)
        for _ in range(longest + _SPARE_STEPS):
            nodes = []
            for index, edge in arrivals.items():
                step = (edge.node.observation.viewpoint, edge.act.viewpoint) if edge else None
                seen = self._examples[index].observe(step)
                self.trees[index].map.add(seen)
                nodes.append(self.trees[index].grow(seen, edge))
            self.search.score(list(arrivals), nodes)
            arrivals = {
                index: edge
                for index, node in zip(arrivals, nodes, strict=True)
                if (edge := self._next_edge(index, node.observation.viewpoint))
            }
            if not arrivals:
                return

    def _next_edge(self, index: int, here: str) -> Edge | None:
        """None ends the walk."""
        example, tree = self._examples[index], self.trees[index]
        edges, goals = tree.open_edges(here), example.episode.goal_viewpoints or ()
        act, leg, progress = _right_step(tree, example)
        right = [edge for edge in edges if edge.act == act and edge.leg is leg]
        if not right:  # It lies behind a one-way link.
            return None
        marks = [edge in right or (edge.act.stop and edge.act.viewpoint in goals) for edge in edges]
        self._steps.append((edges, marks))
        if node := leg.nodes.get(here):
            self._goes_on[node.edges[0]] = leg.number + 1 < len(example.legs)
        if not goals:  # A goal's words are not in the order of the walk.
            self._progress[right[0]] = progress
        obeys = self._rng.random() < (_STOPS_AT_GOAL if act.stop else _FOLLOWS_TEACHER)
        moves = {edge: detour for edge, detour in edges.items() if not edge.act.stop}
        if moves and self._explores[index] and not obeys:
            probabilities = edge_probabilities(moves, Rule(), self._model.network.detour_cost)
            (drawn,) = self._rng.choices(list(moves), probabilities)
            act, leg = drawn.act, drawn.leg
        return None if act.stop else tree.best_edge_to(act.viewpoint, leg)

    def losses(self) -> tuple[Tensor, Tensor]:
        """Cross-entropy and the error in progress: for each episode, and summed over members."""
        outputs = self.search.outputs
        starts = [0, *accumulate(output.scores.shape[1] for output in outputs)]

        def row(edge: Edge) -> int:
            return starts[edge.row[0]] + edge.row[1]

        cells = [
            (2 * row(edge) + edge.starts_leg, detour, 1 + is_right)
            for edges, marks in self._steps
            for (edge, detour), is_right in zip(edges.items(), marks, strict=True)
        ]
        by_step = torch.from_numpy(np.array(cells, np.float32)).split(
            [len(edges) for edges, _ in self._steps]
        )
        rows, detours, marks = pad_sequence(list(by_step), batch_first=True).unbind(-1)
        pairs = torch.cat([output.scores for output in outputs], 1)
        scores = pairs.flatten(1).index_select(1, rows.long().flatten()).unflatten(1, rows.shape)
        scores = scores - self._model.network.weights["detour_cost"][:, None, None] * detours
        open_mass, right_mass = (
            scores.masked_fill(marks < least, -math.inf).logsumexp(-1) for least in (1, 2)
        )
        progress = torch.cat([output.progress for output in outputs], 1)
        lag = progress[:, list(map(row, self._progress))] - torch.tensor(
            list(self._progress.values())
        )
        # One step of a walk chooses between a stop and a new leg, but every step can tell which.
        stops = pairs[:, list(map(row, self._goes_on))].log_softmax(-1)
        goes_on = torch.tensor(list(self._goes_on.values()))
        wrong_leg = -torch.where(goes_on, stops[..., 1], stops[..., 0]).sum()
        episodes = len(self._examples)
        return (
            (open_mass - right_mass).sum() + wrong_leg / 2
        ) / episodes, lag.square().sum() / episodes
