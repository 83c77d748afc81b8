"""The step test: how often an agent chooses the reference move, when led along that path.

Whatever it decides, it next finds itself one viewpoint further on. So it knows the path behind it,
and nothing of the path ahead.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, fields
from statistics import fmean

from roomwalk.agents.parts.history import LedObservation
from roomwalk.agents.parts.parsing import FINISHED
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.loading import agent_spec, leaks, load_navigator
from roomwalk.evaluation.marks import Mark
from roomwalk.evaluation.options import StepTestOptions
from roomwalk.evaluation.records import EpisodeRecord, Step
from roomwalk.evaluation.rollout import OnStep, Rollout, RolloutFactory
from roomwalk.evaluation.runner import run_episodes
from roomwalk.evaluation.selection import select_episodes
from roomwalk.evaluation.statistics import Interval, rate_interval
from roomwalk.evaluation.unanswered import MOST_UNANSWERED, is_answered, no_valid_action
from roomwalk.llm.chat import Usage
from roomwalk.progress import Progress
from roomwalk.world.env import BuildingEnv, Env, Walk
from roomwalk.world.episode import Episode
from roomwalk.world.observation import Observation

_EPISODES = 40  # About 240 steps of R2R.
_MOST_ERRORS = 10


class _LedEnv(BuildingEnv):
    def observe(self) -> Observation:
        seen = super().observe()
        return LedObservation(**{field.name: getattr(seen, field.name) for field in fields(seen)})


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


class LedRolloutFactory(RolloutFactory):
    def __call__(
        self,
        episode: Episode,
        on_step: OnStep | None = None,
        earlier_walks: Sequence[Sequence[str]] = (),
    ) -> Rollout:
        env = _LedEnv(self.data.building(episode.scan), episode.start, episode.heading)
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
    marks: Sequence[Mark] = ()


def accuracies(records: Sequence[EpisodeRecord]) -> dict[str, dict[str, Accuracy]]:
    steps = [
        (step, right, (record.scan, *record.reference))
        for record in records
        for step, right in zip(record.steps, [*record.reference[1:], None], strict=True)
    ]
    kinds: dict[str, Sequence[tuple[Step, str | None, tuple[str, ...]]]] = {
        "moves": [(step, right, path) for step, right, path in steps if right is not None],
        "stops": [(step, right, path) for step, right, path in steps if right is None],
        "all": steps,
    }
    table: dict[str, dict[str, Accuracy]] = {}
    for kind, some in kinds.items():
        paths = [path for _, _, path in some]
        scores = [_scores(step, right) for step, right, _ in some]
        for chooser in scores[0] if scores else ():
            percents = [100 * by_chooser[chooser] for by_chooser in scores]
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


def run_step_test(options: StepTestOptions) -> StepTest:
    if not (options.limit or options.sample):
        options = options.changed(sample=_EPISODES)
    spec = agent_spec(options)
    chosen = select_episodes(options, spec.agent.needs_text)
    if not (usable := [episode for episode in chosen.episodes if episode.has_goal]):
        raise InputError(f"{chosen.name}: has no reference paths. Choose a split such as val_seen.")
    # One limit for all, so that it tells nothing of a path, and never forces a stop.
    max_steps = max(chosen.max_steps, *(len(episode.path) + 1 for episode in usable))
    navigator = load_navigator(spec, options, chosen)
    rollouts = LedRolloutFactory(navigator, chosen.data, options.seed, max_steps)
    scored: list[EpisodeRecord] = []
    errors: list[str] = []
    usage = cached = Usage()
    with (
        Progress("Episodes", len(usable)) as progress,
        closing(run_episodes(rollouts, usable, options.concurrency)) as records,
    ):
        for record in records:
            usage, cached = usage + record.usage, cached + record.cached_usage
            if record.error:
                errors.append(f"{record.instr_id}: {record.error}")
            else:
                scored.append(record)
                latest = scored[-MOST_UNANSWERED:]
                is_enough = len(latest) == min(MOST_UNANSWERED, len(usable))
                if is_enough and not any(map(is_answered, latest)):
                    raise no_valid_action(record)
            if len(errors) == min(_MOST_ERRORS, len(usable)):
                raise RoomwalkError(f"Stopped after {len(errors)} errors. The last: {errors[-1]}")
            progress.advance()
    return StepTest(
        title=f"{' with '.join(filter(None, [spec.name, spec.model_name]))}, {chosen.name}",
        episodes=len(scored),
        accuracy=accuracies(scored),
        invalid_replies=sum(step.choice is None for record in scored for step in record.steps),
        errors=errors,
        usage=usage,
        cached_usage=cached,
        cost=navigator.budget.cost,
        marks=[*leaks(navigator.prepared, usable), *chosen.marks],
    )
