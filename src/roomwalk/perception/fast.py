"""Fast perception: one view for each sector, embedded by SigLIP and scored against a vocabulary.

It chooses among names and writes no free text, and it leaves out what it is unsure of.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from roomwalk.arrays import Floats
from roomwalk.data.formats.perceived import (
    EMBEDDINGS,
    Findings,
    FoundObject,
    read_embeddings,
    write_embeddings,
)
from roomwalk.encoders.siglip import SIGLIP
from roomwalk.errors import InputError
from roomwalk.perception.frames import decode, squeezed, view_towards
from roomwalk.perception.looking import frame_towards
from roomwalk.perception.text import sentence, shortened
from roomwalk.perception.vocabulary import EMPTY_ROOM, bare, vocabulary
from roomwalk.storage import fingerprint
from roomwalk.tours.camera import Camera
from roomwalk.tours.photos import Pixels
from roomwalk.tours.sphere import read_sphere
from roomwalk.tours.tour import Viewpoint
from roomwalk.world.geometry import SECTOR_COUNT, SECTOR_WIDTH, sector_of
from roomwalk.world.graph import Link
from roomwalk.world.observation import Frame, Panorama, Rotation

if TYPE_CHECKING:
    from roomwalk.perception.siglip import ImageEncoder
    from roomwalk.tours.robot_map import PosedFrame

VIEW_SIZE = 224
# Wide enough to show what kind of room it is, and tilted towards the furniture.
CAMERAS = [Camera(k * SECTOR_WIDTH, -12, VIEW_SIZE, VIEW_SIZE, 72) for k in range(SECTOR_COUNT)]
# A view cut from a finer sphere would be aliased.
SPHERE_WIDTH = 1280

MADE_WITH: dict[str, object] = {"preset": "fast", "encoder": SIGLIP}

_SURE_OF_THING = 0.8
_SURE_OF_ROOM = 0.5
_SURE_FROM_A_VIEW = 0.85
_VIEWS_OF_A_ROOM = 4
_THINGS_IN_CAPTION = 4
_THINGS_IN_SUMMARY = 6
_LONGEST_QUOTE = 80
_WIDEST_SEEN_WHOLE = 90.0


@dataclass(frozen=True)
class Description:
    """Of a place or of one view. Confidences are from 0 to 1, and the surest thing is first."""

    room: str
    room_confidence: float | None
    things: Mapping[str, float]

    def phrase(self, most_things: int = _THINGS_IN_CAPTION) -> str:
        names = list(self.things)[:most_things]
        listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
        return " with ".join(filter(None, [self.room, listed]))

    def summary(self, title: str = "") -> str:
        return sentence(_after(title, self.phrase(_THINGS_IN_SUMMARY)))


@cache
def image_encoder(device: str) -> "ImageEncoder":
    from roomwalk.perception.siglip import ImageEncoder

    return ImageEncoder(device)


def describe_views(views: Floats) -> tuple[Description, list[Description]]:
    """The place, and each of its views."""
    known = vocabulary()
    room, confidence = max(known.rooms_of_place(views).items(), key=lambda item: item[1])
    things = known.things_by_view(views)
    # One camera sees too little of a room for less.
    is_sure = confidence >= (_SURE_OF_ROOM if len(views) >= _VIEWS_OF_A_ROOM else _SURE_FROM_A_VIEW)
    place = Description(room * is_sure, confidence if is_sure else None, _sure(things.max(axis=0)))
    described = []
    for rooms, in_view in zip(known.rooms_by_view(views), things, strict=True):
        room, confidence = known.rooms[rooms.argmax()], float(rooms.max())
        least = _SURE_OF_ROOM if room == place.room else _SURE_FROM_A_VIEW
        is_sure = confidence >= least and (room != EMPTY_ROOM or room == place.room)
        described.append(
            Description(room * is_sure, confidence if is_sure else None, _sure(in_view))
        )
    return place, described


def views_of_frames(frames: Sequence[Frame], heading: float) -> tuple[list[Pixels], dict[int, int]]:
    """The views to embed, and which of them shows each stored sector that a frame covers.

    A sector is covered by a frame that holds its centre, or whose own centre lies in it. The
    frames' headings are counted from `heading`.
    """
    pixels = {frame: decode(frame, frames) for frame in frames}
    centred_in = {sector_of(heading + frame.heading): frame for frame in frames}
    views: dict[tuple[Frame, int | None], Pixels] = {}
    view_of_sector = {}
    for sector, camera in enumerate(CAMERAS):
        centre = camera.heading - heading
        if frame := frame_towards(frames, centre) or centred_in.get(sector):
            # A narrow frame is embedded whole, once, however many sectors it serves.
            if frame.fov > _WIDEST_SEEN_WHOLE:
                key: tuple[Frame, int | None] = frame, sector
                views[key] = view_towards(frame, pixels[frame], replace(camera, heading=centre))
            else:
                key = frame, None
                views[key] = squeezed(pixels[frame], VIEW_SIZE)
            view_of_sector[sector] = list(views).index(key)
    return list(views.values()), view_of_sector


def perceive_viewpoint(
    viewpoint: Viewpoint, links: Mapping[str, Link], picture: Path, root: Path, device: str
) -> Findings:
    """The embeddings are kept under `root`: for commands, and so that none is made twice."""

    def embed() -> Floats:
        views = _cut_views(read_sphere(Panorama((picture,))), viewpoint.rotation)
        return image_encoder(device).embed(views)

    made_from = fingerprint(repr((viewpoint.rotation, CAMERAS)), SIGLIP)
    file = Path(EMBEDDINGS, picture.parent.name, f"{picture.stem}-{made_from}.safetensors")
    place, sectors = describe_views(_stored_embeddings(root / file, embed))
    found = _findings(place, sectors, viewpoint.title, file)
    captions = list(found.sectors)
    for info in viewpoint.info:
        sector = sector_of(viewpoint.heading_of(info.yaw))
        captions[sector] += f' Marked "{shortened(info.text, _LONGEST_QUOTE)}".'
    link_captions = {
        end: _after(viewpoint.links[end].text, sectors[sector_of(link.heading)].phrase())
        for end, link in links.items()
    }
    return replace(found, sectors=list(map(str.strip, captions)), link_captions=link_captions)


def perceive_frames(
    posed: Sequence["PosedFrame"], title: str, root: Path, scan: str, device: str
) -> Findings:
    """As `perceive_viewpoint`, from a robot's camera. The sectors that it missed stay empty."""
    frames = [Frame(path.read_bytes(), heading, fov, str(path)) for path, heading, fov in posed]
    views, view_of_sector = views_of_frames(frames, 0)

    def embed() -> Floats:
        embedded = image_encoder(device).embed(views)
        by_sector = np.zeros((SECTOR_COUNT, *embedded.shape[1:]), np.float32)
        by_sector[list(view_of_sector)] = embedded[list(view_of_sector.values())]
        return by_sector

    pictures = fingerprint(*(view.tobytes() for view in views))
    made_from = fingerprint(repr(view_of_sector), SIGLIP)
    file = Path(EMBEDDINGS, scan, f"{pictures}-{made_from}.safetensors")
    sector_of_view = {view: sector for sector, view in view_of_sector.items()}
    embeddings = _stored_embeddings(root / file, embed)
    place, described = describe_views(embeddings[[sector_of_view[at] for at in range(len(views))]])
    sectors = [
        described[view_of_sector[sector]] if sector in view_of_sector else Description("", None, {})
        for sector in range(SECTOR_COUNT)
    ]
    return _findings(place, sectors, title, file)


def _stored_embeddings(file: Path, embed: Callable[[], Floats]) -> Floats:
    with suppress(InputError):
        return read_embeddings(file)
    write_embeddings(file, embed())
    return read_embeddings(file)  # As they were rounded, so that a second run says the same.


def _findings(
    place: Description, sectors: Sequence[Description], title: str, embeddings: Path
) -> Findings:
    return Findings(
        summary=place.summary(title),
        sectors=[sentence(sector.phrase()) for sector in sectors],
        views=[],
        objects=[
            FoundObject(bare(name), camera.heading, confidence=confidence)
            for camera, sector in zip(CAMERAS, sectors, strict=True)
            for name, confidence in sector.things.items()
        ],
        link_captions={},
        room=bare(place.room),
        room_confidence=place.room_confidence and round(place.room_confidence, 2),
        embeddings=embeddings.as_posix(),
    )


def _cut_views(sphere: Pixels, rotation: Rotation) -> Sequence[Pixels]:
    """As `cut_view` for each camera, but sooner, since their rays are worked out only once."""
    small = cv2.resize(sphere, (SPHERE_WIDTH, SPHERE_WIDTH // 2), interpolation=cv2.INTER_AREA)
    per_radian = SPHERE_WIDTH / math.tau
    views = []
    for rays in _camera_rays():
        right, forward, up = np.tensordot(np.array(rotation, np.float32), rays, (0, 0))
        x = (np.arctan2(right, forward) + math.pi) * per_radian - 0.5
        y = (np.arccos(up.clip(-1, 1)) * per_radian - 0.5).clip(0, len(small) - 1)
        view = cv2.remap(small, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        views.append(np.asarray(view, np.uint8))
    return views


@cache
def _camera_rays() -> Floats:
    """Unit vectors, by camera, axis, row and column."""
    centres = np.arange(VIEW_SIZE) + 0.5
    rays = np.stack([camera.rays(centres, centres[:, None]) for camera in CAMERAS])
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    return np.ascontiguousarray(np.moveaxis(rays, -1, 1), np.float32)


def _sure(confidences: Floats) -> dict[str, float]:
    surest = np.argsort(-confidences, kind="stable")[: (confidences >= _SURE_OF_THING).sum()]
    return {vocabulary().things[at]: round(float(confidences[at]), 2) for at in surest}


def _after(label: str, phrase: str) -> str:
    return ": ".join(filter(None, [shortened(label, _LONGEST_QUOTE), phrase]))
