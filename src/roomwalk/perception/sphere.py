"""Any panorama as one whole equirectangular sphere, and perspective views cut from it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeVar

import cv2
import numpy as np
import py360convert
from numpy.typing import NDArray

from roomwalk.perception.camera import Camera, angles_of, turned
from roomwalk.perception.photos import BadPhoto, DepthImage, Pixels, read_depth, read_photo
from roomwalk.world.observation import Coverage, Panorama, Rotation

_Value = TypeVar("_Value", np.uint8, np.float32)

_WIDEST = 4096
_FACE = 512
_SHAPE_TOLERANCE = 0.02


def read_sphere(panorama: Panorama) -> Pixels:
    """What the panorama does not cover is black."""
    if panorama.layout == "skybox":
        return _unfolded(_read_faces(panorama.files), "bilinear")
    (path,) = filter(None, panorama.files)
    return _filled_out(path, read_photo(path, _WIDEST), panorama.coverage, 0)


def read_range_sphere(image: DepthImage, panorama: Panorama) -> NDArray[np.float32]:
    """Metres from the camera, from a depth image laid out like the panorama."""
    depth = read_depth(image.path, image.units_per_metre)
    if panorama.layout == "equirectangular":
        return _filled_out(image.path, depth, panorama.coverage, math.nan)
    faces = _split_strip(image.path, depth)
    if image.along_axis:
        camera = Camera(0, 0, len(depth), len(depth), field_of_view=90)
        faces = [camera.ranges(face).astype(np.float32) for face in faces]
    return _unfolded(faces, "nearest")


def cut_view(sphere: NDArray[_Value], rotation: Rotation, camera: Camera) -> NDArray[_Value]:
    """Depth is never blended: between an object and the wall behind it there is only air."""
    in_picture = np.array(rotation).T @ camera.axes
    yaw, pitch = angles_of(in_picture[:, 1])
    right = turned(yaw, pitch).T @ in_picture[:, 0]
    # py360convert measures the field of view between the centres of the outermost pixels.
    across, down = (
        2 * math.degrees(math.atan((side - 1) / 2 / camera.focal_length))
        for side in (camera.width, camera.height)
    )
    view: NDArray[_Value] = py360convert.e2p(
        sphere,
        (across, down),
        yaw,
        pitch,
        (camera.height, camera.width),
        in_rot_deg=math.degrees(math.atan2(-right[2], right[0])),
        mode="bilinear" if sphere.dtype == np.uint8 else "nearest",
    )
    return view


def require_whole_sphere(path: Path, height: int, width: int) -> None:
    if abs(width / height / 2 - 1) > _SHAPE_TOLERANCE:
        raise BadPhoto(
            f"{path}: is not a 360° panorama, which is twice as wide as it is high (this is "
            f"{width / height:.2f} times). Export it from the camera's app as equirectangular."
        )


def _read_faces(files: Sequence[Path | None]) -> list[Pixels]:
    if len(files) == 1 and files[0]:
        return _split_strip(files[0], read_photo(files[0], 6 * _FACE))
    faces = []
    for path in files:
        face = read_photo(path, _FACE) if path else np.zeros((_FACE, _FACE, 3), np.uint8)
        if face.shape[0] != face.shape[1]:
            raise BadPhoto(f"{path}: is not square, so it is no face of a cube. Check the list.")
        faces.append(_resized(face, _FACE, _FACE))
    return faces


def _split_strip(path: Path, strip: NDArray[_Value]) -> list[NDArray[_Value]]:
    if strip.shape[1] != 6 * strip.shape[0] or len(strip) < 2:
        raise BadPhoto(f"{path}: is not a skybox strip. Give six square faces side by side.")
    return list(np.hsplit(strip, 6))


def _unfolded(
    faces: Sequence[NDArray[_Value]], mode: Literal["bilinear", "nearest"]
) -> NDArray[_Value]:
    height = 4 * math.ceil(len(faces[0]) / 2)
    by_side = dict(zip("UFRBLD", faces, strict=True))
    sphere: NDArray[_Value] = py360convert.c2e(by_side, height, 2 * height, mode, "dict")
    return sphere


def _filled_out(
    path: Path, photo: NDArray[_Value], coverage: Coverage | None, blank: float
) -> NDArray[_Value]:
    height, width = photo.shape[:2]
    if coverage is None:
        require_whole_sphere(path, height, width)
        coverage = Coverage()
    rows = max(2, round(min(_WIDEST, width * 360 / coverage.width) / 2))
    per_degree = rows / 180
    width = max(1, round(coverage.width * per_degree))
    height = max(1, round(coverage.height * per_degree))
    top = round((90 - coverage.centre_pitch - coverage.height / 2) * per_degree)
    top, left = min(max(top, 0), rows - height), rows - (width + 1) // 2
    sphere = np.full((rows, 2 * rows, *photo.shape[2:]), blank, photo.dtype)
    sphere[top : top + height, left : left + width] = _resized(photo, width, height)
    return sphere


def _resized(image: NDArray[_Value], width: int, height: int) -> NDArray[_Value]:
    method = cv2.INTER_AREA if image.dtype == np.uint8 else cv2.INTER_NEAREST
    return np.asarray(cv2.resize(image, (width, height), interpolation=method), image.dtype)
