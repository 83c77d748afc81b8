"""The pictures that an agent may look at where it stands."""

from functools import lru_cache
from typing import TYPE_CHECKING

from roomwalk.errors import InputError
from roomwalk.perception import require_vision
from roomwalk.perception.camera import Camera
from roomwalk.world.observation import Candidate, Observation, Panorama

if TYPE_CHECKING:
    from roomwalk.perception.photos import Pixels

_VIEW_SIZE = 384


def candidate_view(observation: Observation, candidate: Candidate) -> bytes:
    """A JPEG, 60 degrees across, centred on the candidate."""
    if observation.pictures is None:
        raise InputError(
            f"Viewpoint {observation.viewpoint} has no pictures. Use a folder that roomwalk "
            "perceive wrote, or set ROOMWALK_MATTERPORT to the folder of Matterport scans."
        )
    require_vision()
    from roomwalk.perception.photos import to_jpeg
    from roomwalk.perception.sphere import cut_view

    heading = observation.heading + candidate.heading
    camera = Camera(heading, candidate.elevation, _VIEW_SIZE, _VIEW_SIZE)
    return to_jpeg(cut_view(_sphere(observation.pictures), observation.pictures.rotation, camera))


@lru_cache(maxsize=8)
def _sphere(panorama: Panorama) -> "Pixels":
    from roomwalk.perception.sphere import read_sphere

    return read_sphere(panorama)
