"""Trees scored by the network: a batch of them in training, and one in the agent."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from roomwalk.scout.features import read_places
from roomwalk.scout.lexicon import PADDING
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.network import Verdict
from roomwalk.scout.tree import Option, Tree
from roomwalk.world.observation import Observation


class Search:
    def __init__(self, model: ScoutModel, instructions: Sequence[str]) -> None:
        self._model = model
        sentences = [model.lexicon.read_instruction(each) for each in instructions]
        longest = max(map(len, sentences))
        self._tokens = np.array([each + [PADDING] * (longest - len(each)) for each in sentences])
        self._reading, self._first_state = model.network.read(torch.from_numpy(self._tokens))
        self._walking = list(range(len(instructions)))
        self.trees = [Tree() for _ in instructions]
        self.verdicts: list[Verdict] = []
        """One for each call of `arrive`."""

    def arrive(self, observations: Mapping[int, Observation]) -> None:
        """Score the options of new places, given by tree. A tree that is left out has ended."""
        if list(observations) != self._walking:
            rows = torch.tensor([self._walking.index(each) for each in observations])
            self._reading, self._walking = self._reading.select(rows), list(observations)
        places = [self.trees[index].grow(seen) for index, seen in observations.items()]
        taken = [place.reached_by for place in places if place.reached_by]
        network = self._model.network
        state = network.follow(self._carry(taken)) if taken else self._first_state
        sights = read_places(self._model.lexicon, places, self._tokens[self._walking])
        verdict = network.judge(self._reading, state, sights)
        options = [option for place in places for option in place.options]
        scores = verdict.scores.detach().mean(0).tolist()
        for row, (option, score) in enumerate(zip(options, scores, strict=True)):
            option.score, option.row = score, (len(self.verdicts), row)
        self.verdicts.append(verdict)

    def _carry(self, options: Sequence[Option]) -> Tensor:
        """Gathered pass by pass: row by row, the backward pass would be many times slower."""
        by_pass: dict[int, list[int]] = defaultdict(list)
        for index, option in enumerate(options):
            by_pass[option.row[0]].append(index)
        parts = [
            self.verdicts[each].carry.index_select(
                1, torch.tensor([options[i].row[1] for i in indices])
            )
            for each, indices in by_pass.items()
        ]
        if len(parts) == 1:
            return parts[0]
        order = torch.tensor([index for indices in by_pass.values() for index in indices])
        return torch.cat(parts, 1).index_select(1, order.argsort())
