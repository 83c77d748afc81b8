"""The one way from a name and settings to something that starts agents."""

import logging
from collections.abc import Mapping
from pathlib import Path

from roomwalk.agents.base import Agent, Supplies
from roomwalk.agents.parts.navigator import AgentSpec, Navigator
from roomwalk.agents.parts.templates import Templates
from roomwalk.api.options import RunOptions
from roomwalk.api.selection import Selection
from roomwalk.data.folder import DataFolder
from roomwalk.data.formats.fields import folded
from roomwalk.data.formats.files import quoted
from roomwalk.errors import InputError
from roomwalk.llm.chat import ChatModel
from roomwalk.settings import without_effect
from roomwalk.weights import count_learned

log = logging.getLogger(__name__)

_LEAST_USUAL_PRICE = 0.01


def load_agent(
    agent: str | type[Agent] | None = None,
    *,
    model: str | ChatModel | None = None,
    base_url: str | None = None,
    settings: Mapping[str, object] | None = None,
    config: str | Path | None = None,
    data: str | Path | None = None,
) -> Navigator:
    """Load an agent's weights and models once. `data` is where default exemplars come from."""
    options = RunOptions.of(locals())
    return load_navigator(agent_spec(options), options)


def agent_spec(options: RunOptions) -> AgentSpec:
    spec = AgentSpec.parse(options.agent, options.model, options.base_url, options.settings)
    if options.map == "known" and not spec.agent.uses_map:
        raise InputError(
            f"The {spec.name} agent makes no use of a map. Drop --map known, or choose another."
        )
    if options.budget and spec.model and spec.prices.price_in is None:
        raise InputError(
            f"--budget needs the prices of {spec.model_name}, in dollars for a million tokens. "
            "Add --set price_in=N --set price_out=N."
        )
    if 0 < max(spec.prices.price_in or 0, spec.prices.price_out or 0) < _LEAST_USUAL_PRICE:
        log.warning(
            f"price_in={spec.prices.price_in:g} looks like the price of one token, or a thousand. "
            "Give dollars for a million, or the cost is too low and --budget stops nothing."
        )
    _warn_of_unused_settings(spec)
    return spec


def _warn_of_unused_settings(spec: AgentSpec) -> None:
    reasons = without_effect(spec.settings) | without_effect(spec.model_settings)
    given = spec.model_settings.model_fields_set
    if "top_p" in given and not spec.model_settings.sampling_temperature:
        reasons["top_p"] = "temperature is 0"
    if isinstance(spec.model, str):
        others = ("device", "dtype") if spec.server else ("timeout", "retries")
        for name in given.intersection(others):
            reasons[name] = f"{spec.model} is {'served' if spec.server else 'on no server'}"
    for name, reason in sorted(reasons.items()):
        log.warning(f"Setting {name} has no effect, since {reason}.")


def load_navigator(
    spec: AgentSpec,
    options: RunOptions,
    chosen: Selection | None = None,
    *,
    with_model: bool = True,
    dry_run: bool = False,
) -> Navigator:
    """For the `chosen` episodes or, with none, for a live world. The model is loaded last."""
    # A user's own setting of that name is a folder of templates only if it is a path.
    prompts = getattr(spec.settings, "prompts", None)
    prompts = prompts if isinstance(prompts, Path) else None
    templates = Templates(prompts, own=spec.agent.template_folder)
    episodes = chosen.episodes if chosen else []
    evaluated = {episode.route: episode for episode in episodes}
    scans = sorted({episode.scan for episode in episodes})

    def default_exemplars(embedder: str, count: int) -> Path:
        from roomwalk.evaluation.exemplars import default_file

        data = chosen.data if chosen else DataFolder(options.data)
        return default_file(data, evaluated, embedder, count)

    supplies = Supplies(
        default_exemplars,
        # A list, so that every building is read, and a damaged one refused, before any work.
        has_pictures=bool(chosen and any([chosen.data.has_pictures(each) for each in scans])),  # noqa: C419
        has_centre_distances=bool(chosen and all(map(chosen.data.has_centre_distances, scans))),
        rehearsing=dry_run,
        map_is_known=options.map == "known",
        is_live=chosen is None,
    )
    prepared = spec.agent.prepare(spec.settings, supplies)
    shown = {tuple(map(folded, route)) for route in prepared.exemplar_routes}
    for route in (each for each in evaluated if shown and tuple(map(folded, each)) in shown):
        raise InputError(
            f"{getattr(spec.settings, 'exemplar_file', 'The exemplars')}: holds the path of "
            f"episode {evaluated[route].instr_id}, which is being evaluated. "
            "Build exemplars from other paths, such as the train split's."
        )
    # An exemplar that was typed in may have the wrong path, and still show the answer.
    worded = set(map(folded, prepared.exemplar_instructions))
    if alike := [
        each.instr_id for each in episodes if worded and folded(each.instruction) in worded
    ]:
        log.warning(
            f"An exemplar has the very instruction of episode {quoted(alike)}. If it shows that "
            "walk, remove it, or the scores will flatter the agent."
        )
    for role, file in prepared.weights.items():
        if learned := count_learned(file, episodes):
            log.warning(
                f"The {role} was trained on the paths of {learned} of these {len(episodes)} "
                "episodes, so the scores will flatter it."
            )
    model = spec.load_model() if with_model and not dry_run else None
    return Navigator(spec, prepared, templates, model)
