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

_ROUTE_CHANCES = (0.1, 0.2)
"""Between these, the members that know only whole routes go from no vote to all of it. Of
val_seen's routes, 98% lie above the second."""
_MOST_VOTE = 1.0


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
        self._route_votes = np.zeros(len(sentences), np.float32)
        if model.route_classifier:
            chances = model.route_classifier(sentences).sigmoid().tolist()
            self._route_votes += np.interp(chances, _ROUTE_CHANCES, (0, _MOST_VOTE))
            self._route_votes[list(no_routes)] = 0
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
        votes = torch.from_numpy(self._route_votes[episodes] * np.array(has_scale))
        for_routes, for_all = scores.unflatten(0, (2, -1)).mean(1)
        return torch.lerp(for_all, for_routes, votes[node_of, None])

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
