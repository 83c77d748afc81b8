"""Episodes of R2R and its kin: one record for each path, or one for each instruction."""

import logging
import math
import reprlib
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    model_validator,
)

from roomwalk.data.benchmarks import BENCHMARKS
from roomwalk.data.formats.fields import (
    Id,
    Name,
    key_of,
    list_literal,
    listed_viewpoints,
    stands_for_nothing,
    tidy,
)
from roomwalk.data.formats.files import checked
from roomwalk.data.formats.records import Record, read_records
from roomwalk.data.limits import MOST_INSTRUCTION_CHARACTERS, MOST_REFERENCE_VIEWPOINTS
from roomwalk.errors import InputError
from roomwalk.numbers import Number
from roomwalk.world.episode import Benchmark, Episode

log = logging.getLogger(__name__)

_EXPECTED = "scan, path, heading, and path_id with instructions or instr_id with instruction"
_HEADER = (["scan"], ["path"])
_FULL_TURN = math.tau + 0.02  # Rounding can take a heading just past it.


def to_instruction(value: object) -> str:
    if not isinstance(value, str | None):
        raise ValueError(f"is {reprlib.repr(value)}, not text")
    text = tidy((value or "").replace("\0", ""))
    if not text or stands_for_nothing(text):
        raise ValueError(f"is empty ({text})" if text else "is empty")
    if len(text) > MOST_INSTRUCTION_CHARACTERS:
        raise ValueError(
            f"has {len(text):,} characters, and the limit is {MOST_INSTRUCTION_CHARACTERS:,}"
        )
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("has an escape that is half a character") from None
    return text


_Instruction = Annotated[str, PlainValidator(to_instruction)]


class _Record(BaseModel):
    """Other fields are dropped here, so Fine-Grained R2R's alignment can reach no agent."""

    model_config = ConfigDict(alias_generator=key_of, loc_by_alias=False)

    scan: Name
    path: Annotated[
        list[Name],
        Field(min_length=1, max_length=MOST_REFERENCE_VIEWPOINTS),
        BeforeValidator(listed_viewpoints),
    ]
    heading: Number = 0.0
    heading_degrees: Number | None = None
    path_id: Id | None = None
    id: Id | None = None
    instr_id: Id | None = None
    instruction_id: Id | None = None
    instruction: _Instruction | None = None
    instructions: list[_Instruction] = []

    @model_validator(mode="before")
    @classmethod
    def _one_or_several(cls, record: Record) -> Record:
        """A table's `instructions` cell holds a list, or else one instruction."""
        cell = record.get("instructions")
        if not isinstance(cell, str):
            return record
        if (listed := list_literal(cell)) is not None:
            return record | {"instructions": listed}
        if cell.lstrip().startswith(('["', "['")):
            raise ValueError("instructions opens a list that is cut short or wrongly quoted")
        return {"instruction": cell} | record | {"instructions": []}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.instruction or self.instructions):
            raise ValueError("the instruction is empty or missing")
        has_own_id = self.instruction and (self.instr_id or self.instruction_id)
        if not (has_own_id or self.id or self.path_id):
            raise ValueError("the id is missing")
        return self

    def degrees(self, where: str, benchmark: Benchmark) -> float:
        if self.heading_degrees is not None:
            return self.heading_degrees % 360
        if abs(self.heading) > _FULL_TURN and benchmark.wraps_headings:
            raise InputError(
                f"{where}: heading is {self.heading:g}, which is over a full turn in radians. "
                "If it is in degrees, name it heading_degrees."
            )
        return math.degrees(self.heading % math.tau)

    def by_id(self, benchmark: Benchmark, earlier_rows: int) -> dict[str, str]:
        if self.instruction and (own := self.instr_id or self.instruction_id):
            return {own: self.instruction}
        if self.instruction and not self.instructions:
            return {self.id or f"{self.path_id}_{earlier_rows}": self.instruction}
        stem = next((getattr(self, key) for key in benchmark.id_fields if getattr(self, key)), None)
        return {f"{stem}_{index}": text for index, text in enumerate(self.instructions)}


_RECORD = TypeAdapter(_Record)


def read_episodes(path: Path) -> list[Episode]:
    episodes: dict[str, Episode] = {}
    places: dict[str, str] = {}
    rows: dict[tuple[str | None, ...], dict[str | None, int]] = {}
    headless, has_headings = [], False
    for place, given in read_records(path, _HEADER, _EXPECTED):
        where = f"{path}, {place}"
        _refuse_walks(where, given)
        record = checked(where, given, _RECORD, _EXPECTED)
        benchmark = next(each for each in BENCHMARKS.values() if each.recognises(given, path))
        heading, route = record.degrees(where, benchmark), tuple(record.path)
        if given.keys().isdisjoint(("heading", "headingdegrees")):
            headless.append(place)
        else:
            has_headings = True
        # Rows with one path_id and one path are that path's instructions, in order.
        of_path = rows.setdefault((record.path_id, record.scan, *route), {})
        number = of_path.setdefault(record.instruction, len(of_path))
        for instr_id, text in record.by_id(benchmark, number).items():
            if instr_id in episodes:
                raise InputError(
                    f"{where}: the id {instr_id} is used twice, first in {places[instr_id]}. "
                    "Give each episode its own."
                )
            episodes[instr_id] = Episode(instr_id, record.scan, text, heading, route, benchmark)
            places[instr_id] = place
    if headless and has_headings:
        log.warning(
            f"{path}, {headless[0]}: has no heading, though others do. It starts facing north, as "
            f"do all {len(headless)} such records."
        )
    return list(episodes.values())


def _refuse_walks(where: str, given: Record) -> None:
    if "demonstrationid" in given:
        raise InputError(f"{where}: is an RxR follower's walk, with no text. Use a guide file.")
    if "trajectory" in given and "scan" not in given:
        raise InputError(f"{where}: is a prediction, not an episode. Give it to roomwalk score.")
