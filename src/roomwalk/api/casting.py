"""From the names of an agent and a model to a player, and to the record of what it is."""

import inspect
import logging
import platform
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from roomwalk.agents.base import Agent, Prepared, Supplies
from roomwalk.agents.registry import AGENTS, REFERENCE, find_agent
from roomwalk.agents.templates import Templates
from roomwalk.api.selection import Selection
from roomwalk.errors import InputError, suggest
from roomwalk.evaluation.player import Player
from roomwalk.evaluation.records import RunConfig
from roomwalk.llm.backends import DEMO_MODEL, load_model, server_address
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.settings import ModelSettings, Prices
from roomwalk.settings import Settings
from roomwalk.storage import fingerprint
from roomwalk.weights import count_learned

log = logging.getLogger(__name__)

_VERSIONED_PACKAGES = ("roomwalk", "openai", "torch", "transformers", "sentence-transformers")


@dataclass(frozen=True)
class Cast:
    """An agent and a model with their settings checked, before anything heavy is loaded."""

    agent_name: str
    agent: type[Agent] | None
    """None for `reference`."""
    settings: Settings
    model: str | ChatModel | None
    model_settings: ModelSettings
    base_url: str | None

    @property
    def model_name(self) -> str | None:
        if isinstance(self.model, ChatModel):
            return _import_path(type(self.model))
        return self.model

    @property
    def server(self) -> str | None:
        return server_address(self.model, self.base_url) if isinstance(self.model, str) else None

    @property
    def prices(self) -> Prices:
        runs_here = isinstance(self.model, str) and not self.server
        if runs_here and self.model_settings.price_in is None:
            return Prices(price_in=0, price_out=0)
        return self.model_settings

    def load_model(self) -> ChatModel | None:
        if isinstance(self.model, str):
            return load_model(self.model, self.model_settings, self.base_url)
        return self.model


def cast(
    agent: str | type[Agent] | None,
    model: str | ChatModel | None,
    base_url: str | None,
    values: Mapping[str, object],
) -> Cast:
    agent = agent or ("guided" if model else "scout")
    name = agent if isinstance(agent, str) else _import_path(agent)
    agent_type = (
        None if agent == REFERENCE else find_agent(agent) if isinstance(agent, str) else agent
    )
    uses_llm = bool(agent_type and agent_type.uses_llm)
    if base_url and not model:
        raise InputError("--base-url needs the name of a model there. Add --model openai/NAME.")
    if model and not uses_llm:
        log.warning(f"The {name} agent uses no language model, so --model is ignored.")
    elif uses_llm and not model:
        log.warning(
            f"No --model was given, so this uses {DEMO_MODEL}. It is too small to navigate well; "
            "for a capable one, pass --model ollama/qwen3:8b or --model openai/NAME."
        )
    settings_type = agent_type.settings_type if agent_type else Settings
    known = [*settings_type.model_fields, *(ModelSettings.model_fields if uses_llm else ())]
    for key in values:
        if key not in known:
            raise InputError(f"The {name} agent has no setting {key!r}. {suggest(key, known, 30)}")
    own = {key: each for key, each in values.items() if key in settings_type.model_fields}
    return Cast(
        agent_name=name,
        agent=agent_type,
        settings=settings_type.parse(own),
        model=(model or DEMO_MODEL) if uses_llm else None,
        model_settings=ModelSettings.parse({k: v for k, v in values.items() if k not in own}),
        base_url=base_url,
    )


def assemble(
    cast: Cast, chosen: Selection, seed: int, max_steps: int, rehearsing: bool = False
) -> tuple[Player, RunConfig]:
    """Check the data and load the agent's parts. The player has no language model yet."""
    server = cast.server
    templates = Templates(getattr(cast.settings, "prompts", None))
    for scan in sorted({episode.scan for episode in chosen.episodes}):
        chosen.data.building(scan)
    prepared = _prepare(cast.agent, cast.settings, chosen, rehearsing) if cast.agent else None
    fingerprints = {"data": chosen.data.fingerprint(chosen.episodes)}
    if prepared:
        fingerprints |= prepared.fingerprints
        fingerprints |= {role: fingerprint(file) for role, file in prepared.weights.items()}
    settings = cast.settings.model_dump(mode="json")
    if cast.agent and cast.agent_name not in AGENTS:
        fingerprints |= _source_fingerprint(cast.agent)
    if cast.model:
        fingerprints["prompts"] = templates.fingerprint
        settings |= cast.model_settings.model_dump(mode="json")
    config = RunConfig(
        data=chosen.data.location,
        split=chosen.split,
        episodes_file=str(chosen.file) if chosen.file else None,
        episodes=len(chosen.episodes),
        limit=chosen.limit,
        sample=chosen.sample,
        agent=cast.agent_name,
        model=cast.model_name,
        base_url=server,
        seed=seed,
        max_steps=max_steps,
        settings=settings,
        trained_on_r2r=bool(prepared and prepared.weights),
        text_only=not (prepared and prepared.uses_pictures),
        harness_check=prepared is None,
        fingerprints=fingerprints,
        versions={"python": platform.python_version()}
        | {package: version(package) for package in _VERSIONED_PACKAGES},
    )
    start = prepared.start if prepared else None
    return Player(chosen.data, start, None, templates, seed, max_steps), config


def _prepare(
    agent: type[Agent], settings: Settings, chosen: Selection, rehearsing: bool
) -> Prepared:
    data = chosen.data
    evaluated = {episode.route: episode for episode in chosen.episodes}
    scans = {episode.scan for episode in chosen.episodes}

    def default_exemplars(embedder: str, count: int) -> Path:
        from roomwalk.training.exemplars import default_file

        return default_file(data, evaluated, embedder, count)

    supplies = Supplies(
        default_exemplars,
        rehearsing=rehearsing,
        has_pictures=any(map(data.has_pictures, scans)),
        has_centre_distances=all(map(data.has_centre_distances, scans)),
    )
    prepared = agent.prepare(settings, supplies)
    for route in prepared.exemplar_routes:
        if route in evaluated:
            raise InputError(
                f"{getattr(settings, 'exemplar_file', 'The exemplars')}: holds the path of episode "
                f"{evaluated[route].instr_id}, which is being evaluated. "
                "Build exemplars from other paths, such as the train split's."
            )
    for role, file in prepared.weights.items():
        if learned := count_learned(file, chosen.episodes):
            log.warning(
                f"The {role} was trained on the paths of {learned} of these "
                f"{len(chosen.episodes)} episodes, so the scores will flatter it."
            )
    return prepared


def _import_path(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _source_fingerprint(agent: type[Agent]) -> dict[str, str]:
    """So that an edited agent is never passed off under the results of its earlier self."""
    try:
        return {"agent": fingerprint(Path(inspect.getfile(agent)))}
    except (OSError, TypeError):  # Defined in a notebook.
        methods = [each.__code__ for each in vars(agent).values() if inspect.isfunction(each)]
        return {
            "agent": fingerprint(
                *(code.co_code + repr(code.co_consts).encode() for code in methods)
            )
        }
