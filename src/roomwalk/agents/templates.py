"""Prompt templates: ours, and a user's folder of replacements."""

from collections.abc import MutableMapping
from pathlib import Path
from typing import Annotated, Any

import jinja2

from roomwalk.agents import wording
from roomwalk.data.formats.files import read_text
from roomwalk.errors import InputError, suggest
from roomwalk.llm.chat import Message
from roomwalk.settings import NotInIdentity, Settings
from roomwalk.storage import fingerprint
from roomwalk.world.geometry import SECTOR_NAMES

_OWN = Path(__file__).parent / "prompts"


class PromptSettings(Settings):
    prompts: Annotated[Path | None, NotInIdentity] = None
    """A folder of .jinja files that replace the built-in prompts of the same names."""


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """A plain dict: walking Jinja's ChainMap at each `include` is a quarter of a render."""
        return {**self.globals, **(d or {})}


class Templates:
    def __init__(self, replacements: Path | None = None) -> None:
        self._files = {file.name: file for file in sorted(_OWN.glob("*.jinja"))}
        if replacements:
            self._files |= self._replacements_in(replacements)
        # Read once, so that an edit during a run cannot change its prompts halfway.
        self._sources = {name: read_text(file) for name, file in self._files.items()}
        self._environment = _Environment(
            loader=jinja2.DictLoader(self._sources),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            cache_size=-1,
        )
        self._environment.globals["sector_names"] = SECTOR_NAMES
        self._environment.filters |= {
            "bearing": wording.bearing_phrase,
            "place": wording.place_phrase,
            "metres": wording.metres,
            "nearest_objects": wording.nearest_objects,
            "slope": wording.slope,
        }

    @property
    def fingerprint(self) -> str:
        return fingerprint(*self._sources.values())

    def render(self, name: str, **variables: object) -> str:
        file = f"{name}.jinja"
        try:
            return self._environment.get_template(file).render(variables).strip()
        except jinja2.TemplateError as error:
            raise InputError(
                f"{self._files[file]}: {error}. Mend the template; "
                f"its variables are {', '.join(variables) or 'none'}."
            ) from None

    def messages(self, system: str, user: str, **variables: object) -> tuple[Message, Message]:
        return (
            Message("system", self.render(system, **variables)),
            Message("user", self.render(user, **variables)),
        )

    def _replacements_in(self, folder: Path) -> dict[str, Path]:
        files = {file.name: file for file in folder.glob("*.jinja")}
        if not files:
            raise InputError(f"{folder}: holds no .jinja files. Copy those to change from {_OWN}.")
        for name, file in files.items():
            if name not in self._files:
                raise InputError(f"{file}: replaces no prompt. {suggest(name, self._files)}")
        return files
