"""Any panorama as one whole equirectangular sphere, and perspective views cut from it."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeVar

import cv2
import numpy as np
import py360convert
from numpy.typing import NDArray

from roomwalk.tours.camera import Camera, angles_of, turned
from roomwalk.tours.photos import (
    BadPhoto,
    DepthImage,
    PackedPanorama,
    Packing,
    Pixels,
    Tiling,
    read_depth,
    read_photo,
)
from roomwalk.world.observation import Coverage, Panorama, Rotation

_Value = TypeVar("_Value", np.uint8, np.float32)

FACE = 512
"""Pixels across a cube's face, as it is read."""
FACES = "UFRBLD"
"""A skybox's order: up, front, right, back, left, down."""
_WIDEST = 4096
_SHAPE_TOLERANCE = 0.02
_FISHEYE_HALF_SPHERE = 0.947
"""The share of a lens's circle that holds 180°, as Photo Sphere Viewer takes it."""


def read_sphere(panorama: Panorama, widest: int = _WIDEST) -> Pixels:
    """What the panorama does not cover is black. A skybox always gives four faces' width."""
    packing = panorama.packing if isinstance(panorama, PackedPanorama) else Packing()
    if panorama.layout == "skybox":
        faces = _read_faces(panorama.files, packing)
        if packing.poles_turned:
            faces[0], faces[5] = faces[0][::-1, ::-1], faces[5][::-1, ::-1]
        return _unfolded(faces, "bilinear")
    path, coverage = next(filter(None, panorama.files)), panorama.coverage
    if packing.tiling:
        photo = _joined(panorama.files, packing.tiling, widest)
    else:
        photo = read_photo(path, widest, least=widest * 3 // 4)
    if packing.dual_fisheye:
        photo = _from_dual_fisheye(photo)
    if packing.cylindrical and coverage:
        photo = _from_cylinder(photo, coverage)
    return _filled_out(path, photo, coverage, 0, widest)


def read_range_sphere(image: DepthImage, panorama: Panorama) -> NDArray[np.float32]:
    """Metres from the camera, from a depth image laid out like the panorama."""
    depth = read_depth(image.path, image.units_per_metre)
    if panorama.layout == "equirectangular":
        return _filled_out(image.path, depth, panorama.coverage, math.nan)
    faces = _split_sheet(image.path, depth)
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


def is_whole_sphere(width: int, height: int) -> bool:
    return abs(width / height / 2 - 1) <= _SHAPE_TOLERANCE


def _read_faces(files: Sequence[Path | None], packing: Packing) -> list[Pixels]:
    if packing.tiling:
        count = len(files) // 6
        groups = (files[start : start + count] for start in range(0, len(files), count))
        return [_resized(_joined(tiles, packing.tiling, FACE), FACE, FACE) for tiles in groups]
    if len(files) == 1 and files[0]:
        return _split_sheet(files[0], read_photo(files[0], 6 * FACE), packing.sheet or FACES)
    faces = []
    for path in files:
        face = read_photo(path, FACE) if path else np.zeros((FACE, FACE, 3), np.uint8)
        if face.shape[0] != face.shape[1]:
            raise BadPhoto(f"{path}: is not square, so it is no face of a cube. Check the list.")
        faces.append(_resized(face, FACE, FACE))
    return faces


def _split_sheet(path: Path, sheet: NDArray[_Value], letters: str = FACES) -> list[NDArray[_Value]]:
    height, width = sheet.shape[:2]
    side = round(math.sqrt(height * width / len(letters)))
    if side < 2 or height % side or width % side or height * width != len(letters) * side**2:
        raise BadPhoto(f"{path}: is not a skybox strip. Give six square faces side by side.")
    squares = [
        square
        for row in np.vsplit(sheet, height // side)
        for square in np.hsplit(row, width // side)
    ]
    return [squares[letters.index(face)] for face in FACES]


def _joined(files: Sequence[Path | None], tiling: Tiling, widest: int) -> Pixels:
    """Each tile is reduced as it is decoded, so the whole is never held at full size."""
    scale = min(1, widest / max(tiling.width, tiling.height))
    size = math.ceil(tiling.height * scale), math.ceil(tiling.width * scale)
    whole = np.zeros((*size, 3), np.uint8)
    for path, (row, column) in zip(files, tiling.cells, strict=True):
        top, bottom = (math.ceil(edge * tiling.tile_height * scale) for edge in (row, row + 1))
        left, right = (math.ceil(edge * tiling.tile_width * scale) for edge in (column, column + 1))
        cell = whole[top:bottom, left:right]
        if path and cell.size:
            height, width, border = *cell.shape[:2], round(tiling.overlap * scale)
            tile = read_photo(path, max(height, width) + 2 * border)
            tile = _resized(tile, width + 2 * border, height + 2 * border)
            cell[:] = tile[border : border + height, border : border + width]
    return whole


def _from_dual_fisheye(photo: Pixels) -> Pixels:
    """In each circle, the distance from the centre grows evenly with the angle from the lens."""
    height, width = photo.shape[:2]
    yaw = ((np.arange(2 * height, dtype=np.float32) + 0.5) / height - 1) * math.pi
    pitch = (0.5 - (np.arange(height, dtype=np.float32)[:, None] + 0.5) / height) * math.pi
    right, forward, up = np.cos(pitch) * np.sin(yaw), np.cos(pitch) * np.cos(yaw), np.sin(pitch)
    off_axis = np.hypot(right, up)
    scale = _FISHEYE_HALF_SPHERE * np.arctan2(off_axis, abs(forward)) / (math.pi / 2) / off_axis
    x = np.where(forward >= 0, 1 + right * scale, 3 - right * scale) * width / 4 - 0.5
    y = (1 - up * scale) * height / 2 - 0.5
    return np.asarray(cv2.remap(photo, x, y, cv2.INTER_LINEAR), np.uint8)


def _from_cylinder(photo: Pixels, coverage: Coverage) -> Pixels:
    """A cylinder's rows are even in the tangent of the pitch; a sphere's, in the pitch."""
    top = coverage.centre_pitch + coverage.height / 2
    edges = np.tan(np.radians(np.linspace(top, top - coverage.height, 2 * len(photo) + 1)))
    rows = (edges[0] - edges[1::2]) / (edges[0] - edges[-1]) * len(photo)
    return np.asarray(photo[rows.astype(int).clip(0, len(photo) - 1)])


def _unfolded(
    faces: Sequence[NDArray[_Value]], mode: Literal["bilinear", "nearest"]
) -> NDArray[_Value]:
    height = 4 * math.ceil(len(faces[0]) / 2)
    by_side = dict(zip(FACES, faces, strict=True))
    sphere: NDArray[_Value] = py360convert.c2e(by_side, height, 2 * height, mode, "dict")
    return sphere


def _filled_out(
    path: Path,
    photo: NDArray[_Value],
    coverage: Coverage | None,
    blank: float,
    widest: int = _WIDEST,
) -> NDArray[_Value]:
    height, width = photo.shape[:2]
    if coverage is None and not is_whole_sphere(width, height):
        raise BadPhoto(
            f"{path}: is not a 360° panorama, which is twice as wide as it is high (this is "
            f"{width / height:.2f} times). Export it from the camera's app as equirectangular."
        )
    coverage = coverage or Coverage()
    rows = max(2, round(min(widest, width * 360 / coverage.width) / 2))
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
