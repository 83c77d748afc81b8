"""Episodes of R2R and its kin: one record for each path, or one for each instruction."""

import logging
import math
import re
import reprlib
from collections.abc import Iterator, Sequence
from functools import cache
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
from roomwalk.data.formats.files import checked, quoted
from roomwalk.data.formats.records import Record, Row, read_records
from roomwalk.data.limits import MOST_INSTRUCTION_CHARACTERS, MOST_REFERENCE_VIEWPOINTS
from roomwalk.errors import InputError
from roomwalk.numbers import Number
from roomwalk.world.episode import Benchmark, Episode

log = logging.getLogger(__name__)

_EXPECTED = "scan, path, heading, and path_id with instructions or instr_id with instruction"
_HEADER = (["scan"], ["path"])
_LIST_PUNCTUATION = re.compile(r"""[|;\[\]{}]|\S\s*\n\s*\S|[.!?]['"]?,""")
_ONLY_IN_RESULTS = ("end", "steps", "metrics", "sr")
_FULL_TURN = math.tau + 0.02  # Rounding can take a heading just past it.
_ROUNDING = 0.06  # Of radians to one decimal, and of degrees to none.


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
_Viewpoints = Annotated[
    list[Name],
    Field(min_length=1, max_length=MOST_REFERENCE_VIEWPOINTS),
    BeforeValidator(listed_viewpoints),
]


class _Record(BaseModel):
    """Other fields are dropped here, so Fine-Grained R2R's alignment can reach no agent."""

    model_config = ConfigDict(alias_generator=key_of, loc_by_alias=False)

    scan: Name
    path: _Viewpoints
    heading: Number = 0.0
    heading_degrees: Number | None = None
    path_id: Id | None = None
    id: Id | None = None
    instr_id: Id | None = None
    instruction_id: Id | None = None
    instruction: _Instruction | None = None
    instructions: list[_Instruction | None] = []
    """A blank one keeps its number."""
    goal_viewpoints: _Viewpoints | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_or_several(cls, record: Record) -> Record:
        """A table's `instructions` cell holds a list, or else one instruction."""
        one, cell = record.get("instruction"), record.get("instructions")
        if isinstance(one, str) and list_literal(one):
            raise ValueError("instruction holds a list. Name the column instructions")
        if not isinstance(cell, str):
            return record
        if (listed := list_literal(cell)) is not None:
            return record | {"instructions": listed}
        if _LIST_PUNCTUATION.search(cell):
            raise ValueError(
                "instructions may hold several, but is not a list. Write it as "
                '["First.", "Second."] or, if it is one, name the column instruction'
            )
        return record | (
            {"instructions": [cell]} if one else {"instruction": cell, "instructions": []}
        )

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.instruction or any(self.instructions)):
            raise ValueError("the instruction is empty or missing")
        if not (self.instr_id or self.instruction_id or self.id or self.path_id):
            raise ValueError("the id is missing")
        if self.instructions and self.instruction not in (None, *self.instructions):
            raise ValueError("instruction is not one of its instructions. Keep one of the two keys")
        return self

    def degrees(self, where: str, benchmark: Benchmark) -> float:
        if self.heading_degrees is not None:
            apart = math.remainder(self.heading - math.radians(self.heading_degrees), math.tau)
            if "heading" in self.model_fields_set and abs(apart) > _ROUNDING:
                raise InputError(f"{where}: heading and heading_degrees disagree. Keep one.")
            return self.heading_degrees % 360
        if abs(self.heading) > _FULL_TURN and benchmark.wraps_headings:
            raise InputError(
                f"{where}: heading is {self.heading:g}, which is over a full turn in radians. "
                "If it is in degrees, name it heading_degrees."
            )
        return math.degrees(self.heading % math.tau)

    def by_id(self, earlier_rows: int) -> dict[str, str]:
        if self.instruction and (own := self.instr_id or self.instruction_id):
            return {own: self.instruction}
        if self.instruction and not self.instructions:
            return {self.id or f"{self.path_id}_{earlier_rows}": self.instruction}
        stem = self.path_id or self.id or self.instr_id or self.instruction_id
        return {f"{stem}_{index}": text for index, text in enumerate(self.instructions) if text}


_RECORD = TypeAdapter(_Record)
_KEYS = {key_of(name) for name in _Record.model_fields}


def read_episodes(
    path: Path, folders: Sequence[Path] = (), *, to_score: bool = True
) -> list[Episode]:
    """Goals that a benchmark keeps in other files are looked for beside `path`, then in `folders`.

    They are not needed unless the episodes are `to_score`.
    """
    found: dict[str, tuple[str, Episode]] = {}
    repeats = []
    for place, episode in _each_episode(path, [path.parent, *folders], to_score):
        if episode.instr_id not in found:
            found[episode.instr_id] = place, episode
        elif found[episode.instr_id][1] == episode:
            repeats.append(f"{place}: repeats episode {episode.instr_id}")
        else:
            raise InputError(
                f"{path}, {place}: the id {episode.instr_id} is used twice, first in "
                f"{found[episode.instr_id][0]}. Give each episode its own."
            )
    if repeats:
        log.warning(f"{path}, {repeats[0]}. Exact repeats count once ({len(repeats)} skipped).")
    return [episode for _, episode in found.values()]


def _each_episode(
    path: Path, folders: Sequence[Path], to_score: bool
) -> Iterator[tuple[str, Episode]]:
    goal_reader = cache(lambda benchmark: benchmark.goal_reader(folders))
    rows: dict[tuple[str | None, ...], dict[str | None, int]] = {}
    for row in read_records(path, _HEADER, _EXPECTED):
        where = f"{path}, {row.place}"
        _refuse_walks(where, row.values)
        benchmark = next(kind for kind in BENCHMARKS.values() if kind.recognises(row.values, path))
        given = benchmark.as_r2r(row.values)
        try:
            record = checked(where, given, _RECORD, _EXPECTED)
        except InputError as error:
            unknown = _unknown_titles(row, given, benchmark)
            raise InputError(f"{error} Ignored: {quoted(unknown)}." if unknown else error) from None
        if unknown := _unknown_titles(row, given, benchmark):
            _require_heading_and_goal(where, row, record, unknown)
        heading, route = record.degrees(where, benchmark), tuple(record.path)
        goals = tuple(record.goal_viewpoints) if record.goal_viewpoints else None
        # Rows with one path_id and one path are that path's instructions, in order.
        of_path = rows.setdefault((record.path_id, record.scan, *route), {})
        number = of_path.setdefault(record.instruction, len(of_path))
        for instr_id, text in record.by_id(number).items():
            episode = Episode(instr_id, record.scan, text, heading, route, benchmark, goals)
            try:
                episode = goal_reader(benchmark)(episode, given) if to_score else episode
            except LookupError as error:
                raise InputError(f"{where}: {error}") from None
            yield row.place, episode


def _unknown_titles(row: Row, given: Record, benchmark: Benchmark) -> list[str]:
    unknown = given.keys() - _KEYS - benchmark.other_keys
    return [title for title in row.titles if key_of(title) in unknown] if unknown else []


def _require_heading_and_goal(where: str, row: Row, record: _Record, unknown: list[str]) -> None:
    """Unknown columns are harmless only if none can be the heading or the goal, misnamed."""
    columns = {*map(key_of, row.titles), *map(key_of, record.model_fields_set)}
    if columns.isdisjoint(("heading", "headingdegrees")):
        raise InputError(
            f"{where}: has no heading, and the unknown keys {quoted(unknown)}. If one is the "
            "heading, name it heading_degrees, or heading if it is in radians. If not, add "
            "heading_degrees (0 is north)."
        )
    if len(set(record.path)) == 1 and "goalviewpoints" not in columns:
        raise InputError(
            f"{where}: has no goal, and the unknown keys {quoted(unknown)}. If one is the goal, "
            "name it goal_viewpoints. If not, add an empty goal_viewpoints."
        )


def _refuse_walks(where: str, given: Record) -> None:
    if "reference" in given and not given.keys().isdisjoint(_ONLY_IN_RESULTS):
        raise InputError(
            f"{where}: is a run's result, so its path is where the agent went. Give the episodes "
            "that the run was given, with --failed-in RUN for those that it failed."
        )
    if "demonstrationid" in given:
        raise InputError(f"{where}: is an RxR follower's walk, with no text. Use a guide file.")
    if "trajectory" in given and "scan" not in given:
        raise InputError(f"{where}: is a prediction, not an episode. Give it to roomwalk score.")
