"""What a run would cost, found by building its real prompts for a model that is never called."""

import math
import random
import re
from collections.abc import Sequence
from dataclasses import dataclass

from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.rollout import RolloutFactory
from roomwalk.llm.chat import ChatModel, Reply, Request, Usage
from roomwalk.world.episode import Episode, spread_sample

_SAMPLED_EPISODES = 30
_USUAL_MOVES = 5
_FILLER = (
    "The first part of the route is done, and the doorway ahead matches what the instruction "
    "describes next, so that is the way to go. Is there a door ahead? What room is this?"
)


@dataclass(frozen=True)
class Estimate:
    episodes: int
    direct: Usage
    """If every episode stops after as many moves as its reference path has."""
    longest: Usage
    """If none ever stops, and a thinking model uses all of its `thinking_tokens`."""
    direct_cost: float | None
    longest_cost: float | None
    prompt: str = ""
    """One of the prompts, as the model would get it."""


def rough_tokens(text: str) -> int:
    """Within about a tenth of common tokenizers on our prompts, whose ids are dear."""
    pieces = re.findall(r"[0-9a-f]{32}|[A-Za-z]{1,9}|\d{1,2}|\S|\n", text)
    return sum(24 if len(piece) == 32 else 1 for piece in pieces)


class _ScriptedModel(ChatModel):
    def __init__(self, moves: float, thinking_tokens: int) -> None:
        self._moves_left, self._thinking_tokens = moves, thinking_tokens

    def complete(self, request: Request) -> Reply:
        text = _FILLER
        if request.choices:
            ways = [choice for choice in request.choices if choice != FINISHED]
            stops = (self._moves_left <= 0 and FINISHED in request.choices) or not ways
            self._moves_left -= 1
            choice = FINISHED if stops else random.Random(request.seed).choice(ways)
            text = f"Thought: {text}\n" * bool(request.fields) + f"Action: {choice}"
        read = sum(rough_tokens(message.text) + 5 for message in request.messages)
        return Reply(text, usage=Usage(1, read, rough_tokens(text) + self._thinking_tokens))


def estimate_run(rollouts: RolloutFactory, episodes: Sequence[Episode], repeats: int) -> Estimate:
    """From a sample, scaled to all the episodes."""
    spec, sample = rollouts.navigator.spec, spread_sample(episodes, _SAMPLED_EPISODES, seed=0)
    size = len(episodes) * repeats

    def walked(episode: Episode, moves: float, thinking_tokens: int) -> EpisodeRecord:
        model = _ScriptedModel(moves * spec.choice_settings.votes, thinking_tokens)
        return rollouts.with_model(model)(episode).run()

    def scaled(records: Sequence[EpisodeRecord]) -> Usage:
        total = sum((record.usage for record in records), Usage())
        return Usage(*(round(count * size / len(sample)) for count in total.counts()))

    thinking_tokens = spec.model_settings.thinking_tokens * spec.model_settings.thinking
    short = [walked(episode, len(episode.path) - 1 or _USUAL_MOVES, 0) for episode in sample]
    direct = scaled(short)
    longest = scaled([walked(episode, math.inf, thinking_tokens) for episode in sample])
    prompt = next((step.prompt for record in short for step in record.steps if step.prompt), "")
    costs = spec.prices.cost(direct), spec.prices.cost(longest)
    return Estimate(size, direct, longest, *costs, prompt)
