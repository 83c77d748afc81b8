"""An agent with its settings checked and its shared parts loaded, which starts episodes."""

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from roomwalk.agents.base import (
    Agent,
    Briefing,
    Prepared,
    checked_instruction,
)
from roomwalk.agents.baselines import Reference
from roomwalk.agents.parts import registry
from roomwalk.agents.parts.choosing import ChoiceSettings
from roomwalk.agents.parts.conversation import Conversation
from roomwalk.agents.parts.live import LiveAgent
from roomwalk.agents.parts.own_code import has_source_files, source_fingerprints
from roomwalk.agents.parts.second_models import ModelFor, ModelsByPurpose, second_address
from roomwalk.agents.parts.templates import Templates
from roomwalk.data.formats.files import quoted
from roomwalk.errors import InputError, require_positive, suggest
from roomwalk.llm.backends import load_model, server_address
from roomwalk.llm.budget import Budget
from roomwalk.llm.chat import ChatModel
from roomwalk.llm.prices import find_prices
from roomwalk.llm.settings import OPERATIONAL, ModelSettings, Prices
from roomwalk.perception.live import describe
from roomwalk.settings import NotInIdentity, Settings
from roomwalk.world.building import Building
from roomwalk.world.episode import R2R, Episode
from roomwalk.world.observation import Observation, checked_observation

DEFAULT_MAX_STEPS = R2R.max_steps


@dataclass(frozen=True)
class AgentSpec:
    """An agent and a model with their settings checked, before anything heavy is loaded."""

    name: str
    agent: type[Agent]
    settings: Settings
    model: str | ChatModel | None
    model_settings: ModelSettings
    choice_settings: ChoiceSettings
    base_url: str | None
    source: Mapping[str, str]
    """Fingerprints of a user's own code, taken as it was imported."""

    @classmethod
    def parse(
        cls,
        agent: str | type[Agent] | None,
        model: str | ChatModel | None,
        base_url: str | None,
        values: Mapping[str, object],
        *,
        calls_model: bool = True,
    ) -> Self:
        """A dry run or an export clears `calls_model`, and then needs no model's name."""
        agent = agent or (registry.DEFAULT_AGENT_WITH_MODEL if model else registry.DEFAULT_AGENT)
        name = agent if isinstance(agent, str) else _import_path(agent)
        kind = registry.find_agent(agent) if isinstance(agent, str) else agent
        if base_url and not model:
            raise InputError("--base-url needs the name of a model there. Add --model openai/NAME.")
        if model and not kind.uses_llm:
            raise InputError(
                f"The {name} agent uses no language model. "
                "Drop --model, or choose an agent that uses one, such as guided."
            )
        if kind.uses_llm and calls_model and not model:
            raise InputError(
                f"The {name} agent needs a language model. "
                "Name one, as in --model ollama/qwen3:8b or --model openai/NAME."
            )
        for key in values:
            if key not in (known := settings_of(kind)):
                hint = suggest(key, known, 30)
                raise InputError(f"The {name} agent has no setting {key!r}. {hint}")
        own = {key: values[key] for key in values if key in kind.settings_type.model_fields}
        of_choice = {
            key: values[key] for key in (values.keys() - own) & ChoiceSettings.model_fields.keys()
        }
        settings = kind.settings_type.parse(own)
        choosing = (
            settings if isinstance(settings, ChoiceSettings) else ChoiceSettings.parse(of_choice)
        )
        model_settings = ModelSettings.parse(
            {k: values[k] for k in values if k not in own | of_choice}
        )
        if choosing.votes > 1 and model_settings.temperature == 0:
            raise InputError(
                f"At temperature=0, all {choosing.votes} votes would be the same. "
                "Raise the temperature, or leave it unset."
            )
        return cls(
            name=name,
            agent=kind,
            settings=settings,
            model=model or None,
            model_settings=model_settings,
            choice_settings=choosing,
            base_url=base_url,
            source={} if name in registry.AGENTS else source_fingerprints(kind),
        )

    @property
    def model_name(self) -> str | None:
        return _import_path(type(self.model)) if isinstance(self.model, ChatModel) else self.model

    @property
    def server(self) -> str | None:
        return server_address(self.model, self.base_url) if isinstance(self.model, str) else None

    @property
    def prices(self) -> Prices:
        if isinstance(self.model, str):
            return find_prices(self.model, self.base_url, self.model_settings)
        return self.model_settings

    @property
    def is_harness_check(self) -> bool:
        return issubclass(self.agent, Reference)

    @property
    def can_resume(self) -> bool:
        """A class with no file may have been edited unseen, so its stored episodes never count."""
        return has_source_files(self.agent)

    def require_no_reference(self) -> None:
        if self.is_harness_check:
            raise InputError("The reference agent needs a reference path. Choose another --agent.")

    @property
    def recorded_settings(self) -> dict[str, object]:
        """Where the agent and the model have a setting of one name, the agent's is the one set."""
        shared = (self.model_settings, self.choice_settings) if self.agent.uses_llm else ()
        return {
            key: value
            for settings in (*shared, self.settings)
            for key, value in settings.model_dump(mode="json").items()
        }

    @property
    def free_settings(self) -> set[str]:
        """Those that may change between two tries at one run."""
        own = self.agent.settings_type.model_fields
        fields = ChoiceSettings.model_fields | own
        marked = {name for name, info in fields.items() if NotInIdentity in info.metadata}
        return marked | (set(OPERATIONAL) - own.keys())

    def load_templates(self) -> Templates:
        # A user's own setting of that name is a folder of templates only if it is a path.
        folder = getattr(self.settings, "prompts", None)
        return Templates(
            folder if isinstance(folder, Path) else None,
            self.agent.template_folder,
            self.agent.template_names,
        )

    def load_model(self) -> ChatModel | None:
        if isinstance(self.model, str):
            return load_model(self.model, self.model_settings, self.base_url)
        return self.model

    def load_second_model(
        self, budget: Budget, name: str, base_url: str | None, setting: str
    ) -> ChatModel:
        """It keeps the main model's ways of running, but not those that shape a reply."""
        url = second_address(name, base_url, self.model_name, self.base_url, setting)
        shared = {"timeout", "retries", "cache", "device"}
        settings = ModelSettings(**self.model_settings.model_dump(include=shared))
        prices = self.prices if name == self.model_name else find_prices(name, url)
        if budget.limit is not None and prices.price_in is None:
            raise InputError(
                f"--budget cannot be kept, since the prices of {name} are unknown. "
                "Use the main model or an hf/ model for that part, or drop --budget."
            )
        return budget.meter(load_model(name, settings, url), name, prices)

    def with_part_models(self, main: ChatModel, budget: Budget) -> ChatModel:
        """`main`, joined by the models that settings such as `history_model` name."""
        url = self.choice_settings.part_base_url
        names = {
            purpose: name
            for settings in (self.settings, self.choice_settings)
            for key, info in type(settings).model_fields.items()
            for mark in info.metadata
            if isinstance(mark, ModelFor) and (name := getattr(settings, key))
            for purpose in mark.purposes
        }
        loaded = {
            name: self.load_second_model(budget, name, url, "part_base_url")
            for name in sorted(set(names.values()))
        }
        others = {purpose: loaded[name] for purpose, name in names.items()}
        return ModelsByPurpose(main, others) if others else main


def settings_of(agent: type[Agent]) -> set[str]:
    """The names that `--set` takes for an agent."""
    of_model = ModelSettings.model_fields | ChoiceSettings.model_fields
    return {*agent.settings_type.model_fields, *(of_model if agent.uses_llm else ())}


@dataclass(frozen=True)
class Navigator:
    """What `load_agent` gives. Keep one, and `start` an agent from it for each instruction.

    Only `start` is public.
    """

    spec: AgentSpec
    prepared: Prepared
    templates: Templates
    model: ChatModel | None
    budget: Budget = field(default_factory=Budget)

    def start(
        self,
        instruction: str,
        *,
        max_steps: int = DEFAULT_MAX_STEPS,
        max_metres: float | None = None,
        seed: int | str = 0,
        known_map: Iterable[Observation] | None = None,
        earlier_walks: Iterable[Iterable[str]] = (),
    ) -> LiveAgent:
        """A fresh agent, for a caller that owns the loop. Agents may run in several threads.

        `known_map` has an observation of every place, from a robot that has mapped the building.
        `earlier_walks` are the viewpoints of this visitor's walks, oldest first, for "go back".
        With `max_metres`, the agent stops before a move that would take it farther than that.
        """
        require_positive(max_steps=max_steps)
        if max_metres is not None and not max_metres > 0:
            raise InputError(f"max_metres is {max_metres}. Make it more than 0.")
        self.spec.require_no_reference()
        places = [checked_observation(place, "known_map has") for place in known_map or ()]
        if places and not self.spec.agent.uses_map:
            raise InputError(f"The {self.spec.name} agent makes no use of a map. Drop known_map.")
        building = _building_of(places) if places else None
        briefing = self._briefing(
            checked_instruction(instruction), max_steps, str(seed), building, True, earlier_walks
        )
        return LiveAgent(briefing, self.prepared.start(briefing), max_metres)

    def start_episode(
        self,
        episode: Episode,
        max_steps: int,
        seed: int,
        known_map: Building | None = None,
        *,
        reads_command: bool = False,
        earlier_walks: Iterable[Iterable[str]] = (),
    ) -> tuple[Agent, Conversation]:
        """Seeded by the episode, so that neither order nor concurrency changes a result."""
        own_seed = f"{seed}/{episode.instr_id}"
        briefing = self._briefing(
            episode.instruction, max_steps, own_seed, known_map, reads_command, earlier_walks
        )
        agent = self.prepared.start(briefing)
        if isinstance(agent, Reference):
            agent.path = iter(episode.path[1:])
        return agent, briefing.llm

    def _briefing(
        self,
        instruction: str,
        max_steps: int,
        seed: str,
        known_map: Building | None,
        reads_command: bool,
        earlier_walks: Iterable[Iterable[str]],
    ) -> Briefing:
        samples = self.spec.model_settings.sampling_temperature > 0
        return Briefing(
            instruction,
            max_steps,
            random.Random(seed),
            Conversation(self.model, seed, self.templates, self.spec.choice_settings, samples),
            known_map,
            reads_command,
            tuple(map(tuple, earlier_walks)),
        )


def _building_of(known_map: Sequence[Observation]) -> Building:
    places = {place.viewpoint: place for place in known_map}
    if twice := {place.viewpoint: None for place in known_map if place != places[place.viewpoint]}:
        raise InputError(f"known_map has different observations of {quoted(twice)}. Keep one.")
    ends = (way.id for place in known_map for way in place.candidates)
    if lacking := {end: None for end in ends if end not in places}:
        raise InputError(
            f"known_map has ways to {quoted(lacking)}, but no observation there. "
            "Add one for each place, or remove those ways."
        )
    return Building.from_observations("live", [describe(place) for place in places.values()])


def _import_path(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"
