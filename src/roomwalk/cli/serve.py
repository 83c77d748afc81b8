"""`roomwalk serve`"""

import os
from importlib.util import find_spec
from typing import Annotated

from typer import Option

from roomwalk.cli.options import with_flags
from roomwalk.cli.output import say
from roomwalk.errors import InputError, how_to_add
from roomwalk.evaluation.options import WalkOptions


@with_flags(
    WalkOptions,
    help={
        "data": "Show this data folder, or 'sample', on a live page.",
        "map": "For the live page's walks. By default known.",
    },
)
def serve(
    options: WalkOptions,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but loopback needs a token in $ROOMWALK_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="0 takes any that is free.")] = 8360,
) -> None:
    """Serve an agent over HTTP and, with --data, a live page of the building."""
    if missing := [
        each for each in ("fastapi", "fastapi_offline", "uvicorn") if not find_spec(each)
    ]:
        raise InputError(
            f"The server needs the serve extra (missing: {', '.join(missing)}). "
            + how_to_add("serve")
        )
    from roomwalk.serve.app import create_app, listen, server_of
    from roomwalk.serve.guard import TOKEN_VARIABLE, require_token

    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    require_token(host, token)
    with listen(host, port) as listener:  # First, so that a taken port costs no wait for a model.
        app = create_app(options, token)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        say(f"The API: {address}docs")
        if options.data:
            say(
                f"The live page: {address}{f'#token=${TOKEN_VARIABLE}' if token else ''}", bold=True
            )
        say("Ctrl-C stops the server.", err=True)
        server_of(app).run([listener])
