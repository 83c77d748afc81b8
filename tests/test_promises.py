"""Programs written against a release keep working."""

import dataclasses
import inspect
from pathlib import Path
from typing import Annotated

import pytest
import typer
from pydantic import Field
from typer.testing import CliRunner

import roomwalk
from docs import write_settings
from roomwalk import parts
from roomwalk.agents.parts.registry import AGENTS, find_agent
from roomwalk.api.keywords import takes_options
from roomwalk.cli.options import with_flags
from roomwalk.evaluation.options import Flag, RunOptions
from roomwalk.llm.settings import ModelSettings
from roomwalk.perception.settings import PerceptionSettings
from roomwalk.training.recipes import RetrieverRecipe, ScoutRecipe

HERE = Path(__file__).parent


def surface():
    for name in roomwalk.__all__:
        public = getattr(roomwalk, name)
        yield name
        if public is roomwalk.Navigator:
            name, public = "Navigator.start", public.start
        if inspect.isfunction(public):
            yield from (f"{name}({each})" for each in inspect.signature(public).parameters)
        elif dataclasses.is_dataclass(public):
            yield from (f"{name}.{each.name}" for each in dataclasses.fields(public))
        if inspect.isclass(public):
            own = [each for each in vars(public) if not each.startswith(("_", "model_"))]
            yield from (f"{name}.{each}" for each in own)
    yield from (f"parts.{name}" for name in parts.__all__)
    for name, command in write_settings.commands():
        yield name
        yield from (
            f"{name} {flag}"
            for each in command.params
            for flag in each.opts
            if flag.startswith("-")
        )
    owners = {agent: find_agent(agent).settings_type for agent in AGENTS}
    owners |= {"model": ModelSettings, "perceive": PerceptionSettings}
    owners |= {"train retriever": RetrieverRecipe, "train scout": ScoutRecipe}
    for owner, settings in owners.items():
        yield from (f"--set {owner}: {each}" for each in settings.model_fields)


def test_every_name_argument_flag_and_setting_of_the_released_docs_is_still_there():
    promised = set((HERE / "public_surface.txt").read_text().splitlines())
    assert not promised - set(surface()), "Programs rely on these; they must stay."


def test_the_settings_page_is_current():
    assert write_settings.PAGE.read_text(encoding="utf-8") == write_settings.page()


def test_a_new_option_is_a_keyword_and_a_flag_at_once():
    class More(RunOptions):
        patience: Annotated[int | None, Flag("N", is_count=True)] = Field(None, description="Wait.")

    function = takes_options(More)(lambda options: options.patience)
    assert (function(patience=3), function()) == (3, None)
    assert "patience" in inspect.signature(function).parameters
    with pytest.raises(roomwalk.InputError, match="--patience is 0"):
        function(patience=0)
    with pytest.raises(TypeError, match="patients"):
        function(patients=3)
    app = typer.Typer()
    app.command()(with_flags(More)(lambda options: print(options.patience + options.limit)))
    assert CliRunner().invoke(app, ["--patience", "3", "--limit", "2"]).output == "5\n"
