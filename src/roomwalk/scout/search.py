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

_WHOLE_ROUTE_ABOVE = 0.3
"""True of 97% of val_seen's routes, 7% of its long commands and 11% of its short ones."""


class Search:
    def __init__(
        self, model: ScoutModel, instructions: Sequence[str], no_routes: Sequence[int] = ()
    ) -> None:
        """In the episodes `no_routes`, the members that know only whole routes have no vote."""
        self._model = model
        sentences = [model.lexicon.read_instruction(each) for each in instructions]
        longest = max(map(len, sentences))
        self._tokens = np.array([each + [PADDING] * (longest - len(each)) for each in sentences])
        self._encoding, self._first_state = model.network.encode(torch.from_numpy(self._tokens))
        self._selected = list(range(len(instructions))), self._encoding
        self.is_whole_route = np.zeros(len(sentences), bool)
        if model.route_classifier:
            chances = model.route_classifier(sentences).sigmoid()
            self.is_whole_route = (chances > _WHOLE_ROUTE_ABOVE).numpy()
            self.is_whole_route[list(no_routes)] = False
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
        mean = self._mean(output.scores.detach(), episodes, nodes, features.node_of)
        scores, this_pass = mean.tolist(), len(self.outputs)
        for row, (edge, (score, onward)) in enumerate(zip(edges, scores, strict=True)):
            edge.score, edge.row = score, (this_pass, row)
            if edge.act.stop and (next_leg := edge.node.next_leg):
                next_leg.score, next_leg.row = onward, edge.row
        self.outputs.append(output)

    def _mean(
        self, scores: Tensor, episodes: list[int], nodes: Sequence[Node], node_of: Tensor
    ) -> Tensor:
        if self._model.route_classifier is None:
            return scores.mean(0)
        has_scale = [
            all(way.distance is not None for way in n.observation.candidates) for n in nodes
        ]
        all_vote = torch.from_numpy(self.is_whole_route[episodes] & np.array(has_scale))
        second_half = scores[len(scores) // 2 :]
        return torch.where(all_vote[node_of, None], scores.mean(0), second_half.mean(0))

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
