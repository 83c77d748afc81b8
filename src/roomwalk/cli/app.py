"""The commands. Each parses, calls the library and prints.

They import the library inside their functions, so that `--help` starts at once.
"""

import sys
from typing import Annotated

import typer

from roomwalk.cli import data, perceive, reports, run, score, serve, step_test, train
from roomwalk.cli.output import log_to_stderr, say
from roomwalk.errors import InputError, RoomwalkError, first_line

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # Typer's own tracebacks can show local variables, and those may hold a key.
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.run)
app.command()(run.go)
app.command()(serve.serve)
app.command()(step_test.steptest)
app.command()(score.score)
app.command()(perceive.perceive)
app.command()(perceive.places)
app.command()(reports.report)
app.command()(reports.compare)
app.command()(reports.sweep)
app.command()(reports.export)
app.command()(train.exemplars)
app.add_typer(data.app, name="data")
app.add_typer(train.app, name="train")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(version("roomwalk"))
        raise typer.Exit


@app.callback()
def _start(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Follow a written instruction through a real building, with no simulator and no GPU.

    Try `roomwalk go "Go to the kitchen." --data sample`. Add --help to any command to see its
    options.
    """
    log_to_stderr()


def dispatch(arguments: list[str] | None) -> None:
    """Exit status: 0 done, 1 incomplete, 2 bad input."""
    try:
        app(arguments, prog_name="roomwalk")
    except RoomwalkError as error:
        say(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except ImportError as error:
        say(f"Error: A library will not load ({first_line(error)}). Install it again.", err=True)
        sys.exit(1)
    except MemoryError:
        say(
            "Error: Out of memory. Free some, or lower --concurrency; finished work is kept.",
            err=True,
        )
        sys.exit(1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(
            f"Error: {place}{error.strerror or error}. Fix that and run the same command again; "
            "finished work is kept.",
            err=True,
        )
        sys.exit(1)
