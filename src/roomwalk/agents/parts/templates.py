"""Prompt templates: ours, an agent's own, and a user's replacements."""

import re
from collections.abc import Collection, MutableMapping, Sequence
from fnmatch import fnmatch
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

_BUILT_IN = Path(__file__).parents[1] / "prompts"
_SINGLE_BRACES = re.compile(r"(?<![\w{])\{ ?([a-z_]+) ?\}(?!\})")


class PromptSettings(Settings):
    prompts: Annotated[Path | None, NotInIdentity] = None
    """A folder of .jinja files that replace the built-in prompts of the same names."""


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """A plain dict: walking Jinja's ChainMap at each `include` is a quarter of a render."""
        return {**self.globals, **(d or {})}


class Templates:
    """The built-in prompts, then an agent's `own`, then the user's `replacements` of either.

    `used` has patterns for the names of the built-in prompts that the agent renders.
    """

    def __init__(
        self,
        replacements: Path | None = None,
        own: Path | None = None,
        used: Sequence[str] = ("*",),
    ) -> None:
        self._files = _files_in(_BUILT_IN)
        usable = {
            name
            for name, file in self._files.items()
            if any(fnmatch(file.stem, pattern) for pattern in used)
        }
        if own:
            own_files = _files_in(own, "Point the agent's template_folder at its templates.")
            self._files |= own_files
            usable.update(own_files)
        replaced = {}
        if replacements:
            replaced = _replacements_in(Path(replacements), self._files, own or _BUILT_IN)
            if usable.isdisjoint(replaced):
                raise InputError(
                    f"{replacements}: this agent uses none of {', '.join(replaced)}. "
                    f"Its prompts are {', '.join(sorted(usable))}."
                )
            self._files |= replaced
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
        for name in replaced:
            self._refuse_unfilled(name)

    @property
    def fingerprint(self) -> str:
        return fingerprint(*self._sources.values())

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

    def _refuse_unfilled(self, name: str) -> None:
        """Python's `{name}` would reach the model as it stands."""
        file = self._files[name]
        try:
            tokens = list(self._environment.lex(self._sources[name]))
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"{file}, line {error.lineno}: {error}. Mend the template.") from None
        is_raw = False
        for _, kind, text in tokens:
            if kind == "data" and not is_raw and (found := _SINGLE_BRACES.search(text)):
                raise InputError(
                    f"{file}: {found[0]} would not be filled in. For a variable, write "
                    f"{{{{ {found[1]} }}}}. For the text itself, write {{{{ '{found[0]}' }}}}."
                )
            is_raw = kind == "raw_begin"


def _replacements_in(folder: Path, known: Collection[str], originals: Path) -> dict[str, Path]:
    names = {file.name for file in folder.glob("*.*")}
    for name in sorted(names):
        meant = f"{name.partition('.')[0].lower()}.jinja"
        if meant in known and meant not in names:
            raise InputError(f"{folder / name}: would not be read. Name it {meant}.")
    files = _files_in(folder, f"Copy those to change from {originals}.")
    for name, file in files.items():
        if name not in known:
            raise InputError(f"{file}: replaces no prompt. {suggest(name, known)}")
    return files


def _files_in(folder: Path, advice: str = "") -> dict[str, Path]:
    if files := sorted(Path(folder).glob("*.jinja")):
        return {file.name: file for file in files}
    raise InputError(f"{folder}: holds no .jinja files. {advice}")
