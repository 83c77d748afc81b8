"""Who may call the server, and with how much. A caller is refused before its body is read."""

import hmac
import re
from dataclasses import dataclass, field
from ipaddress import ip_address

import anyio
from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from roomwalk.errors import InputError

TOKEN_VARIABLE = "ROOMWALK_TOKEN"
MOST_BODY_BYTES = 16 * 10**6
MOST_BYTES_HELD = 8 * MOST_BODY_BYTES
"""Of all the requests under way."""
MOST_UPLOAD_SECONDS = 30

_SMALL_BODY_BYTES = 100_000
_CLOSE = {"Connection": "close"}
_TOO_SLOW = f"The body did not arrive within {MOST_UPLOAD_SECONDS} seconds. Send it again."
_TOO_LARGE = f"The body is over the limit of {MOST_BODY_BYTES // 10**6} MB. Send smaller pictures."
# A browser opens these before it can send a token. They are the same on every server.
_PUBLIC = ("", "assets", "docs", "openapi.json", "static-offline-docs")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def require_token(host: str, token: str | None) -> None:
    how = "python -c 'import secrets; print(secrets.token_urlsafe())' makes one."
    if token is None and not is_loopback(host):
        raise InputError(
            f"--host {host} lets other machines in, so it needs a token in ${TOKEN_VARIABLE}. {how}"
        )
    if token is not None and not re.fullmatch(r"[\w.~+/=-]{16,}", token, re.ASCII):
        raise InputError(
            f"${TOKEN_VARIABLE} must be 16 or more letters, digits or any of -._~+/=. {how}"
        )


@dataclass
class Guard:
    """ASGI middleware."""

    app: ASGIApp
    token: str | None = field(repr=False)
    _bytes_held: int = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            status, detail = refusal
            headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
            return await JSONResponse({"detail": detail}, status, headers)(scope, receive, send)
        received, is_whole, deadline = 0, False, anyio.current_time() + MOST_UPLOAD_SECONDS

        async def counting() -> Message:
            """A body that comes in chunks has no Content-Length, and one may never end."""
            nonlocal received, is_whole
            if is_whole:  # What follows is the client's leaving, which may take any time.
                return await receive()
            with anyio.CancelScope(deadline=deadline) as waiting:
                message = await receive()
            if waiting.cancelled_caught:
                raise HTTPException(408, _TOO_SLOW, _CLOSE)
            size, is_whole = len(message.get("body", b"")), not message.get("more_body")
            received += size
            self._bytes_held += size
            if received > MOST_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE, _CLOSE)
            if self._bytes_held > MOST_BYTES_HELD and received > _SMALL_BODY_BYTES:
                raise HTTPException(429, "Too many large bodies at once. Send it again.", _CLOSE)
            return message

        try:
            return await self.app(scope, counting, send)
        finally:
            self._bytes_held -= received

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        name, _, port = host.rpartition(":")
        # A site whose own name is made to resolve to this machine would pass for the same origin.
        # It would not have the token, so with one a proxy or tunnel may use any name.
        if not self.token and not is_loopback((name if port.isdigit() else host).strip("[]")):
            return 403, f"The Host header must be localhost. For another, set ${TOKEN_VARIABLE}."
        origin = headers.get("origin", f"//{host}").partition("//")[2].lower()
        if origin != host and headers.get("sec-fetch-site") != "same-origin":
            return 403, "A page from another origin may not call this server."
        if self.token and scope["path"].removeprefix("/").partition("/")[0] not in _PUBLIC:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(given.strip().encode(), self.token.encode())
            if scheme.lower() != "bearer" or not is_right:
                return 401, "The token is missing or wrong. Send Authorization: Bearer TOKEN."
        if int(headers.get("content-length", 0)) > MOST_BODY_BYTES:
            return 413, _TOO_LARGE
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and kind != "application/json":
            return 415, "Send JSON, with Content-Type: application/json."
        return None
