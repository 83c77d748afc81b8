"""The pictures that an agent may look at where it stands."""

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from roomwalk.errors import InputError
from roomwalk.extras import require_extra
from roomwalk.tours.camera import Camera
from roomwalk.world.geometry import wrap
from roomwalk.world.observation import Candidate, Frame, Observation, Panorama

if TYPE_CHECKING:
    from roomwalk.tours.photos import Pixels

_VIEW_SIZE = 384


def is_in_view(observation: Observation, candidate: Candidate) -> bool:
    """Whether some picture shows the way to the candidate."""
    return bool(observation.pictures or frame_towards(observation.frames, candidate.heading))


def frame_towards(frames: Sequence[Frame], heading: float) -> Frame | None:
    """Of the frames that hold a direction, the one that faces it most nearly."""
    holding = [frame for frame in frames if abs(wrap(heading - frame.heading)) <= frame.fov / 2]
    return min(holding, key=lambda frame: abs(wrap(heading - frame.heading)), default=None)


def candidate_view(observation: Observation, candidate: Candidate) -> bytes:
    """A JPEG, 60 degrees across, centred on the candidate, or as nearly so as a frame allows.

    It raises `InputError` unless the candidate `is_in_view`.
    """
    if observation.frames and not observation.pictures:
        return _from_frames(observation.frames, candidate)
    if observation.pictures is None:
        raise InputError(
            f"Viewpoint {observation.viewpoint} has no pictures. Use a folder that roomwalk "
            "perceive wrote, or set ROOMWALK_MATTERPORT to the folder of Matterport scans."
        )
    require_extra("vision", "Cutting a view from a picture", "cv2")
    from roomwalk.tours.photos import to_jpeg
    from roomwalk.tours.sphere import cut_view

    heading = observation.heading + candidate.heading
    camera = Camera(heading, candidate.elevation, _VIEW_SIZE, _VIEW_SIZE)
    return to_jpeg(cut_view(_sphere(observation.pictures), observation.pictures.rotation, camera))


def _from_frames(frames: Sequence[Frame], candidate: Candidate) -> bytes:
    if not (frame := frame_towards(frames, candidate.heading)):
        raise InputError(f"No picture shows the way to {candidate.id}. Ask is_in_view first.")
    require_extra("vision", "Cutting a view from a picture", "cv2")
    from roomwalk.perception.frames import decode, view_towards
    from roomwalk.tours.photos import to_jpeg

    camera = Camera(candidate.heading, candidate.elevation, _VIEW_SIZE, _VIEW_SIZE)
    return to_jpeg(view_towards(frame, decode(frame, frames), camera))


@lru_cache(maxsize=8)
def _sphere(panorama: Panorama) -> "Pixels":
    from roomwalk.tours.sphere import read_sphere

    return read_sphere(panorama)
