"""One instruction to follow, and the benchmark that judges it. Agents never receive these."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest
from pathlib import Path
from typing import ClassVar

from roomwalk.errors import InputError
from roomwalk.world.graph import Graph
from roomwalk.world.robot import Pose


@dataclass(frozen=True)
class Benchmark:
    """The defaults are R2R's; data/benchmarks.py has all the others."""

    name: ClassVar[str] = "R2R"
    max_steps: ClassVar[int] = 15
    success_metres: ClassVar[float] = 3.0
    """A walk succeeds strictly nearer than this to the path's end. Also nDTW's and CLS's scale."""
    leading_metrics: ClassVar[tuple[str, ...]] = ("sr", "spl")
    caveat: ClassVar[str | None] = None
    """How its official scores differ from ours. Shown and stored with every score."""
    advice: ClassVar[str | None] = None
    """What to know before a run."""
    wraps_headings: ClassVar[bool] = True
    """Its headings are within a full turn, and a larger one is refused."""
    other_keys: ClassVar[frozenset[str]] = frozenset(
        {"distance", "instrencoding", "instrencodings", "split"}
    )
    """The keys that its records have beside an episode's own, spelled as for `recognises`."""

    def recognises(self, record: Mapping[str, object], file: Path) -> bool:
        """Whether a record is one of its own. Keys are in lower case, with no underscores."""
        return True

    def as_r2r(self, record: dict[str, object]) -> dict[str, object]:
        """The record with R2R's keys: scan, path, heading, and pathid with instructions."""
        return record

    def goal_reader(
        self, folders: Sequence[Path]
    ) -> Callable[["Episode", Mapping[str, object]], "Episode"]:
        """Sets an episode's `goal_viewpoints` from its record, where distance is not the rule.

        One is made for each file of episodes. Other files that it needs are in `folders`.
        It raises LookupError, with the cause and the fix, if it cannot find a goal.
        """
        return lambda episode, record: episode

    def scoring_graph(self, graph: Graph) -> Graph:
        """With the edge lengths that its official scorer takes."""
        return graph

    def episode_id(self, predicted_id: str) -> str:
        """The episode that another tool's prediction is for."""
        return predicted_id

    def submission(
        self, episode: "Episode", path: Sequence[str], graph: Graph
    ) -> dict[str, dict[str, object]]:
        """A walk's entry in each file of a submission, by the file's name."""
        headings = [episode.heading, *(graph.heading_after(*move) for move in pairwise(path))]
        trajectory = [
            [viewpoint, round(math.radians(heading), 4), 0.0]
            for viewpoint, heading in zip(path, headings, strict=True)
        ]
        return {SUBMISSION: {"instr_id": episode.instr_id, "trajectory": trajectory}}


R2R = Benchmark()
SUBMISSION = "submission.json"


@dataclass(frozen=True, slots=True)
class Episode:
    instr_id: str
    scan: str
    instruction: str
    heading: float
    """Degrees."""
    path: tuple[str, ...]
    """The reference path, or the start alone where the goal is withheld."""
    benchmark: Benchmark = field(default=R2R, compare=False, repr=False)
    goal_viewpoints: tuple[str, ...] | None = None
    """Where a walk succeeds, if they are listed. Otherwise it succeeds near the path's end."""
    pose: Pose | None = field(default=None, compare=False)
    """Where a robot really starts. `start` is then the nearest viewpoint."""

    @property
    def start(self) -> str:
        return self.path[0]

    @property
    def has_goal(self) -> bool:
        return len(self.path) > 1 or self.goal_viewpoints is not None

    @property
    def route(self) -> tuple[str, ...]:
        """Equal for instructions that describe one path, whatever their ids."""
        return (self.scan, *self.path)


def spread_sample(episodes: Sequence[Episode], count: int, seed: int) -> list[Episode]:
    """A seeded sample that holds each building in proportion to its episodes.

    Within a building no path is drawn twice until all have been drawn once. A larger sample
    with the same seed contains the smaller one.
    """
    rng = random.Random(seed)
    routes: dict[str, dict[tuple[str, ...], list[Episode]]] = defaultdict(dict)
    for episode in rng.sample(episodes, len(episodes)):
        routes[episode.scan].setdefault(episode.route, []).append(episode)
    turn: dict[str, float] = {}
    for by_route in routes.values():
        order = [episode for draw in zip_longest(*by_route.values()) for episode in draw if episode]
        offset = rng.random()
        turn |= {episode.instr_id: (n + offset) / len(order) for n, episode in enumerate(order)}
    chosen = set(sorted(turn, key=turn.__getitem__)[:count])
    return [episode for episode in episodes if episode.instr_id in chosen]


def hold_out_buildings(
    episodes: Sequence[Episode], count: int
) -> tuple[list[Episode], list[Episode]]:
    """The episodes to learn from, and those of `count` buildings kept aside. Always the same."""
    scans = sorted({episode.scan for episode in episodes})
    if count >= len(scans):
        raise InputError(
            f"Cannot hold out {count} of {len(scans)} buildings. Set held_out_buildings lower."
        )
    held = set(random.Random(1).sample(scans, count))
    return (
        [episode for episode in episodes if episode.scan not in held],
        [episode for episode in episodes if episode.scan in held],
    )
