"""What a perceived building's pictures say of a room, a thing or any other phrase."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from roomwalk.arrays import Floats
from roomwalk.data.formats.perceived import read_embeddings
from roomwalk.encoders.embedder import embed_cached
from roomwalk.storage import cache_folder, fingerprint, replacing
from roomwalk.world.building import Building
from roomwalk.world.geometry import SECTOR_COUNT

_VERSION = 1
_PLACES_LOOKED_AT = 100
"""For a phrase that no list holds, only this many of the likeliest places are read from disk."""
UNSEEN = -12.0
"""The log-odds of what is surely not there."""


class Sight:
    """Scores that depend on no command are stored, beside the embeddings or else in the cache."""

    def __init__(self, by_place: Sequence[Path | None], stored: Mapping[str, Floats]) -> None:
        self._files, self._stored = [file for file in by_place if file], stored
        self._has_picture = np.array([file is not None for file in by_place])

    @classmethod
    def of(cls, building: Building, *, store_beside: bool = False) -> Self | None:
        """None with no embeddings. On a robot's map, only some places may have them."""
        by_place = [scene.embeddings for scene in building.scenes.values()]
        if not (files := [file for file in by_place if file]):
            return None
        # A file's name holds a hash of its photo.
        name = f"sight-{fingerprint(*(file.name for file in files))}.v{_VERSION}.safetensors"
        beside = files[0].with_name(name)
        stored = _read(beside)
        if not stored:
            path = beside if store_beside else cache_folder("places") / name
            if not (stored := _read(path)):
                stored = _scores(files)
                with replacing(path) as scratch:
                    scratch.write_bytes(save(stored))
        if store_beside:
            for old in set(beside.parent.glob("sight-*")) - {beside}:
                old.unlink()
        return cls(by_place, stored)

    def knows(self, name: str) -> bool:
        return f"room/{name}" in self._stored or f"thing/{name}" in self._stored

    def of_names(self, group: str, names: Collection[str]) -> Floats | None:
        """The log-odds, at each place, of the likeliest of these rooms or things."""
        found = [self._stored[key] for name in names if (key := f"{group}/{name}") in self._stored]
        return self._for_all_places(np.max(found, axis=0)) if found else None

    def of_phrase(self, phrase: str, names: Collection[str]) -> dict[str, Floats]:
        """Its log-odds at each place, as a room and as a thing.

        `names` are left out of its rivals: "sofa" must not compete with the query "red sofa".
        """
        from roomwalk.encoders.siglip import load_siglip_text
        from roomwalk.perception.vocabulary import bare, vocabulary

        known = vocabulary()
        article = "" if phrase.endswith("s") else "a "
        (vector,) = embed_cached(load_siglip_text(), [f"a photo of {article}{phrase}."])
        ignored = [name for name in (*known.rooms, *known.things) if bare(name) in names]
        room, thing = odds = np.full((2, len(self._files)), np.nan, np.float32)
        for place in np.argsort(-(self._views @ vector).max(1))[:_PLACES_LOOKED_AT]:
            views = _seen_views(self._files[place])
            room[place] = _log_odds(known.share_as_room(views, vector, ignored))
            thing[place] = _strongest(known.log_odds(views, vector, ignored).reshape(-1))
        # A place that was not looked at must not make the others stand out.
        room, thing = np.where(np.isnan(odds), np.nanmin(odds, axis=1, keepdims=True), odds)
        return {"room": self._for_all_places(room), "thing": self._for_all_places(thing)}

    def _for_all_places(self, by_picture: Floats) -> Floats:
        odds = np.full(len(self._has_picture), UNSEEN, np.float32)
        odds[self._has_picture] = by_picture
        return odds

    @cached_property
    def _views(self) -> Floats:
        return self._stored["views"].astype(np.float32)


def _scores(files: Sequence[Path]) -> dict[str, Floats]:
    from roomwalk.perception.vocabulary import bare, vocabulary

    known = vocabulary()
    rooms, things, views = [], [], []
    for file in files:
        windows = _seen_views(file)
        rooms.append(_log_odds(list(known.rooms_of_place(windows).values())))
        things.append(_strongest(known.log_odds_of_things(windows).reshape(-1, len(known.things))))
        views.append(
            np.resize(windows.mean(1), (SECTOR_COUNT, windows.shape[-1])).astype(np.float16)
        )
    scores: dict[str, NDArray[Any]] = {"views": np.stack(views)}
    for group, names, odds in (("room", known.rooms, rooms), ("thing", known.things, things)):
        columns = np.array(odds, np.float16).T.copy()
        scores |= {f"{group}/{bare(n)}": column for n, column in zip(names, columns, strict=True)}
    return scores


def _log_odds(shares: ArrayLike) -> Floats:
    clipped = np.clip(shares, 1e-5, 0.999)
    return np.asarray(np.log(clipped / (1 - clipped)), np.float32)


def _seen_views(file: Path) -> Floats:
    """A direction that a robot's camera never faced is stored as zeros."""
    views = read_embeddings(file)
    return views[views[:, 0].any(axis=1)]


def _strongest(by_window: Floats) -> Floats:
    """What is near fills several windows, and a mistake seldom does."""
    return np.asarray(np.sort(by_window, axis=0)[-3:].mean(0))


def _read(path: Path) -> dict[str, Floats]:
    """Nothing if the file is missing or damaged, since it can be made again."""
    try:
        with safe_open(path, "numpy") as file:
            return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (no dict)
    except (OSError, SafetensorError):
        return {}
