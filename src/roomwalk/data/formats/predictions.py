"""Trajectories in the leaderboards' formats, and in NavGPT's and DUET's variant."""

import logging
import math
import re
import reprlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from roomwalk.data.formats.fields import key_of, listed_viewpoints, to_id, to_name
from roomwalk.data.formats.files import quoted
from roomwalk.data.formats.records import Row, read_records
from roomwalk.data.limits import MOST_WALKED_VIEWPOINTS
from roomwalk.errors import InputError
from roomwalk.numbers import to_number

log = logging.getLogger(__name__)

_EXPECTED = "records with instr_id and trajectory"
_ID_KEYS = ("instrid", "instructionid")
_WALK_KEYS = ("trajectory", "path")
_KNOWN_KEYS = {*_ID_KEYS, *_WALK_KEYS, "scan", "split", "language", "demonstrationid", "metrics"}
_NAMES_NO_PREDICTION = re.compile("path$|start|ref|gt|ground|gold|true|target|shortest|expected")


def read_predictions(path: Path) -> dict[str, tuple[str, ...]]:
    """The viewpoints walked, by instruction id."""
    paths: dict[str, tuple[str, ...]] = {}
    repeats: list[str] = []
    unread: dict[str, None] = {}
    for row in read_records(path, (_ID_KEYS, _WALK_KEYS), _EXPECTED):
        where, field = f"{path}, {row.place}", "instr_id"
        try:
            instr_id = to_id(_first(row, _ID_KEYS))
            field = f"episode {instr_id}, trajectory"
            walk = _walk(_first(row, _WALK_KEYS))
        except ValueError as error:
            raise InputError(f"{where}, {field}: {error}. Expected {_EXPECTED}.") from None
        if {"reference", "metrics"} <= set(row.titles):
            _require_run_folder(path)
        else:
            others = _unread_text(row)
            _refuse_rivals(where, row, others, walk)
            unread |= dict.fromkeys(others)
        if instr_id in paths:
            if paths[instr_id] != walk:
                raise InputError(
                    f"{where}: episode {instr_id} is listed twice. Keep one, with its whole walk."
                )
            repeats.append(f"{row.place}: repeats episode {instr_id}")
        paths[instr_id] = walk
    if unread and all(len(walk) == 1 for walk in paths.values()):
        raise InputError(
            f"{path}: no trajectory leaves its start, and {quoted(unread)} would not be read. "
            "Put each whole walk in trajectory, and remove the other columns."
        )
    if repeats:
        log.warning(f"{path}, {repeats[0]}. Exact repeats count once ({len(repeats)} skipped).")
    return paths


def _require_run_folder(path: Path) -> None:
    if not path.with_name("config.json").is_file():
        raise InputError(
            f"{path}: was copied out of a run's folder. Give the folder, which also records "
            "whether the map was known and what the agent was trained on."
        )


def _unread_text(row: Row) -> list[str]:
    """The titles of the other columns that could hold viewpoints."""
    titles = []
    for title in row.titles:
        value = row.values.get(key := key_of(title))
        if key not in _KNOWN_KEYS and isinstance(value, str | list):
            try:
                to_number(value)
            except ValueError:
                titles.append(title)
    return titles


def _refuse_rivals(where: str, row: Row, others: list[str], walk: tuple[str, ...]) -> None:
    """In a file of episodes `path` is the reference, which would score 100."""
    if "trajectory" not in row.values and others:
        raise InputError(
            f"{where}: has 'path' and also {quoted(others)}, so 'path' may be the reference and "
            "not the agent's walk. Name the agent's walk trajectory."
        )
    for title in others:
        if _NAMES_NO_PREDICTION.match(key := key_of(title)):
            continue
        with suppress(ValueError):
            if (other := _walk(row.values[key]))[:1] == walk[:1] and other != walk:
                raise InputError(
                    f"{where}: 'trajectory' and {title!r} are two walks from the same start. "
                    "Name the agent's walk trajectory, and the other one reference."
                )


def _first(row: Row, keys: Sequence[str]) -> object:
    """By the titles, so that an empty trajectory never gives way to the reference in `path`."""
    present = set(map(key_of, row.titles))
    key = next((key for key in keys if key in present), None)
    if key not in row.values:
        raise ValueError(f"is missing or empty (the record has {quoted(row.titles)})")
    return row.values[key]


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
