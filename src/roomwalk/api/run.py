"""Running an agent on a set of episodes, or on one instruction, in stored buildings."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, overload

from roomwalk.agents.base import Agent
from roomwalk.api.agents import agent_spec, load_navigator
from roomwalk.api.evaluation import Evaluation
from roomwalk.api.options import RunOptions
from roomwalk.api.selection import select_episodes, select_instruction
from roomwalk.cluster import uses_ray
from roomwalk.errors import InputError
from roomwalk.evaluation.estimate import Estimate, estimate_run
from roomwalk.evaluation.rollout import OnStep
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.run_writer import (
    fresh_folder,
)
from roomwalk.llm.chat import ChatModel
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)


@overload
def run(*, repeats: None = None, **options: Any) -> Run: ...
@overload
def run(*, repeats: int, **options: Any) -> list[Run]: ...
def run(  # type: ignore[misc]
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    buildings: str | Sequence[str] | None = None,
    ids: str | Sequence[str] | None = None,
    failed_in: Run | str | Path | None = None,
    agent: str | type[Agent] | None = None,
    model: str | ChatModel | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    config: str | Path | None = None,
    map: Literal["unknown", "known"] | None = None,
    limit: int | None = None,
    sample: int | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    repeats: int | None = None,
    concurrency: int | None = None,
    budget: float | None = None,
    engine: str | None = None,
    out: str | Path | None = None,
    resume_anyway: bool | None = None,
    on_step: OnStep | None = None,
) -> Run | list[Run]:
    """Evaluate an agent, as `roomwalk run` does. Called again, it goes on where it stopped.

    With `repeats`, it gives a list with a run for each seed.
    """
    options = RunOptions.of(locals())
    runs = run_with(options, on_step)
    return runs if options.repeats else runs[0]


def estimate(
    *,
    data: str | Path | None = None,
    split: str | None = None,
    episodes: str | Path | None = None,
    buildings: str | Sequence[str] | None = None,
    ids: str | Sequence[str] | None = None,
    failed_in: Run | str | Path | None = None,
    agent: str | type[Agent] | None = None,
    model: str | ChatModel | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    config: str | Path | None = None,
    map: Literal["unknown", "known"] | None = None,
    limit: int | None = None,
    sample: int | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    repeats: int | None = None,
) -> Estimate:
    """The calls, tokens and cost of that `run`, without loading or calling its language model."""
    return estimate_with(RunOptions.of(locals()))


def go(
    instruction: str,
    *,
    data: str | Path | None = None,
    start: str | None = None,
    heading: float = 0.0,
    agent: str | type[Agent] | None = None,
    model: str | ChatModel | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    config: str | Path | None = None,
    map: Literal["unknown", "known"] | None = None,
    seed: int | None = None,
    max_steps: int | None = None,
    out: str | Path | None = None,
    on_step: OnStep | None = None,
) -> Run:
    """Follow one instruction from a viewpoint, facing `heading` degrees clockwise from north.

    The map is known by default, to an agent that can use one.
    """
    options = RunOptions.of(locals())
    spec = agent_spec(options)
    spec.require_no_reference()
    chosen = select_instruction(options.data, instruction, start, heading)
    options = options.changed(
        map=options.map or ("known" if spec.agent.uses_map else "unknown"),
        out=options.out or fresh_folder("go"),
    )
    return Evaluation.load(spec, options, chosen).run(on_step)


def run_with(options: RunOptions, on_step: OnStep | None = None) -> list[Run]:
    """One run or, with `repeats`, one for each seed."""
    spec = agent_spec(options)
    if uses_ray(options.engine) and on_step:
        raise InputError("--watch cannot follow episodes on a cluster. Drop it, or --engine ray.")
    chosen = select_episodes(options, spec.agent.needs_text)
    _advise(chosen.episodes, options.max_steps or chosen.max_steps)
    evaluation = Evaluation.load(spec, options, chosen)
    if not options.repeats:
        return [evaluation.run(on_step)]
    if spec.model and not spec.model_settings.sampling_temperature:
        log.warning("At temperature 0 the repeats will hardly differ. Add --set temperature=0.6.")
    runs: list[Run] = []
    for seed in range(options.seed, options.seed + options.repeats):
        log.info(f"Repeat {len(runs) + 1} of {options.repeats}, with seed {seed}")
        repeat = options.changed(seed=seed, out=evaluation.folder / f"seed-{seed}")
        spent = sum(each.metrics.cost or 0 for each in runs)
        runs.append(replace(evaluation, options=repeat).run(on_step, spent))
    return runs


def estimate_with(options: RunOptions) -> Estimate:
    spec = agent_spec(options)
    chosen = select_episodes(options, spec.agent.needs_text)
    evaluation = Evaluation(load_navigator(spec, options, chosen, dry_run=True), options, chosen)
    return estimate_run(evaluation.rollouts, chosen.episodes, options.repeats or 1)


def _advise(episodes: Sequence[Episode], max_steps: int) -> None:
    """Said before anything is loaded or paid for."""
    for benchmark in dict.fromkeys(episode.benchmark for episode in episodes):
        if benchmark.advice:
            log.info(benchmark.advice)
        if benchmark.caveat:
            log.warning(benchmark.caveat)
    if aimless := sum(not episode.has_goal for episode in episodes):
        log.info(f"{aimless} of the {len(episodes)} episodes have no goal, and are not scored.")
    if longer := sum(len(episode.path) > max_steps for episode in episodes):
        log.warning(
            f"The reference paths of {longer} episodes take more than {max_steps} steps, counting "
            "the stop. Raise --max-steps to let an agent follow them."
        )
