"""What only weights of formats 1 and 2 need, so that they walk as they did when they were stored.

Format 1 has fewer inputs, and no legs, rooms or place scorer. Format 2 has a rule for each of five
cases. It may also hold a first generation of networks, which vote only on what a classifier takes
for one whole route.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from roomwalk.arrays import NUMPY, Array, Lstm, Weights
from roomwalk.scout.lexicon import WORD_SIZE, Lexicon, padded
from roomwalk.scout.network import Network
from roomwalk.scout.policy import Rule
from roomwalk.weights.layout import checked_weights, linear_layout, lstm_layout

CLASSIFIER = "route_classifier/"
_CLASSIFIER_LAYOUT = (
    linear_layout("words", WORD_SIZE, 32)
    | lstm_layout("reader", 32, 48)
    | linear_layout("out", 48 + 1, 1)
)
_USUAL_WORDS = 30
_WHOLE_ROUTE_ABOVE = 0.3
_FORMAT_1_MOVE_PENALTY = 0.45
_READER_WEIGHT = re.compile(r"(reader\.\w+\.)(\d+)(\..+)")
"""The LSTMs' weights alone are stored apart for each member, whose number is in their name."""


class _Rules(NamedTuple):
    with_scale: Rule
    with_no_scale: Rule
    on_a_map: Rule
    on_a_map_with_no_scale: Rule
    on_a_whole_route: Rule


class Case(NamedTuple):
    instruction: str
    is_goal: bool
    has_map: bool
    has_scale: bool


def format_1_rule(about: Mapping[str, Any]) -> Rule:
    return Rule(_FORMAT_1_MOVE_PENALTY, temperature=float(about["temperature"]))


@dataclass(frozen=True, eq=False)
class Format2:
    lexicon: Lexicon
    network: Network
    rules: _Rules
    classifier: Weights
    """Empty where there is only one generation."""

    @classmethod
    def of(
        cls, lexicon: Lexicon, network: Network, classifier: Weights, about: Mapping[str, Any]
    ) -> "Format2":
        temperature = float(about["temperature"])
        rules = [
            Rule(*map(float, row))._replace(temperature=temperature) for row in about["doubts"]
        ]
        classifier = classifier and checked_weights(_CLASSIFIER_LAYOUT, classifier)
        return cls(lexicon, network, _Rules(*rules), classifier)

    def choose(self, cases: Sequence[Case]) -> list[tuple[Network, Rule]]:
        rules, chosen = self.rules, []
        for case, is_whole in zip(cases, self._sound_whole(cases), strict=True):
            if case.has_map:
                rule = rules.on_a_map if case.has_scale else rules.on_a_map_with_no_scale
                chosen.append((self._second_generation, rule))
            elif is_whole and case.has_scale and not case.is_goal:
                chosen.append((self.network, rules.on_a_whole_route))
            else:
                rule = rules.with_scale if case.has_scale else rules.with_no_scale
                chosen.append((self._second_generation, rule))
        return chosen

    @cached_property
    def _second_generation(self) -> Network:
        config = self.network.config
        first, weights = config.members // 2 if self.classifier else 0, {}
        for name, values in self.network.weights.items():
            if not (reader := _READER_WEIGHT.fullmatch(name)):
                weights[name] = values[first:]
            elif int(reader[2]) >= first:
                weights[f"{reader[1]}{int(reader[2]) - first}{reader[3]}"] = values
        config = config.model_copy(update={"members": config.members - first})
        return replace(self.network, config=config, weights=weights)

    def _sound_whole(self, cases: Sequence[Case]) -> Array:
        """All false, without reading them, where no case could use the answer."""
        weights = self.classifier
        if not weights or all(case.has_map or case.is_goal for case in cases):
            return np.zeros(len(cases), bool)
        sentences = [self.lexicon.read_instruction(case.instruction) for case in cases]
        tokens, lengths = padded(sentences), np.array([len(sentence) for sentence in sentences])
        vectors = self.lexicon.arrays["instruction_vectors"][tokens.ravel()]
        words = NUMPY.linear(weights, "words", vectors)
        rows = np.arange(tokens.size).reshape(tokens.shape)
        (read,) = NUMPY.lstm([Lstm.named(weights, "reader")], words[None], rows)
        last = read[np.arange(len(sentences)), lengths - 1]
        log_lengths = np.log(lengths[:, None] / _USUAL_WORDS).astype(np.float32)
        log_odds = NUMPY.linear(weights, "out", np.hstack([last, log_lengths]))[:, 0]
        return NUMPY.sigmoid(log_odds) > _WHOLE_ROUTE_ABOVE
