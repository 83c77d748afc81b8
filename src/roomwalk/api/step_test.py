"""A cheap way to choose an agent and a model, before paying for a whole split."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

from roomwalk.agents.base import Agent
from roomwalk.api.agents import agent_spec, load_navigator
from roomwalk.api.options import RunOptions
from roomwalk.api.selection import select_episodes
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.runner import run_episodes
from roomwalk.evaluation.step_test import LedRolloutFactory, StepTest, accuracies
from roomwalk.llm.chat import ChatModel, Usage
from roomwalk.progress import Progress

_EPISODES = 40  # About 240 steps of R2R.
_MOST_ERRORS = 10


def step_test(
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    agent: str | type[Agent] | None = None,
    model: str | ChatModel | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    config: str | Path | None = None,
    sample: int | None = None,
    seed: int | None = None,
    concurrency: int | None = None,
) -> StepTest:
    """How often the agent chooses the reference move, at every step of `sample` episodes.

    It writes no run folder. Called again, it takes the replies so far from the reply cache.
    """
    options = RunOptions.of(locals())
    options = options.changed(sample=options.sample or _EPISODES)
    spec = agent_spec(options)
    chosen = select_episodes(options, spec.agent.needs_text)
    if not (usable := [each for each in chosen.episodes if each.has_goal]):
        raise InputError(f"{chosen.name}: has no reference paths. Choose a split such as val_seen.")
    # One limit for all, so that it tells nothing of a path, and never forces a stop.
    max_steps = max(chosen.max_steps, *(len(each.path) + 1 for each in usable))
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
            if len(errors) == min(_MOST_ERRORS, len(usable)):
                raise RoomwalkError(f"Stopped after {len(errors)} errors. The last: {errors[-1]}")
            progress.advance()
    return StepTest(
        title=f"{' with '.join(filter(None, [spec.name, spec.model_name]))}, {chosen.name}",
        episodes=len(scored),
        accuracy=accuracies(scored),
        invalid_replies=sum(step.choice is None for each in scored for step in each.steps),
        errors=errors,
        usage=usage,
        cached_usage=cached,
        cost=spec.prices.cost(usage - cached),
    )
