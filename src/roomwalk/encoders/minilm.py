"""The MiniLM sentence encoders (Reimers and Gurevych, 2019 and 2020): BERT, then a mean."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from roomwalk.arrays import NUMPY, Floats
from roomwalk.encoders import layers
from roomwalk.encoders.files import MappedWeights, model_file

if TYPE_CHECKING:
    from roomwalk.encoders.tokenizer import Tokenized, Tokenizer

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

WIDTH = 384
_HEADS = 12
_EPSILON = 1e-12
_TOKENS_PER_BATCH = 512


class _Config(NamedTuple):
    layers: int
    max_tokens: int


CONFIGS = {MINILM: _Config(6, 256), MULTILINGUAL: _Config(12, 128)}


class TokenVectors(NamedTuple):
    """A text's tokens. The first and last mark its ends, and have the offsets (0, 0)."""

    by_layer: list[Floats]
    """The embeddings and then each layer's output, with a row for each token."""
    offsets: list[tuple[int, int]]
    """Each token is `text[start:end]`."""
    is_whole: bool
    """False if the text was too long, and its end was dropped."""

    @property
    def vectors(self) -> Floats:
        return self.by_layer[-1]

    @property
    def sentence(self) -> Floats:
        return layers.unit_length(self.vectors.mean(0))


class MiniLM:
    """One of `CONFIGS`. Nothing is read until it is used, and threads may share it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._config = CONFIGS[name]

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        vectors = np.empty((len(texts), WIDTH), np.float32)
        for index, tokens in self._encode(texts):
            vectors[index] = tokens.sentence
        return vectors

    def embed_query(self, text: str) -> Floats:
        return self.embed_tokens([text])[0].sentence

    def embed_tokens(self, texts: Sequence[str]) -> list[TokenVectors]:
        """A vector for each token of each text."""
        by_index = dict(self._encode(texts))
        return [by_index[index] for index in range(len(texts))]

    def reads_whole(self, text: str) -> bool:
        return self._tokenizer.encode([text])[0].is_whole

    def load(self) -> None:
        self.embed([""])

    def _encode(self, texts: Sequence[str]) -> Iterator[tuple[int, TokenVectors]]:
        tokenized = self._tokenizer.encode(texts) if len(texts) else []
        for batch in _batches(tokenized):
            by_layer = self._forward([tokenized[index].ids for index in batch])
            for index in batch:
                ids, offsets, is_whole = tokenized[index]
                own = [states[: len(ids)] for states in by_layer]
                by_layer = [states[len(ids) :] for states in by_layer]
                yield index, TokenVectors(own, offsets, is_whole)

    def _forward(self, texts: list[list[int]]) -> list[Floats]:
        lengths = [len(ids) for ids in texts]
        positions = np.concatenate([np.arange(length) for length in lengths])
        states = self._weights.rows("embeddings.word_embeddings.weight", np.concatenate(texts))
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states += self._weights["embeddings.position_embeddings.weight"][positions]
        states = self._norm("embeddings", states)
        by_layer = [states]
        for number in range(self._config.layers):
            layer = f"encoder.layer.{number}"
            queries, keys, values = (
                self._linear(f"{layer}.attention.self.{part}", states)
                for part in ("query", "key", "value")
            )
            attended = layers.self_attention(queries, keys, values, lengths, _HEADS)
            states = states + self._linear(f"{layer}.attention.output.dense", attended)
            states = self._norm(f"{layer}.attention.output", states)
            hidden = NUMPY.gelu(self._linear(f"{layer}.intermediate.dense", states))
            states += self._linear(f"{layer}.output.dense", hidden)
            states = self._norm(f"{layer}.output", states)
            by_layer.append(states)
        return by_layer

    def _linear(self, name: str, inputs: Floats) -> Floats:
        return layers.linear(self._weights, name, inputs)

    def _norm(self, name: str, inputs: Floats) -> Floats:
        return layers.layer_norm(self._weights, f"{name}.LayerNorm", inputs, _EPSILON)

    @cached_property
    def _weights(self) -> MappedWeights:
        return MappedWeights(model_file(self.name, "model.safetensors"))

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        from roomwalk.encoders.tokenizer import Tokenizer

        return Tokenizer(model_file(self.name, "tokenizer.json"), self._config.max_tokens)


def _batches(texts: Sequence["Tokenized"]) -> Iterator[list[int]]:
    """The texts' indices, shortest first, in batches that are small enough for the CPU's cache."""
    batch: list[int] = []
    for index in sorted(range(len(texts)), key=lambda index: len(texts[index].ids)):
        batch.append(index)
        if len(batch) * len(texts[index].ids) >= _TOKENS_PER_BATCH:
            yield batch
            batch = []
    if batch:
        yield batch
