"""From the pictures that a viewer is given (a photo, a cube, a pyramid of tiles) to a panorama."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from roomwalk.tours.camera import Floats
from roomwalk.tours.photos import (
    BadPhoto,
    PackedPanorama,
    Packing,
    PhotoTags,
    Tiling,
    cylinder_coverage,
)
from roomwalk.tours.site import Site
from roomwalk.tours.sphere import FACE, FACES, is_whole_sphere
from roomwalk.tours.tour import as_rotation
from roomwalk.world.observation import Coverage, Panorama

_MOST_TILES = 1024
_LEAST_STRETCHED_SHAPE = 1.7


@dataclass(frozen=True)
class Level:
    """One resolution of a picture."""

    url: Callable[[str, int, int], str | None]
    """Of the tile in a face (one of `FACES`, or nothing), row and column, counted from 0."""
    tiling: Tiling | None = None
    """None where the photo, or each face, is one file."""


def photo_panorama(path: Path, tags: PhotoTags, rotation: Floats) -> Panorama:
    plain = Panorama((path,), rotation=as_rotation(rotation), coverage=tags.coverage)
    if tags.cylindrical:
        packing = Packing(cylindrical=True)
        return PackedPanorama(plain.files, plain.layout, plain.rotation, plain.coverage, packing)
    return plain


def viewed_tags(tags: PhotoTags) -> PhotoTags:
    """A viewer wraps a photo of any shape all the way round, and its hotspots count on that."""
    if not tags.size or is_whole_sphere(*tags.size) or (tags.coverage and not tags.assumed):
        return tags
    if tags.assumed:
        return replace(tags, coverage=cylinder_coverage(360, *tags.size))
    width, height = tags.size
    return replace(tags, coverage=Coverage()) if width >= _LEAST_STRETCHED_SHAPE * height else tags


def cube_sheet(path: Path, letters: str, poles_turned: bool = False) -> Panorama:
    if sorted(letters.replace(".", "")) != sorted(FACES):
        raise BadPhoto(f"{path}: the tour does not list each of its six faces once. Mend the list.")
    return PackedPanorama(
        (path,), "skybox", packing=Packing(sheet=letters, poles_turned=poles_turned)
    )


def from_levels(
    site: Site, levels: Sequence[Level], is_cube: bool, preview: Panorama | None = None
) -> PackedPanorama:
    """The smallest level that is sharp enough and whole; failing that, the best that there is."""
    needed = FACE if is_cube else 4 * FACE

    def cost(level: Level) -> tuple[bool, int]:
        width = level.tiling.width if level.tiling else needed
        return width < needed, abs(width - needed)

    def urls(level: Level) -> list[str | None]:
        cells = level.tiling.cells if level.tiling else [(0, 0)]
        return [level.url(face, *cell) for face in (FACES if is_cube else [""]) for cell in cells]

    def panorama(level: Level, files: Sequence[Path | None]) -> PackedPanorama:
        flat = PackedPanorama(tuple(files), packing=Packing(tiling=level.tiling))
        return replace(flat, layout="skybox") if is_cube else flat

    usable = sorted(filter(_is_within_limits, levels), key=cost)
    partial = []
    for level in usable:
        wanted = urls(level)
        # A level that was not published is told by a few of its tiles.
        if any(url and site.existing(url) for url in wanted[:: max(1, len(wanted) // 6)]):
            files = [site.existing(url) if url else None for url in wanted]
            if all(file or not url for file, url in zip(files, wanted, strict=True)):
                return panorama(level, files)
            partial.append((float(np.mean([file is None for file in files])), level, files))
    if partial and (best := min(partial, key=lambda entry: entry[0]))[0] <= (
        1 / 3 if preview else 2 / 3
    ):
        missing, level, files = best
        site.warn(f"{missing:.0%} of the tiles beside {next(filter(None, files))} are missing.")
        return panorama(level, files)
    if isinstance(preview, PackedPanorama):
        site.warn(
            f"the tiles beside {preview.files[0]} are missing, so that blurred preview is read. "
            "Copy the tour with all its pictures."
        )
        return preview
    for url in filter(None, urls(usable[0]) if usable else []):
        if not site.existing(url):
            raise BadPhoto(f"{site.photo(url)}: is missing. Copy the tour with all its pictures.")
    raise BadPhoto("it names no picture that can be read. Export the tour again.")


def _is_within_limits(level: Level) -> bool:
    tiling = level.tiling
    if tiling is None:
        return True
    if min(tiling.width, tiling.height, tiling.tile_width, tiling.tile_height) < 1:
        return False
    if not 0 <= tiling.overlap <= min(tiling.tile_width, tiling.tile_height):
        return False
    across, down = tiling.width // tiling.tile_width, tiling.height // tiling.tile_height
    return (across + 1) * (down + 1) <= _MOST_TILES and max(tiling.width, tiling.height) < 10**6
