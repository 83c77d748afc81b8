"""What a place is called in an answer, on a page or in a prompt. A hash is no name."""

import re

from roomwalk.places.vocabulary import vocabulary
from roomwalk.world.building import Building

_HASH = re.compile(r"(?i)(?=[a-f]*\d)[0-9a-f]{8,}")
# Tour makers number their scenes: "2-bedroom" is not bedroom 2.
_SCENE_NUMBER = re.compile(r"^(scene_)?\d+([-_]|\. )(?=[^\W\d_])|^scene_")


def own_name(viewpoint: str, title: str) -> str:
    """The title, or else the id if that is made of words. Empty if the place has no name."""
    name = " ".join(_SCENE_NUMBER.sub("", title or viewpoint).replace("_", " ").split())
    is_an_id = not title or title == viewpoint
    return "" if is_an_id and not _has_words(name) else name[:1].upper() + name[1:]


def _has_words(name: str) -> bool:
    return not _HASH.search(name) and any(
        term.names or (term.role != "qualifier" and len(term.words[0]) >= 3)
        for term in vocabulary().terms(name)
    )


def name_of(building: Building, viewpoint: str) -> str:
    """For a person to read: the place's own name, or else its type of room."""
    scene = building.scenes[viewpoint]
    return own_name(viewpoint, scene.title) or _room(scene.room, scene.summary).capitalize()


def _room(perceived: str, summary: str) -> str:
    entries = vocabulary().entries
    named = (name for term in vocabulary().terms(summary) for name in sorted(term.names))
    return perceived or next((name for name in named if entries[name].is_room), "unnamed place")
