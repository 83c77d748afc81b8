"""One file over HTTP, going on from where an earlier try stopped."""

import logging
import re
import ssl
import time
from collections.abc import Callable
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

from roomwalk.data import limits
from roomwalk.errors import InputError, RoomwalkError, first_line

log = logging.getLogger(__name__)

PAUSES = (1.0, 2.0, 4.0, 8.0)
"""Seconds before each further try, while the tries bring nothing new."""
_TIMEOUT_SECONDS = 60
_PIECE_BYTES = 1 << 18
_PASSING_STATUSES = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
_OTHER_WAYS = "or use --mirror or --archive"


class _Interrupted(Exception):
    """Another try may do better."""


def download(url: str, file: Path, on_bytes: Callable[[int], None]) -> None:
    """`file` appears only when it is whole. `on_bytes` hears how many have arrived."""
    part = file.with_name(f"{file.name}.part")
    part.parent.mkdir(parents=True, exist_ok=True)
    part.touch()
    farthest, pauses = part.stat().st_size, iter(PAUSES)
    while not file.exists():
        try:
            _extend(url, part, on_bytes)
            part.replace(file)
        except _Interrupted as reason:
            if part.stat().st_size > farthest:
                farthest, pauses = part.stat().st_size, iter(PAUSES)
            elif (pause := next(pauses, None)) is not None:
                time.sleep(pause)
            else:
                raise RoomwalkError(
                    f"{url}: cannot be downloaded ({reason}). Nothing was installed. Run the "
                    f"same command to go on from here, {_OTHER_WAYS}."
                ) from None
            log.warning(f"{file.name}: {reason}. Trying again.")


def _extend(url: str, part: Path, on_bytes: Callable[[int], None]) -> None:
    version_file = part.with_suffix(".version")
    size = part.stat().st_size
    headers = {"User-Agent": "roomwalk", "Accept-Encoding": "identity"}
    if size:
        headers["Range"] = f"bytes={size}-"
        # If the file has changed, the server then sends all of it rather than a mismatched end.
        if version_file.exists() and (version := version_file.read_text("latin-1")):
            headers["If-Range"] = version
    with _open(Request(url, headers=headers), part) as response:
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            size = 0
            part.write_bytes(b"")
            version_file.write_text(_version(response), "latin-1")
        elif not re.match(rf"bytes {size}-", response.headers.get("Content-Range", "")):
            part.write_bytes(b"")
            raise _Interrupted("the server sent another part than was asked for")
        whole = None if response.length is None else size + response.length
        with part.open("ab") as written:
            while piece := _read(response):
                size += len(piece)
                if max(size, whole or 0) > limits.MOST_ARCHIVE_BYTES:
                    raise InputError(
                        f"{url}: is over the limit of {limits.MOST_ARCHIVE_BYTES / 10**9:g} GB, "
                        f"so it is not the data. Check the address, {_OTHER_WAYS}."
                    )
                written.write(piece)
                on_bytes(size)
    if whole is not None and size < whole:
        raise _Interrupted(f"the connection dropped after {size:,} of {whole:,} bytes")


def _open(request: Request, part: Path) -> HTTPResponse:
    try:
        response: HTTPResponse = urlopen(request, timeout=_TIMEOUT_SECONDS)
    except HTTPError as error:
        error.close()
        answer = f"the server answered {error.code}"
        if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            part.write_bytes(b"")
        elif error.code < HTTPStatus.INTERNAL_SERVER_ERROR and error.code not in _PASSING_STATUSES:
            raise RoomwalkError(
                f"{request.full_url}: {answer}, so the file has moved or is not public. "
                f"Nothing was installed. Check the address, {_OTHER_WAYS}."
            ) from None
        raise _Interrupted(answer) from None
    except URLError as error:
        if isinstance(error.reason, ssl.SSLCertVerificationError):
            raise RoomwalkError(
                f"{request.full_url}: its certificate is not trusted. Set SSL_CERT_FILE to your "
                f"network's certificates, {_OTHER_WAYS}."
            ) from None
        raise _Interrupted(getattr(error.reason, "strerror", None) or error.reason) from None
    except (OSError, HTTPException, ValueError) as error:
        raise _Interrupted(first_line(error)) from None
    return response


def _read(response: HTTPResponse) -> bytes:
    try:
        return response.read1(_PIECE_BYTES)
    except (OSError, HTTPException, ValueError) as error:
        raise _Interrupted(f"the connection dropped: {first_line(error)}") from None


def _version(response: HTTPResponse) -> str:
    tag = response.headers.get("ETag", "")
    version = tag if tag.startswith('"') else response.headers.get("Last-Modified", "")
    return version if version.isprintable() else ""
