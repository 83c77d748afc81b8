"""The retrieval paper's exemplar retriever, as settings."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from roomwalk.agents.base import Supplies
from roomwalk.encoders.minilm import MINILM
from roomwalk.errors import InputError
from roomwalk.retrieval.exemplars import ExemplarMemory
from roomwalk.settings import NotInIdentity, Settings


class ExemplarSettings(Settings):
    exemplars: int = Field(default=0, ge=0)
    """How many similar successful routes open the prompt."""
    exemplar_file: Annotated[Path | None, NotInIdentity] = None
    """From `roomwalk exemplars`. By default one is built from the data's train split."""
    exemplar_pool: int = Field(default=20, ge=1)
    """The size of that default file."""
    embedder: str | None = None
    """The model that finds similar instructions. By default the file's own, or MiniLM."""

    def load_exemplars(self, supplies: Supplies) -> ExemplarMemory:
        file = self.exemplar_file or supplies.default_exemplars(
            self.embedder or MINILM, self.exemplar_pool
        )
        memory = ExemplarMemory.read(file)
        if self.embedder not in (None, memory.embedder):
            raise InputError(
                f"{file}: was embedded by {memory.embedder}, not {self.embedder}. "
                "Leave the embedder setting out, or build the file again with it."
            )
        memory.check_embedder(file)
        if (held := len(memory.exemplars)) < self.exemplars:
            raise InputError(
                f"{file}: holds {held} exemplars, so {self.exemplars} cannot be shown. "
                "Lower the exemplars setting, or raise exemplar_pool or the file's --count."
            )
        return memory.with_edits_embedded() if self.exemplar_file else memory
