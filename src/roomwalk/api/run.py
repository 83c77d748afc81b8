"""Running an agent on a set of episodes, or on one instruction, in stored buildings."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, overload

from roomwalk.agents.base import Agent
from roomwalk.agents.navigator import AgentSpec, Navigator
from roomwalk.api.agents import agent_spec, load_navigator
from roomwalk.api.options import RunOptions
from roomwalk.api.selection import Selection, select_episodes, select_instruction
from roomwalk.cluster import spread, uses_ray
from roomwalk.data.benchmarks import submission_files
from roomwalk.errors import InputError
from roomwalk.evaluation.estimate import Estimate, estimate_run
from roomwalk.evaluation.identity import Identity, run_config
from roomwalk.evaluation.records import EpisodeRecord, RunConfig
from roomwalk.evaluation.rollout import OnStep, RolloutFactory
from roomwalk.evaluation.run_folder import Run
from roomwalk.evaluation.run_writer import (
    RunWriter,
    default_folder,
    fresh_folder,
    refuse_foreign_folder,
    store,
    writing_run,
)
from roomwalk.evaluation.runner import Records, run_episodes, usual_concurrency
from roomwalk.evaluation.spending import MeteredModel, Spending
from roomwalk.evaluation.statistics import score_episodes
from roomwalk.llm.chat import ChatModel
from roomwalk.report.page import REPORT, write_report
from roomwalk.storage import write_text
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
    if spec.is_harness_check:
        raise InputError("The reference agent needs a reference path. Choose another --agent.")
    chosen = select_instruction(options.data, instruction, start, heading)
    options = options.changed(
        map=options.map or ("known" if spec.agent.uses_map else "unknown"),
        out=options.out or fresh_folder("go"),
    )
    return _evaluate(_load(spec, options, chosen), options, chosen, on_step)


def run_with(options: RunOptions, on_step: OnStep | None = None) -> list[Run]:
    """One run or, with `repeats`, one for each seed."""
    spec = agent_spec(options)
    if uses_ray(options.engine) and on_step:
        raise InputError("--watch cannot follow episodes on a cluster. Drop it, or --engine ray.")
    chosen = select_episodes(options, spec.agent.needs_text)
    _advise(chosen.episodes, options.max_steps or chosen.max_steps)
    navigator = _load(spec, options, chosen)
    if not options.repeats:
        return [_evaluate(navigator, options, chosen, on_step)]
    if spec.model and not spec.model_settings.sampling_temperature:
        log.warning("At temperature 0 the repeats will hardly differ. Add --set temperature=0.6.")
    parent = Path(options.out or _folder(_identity(navigator, options, chosen), options, chosen))
    runs: list[Run] = []
    for seed in range(options.seed, options.seed + options.repeats):
        log.info(f"Repeat {len(runs) + 1} of {options.repeats}, with seed {seed}")
        repeat = options.changed(seed=seed, out=parent / f"seed-{seed}")
        spent = sum(each.metrics.cost or 0 for each in runs)
        runs.append(_evaluate(navigator, repeat, chosen, on_step, spent))
    return runs


def estimate_with(options: RunOptions) -> Estimate:
    spec = agent_spec(options)
    chosen = select_episodes(options, spec.agent.needs_text)
    navigator = load_navigator(spec, options, chosen, dry_run=True)
    return estimate_run(_factory(navigator, options, chosen), chosen.episodes, options.repeats or 1)


def _load(spec: AgentSpec, options: RunOptions, chosen: Selection) -> Navigator:
    if options.out and not options.repeats:
        refuse_foreign_folder(Path(options.out))  # Before the wait for a model.
    return load_navigator(spec, options, chosen, with_model=options.engine != "ray")


def _evaluate(
    navigator: Navigator,
    options: RunOptions,
    chosen: Selection,
    on_step: OnStep | None,
    spent_elsewhere: float = 0.0,
) -> Run:
    identity = _identity(navigator, options, chosen)
    config, folder = identity.config, Path(options.out or _folder(identity, options, chosen))
    match = partial(identity.match, anyway=options.resume_anyway)
    with (
        writing_run(folder, config, match, options.resume_anyway) as writer,
        Spending(folder, navigator.spec.prices, options.budget, spent_elsewhere) as spending,
    ):
        spending.count_at_least(writer.outcomes.values())
        if writer.outcomes:
            log.info(f"Going on in {folder}: {len(writer.outcomes)} of {config.episodes} are done.")
        (folder / REPORT).unlink(missing_ok=True)  # It would be stale if this try stopped early.
        remaining = writer.remaining(chosen.episodes)
        if options.engine == "ray":
            records = _on_cluster(navigator.spec, options, chosen, config, remaining, spending)
        else:
            metered = navigator.model and MeteredModel(navigator.model, spending)
            start = _factory(replace(navigator, model=metered), options, chosen)
            records = run_episodes(start, remaining, options.concurrency, on_step)
        try:
            store(records, writer, spending, config.episodes, shown=not on_step)
        finally:
            _summarise(folder, config, chosen, writer, spending)
        write_report(Run(folder), chosen.data)
    return Run(folder)


def _factory(navigator: Navigator, options: RunOptions, chosen: Selection) -> RolloutFactory:
    max_steps = options.max_steps or chosen.max_steps
    return RolloutFactory(navigator, chosen.data, options.seed, max_steps, options.map == "known")


def _identity(navigator: Navigator, options: RunOptions, chosen: Selection) -> Identity:
    start = _factory(navigator, options, chosen)
    config = run_config(
        navigator,
        chosen.data.fingerprint(chosen.episodes),
        **options.model_dump(include={"limit", "sample", "seed", "buildings", "ids"}),
        **chosen.recorded,
        map=options.map or "unknown",
        max_steps=start.max_steps,
    )
    return Identity(config, start, chosen.episodes)


def _folder(identity: Identity, options: RunOptions, chosen: Selection) -> Path:
    if isinstance(options.model, ChatModel) and not options.model.revision:
        return fresh_folder("own_model")  # Nothing tells it from another of its class.
    name = (
        chosen.name + " known map" * (options.map == "known") + " repeats" * bool(options.repeats)
    )
    return default_folder(identity, name, options.resume_anyway)


def _summarise(
    folder: Path, config: RunConfig, chosen: Selection, writer: RunWriter, spending: Spending
) -> None:
    # In the episodes' own order, so that the files do not depend on which ended first.
    outcomes = writer.outcomes
    ended = [
        (each, outcomes[each.instr_id]) for each in chosen.episodes if each.instr_id in outcomes
    ]
    if config.map == "unknown":  # A leaderboard counts every metre searched.
        walks = [(each, outcome.path) for each, outcome in ended if outcome.end != "error"]
        for name, text in submission_files(walks, chosen.data.graph).items():
            write_text(folder / name, text)
    scored = [(episode, outcome.metrics) for episode, outcome in ended if outcome.metrics]
    absent = len(chosen.episodes) - len(ended)
    writer.write_metrics(score_episodes(chosen.data, scored, absent), spending)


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


def _on_cluster(
    spec: AgentSpec,
    options: RunOptions,
    chosen: Selection,
    config: RunConfig,
    episodes: Sequence[Episode],
    spending: Spending,
) -> Records:
    """Workers cannot reach paid.csv, so their calls are charged as each episode comes back."""
    set_up = partial(_set_up_worker, options, chosen, config, Path.cwd())
    per_worker = options.concurrency or usual_concurrency(spec.server)
    with closing(spread(set_up, episodes, per_worker)) as records:
        for _ in episodes:
            spending.check_budget()
            record = next(records)
            spending.charge(record.usage - record.cached_usage)
            yield record


def _set_up_worker(
    options: RunOptions, chosen: Selection, config: RunConfig, working_folder: Path
) -> Callable[[Episode], EpisodeRecord]:
    if working_folder.is_dir():  # Settings may hold relative paths.
        os.chdir(working_folder)
    navigator = load_navigator(agent_spec(options), options, chosen)
    here = _identity(navigator, options, chosen).config.fingerprints
    # A class that was sent over has no file here, so only what is read on each node is compared.
    sent = () if isinstance(options.agent, str) else navigator.spec.source
    if differing := [k for k, v in config.fingerprints.items() if here[k] != v and k not in sent]:
        raise InputError(
            f"A Ray node has other {' and '.join(differing)} than this machine. "
            "Give every node the same files and the same roomwalk."
        )
    start = _factory(navigator, options, chosen)
    return lambda episode: start(episode).run()
