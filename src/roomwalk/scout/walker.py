"""The scout in one episode, as agents and pruners use it."""

import torch

from roomwalk.scout.acts import Act
from roomwalk.scout.lexicon import split_words
from roomwalk.scout.model import ScoutModel
from roomwalk.scout.policy import probabilities
from roomwalk.scout.search import Search
from roomwalk.world.geometry import SECTOR_COUNT
from roomwalk.world.observation import Observation

_ATTENDED_WORDS = 3


class Walker:
    """Show it each observation in turn. It need not be obeyed: it follows wherever it is led."""

    def __init__(self, model: ScoutModel, instruction: str) -> None:
        self._model = model
        self._words = split_words(instruction)
        self.can_read = model.lexicon.can_read(instruction)
        with torch.inference_mode():
            self._search = Search(model, [instruction])
        self.tree = self._search.trees[0]

    def weigh(self, observation: Observation) -> dict[Act, float]:
        """The probability of each act that is open from here."""
        if observation.viewpoint not in self.tree.places:
            with torch.inference_mode():
                self._search.arrive({0: observation})
        return probabilities(self._model, self.tree.open_options(observation.viewpoint))

    def score(self, observation: Observation) -> list[float]:
        """As a pruner: for each sector, the chance that a move from here should go that way."""
        chances = self.weigh(observation)
        scores = [0.0] * SECTOR_COUNT
        for each in observation.candidates:
            scores[each.sector] += chances.get(Act(each.id, stop=False), 0.0)
        total = sum(scores) or 1.0
        return [score / total for score in scores]

    def attended_words(self, viewpoint: str) -> dict[Act, list[str]]:
        """For each option of a place, the words that it attended to most, in their order."""
        options = self.tree.places[viewpoint].options
        attention = self._search.verdicts[options[0].row[0]].attention.mean(0).tolist()
        words = [index for index, word in enumerate(self._words) if word.isalnum()]
        attended = {}
        for option, weights in zip(options, attention, strict=True):
            read = [index for index in words if index < len(weights)]
            best = sorted(read, key=weights.__getitem__)[-_ATTENDED_WORDS:]
            attended[Act(option.viewpoint, option.is_stop)] = [self._words[i] for i in sorted(best)]
        return attended
