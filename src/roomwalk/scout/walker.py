"""The scout in one episode, as agents and pruners use it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch

from roomwalk.scout.acts import Act
from roomwalk.scout.lexicon import split_words
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.policy import probabilities
from roomwalk.scout.search import Search
from roomwalk.scout.tree import Tree
from roomwalk.world.geometry import SECTOR_COUNT
from roomwalk.world.observation import Observation

_ATTENDED_WORDS = 3


class Walker:
    """Show it each observation in turn. It need not be obeyed: it follows wherever it is led."""

    _search: Search
    _index: int
    """Of this episode in the search, which others may share."""

    def __init__(self, model: ScoutModel, instruction: str) -> None:
        self._model, self._instruction = model, instruction
        self._words = split_words(instruction)
        self._is_word = np.array([word.isalnum() for word in self._words], bool)
        self.can_read = model.lexicon.can_read(instruction)
        self.tree = Tree()

    @staticmethod
    @torch.inference_mode()
    def observe_together(arrivals: Sequence[tuple["Walker", Observation]]) -> None:
        """Score the new places of many walkers of one model in one pass, ahead of `weigh`."""
        if starting := [walker for walker, _ in arrivals if not walker.tree.nodes]:
            search = Search(starting[0]._model, [walker._instruction for walker in starting])
            for index, walker in enumerate(starting):
                walker._search, walker._index = search, index
        passes = defaultdict(list)
        for walker, seen in arrivals:
            if seen.viewpoint not in walker.tree.nodes:
                passes[walker._search].append((walker._index, walker.tree.grow(seen)))
        for search, grown in passes.items():
            search.score([index for index, _ in grown], [node for _, node in grown])

    def weigh(self, observation: Observation) -> dict[Act, float]:
        """The probability of each act that is open from here."""
        if observation.viewpoint not in self.tree.nodes:
            self.observe_together([(self, observation)])
        return probabilities(self._model, self.tree.open_edges(observation.viewpoint))

    def score(self, observation: Observation) -> list[float]:
        """As a pruner: for each sector, the chance that a move from here should go that way."""
        chances = self.weigh(observation)
        scores = [0.0] * SECTOR_COUNT
        for each in observation.candidates:
            scores[each.sector] += chances.get(Act(each.id, stop=False), 0.0)
        total = sum(scores) or 1.0
        return [score / total for score in scores]

    def attended_words(self, viewpoint: str) -> dict[Act, list[str]]:
        """For each edge of a place, the words that it attended to most, in their order."""
        edges = self.tree.nodes[viewpoint].edges
        which_pass, first = edges[0].row
        attention = self._search.outputs[which_pass].mean_attention[first : first + len(edges)]
        words = self._is_word[: attention.shape[1]].nonzero()[0]
        best = words[attention[:, words].argsort()[:, -_ATTENDED_WORDS:]]
        return {
            edge.act: [self._words[index] for index in sorted(indices)]
            for edge, indices in zip(edges, best.tolist(), strict=True)
        }
