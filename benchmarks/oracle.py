"""A stand-in for a model that knows the way. It peeks into the harness, so it never navigates."""

import random
from collections.abc import Mapping
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from roomwalk.agents.parts.conversation import Conversation
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.evaluation.rollout import Rollout, RolloutFactory
from roomwalk.llm.chat import ChatModel, Reply, Usage


def right_option(stood_at, reference):
    """The viewpoint after the furthest one reached on the reference path, or a stop at its end."""
    furthest = max(index for index, each in enumerate(reference) if each in stood_at)
    if furthest < len(reference) - 1:
        return reference[furthest + 1]
    return FINISHED if stood_at[-1] == reference[-1] else f"{FINISHED} at {reference[-1]}"


class Oracle:
    """Follows one episode at a time, inside `watching`."""

    @contextmanager
    def watching(self):
        def spy(owner, name, note):
            original = getattr(owner, name)

            def spied(*arguments, **keywords):
                note(*arguments)
                return original(*arguments, **keywords)

            return patch.object(owner, name, spied)

        with ExitStack() as spies:
            spies.enter_context(spy(RolloutFactory, "__call__", self._note_episode))
            spies.enter_context(spy(Rollout, "step", self._note_place))
            spies.enter_context(spy(Conversation, "choose", self._note_labels))
            yield self

    def _note_episode(self, factory, episode, *_):
        self.episode, self._graph = episode, factory.data.graph(episode.scan)
        self._stood_at = []

    def _note_place(self, rollout):
        self._stood_at.append(rollout.walk.observation.viewpoint)

    def _note_labels(self, _conversation, _prompt, options):
        self._labels = options if isinstance(options, Mapping) else {}

    def best(self, choices):
        """The right choice or, if that is not offered, the one that ends nearest the goal."""
        right = right_option(self._stood_at, self.episode.path)

        def badness(choice):
            option = self._labels.get(choice, choice)
            end = self._stood_at[-1] if option == FINISHED else option.split(" at ")[-1]
            is_place = end in self._graph.links
            left = self._graph.distance(end, self.episode.path[-1]) if is_place else 3
            return option != right, option.startswith(FINISHED) and left >= 3, left

        return min(choices, key=badness)

    def reply(self, choice, wants_plan):
        """With a plan and a thought of the length that a capable model writes."""
        clauses = self.episode.instruction.replace(",", ".").split(".")
        plan = " ".join(f"{n}) {each.strip()}" for n, each in enumerate(filter(None, clauses), 1))
        thought = "The route does not end here, and this way fits the next part of the instruction."
        return f"Plan: {plan}\n" * wants_plan + f"Progress: 1\nThought: {thought}\nAction: {choice}"


class Simulated(ChatModel):
    """Right with a given probability, and otherwise picks any other option."""

    def __init__(self, oracle, accuracy):
        self._oracle, self._accuracy = oracle, accuracy

    def complete(self, request):
        rng, choice = random.Random(request.seed), self._oracle.best(request.choices)
        if rng.random() >= self._accuracy:
            choice = rng.choice([each for each in request.choices if each != choice] or [choice])
        return Reply(self._oracle.reply(choice, "Plan" in request.fields), usage=Usage(calls=1))
