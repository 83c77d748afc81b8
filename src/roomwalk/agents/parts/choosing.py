"""Two additions of ours to any choice that a model makes: votes, and a second look at a stop."""

from typing import Annotated

from pydantic import Field, PlainSerializer

from roomwalk.agents.parts.second_models import ModelFor
from roomwalk.llm.server.providers import public_url
from roomwalk.settings import NotInIdentity, Settings

CHECKING = "check_stop"
VOTING_TEMPERATURE = 0.7

WITHOUT_KEY = PlainSerializer(lambda url: url and public_url(url))
"""Marks a setting that holds an address, so that a key in it never reaches a run folder."""


class ChoiceSettings(Settings):
    """Every LLM agent takes these. Subclass this only to give them other defaults."""

    votes: int = Field(default=1, ge=1, le=50)
    """Ask this many times for each choice and take the majority. Votes are sampled at a
    temperature of 0.7, unless you set another."""
    check_stop: bool = False
    """When the model chooses to stop, have it look once more before it does."""
    check_stop_model: Annotated[str | None, ModelFor(CHECKING)] = None
    """The model that takes that second look. By default the main model."""
    part_base_url: Annotated[str | None, NotInIdentity, WITHOUT_KEY] = None
    """The server of a part's own model, such as `check_stop_model`. By default `--base-url`."""
