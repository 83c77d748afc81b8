"""`roomwalk serve`"""

import os
import sys
from typing import Annotated

from typer import Option

from roomwalk.cli.options import with_flags
from roomwalk.cli.output import say
from roomwalk.evaluation.options import WalkOptions
from roomwalk.extras import require_extra


@with_flags(
    WalkOptions,
    help={
        "data": "A folder from roomwalk perceive, or 'sample', for the live page and /v1/walks.",
        "budget": "Stop calling paid models once all clients together have spent this much.",
        "map": "Whether the agent is given the map of --data. By default known.",
    },
)
def serve(
    options: WalkOptions,
    host: Annotated[
        str,
        Option(
            metavar="ADDRESS",
            help="Where to listen. To let other machines in, also put a token in $ROOMWALK_TOKEN.",
        ),
    ] = "127.0.0.1",
    port: Annotated[int, Option(metavar="N", help="The port. 0 takes any free one.")] = 8360,
) -> None:
    """Serve an agent over HTTP and, with --data, a live page of the building."""
    require_extra("serve", "The server")
    from roomwalk.llm.settings import dollars
    from roomwalk.serve.app import create_app, listen, server_of
    from roomwalk.serve.guard import TOKEN_VARIABLE, require_token

    token = os.environ.get(TOKEN_VARIABLE, "").strip() or None
    require_token(host, token)
    with listen(host, port) as listener:  # First, so that a taken port costs no wait for a model.
        app = create_app(options, token)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        say(f"The API: {address}docs")
        if options.data and token and not sys.stdout.isatty():  # A log must not hold the token.
            say(f"The live page: {address}, which asks each visitor for the token", bold=True)
        elif options.data:
            say(f"The live page: {address}{f'#token={token}' if token else ''}", bold=True)
        say("Ctrl-C stops the server.", err=True)
        budget = app.state.budget
        try:
            server_of(app).run([listener])
        finally:
            if budget.usage.calls:
                cost = dollars(budget.cost)
                say(f"Calls to the model: {budget.usage.calls:,}. Cost: {cost}.", err=True)
