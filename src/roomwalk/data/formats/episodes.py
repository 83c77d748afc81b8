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
    folded,
    key_of,
    list_literal,
    listed_viewpoints,
    stands_for_nothing,
    tidy,
)
from roomwalk.data.formats.files import checked, quoted
from roomwalk.data.formats.records import LIKE_A_STEP, Record, Row, read_records
from roomwalk.data.limits import MOST_INSTRUCTION_CHARACTERS, MOST_REFERENCE_VIEWPOINTS
from roomwalk.errors import InputError
from roomwalk.numbers import Number
from roomwalk.world.episode import Benchmark, Episode

log = logging.getLogger(__name__)

_EXPECTED = "scan, path, heading, and path_id with instructions or instr_id with instruction"
_HEADER = (["scan"], ["path"])
_HEADING = re.compile(
    r"(?:start|starting|initial)?heading(?:in)?(?:(deg|degrees?|°)|rad|radians?)?"
)
_LIKE_A_GOAL = re.compile(r"goal|target|dest|finish|^end|^stop|^to$")
_LIKE_A_START = re.compile(r"(start(ing)?|from|origin)(viewpoint|point|place|node|room|vp|id|at)*")
_LIKE_AN_INSTRUCTION = re.compile(r"instruction|paraphrase|alternative|command|sentence|text")
_OPENS_A_LIST = re.compile(r"""\s*([\[{]\s*(['"]|np\.)|\(['"].*['"],|<\w*Array>|array\(|c\(")""")
_BETWEEN_INSTRUCTIONS = re.compile(
    # Within a sentence a semicolon follows a word, and a space and a small letter follow it.
    r"\||\S\s*\n\s*\S|^\s*\[.*[,;].*\]\s*$|[.!?]\s*[;,]\s*\w|;\w|;\s+[A-Z]"
)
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
        cell = record.get("instructions")
        if not isinstance(cell, str):
            return record
        if (listed := list_literal(cell)) is not None:
            return record | {"instructions": listed}
        if _OPENS_A_LIST.match(cell):
            raise ValueError(
                "instructions opens a list that is cut short, wrongly quoted, or no plain list"
            )
        return {"instruction": cell} | record | {"instructions": []}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not (self.instruction or any(self.instructions)):
            raise ValueError("the instruction is empty or missing")
        if not (self.instr_id or self.instruction_id or self.id or self.path_id):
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

    def by_id(self, earlier_rows: int) -> dict[str, str]:
        if self.instruction and (own := self.instr_id or self.instruction_id):
            return {own: self.instruction}
        if self.instruction and not self.instructions:
            return {self.id or f"{self.path_id}_{earlier_rows}": self.instruction}
        stem = self.path_id or self.id or self.instr_id or self.instruction_id
        return {f"{stem}_{index}": text for index, text in enumerate(self.instructions) if text}


_RECORD = TypeAdapter(_Record)
_KEYS = {key_of(name) for name in _Record.model_fields}


def read_episodes(path: Path, folders: Sequence[Path] = ()) -> list[Episode]:
    """Other files that a benchmark needs are looked for beside `path`, and then in `folders`."""
    found: dict[str, tuple[str, Episode]] = {}
    repeats = []
    for place, episode in _each_episode(path, [path.parent, *folders]):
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


def _each_episode(path: Path, folders: Sequence[Path]) -> Iterator[tuple[str, Episode]]:
    goal_reader = cache(lambda benchmark: benchmark.goal_reader(folders))
    rows: dict[tuple[str | None, ...], dict[str | None, int]] = {}
    omissions, several, degrees = _Omissions(path), [], set[float]()
    for row in read_records(path, _HEADER, _EXPECTED):
        where, given = f"{path}, {row.place}", _with_plain_heading(row.values)
        _refuse_walks(where, given)
        benchmark = next(each for each in BENCHMARKS.values() if each.recognises(given, path))
        given = benchmark.as_r2r(given)
        unread = row.values.keys() - _KEYS - {"distance"}
        ignored = [title for title in row.titles if key_of(title) in unread]
        try:
            record = checked(where, given, _RECORD, _EXPECTED)
        except InputError as error:
            ignored = [title for title in ignored if not _HEADING.fullmatch(key_of(title))]
            raise InputError(f"{error} Ignored: {quoted(ignored)}." if ignored else error) from None
        heading, route = record.degrees(where, benchmark), tuple(record.path)
        goals = tuple(record.goal_viewpoints) if record.goal_viewpoints else None
        omissions.note(row, record, ignored)
        degrees.add(abs(record.heading_degrees or 0))
        cell = given.get("instructions")
        is_joined = _BETWEEN_INSTRUCTIONS.search(str(cell))
        if not record.instructions and (is_joined or _OPENS_A_LIST.match(record.instruction or "")):
            several.append(row.place)
        # Rows with one path_id and one path are that path's instructions, in order.
        of_path = rows.setdefault((record.path_id, record.scan, *route), {})
        number = of_path.setdefault(record.instruction, len(of_path))
        for instr_id, text in record.by_id(number).items():
            episode = Episode(instr_id, record.scan, text, heading, route, benchmark, goals)
            yield row.place, goal_reader(benchmark)(episode, given)
    omissions.warn()
    if len(degrees - {0}) > 1 and max(degrees) <= _FULL_TURN:
        log.warning(f"{path}: every heading_degrees is under 6.3. If in radians, call it heading.")
    if several:
        log.warning(
            f"{path}, {several[0]}: its instructions are read as one, as in {len(several)} rows. "
            "If they are several, give each a row of its own."
        )


def _with_plain_heading(given: Record) -> Record:
    """`Heading (deg)` is `heading_degrees`, and `start_heading` is `heading`."""
    if "heading" in given or "headingdegrees" in given:
        return given
    return given | {
        "headingdegrees" if match[1] else "heading": value
        for key, value in given.items()
        if (match := _HEADING.fullmatch(key))
    }


class _Omissions:
    """Records with no heading or no goal, and ignored keys that may have been meant to count."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._has_headings = False
        self._headless: list[str] = []
        self._two_headings: list[str] = []
        self._many_turns: list[str] = []
        self._maybe_heading: dict[str, None] = {}
        self._maybe_goal: dict[str, None] = {}
        self._maybe_more: dict[str, None] = {}

    def note(self, row: Row, record: _Record, ignored: list[str]) -> None:
        place = row.place
        for title in ignored:
            if _may_add_to(record, key_of(title), row.values[key_of(title)]):
                self._maybe_more[title] = None
        if record.instructions and record.instruction not in (None, *record.instructions):
            is_own = record.instr_id or record.instruction_id
            self._maybe_more["instructions" if is_own else "instruction"] = None
        if record.model_fields_set & {"heading", "heading_degrees"}:
            self._has_headings = True
        else:
            self._headless.append(place)
            self._maybe_heading |= dict.fromkeys(ignored)
        if "heading" in record.model_fields_set and record.heading_degrees is not None:
            apart = math.remainder(record.heading - math.radians(record.heading_degrees), math.tau)
            self._two_headings += [place] if abs(apart) > _ROUNDING else []
        self._many_turns += [place] * (abs(record.heading_degrees or 0) > 720)
        if len(set(record.path)) == 1 and not record.goal_viewpoints:
            self._maybe_goal |= {
                each: None for each in ignored if _LIKE_A_GOAL.search(key_of(each))
            }

    def warn(self) -> None:
        if self._headless and self._has_headings:
            log.warning(
                f"{self._path}, {self._headless[0]}: has no heading, though others do. It starts "
                f"facing north, as do all {len(self._headless)} such records."
            )
        if self._two_headings:
            log.warning(
                f"{self._path}, {self._two_headings[0]}: heading and heading_degrees disagree, and "
                "heading_degrees is used. Keep one."
            )
        if self._many_turns:
            log.warning(
                f"{self._path}, {self._many_turns[0]}: its heading is over two full turns, as in "
                f"{len(self._many_turns)} records. Check that no decimal point was lost."
            )
        if self._maybe_heading:
            log.warning(
                f"{self._path}: with no heading, episodes face north. These keys are ignored: "
                f"{quoted(self._maybe_heading, 30)}. If one is the heading, name it "
                "heading_degrees, or heading if it is in radians."
            )
        if more := [each for each in self._maybe_more if each not in self._maybe_goal]:
            log.warning(
                f"{self._path}: these keys are ignored: {quoted(more)}. Give each instruction a "
                "record, with all of its route in path and its goals in goal_viewpoints."
            )
        if self._maybe_goal:
            log.warning(
                f"{self._path}: with no goal, episodes are not scored. These keys are ignored: "
                f"{quoted(self._maybe_goal)}. If one is the goal, name it goal_viewpoints."
            )


def _may_add_to(record: _Record, key: str, value: object) -> bool:
    """Whether an ignored key looks like an instruction or a place that the record lacks."""
    if _LIKE_AN_INSTRUCTION.match(key):
        return isinstance(value, str) and " " in value.strip()
    if _LIKE_A_START.fullmatch(key):
        held = record.path[:1]
    elif LIKE_A_STEP.fullmatch(key):
        held = record.path
    elif _LIKE_A_GOAL.search(key):
        held = record.goal_viewpoints or record.path[-1:]
    else:
        return False
    names = listed_viewpoints(value)
    given = {folded(str(each)) for each in (names if isinstance(names, list) else [names])}
    return not given <= set(map(folded, held))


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
