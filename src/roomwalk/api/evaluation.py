"""A loaded agent on a set of episodes, from the run folder's first file to its report."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from roomwalk.agents.parts.navigator import AgentSpec, Navigator
from roomwalk.api.agents import agent_spec, load_navigator
from roomwalk.api.options import RunOptions
from roomwalk.api.selection import Selection
from roomwalk.cluster import spread
from roomwalk.data.benchmarks import submission_files
from roomwalk.errors import InputError
from roomwalk.evaluation.identity import Identity, run_config
from roomwalk.evaluation.records import EpisodeRecord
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
from roomwalk.evaluation.spending import Spending, recording_spending
from roomwalk.evaluation.statistics import score_episodes
from roomwalk.llm.budget import Budget
from roomwalk.llm.chat import ChatModel
from roomwalk.report.page import REPORT, write_report
from roomwalk.storage import write_text
from roomwalk.world.episode import Episode

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    navigator: Navigator
    options: RunOptions
    chosen: Selection

    @classmethod
    def load(cls, spec: AgentSpec, options: RunOptions, chosen: Selection) -> Self:
        if options.out:  # Before the wait for a model.
            refuse_foreign_folder(Path(options.out), holds_repeats=bool(options.repeats))
        navigator = load_navigator(spec, options, chosen, with_model=options.engine != "ray")
        return cls(navigator, options, chosen)

    def run(self, on_step: OnStep | None = None, spent_elsewhere: float = 0.0) -> Run:
        options, config, folder = self.options, self.identity.config, self.folder
        match = partial(self.identity.match, anyway=options.resume_anyway)
        spec, budget = self.navigator.spec, Budget(options.budget)
        budget.add_prices(spec.model_name or "", spec.prices) if spec.model else None
        with (
            writing_run(folder, config, match, options.resume_anyway) as writer,
            recording_spending(folder, budget, spec.model_name) as spending,
        ):
            spending.count_at_least(writer.outcomes.values())
            if done := len(writer.outcomes):
                log.info(f"Going on in {folder}: {done} of {config.episodes} are done.")
                if isinstance(options.agent, type):
                    log.warning(
                        f"{folder}: its {done} stored episodes are kept. If your agent has changed "
                        "by anything but its code or `settings`, give another `out`."
                    )
            (folder / REPORT).unlink(missing_ok=True)  # Stale if this try stops early.
            remaining = writer.remaining(self.chosen.episodes)
            if options.engine == "ray":
                records = self._on_cluster(remaining, spending)
            else:
                model = self.navigator.model and budget.meter(
                    self.navigator.model, spec.model_name, spec.prices
                )
                rollouts = self.rollouts.with_model(model)
                records = run_episodes(rollouts, remaining, options.concurrency, on_step)
            try:
                store(records, writer, spending, config.episodes, shown=not on_step)
            finally:
                self._summarise(writer, spending)
            if idle := self.navigator.templates.idle_replacements:
                log.warning(f"The {config.agent} agent never used your {', '.join(idle)}.")
            write_report(Run(folder), self.chosen.data)
        return Run(folder)

    @cached_property
    def rollouts(self) -> RolloutFactory:
        options, chosen = self.options, self.chosen
        max_steps, map_is_known = options.max_steps or chosen.max_steps, options.map == "known"
        return RolloutFactory(self.navigator, chosen.data, options.seed, max_steps, map_is_known)

    @cached_property
    def identity(self) -> Identity:
        config = run_config(
            self.navigator,
            self.chosen.data.fingerprint(self.chosen.episodes),
            **self.options.model_dump(include={"limit", "sample", "seed", "buildings", "ids"}),
            **self.chosen.recorded,
            map=self.options.map or "unknown",
            max_steps=self.rollouts.max_steps,
        )
        return Identity(config, self.rollouts, self.chosen.episodes)

    @cached_property
    def folder(self) -> Path:
        options = self.options
        if options.out:
            return Path(options.out)
        if isinstance(options.model, ChatModel) and not options.model.revision:
            return fresh_folder("own_model")  # Nothing tells it from another of its class.
        marks = " known map" * (options.map == "known") + " repeats" * bool(options.repeats)
        return default_folder(self.identity, self.chosen.name + marks, options.resume_anyway)

    def _summarise(self, writer: RunWriter, spending: Spending) -> None:
        data, episodes, outcomes = self.chosen.data, self.chosen.episodes, writer.outcomes
        # In the episodes' own order, so that the files do not depend on which ended first.
        ended = [(each, outcomes[each.instr_id]) for each in episodes if each.instr_id in outcomes]
        if not self.rollouts.map_is_known:  # A leaderboard counts every metre searched.
            walks = [(each, outcome.path) for each, outcome in ended if outcome.end != "error"]
            for name, text in submission_files(walks, data.graph).items():
                write_text(self.folder / name, text)
        scored = [(episode, outcome.metrics) for episode, outcome in ended if outcome.metrics]
        writer.write_metrics(score_episodes(data, scored, len(episodes) - len(ended)), spending)

    def _on_cluster(self, episodes: Sequence[Episode], spending: Spending) -> Records:
        """Workers cannot reach paid.csv, so their calls are charged as each episode comes back."""
        expected = self.identity.config.fingerprints
        set_up = partial(_load_on_worker, self.options, self.chosen, expected, Path.cwd())
        per_worker = self.options.concurrency or usual_concurrency(self.navigator.spec.server)
        with closing(spread(set_up, episodes, per_worker)) as records:
            for _ in episodes:
                spending.check_budget()
                record = next(records)
                spending.charge(record.usage - record.cached_usage)
                yield record


def _load_on_worker(
    options: RunOptions, chosen: Selection, expected: Mapping[str, str], working_folder: Path
) -> Callable[[Episode], EpisodeRecord]:
    if working_folder.is_dir():  # Settings may hold relative paths.
        os.chdir(working_folder)
    here = Evaluation(load_navigator(agent_spec(options), options, chosen), options, chosen)
    # A class that was sent over has no file here, so only what each node reads is compared.
    sent = () if isinstance(options.agent, str) else here.navigator.spec.source
    found = here.identity.config.fingerprints
    if differing := [key for key in expected if found[key] != expected[key] and key not in sent]:
        raise InputError(
            f"A Ray node has other {' and '.join(differing)} than this machine. "
            "Give every node the same files and the same roomwalk."
        )
    return lambda episode: here.rollouts(episode).run()
