"""Choosing the scout's words, embedding them once, and fitting what they say of rooms."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from roomwalk.arrays import Floats
from roomwalk.encoders.embedder import embed_cached, load_embedder
from roomwalk.encoders.minilm import MINILM
from roomwalk.scout.lexicon import CAPTION_SIZE, MARKERS, WORD_SIZE, Lexicon, split_words
from roomwalk.scout.rooms import ROOMS
from roomwalk.storage import fingerprint
from roomwalk.world.building import Building
from roomwalk.world.geometry import SECTOR_COUNT
from roomwalk.world.observation import Observation

_FEWEST_USES = 3
_GREATEST_RARITY = 3.5
_ROOM_DECAY = 1e-4
_CAPTIONS_FOR_PROJECTION = 10_000


def build_lexicon(instructions: Sequence[str], buildings: Sequence[Building]) -> Lexicon:
    views = [
        (sector.caption, *sector.view_captions)
        for building in buildings
        for scene in building.scenes.values()
        for sector in scene.sectors
    ]
    spoken = Counter(word for text in instructions for word in split_words(text))
    seen = Counter(word for view in views for word in set(split_words(" ".join(view))))
    instruction_words = [*MARKERS, *_common(spoken)]
    words = list(dict.fromkeys([*instruction_words, *_common(seen)]))
    vectors = embed_cached(load_embedder(MINILM), words, "Embedding words")
    own = vectors[: len(instruction_words)]
    arrays = {
        "vectors": vectors,
        # Capped, or one misread word would stand for its whole caption.
        "rarity": np.log((len(views) + 1) / np.array([seen[word] + 1 for word in words])).clip(
            0, _GREATEST_RARITY
        ),
        "instruction_vectors": (own - own.mean(0)) @ _projection(own, WORD_SIZE),
    }
    unprojected = Lexicon(words, _as_stored(arrays))
    sample = views[:: 1 + len(views) // _CAPTIONS_FOR_PROJECTION]
    captions = np.array([unprojected.full_vector(view) for view in sample])
    arrays |= {"centre": captions.mean(0), "projection": _projection(captions, CAPTION_SIZE)}
    return Lexicon(words, _as_stored(arrays))


def with_more_words(lexicon: Lexicon, instructions: Sequence[str]) -> Lexicon:
    """It reads the common words of `instructions` too. Those that it read keep their rows."""
    old, count = lexicon.arrays, lexicon.instruction_words
    spoken = Counter(word for text in instructions for word in split_words(text))
    readable = list(dict.fromkeys([*lexicon.words[:count], *_common(spoken)]))
    words = list(dict.fromkeys([*readable, *lexicon.words]))
    added = sorted(set(words) - set(lexicon.words))
    vectors = dict(zip(lexicon.words, old["vectors"], strict=True))
    if added:
        embedded = embed_cached(load_embedder(MINILM), added, "Embedding words")
        vectors |= zip(added, embedded, strict=True)
    rarity = dict(zip(lexicon.words, old["rarity"], strict=True))
    table = np.array([vectors[word] for word in words])
    # The file does not keep the projection that shortened the old words, so it is fitted.
    centred = table[: len(readable)] - table[:count].mean(0)
    shorten = np.linalg.lstsq(centred[:count], old["instruction_vectors"], rcond=1e-3)[0]
    arrays = {
        "vectors": table,
        "rarity": np.array([rarity.get(word, _GREATEST_RARITY) for word in words]),
        "instruction_vectors": np.vstack([old["instruction_vectors"], centred[count:] @ shorten]),
        "centre": old["centre"],
        "projection": old["projection"],
    }
    if lexicon.knows_rooms:
        arrays["room_weights"] = np.insert(
            old["room_weights"], [count] * len(centred[count:]), 0, 0
        )
    return Lexicon(words, _as_stored(arrays))


def with_rooms(lexicon: Lexicon, places: Sequence[tuple[Observation, str]]) -> Lexicon:
    """Logistic regression from the words seen at a place to its type of room."""
    rows = []
    for observation, _ in places:
        mentions = lexicon.read_place(observation).mentions[: SECTOR_COUNT + 1]
        rows.append(mentions.sum(0, np.float32) / (255 * max(1, mentions.any(1).sum())))
    inputs = torch.tensor(np.array(rows, np.float32))
    targets = torch.tensor([list(ROOMS).index(room) for _, room in places])
    weights = torch.zeros(inputs.shape[1] + 1, len(ROOMS), requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=150, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        error = cross_entropy(inputs @ weights[:-1] + weights[-1], targets)
        total = error + _ROOM_DECAY * weights[:-1].square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    arrays = lexicon.arrays | {"room_weights": weights.detach().numpy()}
    return Lexicon(lexicon.words, _as_stored(arrays))


def lexicon_fingerprint(lexicon: Lexicon) -> str:
    return fingerprint(*(lexicon.arrays[name].tobytes() for name in sorted(lexicon.arrays)))


def _common(counts: Counter[str]) -> list[str]:
    return sorted(word for word, count in counts.items() if count >= _FEWEST_USES)


def _projection(vectors: Floats, size: int) -> Floats:
    """Onto the main components, half whitened, so that each has a variance of about 1."""
    variances, axes = np.linalg.eigh(np.cov(vectors.T))
    spread = np.sqrt(variances[-size:].clip(1e-6))
    projection: Floats = axes[:, -size:] / np.sqrt(spread * spread.mean())
    return projection


def _as_stored(arrays: dict[str, Floats]) -> dict[str, Floats]:
    """Rounded now as the file will round them, so that training sees what the agent will."""
    return {name: values.astype(np.float16).astype(np.float32) for name, values in arrays.items()}
