"""Choosing the scout's words, and embedding them once."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from roomwalk.retrieval.embedder import MINILM, embed_cached, load_embedder
from roomwalk.scout.lexicon import CAPTION_SIZE, MARKERS, WORD_SIZE, Floats, Lexicon, split_words
from roomwalk.world.building import Building

_FEWEST_USES = 3
_CAPTIONS_FOR_PROJECTION = 10_000


def build_lexicon(instructions: Sequence[str], buildings: Sequence[Building]) -> Lexicon:
    views = [
        (sector.caption, *sector.view_captions)
        for building in buildings
        for scene in building.scenes.values()
        for sector in scene.sectors
    ]
    spoken = Counter(word for each in instructions for word in split_words(each))
    seen = Counter(word for view in views for word in set(split_words(" ".join(view))))
    instruction_words = [*MARKERS, *_common(spoken)]
    words = list(dict.fromkeys([*instruction_words, *_common(seen)]))
    vectors = embed_cached(load_embedder(MINILM), words, "Embedding words")
    own = vectors[: len(instruction_words)]
    arrays = {
        "vectors": vectors,
        # Capped, or one misread word would stand for its whole caption.
        "rarity": np.log((len(views) + 1) / np.array([seen[word] + 1 for word in words])).clip(
            0, 3.5
        ),
        "instruction_vectors": (own - own.mean(0)) @ _projection(own, WORD_SIZE),
    }
    unprojected = Lexicon(words, _as_stored(arrays))
    sample = views[:: 1 + len(views) // _CAPTIONS_FOR_PROJECTION]
    captions = np.array([unprojected.full_vector(view) for view in sample])
    arrays |= {"centre": captions.mean(0), "projection": _projection(captions, CAPTION_SIZE)}
    return Lexicon(words, _as_stored(arrays))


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
    return {name: each.astype(np.float16).astype(np.float32) for name, each in arrays.items()}
