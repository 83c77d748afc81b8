"""A folder of photos: a tour whose links are still to be made."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from roomwalk.errors import InputError
from roomwalk.tours.camera import turned
from roomwalk.tours.photos import PHOTO_SUFFIXES, read_tags
from roomwalk.tours.pictures import photo_panorama
from roomwalk.tours.site import is_inside
from roomwalk.tours.sphere import is_whole_sphere
from roomwalk.tours.tour import Tour, Viewpoint, check_size, file_safe

# With cameras' and renderers' own files, so that each is named as left out.
SUFFIXES = (*PHOTO_SUFFIXES, ".jpe", ".insp", ".dng", ".360", ".jxl", ".exr", ".hdr")
_DEEPEST = 3


def find_photos(folder: Path) -> Tour:
    """The photos in a folder; or, if none of them is a panorama, in the one folder below it."""
    photos = read_photo_folder(folder)
    if not count_panoramas(photos):
        albums = list(albums_in(folder, 1)) or list(albums_in(folder))
        if len(albums) > 1:
            raise InputError(
                f"{folder}: has 360° photos in several folders. Give one, such as {albums[0]}."
            )
        photos = read_photo_folder(albums[0]) if albums else photos
    others = dict.fromkeys(album for top in (folder, photos.file) for album in albums_in(top))
    left_out = (
        f"{other}: its 360° photos are left out. Move them into {photos.file}."
        for other in others
        if other != photos.file
    )
    return replace(photos, warnings=(*photos.warnings, *left_out))


def read_photo_folder(folder: Path) -> Tour:
    """Each viewpoint has its file's name."""
    photos = _photos_in(folder)
    check_size(folder, len(photos))
    outside = [path for path in photos if not is_inside(path, folder)]
    warnings = tuple(
        f"{path}: is left out, since it is a link to a file outside the folder. Copy the photo in."
        for path in outside
    )
    viewpoints = {
        path.name: Viewpoint(photo_panorama(path, read_tags(path), turned(0)), title=path.stem)
        for path in photos
        if path not in outside
    }
    return Tour(folder, file_safe(folder.name), viewpoints, warnings, folder.name, needs_links=True)


def albums_in(folder: Path, depth: int = _DEEPEST) -> Iterator[Path]:
    """The folders below that hold panoramas, less those that `perceive` wrote."""
    for inner in sorted(folder.glob("[!.]*")) if depth else ():
        if inner.is_dir() and not inner.is_symlink() and not any(inner.glob("perceive.json")):
            if any(map(_is_panorama, _photos_in(inner))):
                yield inner
            else:
                yield from albums_in(inner, depth - 1)


def count_panoramas(photos: Tour) -> int:
    return sum(_is_panorama(photos.file / name) for name in photos.viewpoints)


def _photos_in(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("[!.]*")) if path.suffix.lower() in SUFFIXES]


def _is_panorama(path: Path) -> bool:
    tags = read_tags(path)
    return bool(tags.coverage or (tags.size and is_whole_sphere(*tags.size)))
