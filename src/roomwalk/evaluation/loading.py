"""The one way from options to a navigator, which starts agents."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from roomwalk.agents.base import Prepared, Supplies
from roomwalk.agents.parts.navigator import AgentSpec, Navigator
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.fields import folded
from roomwalk.errors import InputError
from roomwalk.evaluation import marks
from roomwalk.evaluation.options import AgentOptions
from roomwalk.evaluation.selection import Selection
from roomwalk.llm.budget import Budget
from roomwalk.weights import count_learned
from roomwalk.world.episode import Episode


def agent_spec(options: AgentOptions, *, calls_model: bool = True) -> AgentSpec:
    """A dry run or an export clears `calls_model`, and then needs no model."""
    spec = AgentSpec.parse(
        options.agent, options.model, options.base_url, options.settings, calls_model=calls_model
    )
    if options.map == "known" and not spec.agent.uses_map:
        raise InputError(
            f"The {spec.name} agent makes no use of a map. "
            "Drop --map known, or choose another agent."
        )
    return spec


def load_navigator(
    spec: AgentSpec,
    options: AgentOptions,
    chosen: Selection | None = None,
    *,
    budget: Budget | None = None,
    with_model: bool = True,
    dry_run: bool = False,
) -> Navigator:
    """For the `chosen` episodes or, with none, for a live world. The model is loaded last.

    All its paid calls count against `budget`, by default a new one of `options.budget` dollars.
    """
    budget = budget or Budget(options.budget)
    if spec.model_name:
        budget.add_prices(spec.model_name, spec.prices)
    templates = spec.load_templates()
    episodes = chosen.episodes if chosen else []
    scans = sorted({episode.scan for episode in episodes})

    def default_exemplars(embedder: str, count: int) -> Path:
        from roomwalk.evaluation.exemplars import default_file

        data = chosen.data if chosen else DataFolder(options.data)
        return default_file(data, {episode.route for episode in episodes}, embedder, count)

    supplies = Supplies(
        default_exemplars,
        # A list, so that every building is read, and a damaged one refused, before any work.
        has_pictures=bool(chosen and any([chosen.data.has_pictures(scan) for scan in scans])),  # noqa: C419
        has_centre_distances=bool(chosen and all(map(chosen.data.has_centre_distances, scans))),
        rehearsing=dry_run,
        map_is_known=options.map == "known",
        is_live=chosen is None,
        budget=budget,
        load_model=partial(spec.load_second_model, budget),
    )
    prepared = spec.agent.prepare(spec.settings, supplies)
    _refuse_exemplar_paths(spec, prepared, episodes)
    model = spec.load_model() if with_model and not dry_run else None
    if model and spec.model_name:
        model = spec.with_part_models(budget.meter(model, spec.model_name, spec.prices), budget)
    return Navigator(spec, prepared, templates, model, budget)


def _refuse_exemplar_paths(
    spec: AgentSpec, prepared: Prepared, episodes: Sequence[Episode]
) -> None:
    shown = {tuple(map(folded, route)) for route in prepared.exemplar_routes}
    for episode in episodes if shown else ():
        if tuple(map(folded, episode.route)) in shown:
            raise InputError(
                f"{getattr(spec.settings, 'exemplar_file', 'The exemplars')}: holds the path of "
                f"episode {episode.instr_id}, which is being evaluated. "
                "Build exemplars from other paths, such as the train split's."
            )


def leaks(prepared: Prepared, episodes: Sequence[Episode]) -> list[marks.Mark]:
    """A mark for each way in which the agent has seen these episodes' answers before."""
    episodes = [episode for episode in episodes if episode.has_goal]
    found = []
    learned = {role: count_learned(file, episodes) for role, file in prepared.weights.items()}
    if roles := [role for role, count in learned.items() if count]:
        found.append(marks.trained_paths(roles, max(learned.values()), len(episodes)))
    # An exemplar that was typed in may have the wrong path, and still show the answer.
    worded = set(map(folded, prepared.exemplar_instructions))
    if worded and (shown := sum(folded(episode.instruction) in worded for episode in episodes)):
        found.append(marks.exemplar_instructions(shown, len(episodes)))
    return found
