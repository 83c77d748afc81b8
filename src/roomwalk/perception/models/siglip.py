"""SigLIP (Zhai et al., 2023), which embeds pictures and text in one space. A tower loads alone."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoTokenizer, SiglipTextModel, SiglipVisionModel

from roomwalk.hardware import pick_device
from roomwalk.pretrained import loading

_PATCHES = 14
_WINDOW = 6
_WINDOW_STARTS = (0, 4, 8)


class ImageTower:
    def __init__(self, name: str, device: str) -> None:
        self._device = pick_device(device)
        with loading(name):
            self._model: Any = SiglipVisionModel.from_pretrained(name)
        self._model.to(self._device)

    @torch.inference_mode()
    def embed(self, views: Sequence[NDArray[np.uint8]]) -> NDArray[np.float32]:
        """For each 224 px view, ten unit vectors: the whole, then 3 x 3 windows row by row.

        A window is the model's own pooling over some of the view's patches. That finds things
        which the whole view's vector passes over, at a small part of the cost of a crop.
        """
        pixels = torch.from_numpy(np.stack(views)).to(self._device).permute(0, 3, 1, 2) / 127.5 - 1
        seen = self._model(pixel_values=pixels)
        patches = seen.last_hidden_state.unflatten(1, (_PATCHES, _PATCHES))
        windows = [
            self._model.head(patches[:, top : top + _WINDOW, left : left + _WINDOW].flatten(1, 2))
            for top in _WINDOW_STARTS
            for left in _WINDOW_STARTS
        ]
        return _unit(torch.stack([seen.pooler_output, *windows], dim=1))


class TextTower:
    def __init__(self, name: str) -> None:
        self._lock = threading.Lock()
        with loading(name):
            self._model: Any = SiglipTextModel.from_pretrained(name)
            self._tokenizer: Any = AutoTokenizer.from_pretrained(name)

    @torch.inference_mode()
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with self._lock:
            # It was trained on padded text with no mask, and reads its last position.
            tokens = self._tokenizer(
                list(texts), padding="max_length", truncation=True, return_tensors="pt"
            )
        return _unit(self._model(tokens.input_ids).pooler_output)


def _unit(vectors: torch.Tensor) -> NDArray[np.float32]:
    return np.asarray(torch.nn.functional.normalize(vectors, dim=-1).cpu(), np.float32)
