"""The third stage: fitting the place scorer, on whole buildings and on parts of them."""

import math
import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from roomwalk.arrays import Floats
from roomwalk.data.folder import DataFolder
from roomwalk.evaluation.metrics import success_radius
from roomwalk.progress import Progress
from roomwalk.scout.lexicon import Lexicon
from roomwalk.scout.place_index import PlaceIndex
from roomwalk.scout.place_scorer import PlaceScorer, place_scorer_layout
from roomwalk.storage import fingerprint
from roomwalk.training.checkpoints import Checkpoint
from roomwalk.training.scout.commands import Commands, Goal, return_wording
from roomwalk.training.scout.examples import Variations
from roomwalk.training.scout.labels import Labels
from roomwalk.training.scout.vocabulary import lexicon_fingerprint
from roomwalk.training.torch_ops import TorchOps, as_numpy, trainable
from roomwalk.weights.layout import initial_weights
from roomwalk.world.episode import Episode
from roomwalk.world.graph import Routes

_BATCH_SIZE = 24
_STYLES = {"whole": 0.75, "sentences": 0.1, "lists": 0.15}
_KINDS = {
    "reverie": 0.32,
    "made": 0.15,
    "floor": 0.07,
    "phrase": 0.12,
    "missing": 0.08,
    "route": 0.14,
    "opening": 0.08,
    "other": 0.04,
}
_GOAL_KINDS = ("reverie", "made", "floor", "phrase", "missing")
_PARTLY_KNOWN = 0.3
_NEARER_METRES = 12.0
"""Of several right places, one that is this much further counts for 1/e as much."""


def fit_place_scorer(
    data: DataFolder,
    episodes: Sequence[Episode],
    labels: Labels,
    lexicon: Lexicon,
    steps: int,
    seed: int,
) -> tuple[PlaceScorer, Checkpoint]:
    """It takes minutes, so its checkpoint is saved only at the end."""
    torch.manual_seed(seed)
    weights = trainable(initial_weights(place_scorer_layout(lexicon), seed))
    learned = data.fingerprint([*episodes, *labels.goals])
    key = fingerprint(learned, str(labels.rooms), lexicon_fingerprint(lexicon), f"{steps}/{seed}")
    checkpoint = Checkpoint.named(key, [weights], [])
    if checkpoint.restore() is None:
        rng, scorer = random.Random(seed), PlaceScorer(lexicon, weights, TorchOps())
        batches = _Batches(data, episodes, labels, lexicon)
        optimiser = torch.optim.AdamW(weights.values(), 3e-3, weight_decay=0.1, fused=True)
        with Progress("Training the place scorer", steps) as progress:
            for step in range(1, steps + 1):
                done = step / (steps + 1)
                optimiser.param_groups[0]["lr"] = 3e-3 * min(done / 0.03, 1, (1 - done) / 0.7)
                optimiser.zero_grad()
                batches.loss(scorer, rng).backward()
                torch.nn.utils.clip_grad_norm_(weights.values(), 2)
                optimiser.step()
                progress.advance()
        checkpoint.save({})
    return PlaceScorer(lexicon, as_numpy(weights)), checkpoint


class _Batches:
    """Each is of one building."""

    def __init__(
        self, data: DataFolder, episodes: Sequence[Episode], labels: Labels, lexicon: Lexicon
    ) -> None:
        self._data, self._lexicon, self._episodes = data, lexicon, episodes
        self._routes: dict[str, list[Episode]] = defaultdict(list)
        self._goals: dict[str, list[Episode]] = defaultdict(list)
        for by_scan, source in ((self._routes, episodes), (self._goals, labels.goals)):
            for episode in source:
                by_scan[episode.scan].append(episode)
        self._commands = {
            scan: Commands(data.building(scan), labels.rooms.get(scan, {})) for scan in self._routes
        }
        self._variations = Variations(data)
        self._index = cache(self._new_index)

    def loss(self, scorer: PlaceScorer, rng: random.Random) -> Tensor:
        scan = rng.choice(self._episodes).scan
        (style,) = rng.choices(list(_STYLES), list(_STYLES.values()))
        index = self._index(scan, style)
        kinds = rng.choices(list(_KINDS), list(_KINDS.values()), k=_BATCH_SIZE)
        commands, traits, known, targets, is_goal = [], [], [], [], []
        for kind in kinds:
            start, goal, kind = self._draw(scan, kind, rng)
            routes = Routes(index.edges, start)
            is_known = _known_places(index, routes, goal, rng)
            commands.append(goal.command)
            traits.append(index.traits(start, routes, has_scale=rng.random() > 0.08))
            known.append(is_known)
            targets.append(_target(index, routes, goal, is_known))
            is_goal.append(kind in _GOAL_KINDS)
            if kind in ("opening", "other"):  # Where these lead is the other network's to say.
                targets[-1][:] = 1
        masks = np.array(known)
        scores, log_odds = scorer.scores(index, commands, np.array(traits), masks, np.all(masks, 1))
        right = scores + torch.from_numpy(np.array(targets)).log()
        wrong_kind = binary_cross_entropy_with_logits(log_odds, torch.tensor(is_goal).float())
        wrong_place: Tensor = (scores.logsumexp(1) - right.logsumexp(1)).mean()
        return wrong_place + wrong_kind

    def _draw(self, scan: str, kind: str, rng: random.Random) -> tuple[str, Goal, str]:
        """The start, the command, and the kind that it turned out to be."""
        commands, graph = self._commands[scan], self._data.graph(scan)
        start, route = rng.choice(commands.viewpoints), rng.choice(self._routes[scan])
        if kind == "reverie" and self._goals[scan]:
            episode = rng.choice(self._goals[scan])
            # REVERIE starts 4 to 6 moves from the goal, and a user starts anywhere.
            start = episode.start if rng.random() < 0.75 else start
            return start, Goal(episode.instruction, episode.goal_viewpoints or ()), kind
        if kind == "route":
            apart = graph.distances_from(route.path[-1], commands.viewpoints)
            near = zip(commands.viewpoints, apart, strict=True)
            ends = tuple(place for place, metres in near if metres < success_radius(graph))
            return route.start, Goal(route.instruction, ends), kind
        if kind == "opening":
            clauses = re.split(r"(?=[.,]| and | then )", route.instruction)
            return start, Goal("".join(clauses[: rng.randint(1, 3)]), ()), kind
        if kind == "other":
            made = commands.episode(rng)
            if made.goal_viewpoints:
                made = replace(made, instruction=f"{made.instruction} {return_wording(rng)}")
            return start, Goal(made.instruction, ()), kind
        goal = None
        if kind == "phrase":
            goal = commands.phrase_goal(self._commands[rng.choice(self._episodes).scan], rng)
        elif kind == "missing":
            goal = commands.missing_goal(rng)
        elif kind == "floor":
            goal = commands.floor_goal(start, rng)
        return start, goal or commands.goal(start, rng, in_more_words=True), "made"

    def _new_index(self, scan: str, style: str) -> PlaceIndex:
        building = self._variations.building(scan, style, False)
        return PlaceIndex(
            self._lexicon, [building.observe(viewpoint, 0) for viewpoint in building.scenes]
        )


def _known_places(index: PlaceIndex, routes: Routes, goal: Goal, rng: random.Random) -> list[bool]:
    """All of them, or those that a search might have passed."""
    if rng.random() > _PARTLY_KNOWN:
        return [True] * len(index.viewpoints)
    nearest = sorted(routes.lengths, key=routes.length)
    ends = rng.choices(nearest[:40], k=rng.randint(1, 3))
    if goal.viewpoints and rng.random() < 0.45:
        ends[0] = rng.choice(goal.viewpoints)
    passed = {nearest[0], *(place for end in ends for place in routes.to(end))}
    return [place in passed for place in index.viewpoints]


def _target(index: PlaceIndex, routes: Routes, goal: Goal, is_known: Sequence[bool]) -> Floats:
    """How right each place is, and then "none of them"."""
    right = set(goal.viewpoints)
    metres = [
        min(routes.length(place), 100) if known and place in right else math.inf
        for place, known in zip(index.viewpoints, is_known, strict=True)
    ]
    metres.append(0 if min(metres) == math.inf else math.inf)
    return np.array([math.exp(-distance / _NEARER_METRES) for distance in metres], np.float32)
