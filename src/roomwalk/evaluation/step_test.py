"""The step test: how often an agent chooses the reference move, when led along that path.

Whatever it decides, it next finds itself one viewpoint further on. So it knows the path behind it,
and nothing of the path ahead.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from roomwalk.agents.parts.history import History
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.evaluation.records import EpisodeRecord, Step
from roomwalk.evaluation.rollout import OnStep, Rollout, RolloutFactory
from roomwalk.evaluation.statistics import Interval, rate_interval
from roomwalk.llm.chat import Usage
from roomwalk.world.env import BuildingEnv, Env, Walk
from roomwalk.world.episode import Episode


class _LedWalk(Walk):
    def __init__(self, env: Env, path: Sequence[str]) -> None:
        super().__init__(env, len(path))
        self._ahead = [[viewpoint] for viewpoint in reversed(path[1:])]

    def step(self, route: Sequence[str], stop: bool) -> bool:
        led = self._ahead.pop() if self._ahead else []
        super().step(led, stop=False)
        return list(route) == led


class _LedRollout(Rollout):
    def step(self) -> None:
        super().step()
        if self.end == "invalid_reply":  # A wrong answer like any other, so the walk goes on.
            self.walk.step((), stop=False)
            self.end = self.end if self.walk.is_over else None
        # Told that its move went astray, a model tries it again: one mistake would cost many steps.
        for kept in vars(self.agent).values():
            if isinstance(kept, History):
                kept.leave((self.walk.path[-1],))


class LedRolloutFactory(RolloutFactory):
    def __call__(self, episode: Episode, on_step: OnStep | None = None) -> Rollout:
        env = BuildingEnv(self.data.building(episode.scan), episode.start, episode.heading)
        return _LedRollout(
            episode,
            _LedWalk(env, episode.path),
            lambda: self.navigator.start_episode(episode, self.max_steps, self.seed),
            on_step=on_step,
        )


@dataclass(frozen=True)
class Accuracy:
    steps: int
    percent: float
    interval: Interval | None
    """95%, clustered by path. None with a single path, and for chance, which is exact."""

    def __str__(self) -> str:
        interval = " ({:.1f} to {:.1f})".format(*self.interval) if self.interval else ""
        return f"{self.percent:.1f}{interval}"


@dataclass(frozen=True)
class StepTest:
    title: str
    episodes: int
    accuracy: dict[str, dict[str, Accuracy]]
    """By `agent`, `frontal` or `chance`; then by `moves`, `stops` (the last steps) or `all`."""
    invalid_replies: int
    errors: list[str]
    """One for each episode that is left out because the model or the agent failed."""
    usage: Usage
    cached_usage: Usage
    cost: float | None
    """Of the calls that the reply cache did not answer."""


def accuracies(records: Sequence[EpisodeRecord]) -> dict[str, dict[str, Accuracy]]:
    steps = [
        (step, right, (record.scan, *record.reference))
        for record in records
        for step, right in zip(record.steps, [*record.reference[1:], None], strict=True)
    ]
    kinds = {
        "moves": [each for each in steps if each[1] is not None],
        "stops": [each for each in steps if each[1] is None],
        "all": steps,
    }
    table: dict[str, dict[str, Accuracy]] = {}
    for kind, some in kinds.items():
        paths = [path for _, _, path in some]
        scores = [_scores(step, right) for step, right, _ in some]
        for chooser in scores[0] if scores else ():
            percents = [100 * each[chooser] for each in scores]
            varies = chooser != "chance" and len(set(paths)) > 1
            interval = rate_interval(percents, paths) if varies else None
            table.setdefault(chooser, {})[kind] = Accuracy(len(some), fmean(percents), interval)
    return table


def _scores(step: Step, right: str | None) -> dict[str, float]:
    """`right` is None where the path ends. Of a longer route, the first move counts."""
    frontal = min(step.options, key=lambda option: abs(option.heading), default=None)
    return {
        "agent": step.route[0] == right if step.route else step.choice == FINISHED and not right,
        "frontal": (frontal.id if frontal else None) == right,
        "chance": 1 / (len(step.options) + 1),
    }
