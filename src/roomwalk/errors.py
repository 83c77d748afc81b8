"""The failures that are shown as one line rather than a traceback."""

import difflib
from collections.abc import Iterable


class RoomwalkError(Exception):
    """A failure whose message names the cause and the fix."""


class InputError(RoomwalkError):
    """A file, flag or setting cannot be used as given."""


class MissingData(InputError):
    """The data lacks what a setting needs, such as pictures, depth or a train split."""


class FieldError(InputError):
    """One field of a request cannot be used. A server reports the two parts apart."""

    def __init__(self, field: str, reason: str) -> None:
        super().__init__(field, reason)
        self.field, self.reason = field, reason

    def __str__(self) -> str:
        return f"{self.field}: {self.reason}"


def suggest(name: str, known: Iterable[str], most: int = 12) -> str:
    """The second half of a message about an unknown name."""
    names = sorted(known)
    longer = [other for other in names if other.startswith(f"{name}_")]
    if nearest := longer or difflib.get_close_matches(name, names, n=1):
        return f"Did you mean {nearest[0]!r}?"
    if not names:
        return "There are none to choose from."
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return f"Choose from {', '.join(names[:most])}{more}."


def require_positive(**flags: int | None) -> None:
    for name, value in flags.items():
        if value is not None and value < 1:
            raise InputError(f"--{name.replace('_', '-')} is {value}. Make it 1 or more.")


def how_to_add(extra: str) -> str:
    """By path: on the package index, the name roomwalk is not ours."""
    return f'In your clone of roomwalk, run: pip install ".[{extra}]"'


def first_line(error: BaseException) -> str:
    """A library's exception, short enough to quote inside one of our messages."""
    lines = str(error).strip().splitlines()
    return lines[0][:300].rstrip(". ") if lines else type(error).__name__
