"""The live page's side of the server: its files, and the buildings and photos that it shows."""

import logging
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Response
from fastapi.responses import FileResponse
from pydantic_core import to_json

from roomwalk import report
from roomwalk.agents.parts.commands import CommandSettings, warm_up
from roomwalk.errors import InputError
from roomwalk.evaluation.rollout import RolloutFactory
from roomwalk.extras import require_extra
from roomwalk.places.floors import floor_name
from roomwalk.places.names import name_of
from roomwalk.report.layout import lay_out
from roomwalk.serve.walks import walk_routes
from roomwalk.tours.robot_map_picture import GridPicture
from roomwalk.world.building import Building
from roomwalk.world.geometry import sector_of
from roomwalk.world.observation import Panorama
from roomwalk.world.robot import Grid

log = logging.getLogger(__name__)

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


def add_page(app: FastAPI, start: RolloutFactory) -> None:
    """Only the page calls these routes, so they may change, and /docs leaves them out."""
    router, data = APIRouter(include_in_schema=False), start.data
    scans = [each for each in data.scans() if data.has_text(each)] or data.scans()

    def building_of(scan: str | None, *places: str) -> Building:
        scan = scan or scans[0]
        if scan not in scans or not data.graph(scan).links.keys() >= set(places):
            raise HTTPException(404, "There is no such place here. Reload the page.")
        return data.building(scan)

    @cache
    def drawn(scan: str) -> bytes:
        about = {"name": scan, "buildings": scans, "map_is_known": start.map_is_known}
        return to_json(about | _drawing(data.building(scan)))

    @router.get("/")
    @router.get("/assets/{name}")
    def asset(name: str = "live.html") -> FileResponse:
        if name not in _ASSETS:
            raise HTTPException(404)
        return FileResponse(_ASSETS[name], headers=_HEADERS)

    @router.get("/v1/building")
    def building(name: str = scans[0]) -> Response:
        return Response(drawn(building_of(name).name), media_type="application/json")

    @router.get("/v1/photo")
    def photo(building: str, place: str) -> Response:
        if not (panorama := building_of(building, place).scenes[place].pictures):
            raise HTTPException(404, "This place has no photo.")
        try:
            return Response(_jpeg(panorama), media_type="image/jpeg", headers=_PHOTO_HEADERS)
        except InputError as problem:
            log.warning(problem)  # It names a file, which is for the owner and not for a visitor.
            raise HTTPException(404, "This place's photo cannot be read.") from None

    app.include_router(router)
    app.include_router(walk_routes(start, building_of))
    _warm_up(start, scans[0])


def _warm_up(start: RolloutFactory, scan: str) -> None:
    """So that bad data is refused at the start, and the first visitor does not wait."""
    if start.navigator.spec.agent.needs_text:
        start.data.require_text(scan)
    if start.data.has_pictures(scan):
        require_extra("vision", "Showing photos", "cv2", "PIL", "py360convert")
    if isinstance(settings := start.navigator.spec.settings, CommandSettings):
        warm_up(settings, start.data.building(scan))


def _drawing(building: Building) -> dict[str, Any]:
    graph, places = building.graph, []
    for name, point in lay_out(building).items():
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
            | {"id": name, "title": name_of(building, name), "links": links}
            | {"room": scene.room, "summary": scene.summary, "note": scene.note}
            | {"captions": [sector.caption for sector in scene.sectors]}
            | {"rotation": scene.pictures and scene.pictures.rotation}
        )
    floors = sorted(
        {place["floor"] for place in places},
    )
    return {
        "has_scale": graph.has_scale,
        "places": places,
        "floors": [{"number": floor, "name": floor_name(floor).capitalize()} for floor in floors],
        "grid": building.grid and _grid(building.grid),
    }


def _grid(grid: Grid) -> dict[str, Any]:
    """Its corners are the top left, the top right, the bottom left and the bottom right."""
    picture = GridPicture.of(grid)
    a, b, c, d, x, y = picture.matrix
    pixels = [(across, down) for down in (0, picture.height) for across in (0, picture.width)]
    corners = [{"x": x + a * u + c * v, "y": y + b * u + d * v} for u, v in pixels]
    return {"picture": picture.url, "corners": corners}


@lru_cache(_PHOTOS_KEPT)
def _jpeg(panorama: Panorama) -> bytes:
    """Any layout as one whole sphere, without the file's tags, which may say where it was taken.

    The page's shader applies the rotation, since resampling it here would blur it.
    """
    from roomwalk.tours.photos import to_jpeg
    from roomwalk.tours.sphere import read_sphere

    return to_jpeg(read_sphere(panorama), _PHOTO_QUALITY)
