from roomwalk.encoders.embedder import embed_cached, load_embedder
from roomwalk.encoders.minilm import MINILM

__all__ = ["MINILM", "embed_cached", "load_embedder"]
