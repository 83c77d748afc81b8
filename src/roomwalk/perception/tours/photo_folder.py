"""A folder of photos: a tour whose links are still to be made."""

from pathlib import Path

from roomwalk.perception.camera import turned
from roomwalk.perception.photos import PHOTO_SUFFIXES, read_tags
from roomwalk.perception.sphere import is_whole_sphere
from roomwalk.perception.tours.pictures import photo_panorama
from roomwalk.perception.tours.tour import Tour, Viewpoint, check_size, file_safe

# With cameras' raw files, so that each is named as left out.
SUFFIXES = (*PHOTO_SUFFIXES, ".insp", ".dng", ".360")


def read_photo_folder(folder: Path) -> Tour:
    """Each viewpoint has its file's name."""
    photos = [
        path
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in SUFFIXES and path.name[0] != "."
    ]
    check_size(folder, len(photos))
    viewpoints = {
        path.name: Viewpoint(photo_panorama(path, read_tags(path), turned(0)), title=path.stem)
        for path in photos
    }
    return Tour(folder, file_safe(folder.name), viewpoints, title=folder.name, needs_links=True)


def count_panoramas(photos: Tour) -> int:
    tags = (read_tags(photos.file / name) for name in photos.viewpoints)
    return sum(bool(each.coverage or (each.size and is_whole_sphere(*each.size))) for each in tags)
