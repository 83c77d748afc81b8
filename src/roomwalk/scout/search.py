"""The trees of a batch of episodes, which share each of the network's passes."""

from collections.abc import Sequence

import numpy as np

from roomwalk.arrays import Integers
from roomwalk.scout.features import extract_features
from roomwalk.scout.lexicon import MOST_WORDS, Lexicon, padded, split_words
from roomwalk.scout.network import Network, Output, State
from roomwalk.scout.tree import Node

_ATTENDED_WORDS = 3
_UNTELLING = frozenset({"the", "a", "an", "and", "of", "to", "s", ".", ","})


class Search:
    def __init__(self, lexicon: Lexicon, network: Network, instructions: Sequence[str]) -> None:
        self._lexicon, self._network = lexicon, network
        sentences = [lexicon.read_instruction(text) for text in instructions]
        self._tokens = padded(sentences)
        self._encoding, self._first_state = self._network.encode(self._tokens)
        self._is_telling = np.zeros(self._tokens.shape, bool)
        for row, text in enumerate(instructions):
            words = split_words(text)[:MOST_WORDS]
            self._is_telling[row, : len(words)] = [word not in _UNTELLING for word in words]
        self._episode_of: list[Integers] = []
        self._attended: dict[int, list[list[int]]] = {}
        self.outputs: list[Output] = []
        """One for each call of `score`."""

    def score(self, episodes: Sequence[int], nodes: Sequence[Node]) -> None:
        """Score the edges of new nodes: all of them roots, or none. `episodes` says whose."""
        # Neighbours with as many edges are scored together, with no padding.
        order = sorted(range(len(nodes)), key=lambda index: len(nodes[index].edges))
        nodes, rows = [nodes[index] for index in order], np.array(episodes)[order]
        network = self._network
        if taken := [node.reached_by for node in nodes if node.reached_by]:
            earlier = [(self.outputs[edge.row[0]], edge.row[1]) for edge in taken]
            state = network.advance(earlier, [edge.starts_leg for edge in taken])
        else:
            state = State(*(network.ops.take(values, rows, 1) for values in self._first_state))
        features = extract_features(self._lexicon, nodes, self._tokens[rows])
        output = network.score(self._encoding, rows, state, features)
        scores = network.ops.numpy(output.scores).mean(0).tolist()
        this_pass = len(self.outputs)
        row = 0
        for node in nodes:
            if node.next_leg:
                node.next_leg.score, node.next_leg.row = scores[row][1], (this_pass, row)
            for edge in node.edges:
                edge.score, edge.row = scores[row][0], (this_pass, row)
                row += 1
        self.outputs.append(output)
        self._episode_of.append(rows[features.node_of])

    def attended_words(self, which_pass: int) -> list[list[int]]:
        """For each edge of an output, the positions of the words that it attended to most.

        They are in order, and -1 stands in where the instruction has too few telling words.
        """
        if which_pass not in self._attended:
            is_telling = self._is_telling[self._episode_of[which_pass]]
            by_member = self._network.ops.numpy(self.outputs[which_pass].attention)
            attention = np.where(is_telling, by_member.mean(0), -1)
            best = attention.argsort()[:, -_ATTENDED_WORDS:]
            best[~np.take_along_axis(is_telling, best, 1)] = -1
            self._attended[which_pass] = np.sort(best).tolist()
        return self._attended[which_pass]
