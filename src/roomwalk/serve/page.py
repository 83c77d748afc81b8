"""The live page's side of the server: buildings, photos, and walks as they are decided."""

import logging
import re
from collections.abc import AsyncIterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from anyio import to_thread
from fastapi import APIRouter, FastAPI, HTTPException, Response
from fastapi.responses import FileResponse, StreamingResponse
from pydantic_core import to_json

from roomwalk import report
from roomwalk.agents import goals
from roomwalk.agents.parts.own_code import is_built_in
from roomwalk.errors import InputError, RoomwalkError
from roomwalk.evaluation.records import Step
from roomwalk.evaluation.rollout import RolloutFactory
from roomwalk.perception import require_vision
from roomwalk.report.layout import lay_out
from roomwalk.serve.episodes import Instruction
from roomwalk.world.building import Building
from roomwalk.world.episode import Episode
from roomwalk.world.geometry import sector_of
from roomwalk.world.observation import Panorama
from roomwalk.world.observation_json import Json

log = logging.getLogger(__name__)

MOST_WALKS = 16
_PHOTOS_KEPT, _PHOTO_QUALITY = 64, 85

_OWN, _REPORTS = Path(__file__).parent / "assets", Path(report.__file__).parent / "assets"
_ASSETS = {
    each.name: each for each in (*_OWN.iterdir(), _REPORTS / "dom.js", _REPORTS / "page.css")
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_PHOTO_HEADERS = {
    "Cache-Control": "private, max-age=60",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_SHOWN = {"viewpoint", "route", "thought", "probabilities", "attended_words", "choice", "warnings"}


class NewWalk(Json):
    instruction: Instruction
    building: str
    start: str
    heading: float = 0.0


def add_page(app: FastAPI, start: RolloutFactory) -> None:
    """Only the page calls these routes, so they may change, and /docs leaves them out."""
    router, data = APIRouter(include_in_schema=False), start.data
    scans = [each for each in data.scans() if data.has_text(each)] or data.scans()
    walks = 0

    def building_of(scan: str, place: str | None = None) -> Building:
        if scan not in scans or (place is not None and place not in data.graph(scan).links):
            raise HTTPException(404, "There is no such place here. Reload the page.")
        return data.building(scan)

    @router.get("/")
    @router.get("/assets/{name}")
    def asset(name: str = "live.html") -> FileResponse:
        if name not in _ASSETS:
            raise HTTPException(404)
        return FileResponse(_ASSETS[name], headers=_HEADERS)

    @router.get("/v1/building")
    def building(name: str = scans[0]) -> Response:
        about = {"name": name, "buildings": scans, "map_is_known": start.map_is_known}
        content = about | _drawing(building_of(name))
        return Response(to_json(content), media_type="application/json")

    @router.get("/v1/photo")
    def photo(building: str, place: str) -> Response:
        if not (panorama := building_of(building, place).scenes[place].pictures):
            raise HTTPException(404, "This place has no photo.")
        try:
            return Response(_jpeg(panorama), media_type="image/jpeg", headers=_PHOTO_HEADERS)
        except InputError as problem:
            log.warning(problem)  # It names a file, which is for the owner and not for a visitor.
            raise HTTPException(404, "This place's photo cannot be read.") from None

    @router.post("/v1/walks")
    def walk(asked: NewWalk) -> StreamingResponse:
        """JSON Lines: each step as it is decided, then the answer."""
        if walks >= MOST_WALKS:
            raise HTTPException(429, "Too many walks are under way. Try again in a moment.")
        building = building_of(asked.building, asked.start)
        return StreamingResponse(lines(asked, building), media_type="application/x-ndjson")

    async def lines(asked: NewWalk, building: Building) -> AsyncIterator[bytes]:
        """A visitor who leaves cancels this, so no more of the model is paid for."""
        nonlocal walks
        walks += 1
        steps: list[Step] = []
        episode = Episode("go_0", building.name, asked.instruction, asked.heading, (asked.start,))
        try:
            rollout = await to_thread.run_sync(start, episode, lambda _, step: steps.append(step))
            while not rollout.end:
                await to_thread.run_sync(rollout.step)
                yield to_json({"step": steps.pop().model_dump(include=_SHOWN)}) + b"\n"
            record = rollout.record()
            named = record.model_copy(update={"path": [_title(building, record.path[-1])]})
            last = {"end": record.end, "answer": named.answer}
        except RoomwalkError as error:
            last = {"end": "error", "answer": str(error)}
        finally:
            walks -= 1
        yield to_json(last) + b"\n"

    app.include_router(router)
    _warm_up(start, scans[0])


def _warm_up(start: RolloutFactory, scan: str) -> None:
    """So that bad data is refused at the start, and the first visitor does not wait."""
    if start.navigator.spec.agent.needs_text:
        start.data.require_text(scan)
    if start.data.has_pictures(scan):
        require_vision()
    if not is_built_in(start.navigator.spec.agent):
        return
    if start.map_is_known:
        goals.warm_up(start.data.building(scan))
    if not start.navigator.model:
        first = next(iter(start.data.graph(scan).links))
        start(Episode("go_0", scan, "Go to the kitchen.", 0.0, (first,))).run()


def _title(building: Building, place: str) -> str:
    scene = building.scenes[place]
    if scene.title or not re.fullmatch("[0-9a-f]{32}", place):
        return (scene.title or place).replace("_", " ")
    return f"{scene.room} {place[:4]}" if scene.room else place[:8]


def _drawing(building: Building) -> dict[str, Any]:
    graph, places = building.graph, []
    for name, point in lay_out(graph).items():
        scene = building.scenes[name]
        links = [
            {
                "to": end,
                "heading": link.heading,
                "elevation": link.elevation,
                "distance": link.distance,
                "arrival": graph.heading_after(name, end),
                "caption": scene.link_captions.get(end)
                or scene.sectors[sector_of(link.heading)].caption,
            }
            for end, link in graph.links[name].items()
        ]
        places.append(
            point._asdict()
            | {"id": name, "title": _title(building, name), "links": links}
            | {"room": scene.room, "summary": scene.summary}
            | {"captions": [sector.caption for sector in scene.sectors]}
            | {"rotation": scene.pictures and scene.pictures.rotation}
        )
    return {"has_scale": graph.has_scale, "places": places}


@lru_cache(_PHOTOS_KEPT)
def _jpeg(panorama: Panorama) -> bytes:
    """Any layout as one whole sphere, without the file's tags, which may say where it was taken.

    The page's shader applies the rotation, since resampling it here would blur it.
    """
    from roomwalk.tours.photos import to_jpeg
    from roomwalk.tours.sphere import read_sphere

    return to_jpeg(read_sphere(panorama), _PHOTO_QUALITY)
