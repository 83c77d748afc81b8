"""From the scenes that a format's reader has found to a `Tour`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from roomwalk.data.formats.fields import by_folded_name, folded
from roomwalk.errors import InputError
from roomwalk.tours.camera import angles_of, turned
from roomwalk.tours.photos import BadPhoto
from roomwalk.tours.site import Site
from roomwalk.tours.tour import (
    LONGEST_NAME,
    InfoHotspot,
    LinkHotspot,
    Tour,
    Viewpoint,
    check_size,
    file_safe,
    is_name,
    tidy_name,
)
from roomwalk.world.observation import Panorama

Hotspot = tuple[str | None, LinkHotspot]
"""With the scene that it leads to, or with None if it only informs."""


def make_tour(
    site: Site, title: str, named: Sequence[tuple[str, Viewpoint | None]], start: str | None = None
) -> Tour:
    """The start comes first. A scene that is None is a flat picture, such as a floor plan."""
    check_size(site.file, len(named))
    scenes: dict[str, Viewpoint | None] = {}
    for key, scene in named:
        if not is_name(name := tidy_name(key)):
            raise InputError(
                f"{site.file}: {name[:60]!r} cannot name a viewpoint. "
                f"Use 1 to {LONGEST_NAME} printable characters."
            )
        if name in scenes:
            raise InputError(f"{site.file}: two scenes are called {name!r}. Rename one.")
        scenes[name] = scene
    if not any(scenes.values()):
        raise InputError(f"{site.file}: has no 360° scene, only flat pictures. Give another tour.")
    spelled, viewpoints = by_folded_name(scenes), {}
    for name, scene in scenes.items():
        if scene:
            links = {spelled.get(folded(end), end): link for end, link in scene.links.items()}
            ways = {end: links[end] for end in links if end != name and scenes.get(end, True)}
            viewpoints[name] = replace(scene, links=ways)
        else:
            site.warn(f"the scene {name!r} is left out, since it is no panorama.")
    start = start and spelled.get(folded(start), start)
    if start in viewpoints:
        viewpoints = {start: viewpoints[start]} | viewpoints
    elif start and start not in scenes:
        site.warn(f"starts at {start[:60]!r}, which it lacks, so its first scene is the start.")
    return Tour(site.file, file_safe(title), viewpoints, site.warnings, title)


def make_viewpoint(
    picture: Callable[[], Viewpoint],
    hotspots: Iterable[Hotspot],
    title: str = "",
    floor: int | None = None,
) -> Viewpoint:
    """`picture` gives the panorama and its north, or raises `BadPhoto`."""
    try:
        viewpoint = picture()
    except BadPhoto as error:
        viewpoint = Viewpoint(Panorama(()), problem=str(error))
    links: dict[str, LinkHotspot] = {}
    info = []
    for end, hotspot in hotspots:
        if hotspot.yaw is not None and abs(hotspot.pitch) > 90:
            yaw, pitch = angles_of(turned(hotspot.yaw, hotspot.pitch)[:, 1])
            hotspot = replace(hotspot, yaw=yaw, pitch=pitch)
        if end:
            links.setdefault(tidy_name(end), hotspot)
        elif hotspot.text and hotspot.yaw is not None:
            info.append(InfoHotspot(hotspot.text, hotspot.yaw, hotspot.pitch))
    return replace(viewpoint, links=links, title=title, info=tuple(info), floor=floor)
