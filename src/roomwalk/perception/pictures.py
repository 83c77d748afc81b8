"""A tour's photos as whole spheres in a folder, each named by a hash of what it was made from."""

from collections.abc import Mapping
from pathlib import Path

from roomwalk.errors import InputError
from roomwalk.perception.output_folder import OutputFolder
from roomwalk.progress import Progress
from roomwalk.storage import fingerprint, replacing
from roomwalk.tours.photos import BadPhoto, PackedPanorama, opened, to_jpeg
from roomwalk.tours.sphere import read_range_sphere, read_sphere
from roomwalk.tours.tour import Tour, Viewpoint


def store_pictures(
    tour: Tour, folder: OutputFolder, within: Path, shown: bool
) -> tuple[dict[str, Path], dict[str, str]]:
    """The stored pictures, without GPS or other tags, and why each other one cannot be used."""
    pictures, left_out = {}, {}
    with Progress("Reading photos", len(tour.viewpoints), shown=shown) as progress:
        for name, viewpoint in tour.viewpoints.items():
            try:
                pictures[name] = _store(viewpoint, folder, within)
            except BadPhoto as error:
                left_out[name] = str(error)
            progress.advance()
    require_a_photo(tour, left_out)
    return pictures, left_out


def require_a_photo(tour: Tour, left_out: Mapping[str, str]) -> None:
    if len(left_out) == len(tour.viewpoints):
        name, problem = next(iter(left_out.items()))
        raise InputError(f"{tour.file}: no photo can be used. The first is of {name!r}: {problem}")


def shares_a_photo(tour: Tour, stored: set[str]) -> bool:
    """Whether a photo is stored under one of these names, or is the link page's copy of one."""
    left_out = {}
    for name, viewpoint in tour.viewpoints.items():
        try:
            file_names = {file.name for file in viewpoint.panorama.files if file}
            if not stored.isdisjoint({_picture_name(viewpoint), *file_names}):
                return True
        except BadPhoto as error:
            left_out[name] = str(error)
    require_a_photo(tour, left_out)
    return False


def _store(viewpoint: Viewpoint, folder: OutputFolder, within: Path) -> Path:
    path = within / _picture_name(viewpoint)
    if viewpoint.depth:
        read_range_sphere(viewpoint.depth, viewpoint.panorama)
    if not path.exists():
        jpeg = to_jpeg(read_sphere(viewpoint.panorama), quality=95)
        folder.claim()
        with replacing(path) as scratch:
            scratch.write_bytes(jpeg)
    return path


def _picture_name(viewpoint: Viewpoint) -> str:
    if viewpoint.problem:
        raise BadPhoto(viewpoint.problem)
    panorama = viewpoint.panorama
    for file in filter(None, panorama.files):
        with opened(file):
            pass  # Its size is checked before the whole file is hashed.
    packing = [repr(panorama.packing)] if isinstance(panorama, PackedPanorama) else []
    files = (file or "" for file in panorama.files)
    return f"{fingerprint(repr(panorama.coverage), *files, *packing)}.jpg"
