"""Instance masks, from Mask2Former (Cheng et al., 2022)."""

import torch
from transformers import AutoModelForUniversalSegmentation

from roomwalk.perception.masks import Mask
from roomwalk.perception.models.local import LocalModel
from roomwalk.perception.photos import Pixels


class Segmenter:
    def __init__(self, name: str, device: str) -> None:
        self._local = LocalModel(AutoModelForUniversalSegmentation, name, device, "float32")

    def segment(self, view: Pixels) -> list[Mask]:
        with torch.inference_mode():
            outputs = self._local.model(**self._local.inputs(images=[view]))
        (result,) = self._local.processor.post_process_instance_segmentation(
            outputs, target_sizes=[view.shape[:2]], return_binary_maps=True
        )
        return list(result["segmentation"].bool().cpu().numpy()) if result["segments_info"] else []
