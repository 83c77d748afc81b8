"""The trees of a batch of episodes, which share each of the network's passes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from roomwalk.scout.features import extract_features
from roomwalk.scout.lexicon import PADDING
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.network import Output
from roomwalk.scout.tree import Edge, Node


class Search:
    def __init__(self, model: ScoutModel, instructions: Sequence[str]) -> None:
        self._model = model
        sentences = [model.lexicon.read_instruction(each) for each in instructions]
        longest = max(map(len, sentences))
        self._tokens = np.array([each + [PADDING] * (longest - len(each)) for each in sentences])
        self._encoding, self._first_state = model.network.encode(torch.from_numpy(self._tokens))
        self._selected = list(range(len(instructions))), self._encoding
        self.outputs: list[Output] = []
        """One for each call of `score`."""

    def score(self, episodes: list[int], nodes: Sequence[Node]) -> None:
        """Score the edges of new nodes: all of them roots, or none. `episodes` says whose."""
        network, rows = self._model.network, torch.tensor(episodes)
        if episodes != self._selected[0]:
            self._selected = episodes, self._encoding.select(rows)
        taken = [node.reached_by for node in nodes if node.reached_by]
        if taken:
            starts_leg = torch.tensor([edge.starts_leg for edge in taken])
            state = network.advance(self._carry(taken), starts_leg)
        else:
            state = self._first_state.select(rows)
        features = extract_features(self._model.lexicon, nodes, self._tokens[episodes])
        output = network.score(self._selected[1], state, features)
        edges = [edge for node in nodes for edge in node.edges]
        scores, this_pass = output.scores.detach().mean(0).tolist(), len(self.outputs)
        for row, (edge, (score, onward)) in enumerate(zip(edges, scores, strict=True)):
            edge.score, edge.row = score, (this_pass, row)
            if edge.act.stop and (next_leg := edge.node.next_leg):
                next_leg.score, next_leg.row = onward, edge.row
        self.outputs.append(output)

    def _carry(self, edges: Sequence[Edge]) -> Tensor:
        """Gathered pass by pass: row by row, the backward pass would be many times slower."""
        by_pass: dict[int, list[int]] = defaultdict(list)
        for index, edge in enumerate(edges):
            by_pass[edge.row[0]].append(index)
        parts = [
            self.outputs[each].carry.index_select(
                1, torch.tensor([edges[i].row[1] for i in indices])
            )
            for each, indices in by_pass.items()
        ]
        if len(parts) == 1:
            return parts[0]
        order = torch.tensor([index for indices in by_pass.values() for index in indices])
        return torch.cat(parts, 1).index_select(1, order.argsort())
