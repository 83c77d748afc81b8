"""A model's tokenizer.json, loaded quickly."""

import json
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tokenizers

from roomwalk.data.folder import without_gc
from roomwalk.encoders.files import read_json

_LONGEST_PIECE = 16  # In characters: SentencePiece's limit, with which these models were trained.


class Tokenized(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]
    is_whole: bool


class Tokenizer:
    """Gives what the `tokenizers` library gives, with texts cut to `max_tokens`.

    That library takes 1.4 s and 300 MB to index the 250,000 pieces of a multilingual Unigram
    vocabulary. A text can only be split into pieces that it contains, so here the library is
    given just those, afresh for each call.
    """

    @without_gc()
    def __init__(self, path: Path, max_tokens: int) -> None:
        spec = read_json(path) | {"padding": None, "truncation": None}
        self._lock = threading.Lock()
        self._unigram = None
        if spec["model"]["type"] == "Unigram":
            self._unigram = _UnigramVocabulary(spec)
            spec["model"]["vocab"] = self._unigram.entries(self._unigram.always)
        self._tokenizer = tokenizers.Tokenizer.from_str(json.dumps(spec))
        self._tokenizer.enable_truncation(max_tokens)

    def encode(self, texts: Sequence[str]) -> list[Tokenized]:
        # Half of a surrogate pair, which JSON and a command line can hold, is no character.
        texts = [text.encode(errors="replace").decode() for text in texts]
        with self._lock:
            ids = None
            if self._unigram:
                ids = self._unigram.ids_within(self._words(texts))
                self._tokenizer.model = self._unigram.model(ids)
            encodings = [self._tokenizer.encode(text) for text in texts]
        return [
            Tokenized(
                [ids[index] for index in encoding.ids] if ids else encoding.ids,
                encoding.offsets,
                not encoding.overflowing,
            )
            for encoding in encodings
        ]

    def _words(self, texts: Sequence[str]) -> set[str]:
        """The stretches that the model splits. A special token in a text starts a new one."""
        for special in self._tokenizer.get_added_tokens_decoder().values():
            texts = [part for text in texts for part in text.split(special.content)]
        normalize = self._tokenizer.normalizer.normalize_str
        split = self._tokenizer.pre_tokenizer.pre_tokenize_str
        return {word for text in texts for word, _ in split(normalize(text))}


class _UnigramVocabulary:
    def __init__(self, spec: dict[str, Any]) -> None:
        model = spec["model"]
        self._pieces = [piece for piece, _ in model["vocab"]]
        self._scores = np.array([score for _, score in model["vocab"]])
        self._ids = dict(zip(self._pieces, range(len(self._pieces)), strict=True))
        self._unknown = model["unk_id"]
        self._byte_fallback = model.get("byte_fallback", False)
        # Every part of the vocabulary opens with these: the special tokens, the bytes, and the
        # rarest piece, from whose score that of an unknown character is worked out. The unknown,
        # start and end tokens are the first of all pieces, and so keep their ids.
        always = {token["id"] for token in spec["added_tokens"]} | {int(self._scores.argmin())}
        if self._byte_fallback:
            always |= {self._ids[f"<0x{byte:02X}>"] for byte in range(256)}
        self.always = sorted(always)

    def ids_within(self, words: set[str]) -> list[int]:
        parts = {
            word[start : start + length]
            for word in words
            for start in range(len(word))
            for length in range(1, min(_LONGEST_PIECE, len(word) - start) + 1)
        }
        found = {self._ids[part] for part in parts if part in self._ids}
        return self.always + sorted(found.difference(self.always))

    def entries(self, ids: list[int]) -> list[tuple[str, float]]:
        return [(self._pieces[index], float(self._scores[index])) for index in ids]

    def model(self, ids: list[int]) -> Any:
        return tokenizers.models.Unigram(self.entries(ids), self._unknown, self._byte_fallback)
