"""A stand-in for a model that knows the way. It peeks into the harness, so it never navigates."""

import random
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

from roomwalk.agents.planner import PlannerPrompt
from roomwalk.evaluation.rollout import RolloutFactory
from roomwalk.llm.chat import ChatModel, Reply, Usage
from roomwalk.scout.acts import Act
from roomwalk.training.scout.teacher import right_act
from roomwalk.world.building import Building


class Oracle:
    """Follows one episode at a time, inside `watching`."""

    @contextmanager
    def watching(self):
        def spy(owner, name, note):
            original = getattr(owner, name)

            def spied(*arguments):
                note(*arguments)
                return original(*arguments)

            return patch.object(owner, name, spied)

        self._stood_at = []
        with ExitStack() as spies:
            spies.enter_context(spy(RolloutFactory, "__call__", self._note_episode))
            spies.enter_context(spy(Building, "observe", self._note_place))
            spies.enter_context(spy(PlannerPrompt, "_ask_once", self._note_labels))
            yield self

    def _note_episode(self, factory, episode, *_):
        self.episode, self._graph = episode, factory.data.graph(episode.scan)
        self._stood_at, self._labels = [], {}

    def _note_place(self, _building, viewpoint, _heading):
        self._stood_at.append(viewpoint)

    def _note_labels(self, _prompt, _observation, labels, _is_last):
        self._labels = labels

    def best(self, choices):
        """The right choice or, if that is not offered, the one that ends nearest the goal."""
        acts = {each: self._labels.get(each, Act(each, False)) for each in choices}
        acts["finished"] = Act(self._stood_at[-1], True)
        right = right_act(self._stood_at, self.episode.path)

        def badness(choice):
            left = self._graph.distance(acts[choice].viewpoint, self.episode.path[-1])
            return acts[choice] != right, acts[choice].stop and left >= 3, left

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
            choice = rng.choice([each for each in request.choices if each != choice])
        return Reply(self._oracle.reply(choice, "Plan" in request.fields), usage=Usage(calls=1))
