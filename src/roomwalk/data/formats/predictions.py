"""Trajectories in the leaderboards' formats, and in NavGPT's and DUET's variant."""

import logging
import math
import re
import reprlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from roomwalk.data.formats.fields import key_of, listed_viewpoints, to_id, to_name
from roomwalk.data.formats.files import quoted
from roomwalk.data.formats.records import LIKE_A_STEP, Record, read_records
from roomwalk.data.limits import MOST_WALKED_VIEWPOINTS
from roomwalk.errors import InputError
from roomwalk.numbers import to_number

log = logging.getLogger(__name__)

_EXPECTED = "records with instr_id and trajectory"
_ID_KEYS = ("instrid", "instructionid")
_WALK_KEYS = ("trajectory", "path")
_MAY_BE_THE_WALK = re.compile(
    r"pred(ict(ed|ion))?s?|(pred|agent|model).*(path|route)|.*(traj|walk).*"
)
_NAMES_THE_REFERENCE = re.compile("ref|gt|ground|gold|true|target|shortest|expected")


def read_predictions(path: Path) -> dict[str, tuple[str, ...]]:
    """The viewpoints walked, by instruction id."""
    paths: dict[str, tuple[str, ...]] = {}
    repeats, may_be_episodes, is_from_a_run = [], False, False
    rivals: dict[str, None] = {}
    steps: dict[str, None] = {}
    for place, record, titles in read_records(path, (_ID_KEYS, _WALK_KEYS), _EXPECTED):
        field = "instr_id"
        try:
            instr_id = to_id(_first(record, _ID_KEYS, titles))
            field = f"episode {instr_id}, trajectory"
            walk = _walk(_first(record, _WALK_KEYS, titles))
        except ValueError as error:
            raise InputError(f"{path}, {place}, {field}: {error}. Expected {_EXPECTED}.") from None
        if instr_id in paths:
            if paths[instr_id] != walk:
                raise InputError(
                    f"{path}, {place}: episode {instr_id} is listed twice. "
                    "Keep one, with its whole walk."
                )
            repeats.append(f"{place}: repeats episode {instr_id}")
        paths[instr_id] = walk
        steps |= {
            title: None
            for title in titles
            if LIKE_A_STEP.fullmatch(key := key_of(title)) and key in record
        }
        may_be_episodes |= "instruction" in record and not record.keys() & {
            "trajectory",
            "reference",
        }
        is_from_a_run |= {"reference", "metrics"} <= record.keys()
        rivals |= {title: None for title in titles if _is_rival(key_of(title), record, walk)}
    if steps:
        log.warning(f"{path}: {quoted(steps)} is ignored. Put each whole walk in trajectory.")
    elif len(paths) > 1 and all(len(walk) == 1 for walk in paths.values()):
        log.warning(f"{path}: no walk leaves its start. Check that trajectory holds all of each.")
    if rivals:
        log.warning(
            f"{path}: its `trajectory`, or else `path`, is scored, and these keys are ignored: "
            f"{quoted(rivals)}. If one is the agent's walk, name it trajectory."
        )
    if repeats:
        log.warning(f"{path}, {repeats[0]}. Exact repeats count once ({len(repeats)} skipped).")
    if is_from_a_run and not path.with_name("config.json").is_file():
        log.warning(
            f"{path}: comes from a run's folder, which alone says if the map was known or the "
            "agent trained. Use that folder."
        )
    if may_be_episodes:
        log.warning(
            f"{path}: has instructions and no trajectory, as a file of episodes does. Its `path` "
            "is scored as the agent's walk."
        )
    return paths


def _is_rival(key: str, record: Record, scored: tuple[str, ...]) -> bool:
    """Whether this key may hold the agent's walk, and the scored one the reference."""
    if key in _WALK_KEYS or _NAMES_THE_REFERENCE.match(key):
        return False
    if not isinstance(record.get(key), str | list):
        return False
    if "trajectory" not in record and _MAY_BE_THE_WALK.fullmatch(key):
        return True
    try:
        other = _walk(record[key])
    except ValueError:
        return False
    return len(other) > 1 and other[:1] == scored[:1] and other != scored


def _first(record: Record, keys: Sequence[str], titles: Collection[str]) -> object:
    for key in keys:
        if key in record:
            return record[key]
    raise ValueError(f"is missing or empty (the record has {quoted(titles)})")


def _walk(given: object) -> tuple[str, ...]:
    entries = listed_viewpoints(given)
    if not isinstance(entries, list):
        raise ValueError(f"is {reprlib.repr(given)}, not a list")
    visits = (viewpoint for entry in entries for viewpoint in _viewpoints(entry))
    # A repeat is a turn on the spot, which would add to the cost of nDTW's alignment.
    walk = tuple(to_name(viewpoint) for viewpoint, _ in groupby(visits))
    if len(walk) > MOST_WALKED_VIEWPOINTS:
        raise ValueError(f"is longer than the limit of {MOST_WALKED_VIEWPOINTS:,} viewpoints")
    return walk


def _viewpoints(entry: object) -> Sequence[object]:
    """An entry is an id, [id, heading, elevation], or the ids that one action passed."""
    if not isinstance(entry, list | tuple):
        return [entry]
    if len(entry) in (2, 3) and all(map(_is_angle, entry[1:])):
        return entry[:1]
    return entry


def _is_angle(value: object) -> bool:
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError("has an angle that is NaN or infinite")
        return True
    if isinstance(value, str):
        # Viewpoints may be called 1, 2 and 3, so text is an angle only with a fraction, or as 0.
        with suppress(ValueError):
            return abs(to_number(value)) <= 360 and (value == "0" or not value.strip().isalnum())
    return isinstance(value, int)
