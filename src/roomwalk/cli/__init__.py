"""The command line."""

import sys


def main(arguments: list[str] | None = None) -> None:
    try:
        from roomwalk.cli.app import dispatch  # In here, so that an early Ctrl-C is caught too.

        dispatch(arguments)
    except KeyboardInterrupt:
        sys.exit(130)
