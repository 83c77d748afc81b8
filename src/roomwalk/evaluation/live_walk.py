"""Driving an agent through the caller's own env, into a run folder with a report."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from roomwalk.agents.parts.navigator import Navigator
from roomwalk.errors import InputError
from roomwalk.evaluation.identity import Match, run_config
from roomwalk.evaluation.records import Step
from roomwalk.evaluation.rollout import OnStep, Rollout
from roomwalk.evaluation.run_folder import CONFIG, Run
from roomwalk.evaluation.run_writer import fresh_folder, writing_run
from roomwalk.evaluation.spending import recording_spending
from roomwalk.evaluation.statistics import Scores
from roomwalk.world.building import Building
from roomwalk.world.env import Env, Walk
from roomwalk.world.episode import Episode
from roomwalk.world.observation import Observation

_LIVE = "live"


@dataclass(frozen=True)
class SeenBuilding:
    """What a walk saw. It stands in for a data folder when the report is made."""

    seen: Building

    def building(self, scan: str) -> Building:
        return self.seen


def walk_live(
    navigator: Navigator,
    env: Env,
    instruction: str,
    max_steps: int,
    max_metres: float | None,
    seed: int,
    known_map: Iterable[Observation],
    out: str | Path | None,
    on_step: OnStep | None,
    write_report: Callable[[Run, SeenBuilding], object],
) -> Run:
    if not isinstance(navigator, Navigator):
        raise InputError(f"navigate got {navigator!r:.80}. Give it what load_agent returns.")
    folder = Path(out).expanduser() if out else fresh_folder(_LIVE)
    if (folder / CONFIG).exists():
        raise InputError(f"{folder}: holds a run, and a live walk cannot resume. Use another out.")
    seen = {place.viewpoint: place for place in known_map}
    agent = navigator.start(
        instruction, max_steps=max_steps, max_metres=max_metres, seed=seed, known_map=seen.values()
    )
    walk = Walk(env, max_steps)
    first = walk.observation
    episode = Episode(f"{_LIVE}_0", _LIVE, agent.instruction, first.heading, (first.viewpoint,))

    def note(episode: Episode, step: Step) -> None:
        if agent.observation:
            seen[agent.observation.viewpoint] = agent.observation
        if on_step:
            on_step(episode, step)

    def title_of(viewpoint: str) -> str:
        places = (walk.observation, agent.observation, seen.get(viewpoint))
        return next((place.title for place in places if place and place.viewpoint == viewpoint), "")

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
    model = navigator.spec.model_name
    with (
        writing_run(folder, config, lambda _: Match()) as writer,
        recording_spending(folder, navigator.budget, model, this_thread_only=True) as spending,
    ):
        rollout = Rollout(
            episode,
            walk,
            lambda: (agent, agent.llm),
            known_map=agent.known_map,
            title_of=title_of,
            on_step=note,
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
            write_report(
                Run(folder), SeenBuilding(Building.from_observations(_LIVE, places, walk.path))
            )
    return Run(folder)
