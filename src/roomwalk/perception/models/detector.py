"""Boxes around objects, from DETR (Carion et al., 2020) or another detector of transformers."""

from collections.abc import Sequence

import torch
from transformers import AutoModelForObjectDetection

from roomwalk.perception.models.local import LocalModel
from roomwalk.perception.photos import Pixels
from roomwalk.perception.sightings import Box, Detection

# "N/A" fills the gaps in COCO's numbering. In a building the rest are nearly always mistakes.
_IGNORED = frozenset(
    {"N/A", "airplane", "boat", "train", "kite"}
    | {"bear", "bird", "cat", "cow", "dog", "elephant", "giraffe", "horse", "sheep", "zebra"}
)


class Detector:
    def __init__(self, name: str, device: str, min_score: float) -> None:
        self._local = LocalModel(AutoModelForObjectDetection, name, device, "float32")
        self._min_score = min_score
        if self._local.model.config.model_type == "detr":
            # It takes any size, and enlarging a view to its usual 800 pixels adds only time.
            self._local.processor.do_resize = False
            self._local.model.to(memory_format=torch.channels_last)

    def detect(self, views: Sequence[Pixels]) -> list[list[Detection]]:
        with torch.inference_mode():
            outputs = self._local.model(**self._local.inputs(images=list(views)))
        results = self._local.processor.post_process_object_detection(
            outputs, threshold=self._min_score, target_sizes=[view.shape[:2] for view in views]
        )
        names = self._local.model.config.id2label
        return [
            [
                Detection(names[label], score, Box.around(*corners, *view.shape[:2]))
                for label, score, corners in zip(
                    *(result[key].tolist() for key in ("labels", "scores", "boxes")), strict=True
                )
                if names[label] not in _IGNORED
            ]
            for view, result in zip(views, results, strict=True)
        ]
