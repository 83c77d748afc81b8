"""R2R annotation files: one record for each path, or one for each instruction."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, TypeAdapter, model_validator

from roomwalk.errors import InputError
from roomwalk.world.episode import Episode
from roomwalk.world.formats.files import checked, read_json

_Text = Annotated[str, Field(min_length=1)]


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    scan: _Text
    path: list[_Text] = Field(min_length=1)
    heading: FiniteFloat = 0.0
    path_id: _Text | None = None
    instructions: list[_Text] = []
    instr_id: _Text | None = None
    instruction: _Text | None = None

    @model_validator(mode="after")
    def _has_instructions(self) -> Self:
        if not (self.instr_id and self.instruction) and not (self.path_id and self.instructions):
            raise ValueError("needs path_id and instructions, or instr_id and instruction")
        return self

    def episodes(self) -> Iterator[Episode]:
        texts = {f"{self.path_id}_{index}": text for index, text in enumerate(self.instructions)}
        if self.instr_id and self.instruction:
            texts = {self.instr_id: self.instruction}
        for instr_id, text in texts.items():
            heading = math.degrees(self.heading % math.tau)
            yield Episode(instr_id, self.scan, " ".join(text.split()), heading, tuple(self.path))


_FILE = TypeAdapter(Annotated[list[_Record], Field(min_length=1)])


def read_episodes(path: Path) -> list[Episode]:
    expected = "a list of records with scan, path_id, path, heading and instructions"
    episodes: dict[str, Episode] = {}
    for number, record in enumerate(checked(path, read_json(path), _FILE, expected), 1):
        for episode in record.episodes():
            if episodes.setdefault(episode.instr_id, episode) is not episode:
                raise InputError(
                    f"{path}, record {number}: the id {episode.instr_id} is used twice. "
                    "Give each episode its own."
                )
    return list(episodes.values())
