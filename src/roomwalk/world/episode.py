"""One instruction to follow. Agents never receive this type: it holds the answer."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from roomwalk.errors import InputError
from roomwalk.world.benchmarks import R2R, Benchmark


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
        order = [each for draw in zip_longest(*by_route.values()) for each in draw if each]
        offset = rng.random()
        turn |= {each.instr_id: (rank + offset) / len(order) for rank, each in enumerate(order)}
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
