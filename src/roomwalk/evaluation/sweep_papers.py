"""A paper's figures in a sweep file, and how a run departs from the set-up that gave them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field

from roomwalk.data.formats.fields import AnyKeyCase
from roomwalk.evaluation.loading import agent_spec
from roomwalk.evaluation.options import RunOptions
from roomwalk.evaluation.records import RunConfig
from roomwalk.llm.settings import OPERATIONAL, ModelSettings
from roomwalk.numbers import Number
from roomwalk.world.episode import R2R

_Figure = Annotated[Number, Field(allow_inf_nan=False)]
_OF_NO_PAPER = {*OPERATIONAL, "device", "constrain"}


class _Strict(AnyKeyCase):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class Figures(_Strict):
    tl: _Figure | None = None
    ne: _Figure | None = None
    sr: _Figure | None = None
    osr: _Figure | None = None
    spl: _Figure | None = None


class PerEpisode(_Strict):
    tokens: _Figure | None = None
    seconds: _Figure | None = None


class PublishedRow(_Strict):
    """A row of the paper's table that the sweep does not run."""

    name: str
    note: str = ""
    paper: dict[str, Figures]
    """By split."""


@dataclass(frozen=True)
class PaperSetup:
    """What a row is in its file alone, which is taken to be what the paper ran."""

    model: str | None
    values: Mapping[str, Any]

    @classmethod
    def of(cls, options: RunOptions, model: str | None) -> Self:
        spec = agent_spec(options, calls_model=False)
        settings = spec.model_settings.model_dump(mode="json") | spec.recorded_settings
        # Our own default for a model that thinks is no part of a paper's set-up.
        settings["temperature"] = settings["temperature"] or 0.0
        values = {
            key: value
            for key, value in settings.items()
            if key not in _OF_NO_PAPER and not key.endswith("base_url")
        }
        steps = options.max_steps or R2R.max_steps
        return cls(model, {"max_steps": steps, "map": options.map or "unknown", **values})

    def departures(self, config: RunConfig) -> list[str]:
        """From what really held in the run, whoever set it: a flag, a default or the server."""
        held = {"max_steps": config.max_steps, "map": config.map, **config.settings}
        if config.model and "temperature" in held and held["temperature"] is None:
            asked = ModelSettings(thinking=bool((held | config.overridden).get("thinking")))
            held["temperature"] = asked.sampling_temperature
        found = [
            f"{key}={_shown(held[key])}"
            for key, value in self.values.items()
            if held.get(key, value) != value
        ]
        if self.model and config.model and _model_key(config.model) != _model_key(self.model):
            found.insert(0, f"model={_shown(config.model)}")
        return found + ["the sample house for R2R"] * (config.data == "sample")


def _model_key(name: str) -> str:
    """`vllm/Qwen/Qwen3-8B`, `ollama/qwen3:8b` and `Qwen3-8B` are one model."""
    return re.sub("[^a-z0-9]", "", name.rpartition("/")[2].lower())


def _shown(value: object) -> str:
    """As it would be typed, but with no whole path, since tables get passed on."""
    if isinstance(value, str):
        return Path(value).name if Path(value).is_absolute() else value
    return "null" if value is None else str(value).lower()
