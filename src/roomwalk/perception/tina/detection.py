"""The models that locate objects: boxes, masks and depth."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import (
    AutoModelForDepthEstimation,
    AutoModelForObjectDetection,
    AutoModelForUniversalSegmentation,
)

from roomwalk.errors import InputError
from roomwalk.perception.tina.loading import PretrainedModel
from roomwalk.perception.tina.objects import Box, Detection, Mask
from roomwalk.tours.photos import Pixels

# "N/A" fills the gaps in COCO's numbering. In a building the rest are nearly always mistakes.
_IGNORED = frozenset(
    {"N/A", "airplane", "boat", "train", "kite"}
    | {"bear", "bird", "cat", "cow", "dog", "elephant", "giraffe", "horse", "sheep", "zebra"}
)


class Detector(PretrainedModel):
    """DETR (Carion et al., 2020), or another detector of transformers."""

    def __init__(self, name: str, device: str, min_score: float) -> None:
        super().__init__(AutoModelForObjectDetection, name, device, "float32")
        self._min_score = min_score
        if self.model.config.model_type == "detr":
            # It takes any size, and enlarging a view to its usual 800 pixels adds only time.
            self.processor.do_resize = False
            self.model.to(memory_format=torch.channels_last)

    def detect(self, views: Sequence[Pixels]) -> list[list[Detection]]:
        results = self.processor.post_process_object_detection(
            self._run(views),
            threshold=self._min_score,
            target_sizes=[view.shape[:2] for view in views],
        )
        names = self.model.config.id2label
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


class Segmenter(PretrainedModel):
    """Mask2Former (Cheng et al., 2022)."""

    def __init__(self, name: str, device: str) -> None:
        super().__init__(AutoModelForUniversalSegmentation, name, device, "float32")

    def segment(self, view: Pixels) -> list[Mask]:
        (result,) = self.processor.post_process_instance_segmentation(
            self._run([view]), target_sizes=[view.shape[:2]], return_binary_maps=True
        )
        return list(result["segmentation"].bool().cpu().numpy()) if result["segments_info"] else []


class DepthModel(PretrainedModel):
    """A metric Depth Anything model (Yang et al., 2024)."""

    def __init__(self, name: str, device: str) -> None:
        super().__init__(AutoModelForDepthEstimation, name, device, "float32")
        if getattr(self.model.config, "depth_estimation_type", None) != "metric":
            raise InputError(
                f"Setting depth_model={name!r}: this model is not known to give metres. "
                "Use a Depth Anything model with Metric in its name."
            )

    def z_depth(self, view: Pixels) -> NDArray[np.float32]:
        """Metres along the camera's axis."""
        (result,) = self.processor.post_process_depth_estimation(
            self._run([view]), [view.shape[:2]]
        )
        return np.asarray(result["predicted_depth"].cpu(), np.float32)
