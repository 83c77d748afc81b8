"""Printing. Results go to standard output; progress and warnings to standard error."""

import logging
import re
import sys

import typer

# A model's or a file's text must not be able to move the cursor, retitle the window, or
# reverse the text that follows it.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def say(text: str = "", *, err: bool = False, bold: bool = False, dim: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    encoding = stream.encoding or "utf-8"
    text = _CONTROL_CHARACTERS.sub("\ufffd", text).encode(encoding, "replace").decode(encoding)
    if bold or dim:
        text = typer.style(text, bold=bold or None, dim=dim or None)
    typer.echo(text, file=stream)


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        say(prefix + record.getMessage(), err=True)


def log_to_stderr() -> None:
    log = logging.getLogger("roomwalk")
    log.setLevel(logging.INFO)
    log.handlers = [_StderrHandler()]
    log.propagate = False
