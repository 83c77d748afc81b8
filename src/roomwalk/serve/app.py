"""The server: its routes put together, how failures are answered, and where it listens."""

import json
import logging
import socket
from collections import Counter
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from roomwalk.agents.parts.conversation import InvalidReply
from roomwalk.agents.parts.navigator import DEFAULT_MAX_STEPS
from roomwalk.errors import FieldError, InputError, RoomwalkError, first_line
from roomwalk.evaluation.loading import agent_spec, load_navigator
from roomwalk.evaluation.options import WalkOptions
from roomwalk.evaluation.rollout import RolloutFactory
from roomwalk.evaluation.selection import open_data
from roomwalk.llm.budget import BudgetSpent
from roomwalk.llm.chat import ModelFault, ModelUnavailable
from roomwalk.serve.episodes import MOST_STEPS, NewEpisode, episode_routes
from roomwalk.serve.guard import Guard
from roomwalk.serve.page import add_page
from roomwalk.serve.walks import NewWalk
from roomwalk.world.observation_json import Json, ObservationJson, first_problem

log = logging.getLogger(__name__)

_BODIES: dict[str, type[Json]] = {
    "episodes": NewEpisode,
    "steps": ObservationJson,
    "walks": NewWalk,
}


def create_app(options: WalkOptions, token: str | None = None) -> FastAPI:
    spec, max_steps = agent_spec(options), options.max_steps or DEFAULT_MAX_STEPS
    spec.require_no_reference()
    if max_steps > MOST_STEPS:
        raise InputError(f"--max-steps is {max_steps}, and the server's limit is {MOST_STEPS}.")
    if options.map and not options.data:
        raise InputError("--map is for the building that is served. Add --data, or drop --map.")
    if data := options.data and open_data(options.data):
        options = options.changed(map=options.map or ("known" if spec.agent.uses_map else None))
    navigator = load_navigator(spec, options)

    # Only for the Authorize button of /docs: the guard does the checking.
    authorize = [Depends(HTTPBearer(auto_error=False))] if token else []
    app = FastAPIOffline(
        title="roomwalk",
        summary="Send what your robot sees, and an agent says where to go next.",
        version=version("roomwalk"),
        redoc_url=None,
        dependencies=[Depends(_refuse_repeated_keys), *authorize],
    )
    app.state.budget = navigator.budget
    app.add_middleware(Guard, token=token)
    app.exception_handler(RequestValidationError)(_name_the_field)
    app.exception_handler(RoomwalkError)(_explain)
    app.include_router(episode_routes(navigator, max_steps, options.seed))
    if data:
        is_known = options.map == "known"
        add_page(
            app,
            RolloutFactory(navigator, data, options.seed, max_steps, is_known, reads_command=True),
        )
    else:
        app.get("/", include_in_schema=False)(lambda: RedirectResponse("docs"))
    return app


async def _refuse_repeated_keys(request: Request) -> None:
    """The parser would keep the last value alone, such as one of two lists of candidates."""

    def check(pairs: list[tuple[str, object]]) -> None:
        if len(dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f"The body has the key {key[:60]!a} twice in one object. Keep one.")

    if request.method == "POST" and (body := await request.body()):
        json.loads(body, object_pairs_hook=check)


async def _name_the_field(request: Request, invalid: RequestValidationError) -> JSONResponse:
    """FastAPI's own answer repeats the input, which may be megabytes, or a NaN that JSON lacks."""
    errors = [error | {"loc": error["loc"][1:]} for error in invalid.errors()]
    if (first := errors[0])["type"] == "json_invalid":
        field, reason = (
            "",
            f"is not JSON ({first['ctx']['error']}, at character {first['loc'][0]}).",
        )
    else:
        field, reason = first_problem(errors, _BODIES.get(request.url.path.split("/")[-1], Json))
    return JSONResponse({"detail": f"{field or 'The body'}: {reason}", "field": field or None}, 422)


async def _explain(_: Request, error: RoomwalkError) -> JSONResponse:
    status, detail = 500, str(error)
    if isinstance(error, ModelFault | ModelUnavailable | InvalidReply):
        # A server's own words may hold its address or part of a key, so only the owner sees them.
        log.warning(f"The language model failed: {error}")
        status, detail = 502, "The language model failed. The server's log has the cause."
    elif isinstance(error, BudgetSpent):
        status = 402
    elif isinstance(error, InputError):
        status = 422
    field = error.field if isinstance(error, FieldError) else None
    return JSONResponse({"detail": detail, "field": field}, status)


def listen(host: str, port: int) -> socket.socket:
    """Port 0 is any that is free."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError, TypeError) as error:
        reason = first_line(error).partition(" (while")[0]
        raise InputError(
            f"Cannot listen on {host}, port {port} ({reason}). Give another --host or --port."
        ) from None
    # Connections inherit it. Without it, a reply's body waits 40 ms for its headers' ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def server_of(app: FastAPI) -> uvicorn.Server:
    """It keeps no access log, where a token that a client put in an address would end up."""
    return uvicorn.Server(
        uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            ws="none",
            timeout_keep_alive=120,  # A robot's move takes longer than the usual 5 s.
            timeout_graceful_shutdown=2,
        )
    )
