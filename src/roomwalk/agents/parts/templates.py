"""Prompt templates: ours, an agent's own, and a user's replacements."""

import logging
import re
from collections.abc import MutableMapping
from pathlib import Path
from typing import Annotated, Any

import jinja2

from roomwalk.agents.parts import wording
from roomwalk.data.formats.files import read_text
from roomwalk.errors import InputError, suggest
from roomwalk.llm.chat import Message
from roomwalk.settings import NotInIdentity, Settings
from roomwalk.storage import fingerprint
from roomwalk.world.geometry import SECTOR_NAMES

log = logging.getLogger(__name__)

_BUILT_IN = Path(__file__).parents[1] / "prompts"


class PromptSettings(Settings):
    prompts: Annotated[Path | None, NotInIdentity] = None
    """A folder of .jinja files that replace the built-in prompts of the same names."""


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """A plain dict: walking Jinja's ChainMap at each `include` is a quarter of a render."""
        return {**self.globals, **(d or {})}


class Templates:
    """The built-in prompts, then an agent's `own`, then the user's `replacements` of either."""

    def __init__(self, replacements: Path | None = None, own: Path | None = None) -> None:
        self._files = _files_in(_BUILT_IN)
        if own:
            self._files |= _files_in(own, "Point the agent's template_folder at its templates.")
        self._replaced: set[str] = set()
        if replacements:
            advice = f"Copy those to change from {own or _BUILT_IN}."
            for name, file in _files_in(replacements, advice).items():
                if name not in self._files:
                    raise InputError(f"{file}: replaces no prompt. {suggest(name, self._files)}")
                self._files[name] = file
                self._replaced.add(name)
            for file in sorted(Path(replacements).glob("*.*")):
                meant = f"{file.name.partition('.')[0].lower()}.jinja"
                if meant in self._files and file.name != meant:
                    log.warning(f"{file}: is not read. To use it, name it {meant}.")
        # Read once, so that an edit during a run cannot change its prompts halfway.
        self._sources = {name: read_text(file) for name, file in self._files.items()}
        for name in sorted(self._replaced):
            if found := re.search(r"(?<!\{)\{ ?([a-z_]+) ?\}(?!\})", self._sources[name]):
                log.warning(
                    f"{self._files[name]}: {found[0]} is sent as it stands. "
                    f"For a variable, write {{{{ {found[1]} }}}}."
                )
        self._environment = _Environment(
            loader=jinja2.DictLoader(self._sources),
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            cache_size=-1,
        )
        self._environment.globals |= {"sector_names": SECTOR_NAMES, "unseen": wording.UNSEEN}
        self._environment.filters |= {
            "bearing": wording.bearing_phrase,
            "place": wording.place_phrase,
            "metres": wording.metres,
            "nearest_objects": wording.nearest_objects,
            "slope": wording.slope,
            "scene": wording.scene,
            "span": wording.sector_span,
            "view": wording.view_toward,
        }

    @property
    def fingerprint(self) -> str:
        return fingerprint(*self._sources.values())

    @property
    def idle_replacements(self) -> list[str]:
        """The user's files, if others have been rendered and not one of these."""
        used = {name for _, name in self._environment.cache or ()}
        return sorted(self._replaced) if used and not used & self._replaced else []

    def render(self, name: str, **variables: object) -> str:
        """The text of NAME.jinja."""
        file = f"{name.removesuffix('.jinja')}.jinja"
        if file not in self._files:
            raise InputError(
                f"There is no template {file}. Put it in the agent's template_folder. "
                f"{suggest(file, self._files)}"
            )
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

    def is_built_in(self, name: str) -> bool:
        return self._files[f"{name}.jinja"].parent == _BUILT_IN


def _files_in(folder: Path, advice: str = "") -> dict[str, Path]:
    if files := sorted(Path(folder).glob("*.jinja")):
        return {file.name: file for file in files}
    raise InputError(f"{folder}: holds no .jinja files. {advice}")
