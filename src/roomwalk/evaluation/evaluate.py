"""An agent on a set of episodes, from a command's options to the finished run folder."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from roomwalk.agents.parts.navigator import AgentSpec, Navigator
from roomwalk.cluster import spread, uses_ray
from roomwalk.data.benchmarks import submission_files
from roomwalk.data.folder import DataFolder
from roomwalk.errors import InputError
from roomwalk.evaluation.estimate import Estimate, estimate_run
from roomwalk.evaluation.identity import Identity, run_config
from roomwalk.evaluation.loading import agent_spec, leaks, load_navigator
from roomwalk.evaluation.marks import Mark, sampled_repeats
from roomwalk.evaluation.options import GoOptions, RunOptions
from roomwalk.evaluation.records import EpisodeRecord
from roomwalk.evaluation.rollout import RolloutFactory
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
from roomwalk.evaluation.selection import Selection, select_episodes, select_instruction
from roomwalk.evaluation.spending import Spending, count_earlier, recording_spending
from roomwalk.evaluation.statistics import score_episodes
from roomwalk.llm.budget import Budget
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.cluster_budget import on_cluster
from roomwalk.storage import write_text
from roomwalk.world.episode import Episode
from roomwalk.world.robot import Pose

log = logging.getLogger(__name__)

WriteReport = Callable[[Run, DataFolder], object]
_REPEATS_TEMPERATURE = 0.6


def run_with(
    options: RunOptions, write_report: WriteReport, budget: Budget | None = None
) -> list[Run]:
    """One run or, with `repeats`, one for each seed. A sweep gives all its rows one `budget`."""
    spec = agent_spec(options)
    if uses_ray(options.engine) and options.on_step:
        raise InputError("--watch cannot follow episodes on a cluster. Drop it, or --engine ray.")
    chosen = select_episodes(options, spec.agent.needs_text)
    if options.repeats and _needs_a_temperature(spec, options.repeats):
        sampling = {"temperature": _REPEATS_TEMPERATURE}
        options = options.changed(settings={**options.settings, **sampling})
        spec = replace(spec, model_settings=spec.model_settings.model_copy(update=sampling))
        chosen = replace(chosen, marks=[*chosen.marks, sampled_repeats(_REPEATS_TEMPERATURE)])
    _advise(chosen.episodes, options.max_steps or chosen.max_steps)
    evaluation = Evaluation.load(spec, options, chosen, budget)
    for mark in evaluation.marks:
        log.info(mark.sentence)
    if not options.repeats:
        return [evaluation.run(write_report)]
    count_earlier(evaluation.navigator.budget, evaluation.folder, spec)
    runs: list[Run] = []
    for seed in range(options.seed, options.seed + options.repeats):
        log.info(f"Repeat {len(runs) + 1} of {options.repeats}, with seed {seed}")
        repeat = options.changed(seed=seed, out=evaluation.folder / f"seed-{seed}")
        runs.append(replace(evaluation, options=repeat).run(write_report))
    return runs


def go_with(instruction: str, options: GoOptions, write_report: WriteReport) -> Run:
    spec = agent_spec(options)
    spec.require_no_reference()
    pose = Pose(*options.pose) if options.pose else None
    chosen = select_instruction(options.data, instruction, options.start, options.heading, pose)
    for_run = options.for_run().changed(
        map=options.map or ("known" if spec.agent.uses_map else "unknown"),
        out=options.out or fresh_folder("go"),
    )
    return replace(Evaluation.load(spec, for_run, chosen), reads_command=True).run(write_report)


def estimate_with(options: RunOptions) -> Estimate:
    spec = agent_spec(options, calls_model=False)
    chosen = select_episodes(options, spec.agent.needs_text)
    evaluation = Evaluation(load_navigator(spec, options, chosen, dry_run=True), options, chosen)
    return estimate_run(evaluation.rollouts, chosen.episodes, options.repeats or 1)


def _needs_a_temperature(spec: AgentSpec, repeats: int) -> bool:
    """A greedy model gives every seed the same walk, and so a deviation that is falsely small."""
    takes_ours = "temperature" not in spec.agent.settings_type.model_fields
    if not (isinstance(spec.model, str) and takes_ours) or spec.model_settings.sampling_temperature:
        return False
    if spec.choice_settings.votes > 1:  # The votes are sampled.
        return False
    if spec.model_settings.temperature is None:
        return True
    if repeats > 1:
        raise InputError(
            "At temperature 0 every repeat would be the same, so their deviation would say "
            "nothing. Drop --repeats, or set a temperature above 0."
        )
    return False


def _advise(episodes: Sequence[Episode], max_steps: int) -> None:
    """Said before anything is loaded or paid for."""
    for benchmark in dict.fromkeys(episode.benchmark for episode in episodes):
        if benchmark.advice:
            log.info(benchmark.advice)
    if aimless := sum(not episode.has_goal for episode in episodes):
        log.info(f"{aimless} of the {len(episodes)} episodes have no goal, and are not scored.")
    if longer := sum(len(episode.path) > max_steps for episode in episodes):
        log.warning(
            f"The reference paths of {longer} episodes take more than {max_steps} steps, counting "
            "the stop. Raise --max-steps to let an agent follow them."
        )


@dataclass(frozen=True)
class Evaluation:
    navigator: Navigator
    options: RunOptions
    chosen: Selection
    reads_command: bool = False

    @classmethod
    def load(
        cls, spec: AgentSpec, options: RunOptions, chosen: Selection, budget: Budget | None = None
    ) -> Self:
        if options.out:  # Before the wait for a model.
            refuse_foreign_folder(Path(options.out), holds_repeats=bool(options.repeats))
        is_here = options.engine != "ray"
        navigator = load_navigator(spec, options, chosen, budget=budget, with_model=is_here)
        return cls(navigator, options, chosen)

    def run(self, write_report: WriteReport) -> Run:
        options, config, folder = self.options, self.identity.config, self.folder
        match = partial(self.identity.match, anyway=options.resume_anyway)
        with (
            writing_run(folder, config, match, options.resume_anyway) as writer,
            recording_spending(folder, self.navigator.budget, config.model) as spending,
        ):
            spending.count_at_least(writer.outcomes.values())
            if done := len(writer.outcomes):
                log.info(f"Going on in {folder}: {done} of {config.episodes} are done.")
            remaining = writer.remaining(self.chosen.episodes)
            if options.engine == "ray":
                records = self._on_cluster(remaining)
            else:
                records = run_episodes(
                    self.rollouts, remaining, options.concurrency, options.on_step
                )
            try:
                store(records, writer, spending, config.episodes, shown=not options.on_step)
            finally:
                self._summarise(writer, spending)
            write_report(Run(folder), self.chosen.data)
        return Run(folder)

    @cached_property
    def marks(self) -> list[Mark]:
        """Those that the run's options alone do not imply."""
        return [*leaks(self.navigator.prepared, self.chosen.episodes), *self.chosen.marks]

    @cached_property
    def rollouts(self) -> RolloutFactory:
        options, chosen = self.options, self.chosen
        return RolloutFactory(
            self.navigator,
            chosen.data,
            options.seed,
            options.max_steps or chosen.max_steps,
            map_is_known=options.map == "known",
            reads_command=self.reads_command,
        )

    @cached_property
    def identity(self) -> Identity:
        config = run_config(
            self.navigator,
            self.chosen.data.fingerprint(self.chosen.episodes),
            **self.options.model_dump(include={"limit", "sample", "seed", "buildings", "ids"}),
            **self.chosen.recorded,
            map=self.options.map or "unknown",
            max_steps=self.rollouts.max_steps,
            marks=self.marks,
        )
        return Identity(config, self.rollouts, self.chosen.episodes)

    @cached_property
    def folder(self) -> Path:
        options, spec = self.options, self.navigator.spec
        if options.out:
            return Path(options.out)
        # Nothing tells these from another model of the class, or another class from the function.
        if isinstance(options.model, ChatModel) and not options.model.revision:
            return fresh_folder("own_model")
        if not spec.can_resume or "<locals>" in spec.agent.__qualname__:
            return fresh_folder("own_agent")
        kind = " known map" * (options.map == "known") + " repeats" * bool(options.repeats)
        return default_folder(self.identity, self.chosen.name + kind, options.resume_anyway)

    def _summarise(self, writer: RunWriter, spending: Spending) -> None:
        data, episodes, outcomes = self.chosen.data, self.chosen.episodes, writer.outcomes
        # In the episodes' own order, so that the files do not depend on which ended first.
        ended = [
            (episode, outcomes[episode.instr_id])
            for episode in episodes
            if episode.instr_id in outcomes
        ]
        if not self.rollouts.map_is_known:  # A leaderboard counts every metre searched.
            walks = [
                (episode, outcome.path) for episode, outcome in ended if outcome.end != "error"
            ]
            for name, text in submission_files(walks, data.graph).items():
                write_text(self.folder / name, text)
        scored = [(episode, outcome.metrics) for episode, outcome in ended if outcome.metrics]
        writer.write_metrics(score_episodes(data, scored, len(episodes) - len(ended)), spending)

    def _on_cluster(self, episodes: Sequence[Episode]) -> Records:
        expected, budget = self.identity.config.fingerprints, self.navigator.budget
        per_worker = self.options.concurrency or usual_concurrency(self.navigator)
        if not episodes:
            return
        with on_cluster(budget) as shared:
            set_up = partial(
                _load_on_worker, self.options, self.chosen, shared, expected, Path.cwd()
            )
            with closing(spread(set_up, episodes, per_worker)) as records:
                for record in records:
                    shared.settle(budget)
                    yield record


def _load_on_worker(
    options: RunOptions,
    chosen: Selection,
    budget: Budget,
    expected: Mapping[str, str],
    working_folder: Path,
) -> Callable[[Episode], EpisodeRecord]:
    if working_folder.is_dir():  # Settings may hold relative paths.
        os.chdir(working_folder)
    navigator = load_navigator(agent_spec(options), options, chosen, budget=budget)
    here = Evaluation(navigator, options, chosen)
    # A class that was sent over has no file here, so only what each node reads is compared.
    sent = () if isinstance(options.agent, str) else here.navigator.spec.source
    found = here.identity.config.fingerprints
    if differing := [key for key in expected if found[key] != expected[key] and key not in sent]:
        raise InputError(
            f"A Ray node has other {' and '.join(differing)} than this machine. "
            "Give every node the same files and the same roomwalk."
        )
    return lambda episode: here.rollouts(episode).run()
