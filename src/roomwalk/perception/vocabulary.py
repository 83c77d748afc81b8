"""The rooms and things that fast perception knows, and how sure a view's embeddings make it.

Their text embeddings are shipped, so that `perceive` needs only SigLIP's picture side. Running this
module writes them again.
"""

from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from roomwalk.arrays import NUMPY, Floats
from roomwalk.data.formats.files import read_yaml
from roomwalk.encoders.siglip import SIGLIP as SIGLIP
from roomwalk.encoders.siglip import load_siglip_text

EMPTY_ROOM = "an empty room"

_LISTS = Path(__file__).with_suffix(".yaml")
_EMBEDDINGS = Path(__file__).with_suffix(".safetensors")
_LOGIT_SCALE = 117.33  # SigLIP's own.
# These two fit any view of a room a little, and would otherwise hide what stands in it.
_PENALTIES = {"a room": 1.5, "a corner of a room": 1.5}
_MOST_BARE_VIEWS = 0.3
_SIGN_WEIGHT = 0.4
_SHARE_THAT_A_SIGN_NEEDS = 0.15


class Vocabulary:
    """`views` are a place's embeddings: view, then window (the first is the whole), then vector."""

    def __init__(self) -> None:
        lists, vectors = _read_lists(), load_file(_EMBEDDINGS)
        self.rooms, self.things = list(lists["rooms"]), list(lists["things"])
        self.signs: dict[str, list[str]] = lists["signs"]
        self.vectors = {name: vector.astype(np.float32) for name, vector in vectors.items()}
        self._rivals = [*self.things, *lists["backgrounds"]]
        self._stacked: dict[tuple[str, ...], tuple[Floats, Floats]] = {}

    def logits(self, views: Floats, names: Sequence[str]) -> Floats:
        if (key := tuple(names)) not in self._stacked:
            vectors = np.stack([self.vectors[name] for name in names])
            self._stacked[key] = vectors, np.array([_PENALTIES.get(n, 0) for n in names], "float32")
        vectors, penalties = self._stacked[key]
        return np.asarray(_LOGIT_SCALE * (views @ vectors.T) - penalties)

    def log_odds(self, views: Floats, vector: Floats, ignoring: Collection[str]) -> Floats:
        """For each window: that it shows what `vector` stands for, and no other known thing."""
        is_rival = [name not in ignoring for name in self._rivals]
        rivals = self.logits(views, self._rivals)[..., is_rival]
        return np.asarray(_LOGIT_SCALE * (views @ vector) - _logsumexp(rivals))

    def share_as_room(self, views: Floats, vector: Floats, ignoring: Collection[str]) -> float:
        """That the place is the room that `vector` stands for, and no other known one."""
        is_rival = [name not in ignoring for name in self.rooms]
        rivals = self.logits(views[:, 0], self.rooms)[:, is_rival]
        log_odds = _LOGIT_SCALE * (views[:, 0] @ vector) - _logsumexp(rivals)
        return float(NUMPY.sigmoid(log_odds).mean())

    def log_odds_of_things(self, views: Floats) -> Floats:
        """For each window and thing: that it shows this thing, and no other known one."""
        logits = self.logits(views, self._rivals).astype(np.float64)
        odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
        others = (odds.sum(axis=-1, keepdims=True) - odds).clip(1e-12)
        return np.asarray(np.log(odds / others)[..., : len(self.things)], np.float32)

    def things_by_view(self, views: Floats) -> Floats:
        """A thing's share among all things, in the two windows that show it best."""
        shares = NUMPY.softmax(self.logits(views, self._rivals))[..., : len(self.things)]
        return np.asarray(np.sort(shares, axis=1)[:, -2:].mean(axis=1))

    def rooms_by_view(self, views: Floats) -> Floats:
        return np.asarray(NUMPY.softmax(self.logits(views[:, 0], self.rooms)))

    def rooms_of_place(self, views: Floats) -> dict[str, float]:
        """An open-plan place may be several rooms at once, so these need not add up to 1."""
        shares = dict(zip(self.rooms, self.rooms_by_view(views).mean(axis=0).tolist(), strict=True))
        things = dict(
            zip(self.things, self.things_by_view(views).max(axis=0).tolist(), strict=True)
        )
        # Any bare wall looks like an empty room, so a few such views do not count against a type.
        informative = 1 - min(shares[EMPTY_ROOM], _MOST_BARE_VIEWS)
        rooms = {room: share / informative for room, share in shares.items()}
        for room, signs in self.signs.items():
            weight = _SIGN_WEIGHT * min(1, rooms[room] / _SHARE_THAT_A_SIGN_NEEDS)
            rooms[room] += (1 - rooms[room]) * weight * max(things[sign] for sign in signs)
        return rooms | {EMPTY_ROOM: shares[EMPTY_ROOM]}


@cache
def vocabulary() -> Vocabulary:
    return Vocabulary()


def bare(name: str) -> str:
    return name.removeprefix("a ").removeprefix("an ")


def embed_phrases(phrases: Sequence[str]) -> Floats:
    return load_siglip_text().embed([f"a photo of {phrase}." for phrase in phrases])


def _logsumexp(logits: Floats) -> Floats:
    """SciPy has this, but importing it would slow every command."""
    largest = logits.max(axis=-1)
    return np.asarray(largest + np.log(np.exp(logits - largest[..., None]).sum(axis=-1)))


def _read_lists() -> Any:
    return read_yaml(_LISTS)


if __name__ == "__main__":
    lists = _read_lists()
    names = [*lists["rooms"], *lists["things"], *lists["backgrounds"]]
    embedded = dict(zip(names, embed_phrases(names).astype(np.float16), strict=True))
    save_file(embedded, _EMBEDDINGS, {"model": SIGLIP})
