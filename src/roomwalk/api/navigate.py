"""Driving an agent through the caller's own env, into a run folder with a report."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from roomwalk.agents.parts.navigator import DEFAULT_MAX_STEPS, Navigator
from roomwalk.errors import InputError
from roomwalk.evaluation.identity import Match, run_config
from roomwalk.evaluation.records import Step
from roomwalk.evaluation.rollout import OnStep, Rollout
from roomwalk.evaluation.run_folder import CONFIG, Run
from roomwalk.evaluation.run_writer import fresh_folder, writing_run
from roomwalk.evaluation.spending import recording_spending
from roomwalk.evaluation.statistics import Scores
from roomwalk.llm.budget import Budget
from roomwalk.report.page import write_report
from roomwalk.world.building import Building
from roomwalk.world.env import Env, Walk
from roomwalk.world.episode import Episode
from roomwalk.world.observation import Observation

_LIVE = "live"


def navigate(
    navigator: Navigator,
    env: Env,
    instruction: str,
    *,
    max_steps: int = DEFAULT_MAX_STEPS,
    seed: int = 0,
    known_map: Iterable[Observation] | None = None,
    out: str | Path | None = None,
    on_step: OnStep | None = None,
) -> Run:
    """Follow one instruction in `env`. A walk that fails or is interrupted keeps its report."""
    if not isinstance(navigator, Navigator):
        raise InputError(f"navigate got {navigator!r:.80}. Give it what load_agent returns.")
    folder = Path(out).expanduser() if out else fresh_folder(_LIVE)
    if (folder / CONFIG).exists():
        raise InputError(f"{folder}: holds a run, and a live walk cannot resume. Use another out.")
    seen = {each.viewpoint: each for each in known_map or ()}
    spec, budget = navigator.spec, Budget()
    navigator = replace(
        navigator,
        model=navigator.model and budget.meter(navigator.model, spec.model_name, spec.prices),
    )
    agent = navigator.start(instruction, max_steps=max_steps, seed=seed, known_map=seen.values())
    walk = Walk(env, max_steps)
    first = walk.observation
    episode = Episode(f"{_LIVE}_0", _LIVE, agent.instruction, first.heading, (first.viewpoint,))

    def note(episode: Episode, step: Step) -> None:
        if agent.observation:
            seen[agent.observation.viewpoint] = agent.observation
        if on_step:
            on_step(episode, step)

    config = run_config(
        navigator,
        _LIVE,
        data=_LIVE,
        episodes=1,
        seed=seed,
        max_steps=max_steps,
        map="known" if agent.known_map else "unknown",
    )
    config.text_only = not first.has_pictures
    with (
        writing_run(folder, config, lambda _: Match()) as writer,
        recording_spending(folder, budget, spec.model_name) as spending,
    ):
        rollout = Rollout(
            episode, walk, lambda: (agent, agent.llm), known_map=agent.known_map, on_step=note
        )
        try:
            rollout.run()
        except BaseException as failure:
            rollout.abort(failure)
            raise
        finally:
            writer.add(rollout.record())
            writer.write_metrics(Scores(episodes=0), spending)
            places = [*({walk.observation.viewpoint: walk.observation} | seen).values()]
            write_report(Run(folder), _Seen(Building.from_observations(_LIVE, places, walk.path)))
    return Run(folder)


@dataclass(frozen=True)
class _Seen:
    """Stands in for a data folder."""

    _building: Building

    def building(self, scan: str) -> Building:
        return self._building
