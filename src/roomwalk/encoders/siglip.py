"""SigLIP's text side (Zhai et al., 2023), whose vectors share a space with its pictures'."""

import string
from collections.abc import Sequence
from functools import cache

import numpy as np

from roomwalk.arrays import Floats
from roomwalk.encoders import layers
from roomwalk.encoders.files import MappedWeights, model_file, read_json
from roomwalk.encoders.tokenizer import Tokenizer

SIGLIP = "google/siglip-base-patch16-224"

# What a config.json leaves out.
_DEFAULTS = {"num_hidden_layers": 12, "num_attention_heads": 12, "layer_norm_eps": 1e-6}
_TEXTS_PER_BATCH = 8
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class SiglipText:
    """Holds one layer's weights in memory at a time. Threads may share it."""

    def __init__(self, name: str = SIGLIP) -> None:
        self.name = name
        self._config = _DEFAULTS | read_json(model_file(name, "config.json")).get("text_config", {})
        self._weights = MappedWeights(
            model_file(name, "model.safetensors"), "text_model.", keep=False
        )
        self._positions = self._weights["embeddings.position_embedding.weight"].copy()
        self._tokenizer = Tokenizer(model_file(name, "tokenizer.json"), len(self._positions))

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text."""
        # It was trained on text without punctuation, padded with its end token and not masked.
        tokenized = self._tokenizer.encode([text.translate(_NO_PUNCTUATION) for text in texts])
        padded = [ids + ids[-1:] * (len(self._positions) - len(ids)) for ids, _, _ in tokenized]
        vectors = np.empty((len(texts), len(self._weights["head.bias"])), np.float32)
        for start in range(0, len(texts), _TEXTS_PER_BATCH):
            batch = slice(start, start + _TEXTS_PER_BATCH)
            vectors[batch] = self._forward(padded[batch])
        return layers.unit_length(vectors)

    def _forward(self, texts: list[list[int]]) -> Floats:
        length, width = self._positions.shape
        states = self._weights.rows("embeddings.token_embedding.weight", np.array(texts))
        states = (states + self._positions).reshape(-1, width)
        for number in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layers.{number}"
            normed = self._norm(f"{layer}.layer_norm1", states)
            queries, keys, values = (
                self._linear(f"{layer}.self_attn.{part}_proj", normed) for part in "qkv"
            )
            attended = layers.self_attention(
                queries, keys, values, [length] * len(texts), self._config["num_attention_heads"]
            )
            states += self._linear(f"{layer}.self_attn.out_proj", attended)
            hidden = self._linear(f"{layer}.mlp.fc1", self._norm(f"{layer}.layer_norm2", states))
            states += self._linear(f"{layer}.mlp.fc2", layers.gelu_tanh(hidden))
        last_tokens = states[length - 1 :: length]
        return self._linear("head", self._norm("final_layer_norm", last_tokens))

    def _linear(self, name: str, inputs: Floats) -> Floats:
        return layers.linear(self._weights, name, inputs)

    def _norm(self, name: str, inputs: Floats) -> Floats:
        return layers.layer_norm(self._weights, name, inputs, self._config["layer_norm_eps"])


@cache
def load_siglip_text() -> SiglipText:
    return SiglipText()
