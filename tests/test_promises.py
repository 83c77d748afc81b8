"""Programs written against a release keep working."""

import dataclasses
import inspect
from pathlib import Path

import roomwalk
from docs import write_settings
from roomwalk import parts
from roomwalk.agents.parts.registry import AGENTS, find_agent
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


def test_no_public_name_argument_flag_or_setting_has_gone_or_come_unlisted():
    promised, present = set((HERE / "public_surface.txt").read_text().splitlines()), set(surface())
    assert not promised - present, "Programs rely on these; they must stay."
    assert not present - promised, "If these are meant to be public, add them to the list."


def test_all_that_was_released_is_still_there():
    assert set((HERE / "stored/v1/public_surface.txt").read_text().splitlines()) <= set(surface())


def test_the_settings_page_is_current():
    assert write_settings.PAGE.read_text(encoding="utf-8") == write_settings.page()
