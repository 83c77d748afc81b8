"""Embeddings kept on disk, so that an hour of work is done once and survives a crash."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np

from roomwalk.errors import InputError
from roomwalk.progress import Progress
from roomwalk.retrieval.embedder import Embedder, Vectors
from roomwalk.storage import cache_folder, fingerprint

FORMAT_VERSION = 1
_TEXTS_PER_COMMIT = 512


def embed_cached(embedder: Embedder, texts: Sequence[str], title: str | None = None) -> Vectors:
    """`embedder.embed(texts)` to half precision. With a `title`, progress is shown."""
    path = cache_folder("embeddings") / f"{fingerprint(embedder.name)}.v{FORMAT_VERSION}.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=120)) as database:
            stored = _fetch_or_embed(database, embedder, texts, title)
    except sqlite3.Error as error:
        raise InputError(
            f"{path}: the embedding cache failed ({error}). Check the disk, or delete the file."
        ) from None
    vectors = np.frombuffer(b"".join(stored[text] for text in texts), np.float16)
    return vectors.reshape(len(texts), -1).astype(np.float32)


def _fetch_or_embed(
    database: sqlite3.Connection, embedder: Embedder, texts: Sequence[str], title: str | None
) -> dict[str, bytes]:
    database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
    keys = {text: hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts}
    stored = {
        text: row[0]
        for text, key in keys.items()
        for row in database.execute("SELECT vector FROM vectors WHERE key = ?", (key,))
    }
    # Texts of like length share a batch, which saves padding.
    missing = sorted(keys.keys() - stored.keys(), key=lambda text: (len(text), text))
    with Progress(title or "", len(keys), len(stored), bool(title and missing)) as progress:
        for start in range(0, len(missing), _TEXTS_PER_COMMIT):
            batch = missing[start : start + _TEXTS_PER_COMMIT]
            vectors = embedder.embed(batch).astype(np.float16)
            stored |= {text: row.tobytes() for text, row in zip(batch, vectors, strict=True)}
            with database:
                database.executemany(
                    "INSERT OR REPLACE INTO vectors VALUES (?, ?)",
                    [(keys[text], stored[text]) for text in batch],
                )
            progress.advance(len(batch))
    return stored
