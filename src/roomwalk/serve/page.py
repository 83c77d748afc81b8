"""The live page's side of the server: its files, and the buildings and photos that it shows."""

import gzip
import logging
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.responses import FileResponse
from pydantic_core import to_json

from roomwalk import report
from roomwalk.agents.parts.commands import CommandSettings, warm_up
from roomwalk.errors import InputError
from roomwalk.evaluation.rollout import RolloutFactory
from roomwalk.extras import require_extra
from roomwalk.places.floors import floor_name
from roomwalk.places.names import name_of, own_name
from roomwalk.report.layout import lay_out
from roomwalk.serve.walks import walk_routes
from roomwalk.tours.photos import read_photo, to_jpeg
from roomwalk.tours.robot_map_picture import GridPicture
from roomwalk.world.building import Building
from roomwalk.world.geometry import sector_of
from roomwalk.world.observation import Panorama
from roomwalk.world.robot import Grid

log = logging.getLogger(__name__)

_PHOTOS_KEPT, _PHOTO_QUALITY, _PHOTO_WIDTH = 64, 85, 4096

_OWN, _REPORTS = Path(__file__).parent / "assets", Path(report.__file__).parent / "assets"
_ASSETS = {
    file.name: file for file in (*_OWN.iterdir(), _REPORTS / "dom.js", _REPORTS / "page.css")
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
    """Adds /v1/walks too. Only the page calls the other routes, so /docs leaves them out."""
    router, data = APIRouter(include_in_schema=False), start.data
    scans = [scan for scan in data.scans() if data.has_text(scan)] or data.scans()

    def building_of(scan: str | None, *places: str) -> Building:
        scan = scan or scans[0]
        if scan not in scans:
            raise HTTPException(404, f"There is no building {scan[:60]!r} here.")
        if unknown := set(places) - data.graph(scan).links.keys():
            raise HTTPException(404, f"{scan} has no place with the id {min(unknown)[:60]!r}.")
        return data.building(scan)

    @cache
    def drawn(scan: str) -> bytes:
        """Compressed, since a large building's captions take megabytes."""
        about = {"name": scan, "buildings": scans, "map_is_known": start.map_is_known}
        return gzip.compress(to_json(about | _drawing(data.building(scan))), compresslevel=4)

    @router.get("/")
    @router.get("/assets/{name}")
    def asset(name: str = "live.html") -> FileResponse:
        if name not in _ASSETS:
            raise HTTPException(404)
        return FileResponse(_ASSETS[name], headers=_HEADERS)

    @router.get("/v1/building")
    def building(request: Request, name: str = scans[0]) -> Response:
        content = drawn(building_of(name).name)
        if "gzip" not in request.headers.get("accept-encoding", ""):
            return Response(gzip.decompress(content), media_type="application/json")
        headers = {"Content-Encoding": "gzip", "Vary": "Accept-Encoding"}
        return Response(content, media_type="application/json", headers=headers)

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
    scenes = start.data.building(scan).scenes.values()
    if any(scene.pictures and not _is_whole(scene.pictures) for scene in scenes):
        _require_unfolding()
    if isinstance(settings := start.navigator.spec.settings, CommandSettings):
        warm_up(settings, start.data.building(scan))


def _drawing(building: Building) -> dict[str, Any]:
    graph, points, places = building.graph, lay_out(building), []
    for name, point in points.items():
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
        is_named = bool(scene.title if building.grid else own_name(name, scene.title))
        is_a_point = building.grid and not is_named
        title = f"({point.x:z.1f}, {point.y:z.1f})" if is_a_point else name_of(building, name)
        places.append(
            point._asdict()
            | {"id": name, "title": title, "is_named": is_named, "links": links}
            | {"room": scene.room, "summary": scene.summary, "note": scene.note}
            | {"captions": [sector.caption for sector in scene.sectors]}
            | {"rotation": scene.pictures and scene.pictures.rotation}
        )
    floors = sorted({point.floor for point in points.values()})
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


def _is_whole(panorama: Panorama) -> bool:
    """One photo of a whole sphere, as `perceive` stores them all. Pillow alone can show it."""
    return panorama.layout == "equirectangular" and not panorama.coverage


def _require_unfolding() -> None:
    require_extra("vision", "Showing photos that are cubes", "cv2", "py360convert")


@lru_cache(_PHOTOS_KEPT)
def _jpeg(panorama: Panorama) -> bytes:
    """Any layout as one whole sphere, without the file's tags, which may say where it was taken.

    The page's shader applies the rotation, since resampling it here would blur it.
    """
    if _is_whole(panorama) and (file := panorama.files[0]):
        return to_jpeg(read_photo(file, _PHOTO_WIDTH), _PHOTO_QUALITY)
    _require_unfolding()
    from roomwalk.tours.sphere import read_sphere

    return to_jpeg(read_sphere(panorama), _PHOTO_QUALITY)
