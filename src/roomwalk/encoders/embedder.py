"""Sentence embeddings. The model loads on first use."""

import hashlib
import threading
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np

from roomwalk.arrays import Floats
from roomwalk.encoders.minilm import CONFIGS, MiniLM
from roomwalk.extras import require_extra
from roomwalk.pretrained import loading
from roomwalk.progress import Progress
from roomwalk.sqlite_cache import SqliteCache
from roomwalk.storage import cache_folder, fingerprint

# Qwen3-Embedding is trained with a task line before each query, and none before documents.
_QWEN3_QUERY_PREFIX = (
    "Instruct: Given a route instruction for a building, retrieve instructions for similar routes"
    "\nQuery:"
)


class TextEncoder(Protocol):
    name: str

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""


class Embedder(TextEncoder, Protocol):
    def embed_query(self, text: str) -> Floats:
        """The vector of a text that is searched with, not searched for."""

    def reads_whole(self, text: str) -> bool:
        """Whether the model sees all of a text. It drops the end of a longer one."""

    def load(self) -> None:
        """Load now, so that a missing model is reported before any work starts."""


class TorchEmbedder:
    """Any model that sentence-transformers can run."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._lock = threading.RLock()

    def embed(self, texts: Sequence[str]) -> Floats:
        with self._lock:
            vectors = self._model.encode(
                list(texts), batch_size=32, normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, np.float32)

    def embed_query(self, text: str) -> Floats:
        prefix = _QWEN3_QUERY_PREFIX if "qwen3-embedding" in self.name.lower() else ""
        vector: Floats = self.embed([prefix + text])[0]
        return vector

    def reads_whole(self, text: str) -> bool:
        with self._lock:
            tokens = self._model.tokenizer(text, verbose=False)["input_ids"]
            return bool(len(tokens) <= self._model.max_seq_length)

    def load(self) -> None:
        self.reads_whole("")

    @cached_property
    def _model(self) -> Any:
        require_extra("local", f"The embedder {self.name!r}", "sentence_transformers")
        with loading(self.name):
            from sentence_transformers import SentenceTransformer

            from roomwalk.hardware import pack_linear_layers

            model = SentenceTransformer(self.name, model_kwargs={"dtype": "float32"})
        pack_linear_layers(model)
        return model


@cache
def load_minilm(name: str) -> MiniLM:
    return MiniLM(name)


@cache
def load_embedder(name: str) -> Embedder:
    """One copy of each model serves every part of the process."""
    return load_minilm(name) if name in CONFIGS else TorchEmbedder(name)


FORMAT_VERSION = 1
_TEXTS_PER_COMMIT = 512


def embed_cached(embedder: TextEncoder, texts: Sequence[str], title: str | None = None) -> Floats:
    """`embedder.embed(texts)` to half precision. With a `title`, progress is shown."""
    path = cache_folder("embeddings") / f"{fingerprint(embedder.name)}.v{FORMAT_VERSION}.sqlite"
    stored_vectors = SqliteCache(path, "vectors", "vector")
    keys = {text: hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts}
    stored = {text: row for text, key in keys.items() if (row := stored_vectors.get(key))}
    # Texts of like length share a batch, which saves padding.
    missing = sorted(keys.keys() - stored.keys(), key=lambda text: (len(text), text))
    with Progress(title or "", len(keys), len(stored), bool(title and missing)) as progress:
        for start in range(0, len(missing), _TEXTS_PER_COMMIT):
            batch = missing[start : start + _TEXTS_PER_COMMIT]
            vectors = embedder.embed(batch).astype(np.float16)
            stored |= {text: row.tobytes() for text, row in zip(batch, vectors, strict=True)}
            stored_vectors.put({keys[text]: stored[text] for text in batch})
            progress.advance(len(batch))
    vectors = np.frombuffer(b"".join(stored[text] for text in texts), np.float16)
    return vectors.reshape(len(texts), -1).astype(np.float32)
